"""Finds the table among a file's rows: its header, below any titles, and its width."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any

from alligator_tasks.errors import InputError
from alligator_tasks.tables.options import Lines, Reading, ReadOptions, within_limits

_TOP_ROWS = 60
_LOWEST_HEADER_ROW = 1000
_MOST_TITLE_ROWS = 25
_MOST_TITLE_CHARACTERS = 2000
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9]{2}")
_FIGURES = re.compile(r"[-+$€£¥(]* ?[0-9][-0-9\s.,:/'%$€£)TZ+]*")
Row = Sequence[str]


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if cell.strip()]


def _shape(row: Row, column: int) -> str:
    text = row[column].strip() if column < len(row) else ""
    return text and ("year" if _YEAR.fullmatch(text) else "figures" if _FIGURES.fullmatch(text) else "text")


def _differences(row: Row, below: Sequence[Row]) -> set[bool]:
    """For each column of numbers or dates below: whether the row has something else there."""
    found = set()
    for column in _filled(row):
        shapes = Counter(shape for each in below if (shape := _shape(each, column)))
        if shapes["text"] * 2 < shapes.total():
            own = _shape(row, column)
            found.add(own == "text" or (own == "year" and not shapes["year"]))
    return found


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether the kinds of their values show that a row is the header of those below."""
    return _differences(row, below) == {True}


def _is_title(name: str, top: Sequence[Row], place: int, usual: int) -> bool:
    """Tells a title, note or blank row from a header that merely has gaps."""
    row, filled = top[place], _filled(top[place])
    # The next row that could be the header instead, which may have gaps of its own.
    enough = min(usual, max(len(filled), usual // 2) + 1)
    full = next((at for at in range(place, len(top)) if len(_filled(top[at])) >= enough), place)
    if full == place:
        return False
    differences = _differences(top[full], top[full + 1 :])
    is_data = differences == {False}
    if not filled:
        return not (is_data and len(row) > 1 and full == place + 1)
    first = _filled(top[full])[0]
    if filled[0] > first and len(filled) == usual - 1:  # A first column of row labels.
        return False
    if row[0].startswith(("# ", "//")) or differences == {True}:
        return True
    if is_data or len(filled) > 2:
        return False
    if any(not _filled(each) for each in top[place:full]) or (len(filled) == 1 and (usual > 2 or full > place + 1)):
        return True
    if len(filled) == 1:
        raise InputError(
            f'{name}: "{row[filled[0]][:60]}" in row {place + 1} may be a title or a header; '
            f"set header_row to {place + 2} or {place + 1}"
        )
    return False


def _header_place(name: str, top: Sequence[Row]) -> int:
    counts = [count for row in top if (count := len(_filled(row)))]
    if not counts:
        raise InputError(f"{name} is empty: it has no header line")
    # A header may well be fuller than the rows below it.
    usual = max(median_low(counts), next((count for count in counts[:4] if count > 1), 1))
    first = next(place for place, row in enumerate(top) if _filled(row))
    places = range(min(first + _MOST_TITLE_ROWS, len(top)))
    return next((place for place in places if not _is_title(name, top, place, usual)), first)


def _looks_shifted(row: Row, width: int, others: Sequence[Row]) -> bool:
    """Whether a row is too long because a delimiter in one of its cells was not quoted."""
    if any(cell.startswith(" ") and cell.strip() for cell in row[1:]):
        return True
    split_number = row[width].isdecimal() and row[width - 1][-1:].isdecimal()
    return split_number or True in _differences(row[:width], others)


def lay_out(name: str, lines: Callable[[], Lines], options: ReadOptions, notes: dict[str, Any]) -> Reading:
    """Reads all rows once. Empty rows stay, so that rows keep their numbers; only blank lines at the end go."""
    checked = within_limits(name, lines(), options)
    top = list(islice(checked, (options.header_row or 0) + _TOP_ROWS))
    if not any(map(_filled, top[: _TOP_ROWS // 2])):  # The table begins far down.
        top += islice(checked, _LOWEST_HEADER_ROW)
    start = _header_place(name, top) + 1 if options.header_row is None else options.header_row
    if start > len(top) or not any(top):
        raise InputError(f"{name} has no row {start} to be its header" if any(top) else f"{name} is empty")
    header = top[start - 1] if start else []
    width, end = len(header), start
    regular = [row for row in top[start:] if len(row) <= len(header)]
    for number, row in enumerate(chain(top[start:], checked), start + 1):
        if row:
            end = number
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            if header and not options.keep_long_rows and _looks_shifted(row, len(header), regular):
                raise InputError(
                    f"{name}: row {number} has {len(row)} cells for {len(header)} headers, and they look shifted; "
                    "quote the cell that holds a delimiter, or set keep_long_rows"
                )
            width = max(width, _filled(row)[-1] + 1)
    if not width:
        raise InputError(f"{name} is empty")
    if titles := [row for row in top[: max(start - 1, 0)] if _filled(row)]:
        above = [[cell[:_MOST_TITLE_CHARACTERS] for cell in row[: _filled(row)[-1] + 1]] for row in titles]
        notes = notes | {"header_row": start, "above_header": above}

    def rows() -> Lines:
        for row in islice(lines(), start, end):
            yield row if len(row) == width else row[:width] + [""] * (width - len(row))

    names = header + [""] * (width - len(header)) if start else [f"column{index}" for index in range(width)]
    return Reading(names, rows, notes)
