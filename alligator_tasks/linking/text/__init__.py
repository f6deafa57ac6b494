"""Text as the linker reads it: folded names, mentions, lists, places, numbers and dates."""
