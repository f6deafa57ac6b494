"""The order in which a person should look at a table's mentions."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import msgspec

from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL, Link, Links, Spot, spot_of
from alligator_tasks.linking.table import Rows, Table

_UNSEEN = 0.1  # The chance that a cell without a link names an entity that no search brought up.
# The powers by which the odds of an error follow a group's size, and the odds that its column's groups are linked.
_SIZE_IF_LINKED, _SIZE_IF_NOT = -0.4, 0.6
_COLUMN_IF_LINKED, _COLUMN_IF_NOT = -0.25, 0.25
_PRIOR_GROUPS = 0.5  # Linked ones, and as many others.


class Value(NamedTuple):
    """A text in a column."""

    column: int
    text: str


class Group(msgspec.Struct, gc=False):
    """Equal mentions of a column that got the same answer. Namesakes that the linker told apart stay apart."""

    value: Value  # As it is shown.
    rows: list[int]  # The least certain first.
    doubt: float  # How many of its cells are likely to be wrong.


class Page(NamedTuple):
    groups: dict[int, Group]  # By their place in the queue.
    remaining: int  # Open groups, also on other pages,
    doubt: float  # and how many of their cells are likely to be wrong.


_Alike = tuple[Value, str, tuple[str, ...]]  # What a group's mentions share: the text, the answer and what identifies.


def identifying_columns(table: Table, column: int) -> list[int]:
    """The columns that say which bearer of a name is meant: its other parts, its identifiers and its kind."""
    return [index for index, each in enumerate(table.columns) if each.of == column]


def doubt(link: Link) -> float:
    """The chance that a cell's outcome is wrong: that its link is, or that it should have had one."""
    if link.linked:
        return 1 - link.choices[0].score
    seen = min(sum(choice.score for choice in link.choices), 1.0)
    return seen + (1 - seen) * _UNSEEN


def _linked_odds(groups: Iterable[_Alike]) -> dict[int, float]:
    """By column."""
    counts = Counter((value.column, bool(answer)) for value, answer, _ in groups)
    return {at: (counts[at, True] + _PRIOR_GROUPS) / (counts[at, False] + _PRIOR_GROUPS) for at, _ in counts}


def _groups(doubts: Mapping[_Alike, Mapping[int, float]]) -> Iterator[Group]:
    """The graph is likelier to have a name that recurs, or whose column is mostly linked, than its scores say.

    That speaks for its link if it has one, and otherwise for one that was missed.
    """
    linked_odds = _linked_odds(doubts)
    for (value, answer, _), cells in doubts.items():
        by_size, by_column = (_SIZE_IF_LINKED, _COLUMN_IF_LINKED) if answer else (_SIZE_IF_NOT, _COLUMN_IF_NOT)
        factor = len(cells) ** by_size * linked_odds[value.column] ** by_column
        total = sum(each * factor / (each * factor + 1 - each) for each in cells.values())
        yield Group(value, sorted(cells, key=cells.__getitem__, reverse=True), round(total, 4))


class Queue:
    """The mentions of one linked table, in groups, the least certain first.

    A group costs one decision whatever its size, so its cells' doubts add up.
    """

    def __init__(self, table: Table, slices: Iterable[tuple[Rows, Links]]) -> None:
        identifying = {column: identifying_columns(table, column) for column in table.entity_columns}
        doubts: dict[_Alike, dict[int, float]] = defaultdict(dict)
        for rows, links in slices:
            for link in (each for each in links.cells if each.column in identifying):
                row, spot, others = rows.cells[link.row - rows.first], spot_of(link), identifying[link.column]
                if not link.decided:
                    text = spot[2] or (cell_text(table, link.column, row) if others else plain(row[link.column]))
                    answer = links.best(link).id if link.linked else ""
                    beside = tuple(plain(row[at]) for at in others)
                    doubts[Value(link.column, text), answer, beside][link.row] = doubt(link)
        self.groups = sorted(_groups(doubts), key=lambda group: (-group.doubt, group.rows[0], group.value))

    def open_groups(self, decided: Container[Spot]) -> Iterator[tuple[int, Group]]:
        """What is left of each, with its place."""
        for place, group in enumerate(self.groups):
            at, text = group.value
            rows = [row for row in group.rows if (row, at, ALL) not in decided and (row, at, text) not in decided]
            if rows:
                yield place, Group(group.value, rows, group.doubt * len(rows) / len(group.rows))

    def page(self, decided: Container[Spot], column: int | None, first: int, limit: int) -> Page:
        own = {place: each for place, each in self.open_groups(decided) if column in (None, each.value.column)}
        shown = islice((place for place in own if place >= first), limit)
        return Page({place: own[place] for place in shown}, len(own), sum(each.doubt for each in own.values()))


def applied_in(rows: Rows, links: Links) -> dict[Spot, str]:
    """The decisions that a slice was linked with."""
    spots = (spot_of(link) for link in links.cells if link.decided) if rows.decided or rows.decided_members else ()
    found = {s: rows.decided_members.get(s[:2], {}).get(s[2]) if s[2] else rows.decided.get(s[:2]) for s in spots}
    return {spot: each for spot, each in found.items() if each is not None}
