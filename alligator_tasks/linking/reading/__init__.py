"""Reads a table: gives each column its role, from the headers and a sample that is tried against the graph."""
