"""Scores against gold tables in SemTab layout."""
