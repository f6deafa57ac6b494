"""A person's decisions about cells. They name cells by content, so they survive added and reordered rows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

import msgspec

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0")


class Correction(msgspec.Struct, frozen=True):
    column: str  # The header.
    value: str  # The cell's text.
    id: str  # Empty for "none".
    where: dict[str, str] = {}  # Other cells that its row must have, by header. Empty for every occurrence.
    occurrence: int = 0  # Which column, of several with that header.


def plain(text: str) -> str:
    """The form in which headers and cells are compared with a correction's."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _condition(text: str) -> str:
    """pandas writes 1953 as 1953.0 in a column that has blanks, as a column of conditions does."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text := plain(text))) else text


class Corrector:
    """Where several corrections fit a cell, the one with most conditions wins, and then the latest.

    Only the `wanted` columns are corrected, if those are given.
    """

    def __init__(
        self, header: Sequence[str], corrections: Iterable[Correction], wanted: Container[int] | None = None
    ) -> None:
        places: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(header):
            places[plain(name)].append(index)
        self.used: set[int] = set()  # The places, among the corrections, of those that have fitted a cell.
        self._rules: dict[int, dict[str, list[tuple[list[tuple[int, str]], str, int]]]] = {}
        for place, each in sorted(enumerate(corrections), key=lambda listed: len(listed[1].where)):
            columns = places[plain(each.column)][each.occurrence :]
            if columns and (wanted is None or columns[0] in wanted) and all(places[plain(name)] for name in each.where):
                conditions = [(places[plain(name)][0], _condition(value)) for name, value in each.where.items()]
                rules = self._rules.setdefault(columns[0], {}).setdefault(plain(each.value), [])
                rules.append((conditions, each.id, place))

    def decisions(self, first: int, rows: Sequence[Sequence[str]]) -> dict[tuple[int, int], str]:
        decided = {}
        for column, rules in self._rules.items():
            for number, row in enumerate(rows, first):
                for conditions, entity_id, place in rules.get(plain(row[column]), ()):
                    if all(_condition(row[index]) == value for index, value in conditions):
                        decided[number, column] = entity_id
                        self.used.add(place)
        return decided
