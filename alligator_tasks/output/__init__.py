"""A run's output folder: what is written to it, and what may be replaced."""
