"""Runs: their folders, the cores and clusters that they use, and what is made of their results."""
