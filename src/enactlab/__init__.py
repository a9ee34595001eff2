"""Evolve or grow a tiny agent in a tiny world, then find out how it works."""
