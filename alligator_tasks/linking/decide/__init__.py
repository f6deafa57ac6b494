"""From scores to answers: vetoes, the match rule, feedback, and the types and relations of columns."""
