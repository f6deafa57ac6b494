"""Scores against gold tables in SemTab layout, or beside a gold.csv."""
