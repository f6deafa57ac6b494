"""The review queue: what a person is shown of a linked table, and the decisions that they make there."""
