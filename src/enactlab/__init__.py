"""Evolve or grow a tiny agent in a tiny world, then find out how it works."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so the command line starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
