"""The formats that a linked table is written in."""
