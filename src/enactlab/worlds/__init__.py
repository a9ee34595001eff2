"""Worlds: what a body can sense and do, the trials it meets and how they are scored."""
