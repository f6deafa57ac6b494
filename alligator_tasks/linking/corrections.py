"""A person's decisions about cells. They name cells by content, so they survive added and reordered rows."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from alligator_tasks.linking.text.forms import LONGEST_CELL
from alligator_tasks.linking.text.lists import members, questions

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0")
# The places of corrections, by the columns of their conditions and then by the cells that these ask for.
_Rules = dict[tuple[int, ...], dict[tuple[str, ...], list[int]]]


class Correction(msgspec.Struct, frozen=True):
    column: str  # The header.
    value: str  # The cell's text, or that of a member of its list.
    id: str  # Empty for "none".
    where: dict[str, str] = {}  # Cells that its row must have, by `condition_names`. Empty for every occurrence.
    occurrence: int = 0  # Which column, of several with that header.


def plain(text: str) -> str:
    """The form in which headers and cells are compared with a correction's."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def condition_names(header: Sequence[str]) -> list[str]:
    """What a condition calls each column: by its header, or as "Name #2" if it is the second with that header."""
    seen, names = Counter[str](), []
    for name in header:
        seen[plain(name)] += 1
        names.append(name if seen[plain(name)] == 1 else f"{name} #{seen[plain(name)]}")
    return names


def condition_columns(header: Sequence[str]) -> dict[str, int]:
    """By the plain form of their names."""
    return {plain(name): index for index, name in reversed(list(enumerate(condition_names(header))))}


def _possible_members(cell: str) -> set[str]:
    """However the graph splits the list."""
    runs = questions(text := cell[:LONGEST_CELL])
    splits = (members(text, names) for names in ([], *([each] for each in runs)))
    return set(map(plain, chain(runs, *splits))) - {plain(cell)}


def as_condition(text: str) -> str:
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
        named = condition_columns(header)
        self.used: set[int] = set()  # The places, among the corrections, of those that have fitted a cell.
        self._corrections = list(corrections)
        self._rules: dict[int, dict[str, _Rules]] = {}
        for place, each in enumerate(self._corrections):
            columns = places[plain(each.column)][each.occurrence :]
            if (
                columns
                and (wanted is None or columns[0] in wanted)
                and all(plain(name) in named for name in each.where)
            ):
                rules = self._rules.setdefault(columns[0], {}).setdefault(plain(each.value), {})
                by_cells = rules.setdefault(tuple(named[plain(name)] for name in each.where), {})
                by_cells.setdefault(tuple(map(as_condition, each.where.values())), []).append(place)

    def fitting(self, column: int, text: str, row: Sequence[str]) -> Iterator[int]:
        """The places of the corrections that fit a cell or a member with that plain text."""
        for columns, by_cells in self._rules.get(column, {}).get(text, {}).items():
            yield from by_cells.get(tuple(as_condition(row[index]) for index in columns), ())

    def decision(self, column: int, text: str, row: Sequence[str]) -> str | None:
        if not (places := list(self.fitting(column, text, row))):
            return None
        self.used.update(places)
        return self._corrections[max(places, key=lambda at: (len(self._corrections[at].where), at))].id

    def decisions(self, first: int, rows: Sequence[Sequence[str]]) -> dict[tuple[int, int], str]:
        """By row and column."""
        found = (
            ((number, at), self.decision(at, plain(row[at]), row))
            for at in self._rules
            for number, row in enumerate(rows, first)
        )
        return {cell: entity_id for cell, entity_id in found if entity_id is not None}

    def member_decisions(
        self, first: int, rows: Sequence[Sequence[str]], lists: Iterable[int]
    ) -> dict[tuple[int, int], dict[str, str]]:
        """In those columns a correction also fits a member of a list. By row and column, and then by the member."""
        decided: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
        for column in (each for each in lists if each in self._rules):
            for number, row in enumerate(rows, first):
                for text in sorted(_possible_members(row[column])):
                    if (entity_id := self.decision(column, text, row)) is not None:
                        decided[number, column][text] = entity_id
        return dict(decided)


def column_named(header: Sequence[str], name: str, occurrence: int = 0) -> int | None:
    columns = [index for index, each in enumerate(header) if plain(each) == plain(name)]
    return columns[occurrence] if occurrence < len(columns) else None
