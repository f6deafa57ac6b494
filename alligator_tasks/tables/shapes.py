"""What the kinds of their values say about rows."""

import re
from collections import Counter
from collections.abc import Sequence

_YEAR = re.compile(r"(?:1[0-9]|20)[0-9]{2}")
_FIGURES = re.compile(r"[-+$€£¥(]* ?[0-9][-0-9\s.,:/'%$€£)TZ+]*")
Row = Sequence[str]


def filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if cell.strip()]


def cell_at(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def shape(row: Row, column: int) -> str:
    """One of "year", "figures" and "text", or empty for a blank."""
    text = cell_at(row, column)
    return text and ("year" if _YEAR.fullmatch(text) else "figures" if _FIGURES.fullmatch(text) else "text")


def figures_in(rows: Sequence[Row], column: int) -> Counter[str]:
    """The shapes in a column of numbers or dates, and none for any other column."""
    shapes = Counter(found for each in rows if (found := shape(each, column)))
    return shapes if shapes["text"] * 2 < shapes.total() else Counter()


def differences(row: Row, below: Sequence[Row]) -> set[bool]:
    """For each column of numbers or dates below: whether the row has something else there."""
    return {
        shape(row, column) == "text" or (shape(row, column) == "year" and not shapes["year"])
        for column in filled(row)
        if (shapes := figures_in(below, column))
    }


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether the kinds of their values show that a row is the header of those below."""
    return differences(row, below) == {True}


def recurs(row: Row, column: int, others: Sequence[Row]) -> bool:
    """Whether a cell's value is one of its column's, as a header's is not."""
    return bool(text := cell_at(row, column)) and any(cell_at(each, column) == text for each in others)
