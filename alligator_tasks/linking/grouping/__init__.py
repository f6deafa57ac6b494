"""Which of a table's own records are one thing: the groups that get new ids."""
