"""Review: the queue, decisions, and the corrections that keep them for their table and their graph."""
