"""Studies: settings, what a run does with them, and what its report shows."""
