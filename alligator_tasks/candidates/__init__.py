"""Retrieval: asks a graph for the candidates of a batch and their records, in few large calls."""
