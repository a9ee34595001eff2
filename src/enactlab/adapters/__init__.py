"""Worlds and tasks in the shapes that other libraries expect."""
