"""Finds the header among a table's first rows, below any titles and notes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import median_low, mode
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.options import for_one

_YEAR = re.compile(r"(?:1[0-9]|20)[0-9]{2}")
_FIGURES = re.compile(r"[-+$€£¥(]* ?[0-9][-0-9\s.,:/'%$€£)TZ+]*")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}|[0-9]{1,2}([./-])[0-9]{1,2}\1[0-9]{2}")
Row = Sequence[str]
_MOST_TITLE_ROWS = 25
_MOST_NOTE_ROWS = 5
_MOST_TITLE_CELLS = 2  # A title and a date, or a label and its value.
_LEAST_HEADERLESS_ROWS = 3
_COMMENT = re.compile(r"# (?!of )|//")
# Where all cells are text, only their words tell a header from a title or from data. All are singular, since a
# title is more often "Films" and a header "Film".
_HEADER_WORD = re.compile(
    r"""(?:col|column|field|unnamed)?\d*|id|code|no|nr|number|name|first|last|full|surname|title|label|description
    |type|kind|category|class|genre|status|note|comment|date|year|born|birth|of|value|amount|price|rank|rating|language
    |city|town|country|state|region|province|county|capital|continent|place|location|address|nationality|airport|river
    |person|author|artist|director|actor|player|team|club|company|organi[sz]ation|customer|supplier|publisher|party
    |film|movie|book|album|song|product|item|brand|model|species|entity|occupation|position|role|industry|university
    |titel|titre|t[ií]tulo|titolo|nom|nombre|nome|naam|stadt|ort|ville|ciudad|cidade|città|land|pays|pa[ií]s|paese
    |jahr|année|año|ano|anno|autor|auteur|autore|regie|regisseur|réalisateur|regista|firma|empresa""",
    re.VERBOSE,
)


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


class Sheet(NamedTuple):
    """What is known of a table apart from its cells. Rows count from 0."""

    key: str  # Names it in `read_as`.
    one_of_several: bool = False
    shares_header_row: bool = False  # Whether that was set for all sheets at once.
    banners: Collection[int] = ()  # The rows whose one cell is merged across the table.
    bold: Collection[int] = ()


def _is_heading(cell: str) -> bool:
    words = re.findall(r"[^\W_]+", cell[:100].casefold())
    return any(not word.isdecimal() for word in words) and all(map(_HEADER_WORD.fullmatch, words))


def _heading_share(row: Row) -> float:
    return sum(map(_is_heading, row)) / max(len(filled(row)), 1)


class Top:
    """The first rows of a table."""

    def __init__(self, name: str, rows: Sequence[Row], sheet: Sheet) -> None:
        self._name, self._rows, self._sheet = name, rows, sheet
        self._counts = [len(filled(row)) for row in rows]
        counts = list(filter(None, self._counts))
        if not counts:
            raise InputError(f"{name} is empty: it has no header line")
        # A header may well be fuller than the rows below it.
        self._usual = max(median_low(counts), next((count for count in counts[:4] if count > 1), 1))

    def header_place(self) -> int:
        first = self._next(0, 1) or 0
        places = range(min(first + _MOST_TITLE_ROWS, len(self._rows)))
        return next((place for place in places if not self._is_title(place)), first)

    def lacks_header(self) -> bool:
        """Whether the very first row is plainly data. Where all cells are text, that cannot be told."""
        row, below = self._rows[0], self._rows[1:]
        is_plain = not (_heading_share(row) or 0 in self._sheet.bold)
        return is_plain and sum(map(bool, self._counts)) >= _LEAST_HEADERLESS_ROWS and is_like(row, below)

    def check_shared(self, header_row: int) -> None:
        """Refuses a `header_row` that was set for all sheets, if it would make this one's data its header."""
        try:
            own = self.header_place() + 1
        except InputError:
            return
        if own < header_row and (self._is_header(own - 1) or self._is_data(header_row - 1)):
            raise InputError(
                f"{self._name}: {called('header_row')} is {header_row} for all sheets, "
                f"but this one's header looks like row {own}; "
                f"give each sheet its own, as in {for_one(self._sheet.key, header_row=own)}"
            )

    def _next(self, start: int, cells: int) -> int | None:
        """The first row from `start` on with that many cells."""
        return next((at for at in range(start, len(self._rows)) if self._counts[at] >= cells), None)

    def _is_header(self, place: int) -> bool:
        """By its looks, its words or the numbers below it."""
        row, below, bold = self._rows[place], self._rows[place + 1 :], self._sheet.bold
        after = self._next(place + 1, 1)
        if after is None or self._is_data(place):
            return False
        worded = _heading_share(row) >= 0.5 > _heading_share(self._rows[after])
        return worded or (place in bold and after not in bold) or heads(row, below)

    def _is_data(self, place: int) -> bool:
        row, below = self._rows[place], self._rows[place + 1 :]
        if found := differences(row, below):
            return found == {False}
        return any(recurs(row, column, below) for column in filled(row)) and _heading_share(row) < 0.5

    def _doubt(self, place: int, rival: int) -> InputError:
        text = self._rows[place][filled(self._rows[place])[0]][:60]
        alone = for_one(self._sheet.key, header_row=rival + 1)
        return InputError(
            f'{self._name}: "{text}" in row {place + 1} may be a title or a header; '
            + (
                f"set {alone} if it is a title, and else the same with {place + 1}"
                if self._sheet.one_of_several
                else f"set {called('header_row')} to {rival + 1} or {place + 1} (among other tables: {alone})"
            )
        )

    def _is_title(self, place: int) -> bool:
        """Tells a title, note or blank row from a header that merely has gaps."""
        row, count = self._rows[place], self._counts[place]
        # The next row that could be the header instead, which may have gaps of its own.
        rival = self._next(place, min(self._usual, max(count, self._usual // 2) + 1))
        if rival is None:
            return False
        if rival == place:
            return count <= _MOST_TITLE_CELLS and self._is_full_title(place)
        figures = differences(self._rows[rival], self._rows[rival + 1 :])
        if not count:
            return not (figures == {False} and len(row) > 1 and rival == place + 1)
        if filled(row)[0] > filled(self._rows[rival])[0] and count == self._usual - 1:  # A first column of row labels.
            return False
        if _COMMENT.match(row[0]) or figures == {True}:
            return True
        return figures != {False} and self._is_title_over_text(place, rival)

    def _is_title_over_text(self, place: int, rival: int) -> bool:
        count, worded = self._counts[place], _heading_share(self._rows[place]) == 1
        if self._is_header(rival) and (count <= _MOST_TITLE_CELLS or not _heading_share(self._rows[place])):
            return True
        if count > _MOST_TITLE_CELLS:
            return False
        if place in self._sheet.banners or 0 in self._counts[place:rival]:
            return True
        if count == 1 and (rival > place + 1 or (self._usual > 2 and not worded)):
            return True
        if worded or self._is_data(rival) or (count > 1 and self._next(rival + 1, 1) is None):
            return False
        raise self._doubt(place, rival)

    def _is_full_title(self, place: int) -> bool:
        """Over a table of one or two columns, a title is as wide as the header."""
        row, after = self._rows[place], self._next(place + 1, 1)
        if after is None or _heading_share(row) == 1:
            return False
        if self._counts[place] == 1 and _COMMENT.match(row[0]):
            return True
        apart = after > place + 1
        if self._is_header(after) and (apart or (_heading_share(self._rows[after]) == 1 and not _heading_share(row))):
            return True
        if self._is_header(place) and (_heading_share(row) or heads(row, self._rows[after:])):
            return False
        # A blank row near the top, and hardly any further down, sets off whatever stands above it.
        blank = next((at for at in range(place, len(self._rows)) if not self._counts[at]), len(self._rows))
        rival = self._next(blank, 1)
        if rival is None or blank - place > _MOST_NOTE_ROWS or self._is_data(rival):
            return False
        rare = self._counts[rival:].count(0) * 10 < len(self._rows) - rival
        if self._is_header(rival) or (apart and rare):
            raise self._doubt(place, rival)
        return False
