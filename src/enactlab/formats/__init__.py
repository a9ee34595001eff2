"""The files that enactlab reads and writes."""
