"""A linked table, and the formats that it is written in."""

from alligator_tasks.results.table import LinkedTable

__all__ = ["LinkedTable"]
