"""From scores to answers: vetoes, the match rule, adapting to decisions, and the types and relations of columns."""
