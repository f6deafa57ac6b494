"""The local index: how it lies on disk, and how it is searched."""
