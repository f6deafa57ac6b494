"""Notices rows whose cells have moved to the right, because a delimiter in one of them was not quoted."""

import re
from collections.abc import Sequence
from statistics import median_low

from alligator_tasks.tables.shapes import Row, cell_at, figures_in, recurs, shape

_SPLIT_NUMBER = re.compile(r"(?:^|\0)-?[0-9]{1,3}\0[0-9]{3}(?:\.[0-9]+)?(?:\0|$)")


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
