"""How good a delivered result is, from a person's answers to a random sample of it."""
