"""Finds the table among a file's rows: its header, below any titles, and its width."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import median_low
from typing import Any

from alligator_tasks.errors import InputError
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.cells import TypedRow
from alligator_tasks.tables.headers import Row, Sheet, Top, cell_at, figures_in, filled, recurs, shape
from alligator_tasks.tables.options import Lines, OpenedTable, ReadOptions, within_limits

_SPLIT_NUMBER = re.compile(r"(?:^|\0)-?[0-9]{1,3}\0[0-9]{3}(?:\.[0-9]+)?(?:\0|$)")
TOP_ROWS = 60
_LOWEST_HEADER_ROW = 1000
_MOST_TOP_CHARACTERS = 2000  # Of a cell among the first rows, which are held in memory.


def _is_spaced(cell: str) -> bool:
    return cell.startswith(" ") and not cell.isspace()


class Shifts:
    """Compares rows with the first ones of their table."""

    def __init__(self, width: int, top: Sequence[Row]) -> None:
        self._width = width
        self._usual_length = max(median_low([len(row) for row in top if row] or [0]), width)
        self._regular = [row for row in top if row and len(row) <= self._usual_length]
        self._figures = [column for column in range(width) if figures_in(self._regular, column)]
        spaced = (sum(map(_is_spaced, row[1:])) > 0 for row in self._regular)
        self._spaces_are_usual = sum(spaced) * 2 > len(self._regular) > 2

    def is_shifted(self, row: Row) -> bool:
        if len(row) <= self._width:
            return self._has_pushed_figures(row)
        overflows = bool("".join(row[self._width :]).strip())
        if len(row) <= self._usual_length:
            return self._has_pushed_figures(row) or (overflows and self._has_signs(row))
        return self._has_signs(row) or not self._ends_in_place(row, overflows)

    def _has_pushed_figures(self, row: Row) -> bool:
        """Where rows leave out their last blanks, a shifted one need not be long: I| Robot|2004."""
        has_spaced_cell = "\0 " in "\0".join(row)  # Few rows have.
        return has_spaced_cell and any(
            column + 1 < len(row)
            and _is_spaced(row[column])
            and column
            and shape(row, column) == "text" != shape(row, column + 1) != ""
            and not self._spaces_are_usual
            for column in self._figures
        )

    def _has_signs(self, row: Row) -> bool:
        if not self._spaces_are_usual and any(map(_is_spaced, row[1:])):
            return True
        split_number = row[self._width].isdecimal() and row[self._width - 1][-1:].isdecimal()
        misplaced = (shape(row, at) == "text" and (shape(row, at + 1) or "text") != "text" for at in self._figures)
        return split_number or any(misplaced)

    def _ends_in_place(self, row: Row, overflows: bool) -> bool:
        """Whether the last column of a row that is longer than the others holds what belongs there."""
        last = self._width - 1
        if not cell_at(row, last) or recurs(row, last, self._regular):
            return True
        often_blank = not all(cell_at(each, last) for each in self._regular)
        if last in self._figures:
            split = often_blank and _SPLIT_NUMBER.search("\0".join(row))
            return shape(row, last) != "text" and not split
        # A stray delimiter at the end, unless it can be the row's own blank last cell, pushed out.
        return not overflows and not often_blank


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
                f"quote the cell that holds a delimiter, or set {called('keep_long_rows')}"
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
) -> OpenedTable:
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
    return OpenedTable(names, lambda: (_fitted(row, width) for row in islice(lines(), start, end)), notes)
