"""The commands for recordings: `motion` and `causality`."""
