"""What a table's surest rows say of its columns: their votes, and the weights of evidence."""
