"""What the kinds of their values say about rows."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import mode

_YEAR = re.compile(r"(?:1[0-9]|20)[0-9]{2}")
_FIGURES = re.compile(r"[-+$€£¥(]* ?[0-9][-0-9\s.,:/'%$€£)TZ+]*")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}|[0-9]{1,2}([./-])[0-9]{1,2}\1[0-9]{2}")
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


def _is_scale(figures: Sequence[str]) -> bool:
    """Headers that are numbers rise from column to column, as ages or doses do."""
    with suppress(ValueError):
        return len(figures) > 1 and all(float(low) < float(high) for low, high in pairwise(figures))
    return False


def _form(row: Row, column: int) -> str:
    """Tells dates from other figures."""
    return "date" if _DATE.match(cell_at(row, column)) else shape(row, column)


def is_like(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a name, and in each column of years, dates or numbers what the rows below it mostly have."""
    columns = [column for column in range(len(row)) if figures_in(below, column)]
    usual = (mode(filter(None, (_form(each, column) for each in below))) for column in columns)
    alike = all(_form(row, column) == form for column, form in zip(columns, usual, strict=True))
    is_named = any(shape(row, column) == "text" for column in range(len(row)))
    return bool(columns) and alike and is_named and not _is_scale([row[column] for column in columns])


def recurs(row: Row, column: int, others: Sequence[Row]) -> bool:
    """Whether a cell's value is one of its column's, as a header's is not."""
    return bool(text := cell_at(row, column)) and any(cell_at(each, column) == text for each in others)
