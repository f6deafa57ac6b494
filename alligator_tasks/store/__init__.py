"""What is stored, written once over SQLite and MongoDB."""
