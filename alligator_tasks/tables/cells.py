"""Typed values as the text that a CSV file would hold, and the types that a workbook's rows carry beside it."""

import datetime
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

_MISSING = ("NAType", "NaTType")  # Those of pandas, by name, since DAG files must not have to import it.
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


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind == "f" and not value.shape:  # As a double, a short float's 0.1 would be 0.10000000149.
        return float(str(value))
    return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()


def _plain(value: Any) -> Any:
    """In the types that JSON has."""
    if isinstance(value, dict):
        return {cell_text(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value if isinstance(value, list | tuple) else sorted(value, key=cell_text)))
    return value if value is None or isinstance(value, int | float) else cell_text(value)


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # Of a subclass, such as NumPy's or an enum, the plain text.
    if value is None or type(value).__name__ in _MISSING:
        return ""
    if isinstance(value, float):
        # A column of whole numbers with a gap is often stored as floats, with NaN for the gap.
        return "" if value != value else str(int(value)) if value.is_integer() and abs(value) < 1e16 else str(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and not value.tzinfo:
        return value.date().isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, list | tuple | dict | set | frozenset):
        return json.dumps(_plain(value), ensure_ascii=False)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return cell_text(_from_numpy(value))
    return str(value)
