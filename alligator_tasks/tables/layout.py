"""Finds the table among a file's rows: its header, below any titles, and its width."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import TypedRow
from alligator_tasks.tables.headers import Sheet, Top
from alligator_tasks.tables.options import Lines, Reading, ReadOptions, within_limits
from alligator_tasks.tables.shapes import Row, filled
from alligator_tasks.tables.shifts import Shifts

TOP_ROWS = 60
_LOWEST_HEADER_ROW = 1000
_MOST_TOP_CHARACTERS = 2000  # Of a cell among the first rows, which are held in memory.


def _top(lines: Lines, header_row: int | None) -> list[list[str]]:
    clipped = ([cell[:_MOST_TOP_CHARACTERS] for cell in row] for row in lines)
    top = list(islice(clipped, (header_row or 0) + TOP_ROWS))
    if not any(map(filled, top[: TOP_ROWS // 2])):  # The table begins far down.
        top += islice(clipped, _LOWEST_HEADER_ROW)
    return top


def _start(name: str, top: Sequence[Row], given: int | None, sheet: Sheet) -> int:
    """How many rows come before the first data row."""
    if given is None:
        place = (rows := Top(name, top, sheet)).header_place()
        return 0 if place == 0 and rows.lacks_header() else place + 1
    if given > len(top) or not any(top):
        raise InputError(f"{name} has no row {given} to be its header" if any(top) else f"{name} is empty")
    if sheet.shares_header_row:
        Top(name, top, sheet).check_shared(given)
    return given


def _extent(name: str, body: Lines, start: int, headers: int, shifts: Shifts | None) -> tuple[int, int]:
    """The width, and the number of the last row that is more than a blank line."""
    width, end = headers, start
    for number, row in enumerate(body, start + 1):
        if row:
            end = number
        if shifts and shifts.is_shifted(row):
            raise InputError(
                f"{name}: row {number} has {len(row)} cells for {headers} headers, and they look shifted; "
                "quote the cell that holds a delimiter, or set keep_long_rows"
            )
        if "".join(row[width:]).strip():
            width = filled(row)[-1] + 1
    if not width:
        raise InputError(f"{name} is empty")
    return width, end


def _fitted(row: list[str], width: int) -> list[str]:
    """In place, so that a row keeps its types."""
    row[width:] = []
    row += [""] * (width - len(row))
    return row


def lay_out(
    name: str, lines: Callable[[], Lines], options: ReadOptions, notes: dict[str, Any], sheet: Sheet
) -> Reading:
    """Reads all rows once. Empty rows stay, so that rows keep their numbers; only blank lines at the end go."""
    top = _top(within_limits(name, lines(), options), options.header_row)
    start = _start(name, top, options.header_row, sheet)
    checked = within_limits(name, lines(), options)
    header = next(islice(checked, start - 1, None)) if start else []
    shifts = Shifts(len(header), top[start:]) if header and not options.keep_long_rows else None
    width, end = _extent(name, checked, start, len(header), shifts)
    if titles := [row[: filled(row)[-1] + 1] for row in top[: max(start - 1, 0)] if filled(row)]:
        notes = notes | {"header_row": start, "above_header": titles}
    if not start and options.header_row is None:
        notes = notes | {"header_row": 0}
    if isinstance(header, TypedRow) and header.types:
        notes = notes | {"header_types": [[column, *each] for column, each in header.types.items()]}
    names = _fitted(list(header), width) if start else [f"column{index}" for index in range(width)]
    return Reading(names, lambda: (_fitted(row, width) for row in islice(lines(), start, end)), notes)
