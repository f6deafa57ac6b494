"""Typed values as the text that a CSV file would hold, and the types that a workbook's rows carry beside it."""

import datetime
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

# By column: a value and its number format. A date is a number of days, as in a workbook.
CellTypes = dict[int, tuple[float | bool, str]]


class TypedRow(list[str]):
    """A row of a workbook. The cells that `types` leaves out were text."""

    def __init__(self, cells: Iterable[str], types: CellTypes) -> None:
        super().__init__(cells)
        self.types = types


def types_of(rows: Sequence[list[str]]) -> list[CellTypes]:
    """One for each row of a workbook, and none for rows from elsewhere."""
    return [row.types for row in rows if isinstance(row, TypedRow)]


def with_types(rows: Sequence[list[str]], types: Sequence[CellTypes]) -> Sequence[list[str]]:
    """Undoes the parting of rows and their `types_of`."""
    return [TypedRow(*each) for each in zip(rows, types, strict=True)] if types else rows


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        # A column of whole numbers with a gap is often stored as floats, with NaN for the gap.
        return "" if value != value else str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and not value.tzinfo:
        return value.date().isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return str(value)
