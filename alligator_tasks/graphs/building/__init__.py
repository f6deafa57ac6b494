"""Builds a local index from its sources."""
