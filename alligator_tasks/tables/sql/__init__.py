"""Tables in SQLite and PostgreSQL. Only `address` is light enough for a DAG file to import."""
