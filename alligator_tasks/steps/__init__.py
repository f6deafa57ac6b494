"""One module for each stage. They are glue between the store and the linking logic."""
