"""How the onboard stage takes tables in: their readings, and their rows in slices."""
