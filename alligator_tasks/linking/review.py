"""The order in which a person should look at a table's mentions, and what becomes of their decisions."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from alligator_tasks.linking.corrections import Correction, Corrector, condition_columns, condition_names, plain
from alligator_tasks.linking.decision import Choice, Link, Links
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.table import Rows, Table

Spot = tuple[int, int, str]  # What is decided: a row, a column, and the plain text of a member or else ALL.
ALL = ""  # Of the cell.
_UNSEEN = 0.1  # The chance that a cell without a link names an entity that no search brought up.


class Value(NamedTuple):
    """A text in a column."""

    column: int
    text: str


class Group(msgspec.Struct, gc=False):
    """Equal mentions of a column that got the same answer. Namesakes that the linker told apart stay apart."""

    value: Value  # As it is shown.
    rows: list[int]  # The least certain first.
    doubt: float  # How many of its cells are likely to be wrong.


def spot_of(link: Link) -> Spot:
    """Equal members of one cell share it."""
    return link.row, link.column, plain(link.text)


def cell_text(table: Table, column: int, row: Sequence[str]) -> str:
    """A name in parts is joined."""
    return plain(column_texts(table, column, [row])[0] if table.belonging_to(column, "part") else row[column])


def _identifying(table: Table, column: int) -> list[int]:
    """The columns that say which bearer of a name is meant: its other parts, its identifiers and its kind."""
    return [index for index, each in enumerate(table.columns) if each.of == column]


def doubt(link: Link) -> float:
    """The chance that a cell's outcome is wrong: that its link is, or that it should have had one."""
    if link.linked:
        return 1 - link.choices[0].score
    seen = min(sum(choice.score for choice in link.choices), 1.0)
    return seen + (1 - seen) * _UNSEEN


class Queue:
    """The mentions of one linked table, in groups, the least certain first.

    A group costs one decision whatever its size, so its cells' doubts add up.
    """

    def __init__(self, table: Table, slices: Iterable[tuple[Rows, Links]]) -> None:
        self.applied: dict[Spot, str] = {}  # The decisions that the table was linked with.
        self.spots_of: dict[Value, list[Spot]] = {}  # By the text that a correction calls them.
        identifying = {column: _identifying(table, column) for column in table.entity_columns}
        doubts: dict[tuple[Value, str, tuple[str, ...]], dict[int, float]] = defaultdict(dict)
        for rows, links in slices:
            self.applied |= applied_in(rows, links)
            for link in (each for each in links.cells if each.column in identifying):
                row, spot, others = rows.cells[link.row - rows.first], spot_of(link), identifying[link.column]
                self._list(spot, row)
                if not link.decided:
                    text = spot[2] or (cell_text(table, link.column, row) if others else plain(row[link.column]))
                    answer = links.best(link).id if link.linked else ""
                    beside = tuple(plain(row[at]) for at in others)
                    doubts[Value(link.column, text), answer, beside][link.row] = doubt(link)
        self.groups = [
            Group(key[0], sorted(cells, key=cells.__getitem__, reverse=True), round(sum(cells.values()), 4))
            for key, cells in doubts.items()
        ]
        self.groups.sort(key=lambda group: (-group.doubt, group.rows[0], group.value))

    def _list(self, spot: Spot, row: Sequence[str]) -> None:
        """A list can also be decided as one name."""
        number, column, member = spot
        for each in {member, ALL}:
            spots = self.spots_of.setdefault(Value(column, each or plain(row[column])), [])
            if spots[-1:] != [(number, column, each)]:
                spots.append((number, column, each))

    def open_groups(self, decided: Container[Spot]) -> Iterator[tuple[int, Group]]:
        """What is left of each, with its place."""
        for place, group in enumerate(self.groups):
            at, text = group.value
            rows = [row for row in group.rows if (row, at, ALL) not in decided and (row, at, text) not in decided]
            if rows:
                yield place, Group(group.value, rows, group.doubt * len(rows) / len(group.rows))


def applied_in(rows: Rows, links: Links) -> dict[Spot, str]:
    """The decisions that a slice was linked with."""
    spots = (spot_of(link) for link in links.cells if link.decided)
    found = {s: rows.decided_members.get(s[:2], {}).get(s[2]) if s[2] else rows.decided.get(s[:2]) for s in spots}
    return {spot: each for spot, each in found.items() if each is not None}


def column_named(header: Sequence[str], name: str, occurrence: int = 0) -> int | None:
    columns = [index for index, each in enumerate(header) if plain(each) == plain(name)]
    return columns[occurrence] if occurrence < len(columns) else None


def value_of(header: Sequence[str], correction: Correction) -> Value | None:
    """What a correction is about; None if the table lacks its column."""
    column = column_named(header, correction.column, correction.occurrence)
    return None if column is None else Value(column, plain(correction.value))


def with_whole_name(table: Table, correction: Correction) -> Correction:
    """With the other parts of a name, which its conditions hold, joined to its value."""
    value, named = value_of(table.header, correction), condition_columns(table.header)
    if value is None:
        return correction
    cells = {named.get(plain(name)): text for name, text in correction.where.items()} | {value.column: value.text}
    row = [cells.get(index, "") for index in range(len(table.columns))]
    return msgspec.structs.replace(correction, value=cell_text(table, value.column, row))


def decided_rows(
    header: Sequence[str], corrections: Iterable[Correction], value: Value, rows: Mapping[int, Sequence[str]]
) -> dict[int, str]:
    """Of rows that have the value, as a cell or as a member."""
    corrector = Corrector(header, corrections)
    return {number: each for number, row in rows.items() if (each := corrector.decision(*value, row)) is not None}


def _first_conditions(table: Table, value: Value, count: int) -> set[int]:
    """What a decision of so many rows is tied to, whether or not the table has namesakes yet."""
    if not value.text and not table.belonging_to(value.column, "part"):  # Without a name, the row is the mention.
        return {index for index, each in enumerate(table.columns) if each.kind != "IGNORED"} - {value.column}
    # One cell says little about its namesakes in rows to come, so it is tied to the entities of its row.
    neighbours = set(table.entity_columns) - {value.column} if count == 1 else set()
    return neighbours.union(_identifying(table, value.column))


def _telling_columns(
    inside: Sequence[Sequence[str]], outside: Sequence[Sequence[str]], first: Iterable[int], usable: Collection[int]
) -> list[int]:
    """`first`, and as few more columns as tell the rows inside from the rows outside."""

    def key(row: Sequence[str], columns: Sequence[int]) -> tuple[str, ...]:
        return tuple(plain(row[column]) for column in columns)

    def mistaken(columns: Sequence[int]) -> list[Sequence[str]]:
        keys = {key(row, columns) for row in inside}
        return [row for row in outside if key(row, columns) in keys]

    chosen = sorted(first)
    unavoidable = len(mistaken(sorted(usable)))  # Rows that are equal throughout.
    while len(outside := mistaken(chosen)) > unavoidable:
        chosen.append(min(sorted(set(usable) - set(chosen)), key=lambda column: len(mistaken([*chosen, column]))))
    return sorted(chosen)


def corrections_for(
    table: Table,
    value: Value,
    rows: Mapping[int, Sequence[str]],
    targets: Collection[int],
    entity_id: str,
    earlier: Sequence[Correction],
) -> tuple[list[Correction], list[Correction]]:
    """The corrections that decide the target rows and no others, and the earlier ones that they replace.

    `rows` are all those that have the value, and `earlier` are its corrections.
    """
    header, column, targets = table.header, value.column, set(targets)
    first, named = _first_conditions(table, value, len(targets)), condition_columns(header)
    replaced, kept = [], []
    for each in earlier:
        reach = decided_rows(header, [each], value, rows).keys()
        if reach and reach <= targets:
            replaced.append(each)
        elif reach & targets:  # It stays for its other rows, so ours need as many conditions to win.
            kept.append(each)
            first |= {named[plain(name)] for name in each.where}
    inside = [rows[number] for number in sorted(targets)]
    outside = [row for number, row in rows.items() if number not in targets]
    columns = _telling_columns(inside, outside, first, named.values())
    conditions = dict.fromkeys(tuple(row[index] for index in columns) for row in inside)
    names, where = list(map(plain, header)), condition_names(header)
    text = inside[0][column] if plain(inside[0][column]) == value.text else value.text
    bare = Correction(header[column], text, entity_id, {}, names[:column].count(names[column]))
    added = [
        msgspec.structs.replace(bare, where={where[index]: cell for index, cell in zip(columns, cells, strict=True)})
        for cells in conditions
    ]
    # Rows that are equal throughout share one correction.
    overwritten = [each for each in kept if msgspec.structs.replace(each, id=entity_id) in added]
    return added, replaced + overwritten


def with_decisions(links: Links, decisions: Mapping[Spot, Entity | None]) -> Links:
    """The links with these spots decided, as linking again would leave them. Their neighbours stay as they are."""
    entities, cells = list(links.entities), list[Link]()

    def decided(link: Link, entity: Entity | None) -> Link:
        choices = []
        if entity:
            same = [choice.evidence for choice in link.choices if entities[choice.entity].id == entity.id]
            choices.append(Choice(len(entities), 1.0, *same[:1] or [[]]))
            entities.append(entity)
        return msgspec.structs.replace(link, linked=bool(entity), match=bool(entity), decided=True, choices=choices)

    for cell, own in links.by_cell().items():
        for link in [as_one(own)] if (*cell, ALL) in decisions else own:
            cells.append(decided(link, decisions[spot]) if (spot := spot_of(link)) in decisions else link)
    return msgspec.structs.replace(links, cells=cells, entities=entities)


def as_one(own: Sequence[Link]) -> Link:
    """A cell's links as one: that of its first member that is linked, and a match only if all are."""
    first = next((each for each in own if each.linked), own[0])
    match, decided = all(each.match for each in own), all(each.decided for each in own)
    return Link(first.row, first.column, first.linked, match, decided, first.choices)
