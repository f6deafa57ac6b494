"""A SQL value travels as a cell's text and one letter, its *class*, from which it can be restored exactly."""

from collections.abc import Callable
from typing import Any

NULL, TEXT, INTEGER, REAL, BINARY, BOOLEAN = "n", "t", "i", "r", "x", "b"
NOTE = "sql"  # The key of a table's column types among the notes of how it was read.
_HEX = "\\x"  # As PostgreSQL writes binary data.
RESTORED: dict[str, Callable[[str], Any]] = {
    NULL: lambda _: None,
    TEXT: str,
    INTEGER: int,
    REAL: lambda text: text if text == "NaN" else float(text),  # SQLite would turn a NaN into a null.
    BINARY: lambda text: bytes.fromhex(text.removeprefix(_HEX)),
    BOOLEAN: "true".__eq__,
}
Row = tuple[list[str], str]  # The cells, and the class of each.
# The name of a column's type in each kind of database. One that is left out means text.
ColumnType = dict[str, str]


def binary_text(value: bytes) -> str:
    return _HEX + value.hex()
