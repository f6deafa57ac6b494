"""How a mention compares with a name, and a row with a record."""
