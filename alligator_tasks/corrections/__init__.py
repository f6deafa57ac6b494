"""People's decisions, and which table and graph they belong to."""
