"""The stages, and what a run of them has at hand."""
