"""Asks a graph for what the linking logic needs, in few large calls."""
