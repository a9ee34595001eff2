"""Analyses of agents and of recordings."""
