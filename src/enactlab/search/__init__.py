"""Search: genomes, optimisers behind ask and tell, and the loop that picks a champion."""
