"""Results: a linked table, its formats, and the folder or SQL table that it is written to."""
