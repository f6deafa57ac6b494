"""The fast path for large tables: blocking, comparison levels, and outcomes by precedent."""
