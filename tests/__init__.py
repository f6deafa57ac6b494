"""A real package, or the `tests` that column-classifier installs would hide this one from child processes."""
