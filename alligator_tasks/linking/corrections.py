"""A person's decisions about cells. They name cells by content, so they survive added and reordered rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec


class Correction(msgspec.Struct, frozen=True):
    column: str  # The header.
    value: str  # The cell's text.
    id: str  # Empty for "none".
    where: dict[str, str] = {}  # Other cells that its row must have, by header. Empty for every occurrence.
    occurrence: int = 0  # Which column, of several with that header.


def _plain(text: str) -> str:
    return " ".join(text.split())


class Corrector:
    """Where several corrections fit a cell, the one with most conditions wins, and then the latest."""

    def __init__(self, header: Sequence[str], corrections: Iterable[Correction]) -> None:
        places: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(header):
            places[_plain(name)].append(index)
        self._rules: dict[int, dict[str, list[tuple[list[tuple[int, str]], str]]]] = {}
        for each in sorted(corrections, key=lambda each: len(each.where)):
            columns = places[_plain(each.column)][each.occurrence :]
            if columns and all(places[_plain(name)] for name in each.where):
                conditions = [(places[_plain(name)][0], _plain(value)) for name, value in each.where.items()]
                self._rules.setdefault(columns[0], {}).setdefault(_plain(each.value), []).append((conditions, each.id))

    def decisions(self, first: int, rows: Sequence[Sequence[str]]) -> dict[tuple[int, int], str]:
        return {
            (number, column): entity_id
            for column, rules in self._rules.items()
            for number, row in enumerate(rows, first)
            for conditions, entity_id in rules.get(_plain(row[column]), ())
            if all(_plain(row[index]) == value for index, value in conditions)
        }
