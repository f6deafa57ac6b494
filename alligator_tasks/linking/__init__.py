"""The linking logic: pure functions over batches of cells. Nothing here does I/O."""
