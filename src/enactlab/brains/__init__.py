"""Brains: what turns sensor readings into motor commands."""
