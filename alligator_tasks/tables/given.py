"""Rows that a program hands over: any iterable of any values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.options import Lines, ReadOptions, TableRows, within_limits
from alligator_tasks.tables.spool import spooled

_FRAME_ROWS = 5000


def _values(place: str, row: Any, keys: list[Any]) -> list[Any]:
    """A mapping may have more keys than the header names; a sequence may not have more values."""
    if isinstance(row, Mapping):
        if row and not any(key in row for key in keys):
            raise InputError(f"{place} has none of the headers among its keys: {', '.join(map(str, row))[:200]}")
        return [row.get(key) for key in keys]
    values = [row] if isinstance(row, str | bytes) or not isinstance(row, Iterable) else list(row)
    if len(values) > len(keys):
        raise InputError(f"{place} has {len(values)} cells for {len(keys)} headers")
    return values + [None] * (len(keys) - len(values))


def frame_rows(frame: Any) -> Iterator[tuple[Any, ...]]:
    """As `itertuples`, which takes a column of texts from Arrow one cell at a time."""
    for start in range(0, len(frame), _FRAME_ROWS):
        columns = (column for _, column in frame.iloc[start : start + _FRAME_ROWS].items())
        yield from zip(*(each.tolist() if each.dtype in ("str", "string") else each for each in columns), strict=True)


def _lines(name: str, keys: list[Any], rows: Any) -> Lines:
    if not keys:
        raise InputError(f"{name} has no columns")
    if hasattr(rows, "itertuples"):  # A DataFrame's own iterator gives its headers.
        rows = frame_rows(rows[keys] if set(keys) <= set(rows) and rows.columns.is_unique else rows)
    for number, row in enumerate(rows):
        is_plain = type(row) is tuple and len(row) == len(keys)
        values = row if is_plain else _values(f"{name}: data row {number}", row, keys)
        yield [each if type(each) is str else cell_text(each) for each in values]


def kept_rows(name: str, header: Iterable[Any], rows: Iterable[Any], options: ReadOptions) -> Callable[[], TableRows]:
    """A fault is raised when the table is read, as a file's is, and so spares the other tables."""
    keys, fault = list(header), None
    names = list(map(cell_text, keys))
    lines = within_limits(name, chain([names], _lines(name, keys, rows)), options)
    try:
        next(lines)
        again = spooled(lines)
    except InputError as error:
        fault = error

    def read() -> TableRows:
        if fault:
            raise fault
        return names, again()

    return read
