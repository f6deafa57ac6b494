"""A module or folder for each remote source of a graph, named as it is in `graph`. See `registry`."""
