"""Each mention's outcome and candidates, as they are stored, and how they move with their rows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Literal, get_args

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import WHOLE, column_texts
from alligator_tasks.linking.table import Rows, Table

Spot = tuple[int, int, str]  # What is decided: a row, a column, and the plain text of a member or else ALL.
ALL = ""  # Of the cell.
NOWHERE = -1
Outcome = Literal["not_found", "suggested", "matched"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)  # At the place that `linked + match` gives.


class Agreement(msgspec.Struct, array_like=True, gc=False):
    """A cell of the row agrees with a statement of the candidate or, if `inverse`, with one about it."""

    column: int
    property: int
    inverse: bool
    strength: float
    inherited: bool = False  # Whether the statement is that of a region in which the candidate lies.


class Wording(msgspec.Struct, array_like=True, gc=False, frozen=True):
    """Words of a cell, and those that a name has in their place. Either may be empty."""

    of_cell: str
    of_name: str
    is_learnt: bool  # Whether the table has shown that they make no difference.


class Choice(msgspec.Struct, array_like=True, gc=False):
    entity: int  # A place in `Links.entities`.
    score: float
    evidence: list[Agreement]
    veto: str = ""  # Why it cannot be a match, in words.
    words: tuple[Wording, ...] = ()  # Only in the rows that vote.


class NewEntity(msgspec.Struct, array_like=True, gc=False):
    """What the graph lacks, under an id of ours."""

    id: str
    name: str
    is_listed: bool = False  # Whether the graph has been given that id since.


class Proposal(msgspec.Struct, array_like=True, gc=False):
    """What the linker would say of a mention that keeps an earlier match."""

    outcome: str
    id: str = ""
    name: str = ""


class Link(msgspec.Struct, array_like=True, gc=False):
    """One mention's outcome: matched, suggested (`linked` alone) or not found. A list has one for each member."""

    row: int
    column: int
    linked: bool
    match: bool
    decided: bool
    choices: list[Choice]  # Best first.
    member: int = WHOLE  # Its place in its cell's list,
    text: str = ""  # and its text there.
    new: NewEntity | None = None  # Only if it is not linked.
    proposal: Proposal | None = None


class Links(msgspec.Struct):
    """The outcome of a slice, by row, column and member. An entity's `types` are what it is an instance of."""

    cells: list[Link] = []
    entities: list[Entity] = []
    ids: dict[int, str] = {}  # Of the types and properties.
    labels: dict[int, str] = {}

    def by_cell(self) -> dict[tuple[int, int], list[Link]]:
        """By row and column: the cell's link, or those of its list's members."""
        found = defaultdict(list)
        for link in self.cells:
            found[link.row, link.column].append(link)
        return found

    def leading(self) -> list[Link]:
        """For a format that takes one answer for a cell. A list's is its first member that is linked."""
        return [next((each for each in own if each.linked), own[0]) for own in self.by_cell().values()]

    def best(self, link: Link) -> Entity:
        return self.entities[link.choices[0].entity]


def outcome_counts(links: Links, columns: Collection[int]) -> list[int]:
    """Matched, suggested and not found, in those columns."""
    states = [link.match + link.linked for link in links.cells if link.column in columns]
    return [states.count(state) for state in (2, 1, 0)]


def not_found(table: Table, rows: Rows) -> Links:
    """The links of a slice without lists, if there is no graph."""
    texts = {column: column_texts(table, column, rows.cells) for column in table.entity_columns}
    return Links(
        [
            Link(row, column, False, False, (row, column) in rows.decided, [])
            for at, row in enumerate(rows.numbers)
            for column, own in texts.items()
            if row not in rows.skipped and (own[at] or (row, column) in rows.decided)
        ]
    )


def spot_of(link: Link) -> Spot:
    """Equal members of one cell share it."""
    return link.row, link.column, plain(link.text)


def pair_equal(old: Array, new: Array) -> Array:
    """For each of `new`, the place of its equal in `old`, or NOWHERE. Each of `old` serves once, the first first."""
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[old_order], new[new_order]
    place = np.searchsorted(old, new) + np.arange(len(new)) - np.searchsorted(new, new)
    found = place < np.searchsorted(old, new, side="right")
    paired = np.full(len(new), NOWHERE)
    paired[new_order[found]] = old_order[place[found]]
    return paired


def _part(cells: list[Link], whole: Links) -> Links:
    """With only the entities and terms that these cells need."""
    places: dict[int, int] = {}
    terms = set()
    for link in cells:
        for choice in link.choices:
            choice.entity = places.setdefault(choice.entity, len(places))
            for each in choice.evidence:
                terms.add(each.property)
    entities = [whole.entities[at] for at in places]
    terms.update(*(each.types for each in entities))
    return Links(cells, entities, {key: whole.ids[key] for key in terms}, {key: whole.labels[key] for key in terms})


def adopted(links: Links, choice: Choice, source: Links) -> Choice:
    """A choice of `source`, with its entity and terms added to `links`."""
    links.entities.append(entity := source.entities[choice.entity])
    for key in (*entity.types, *(each.property for each in choice.evidence)):
        links.ids[key], links.labels[key] = source.ids[key], source.labels[key]
    return msgspec.structs.replace(choice, entity=len(links.entities) - 1)


def moved(links: Links, new_rows: Callable[[Array], Array], starts: Array) -> dict[int, Links]:
    """By the number of their new slice. Rows that go NOWHERE are dropped. This uses up `links`."""
    rows = new_rows(np.array([link.row for link in links.cells], np.int64))
    slices = np.searchsorted(starts, rows, side="right") - 1
    cells = defaultdict(list)
    for link, row, number in zip(links.cells, rows.tolist(), slices.tolist(), strict=True):
        if row != NOWHERE:
            link.row = row
            cells[number].append(link)
    return {number: _part(own, links) for number, own in cells.items()}


def joined(parts: Iterable[Links]) -> Links:
    """Of parts that share no row. This uses them up."""
    whole = Links()
    for part in parts:
        if offset := len(whole.entities):
            for choice in (choice for link in part.cells for choice in link.choices):
                choice.entity += offset
        whole.cells += part.cells
        whole.entities += part.entities
        whole.ids |= part.ids
        whole.labels |= part.labels
    whole.cells.sort(key=lambda link: link.row)
    return whole
