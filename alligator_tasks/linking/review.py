"""The order in which a person should look at a table's cells, and what becomes of their decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from alligator_tasks.linking.corrections import Correction, Corrector, plain
from alligator_tasks.linking.decision import Choice, Link, Links
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.table import Rows, Table

Cell = tuple[int, int]  # Row and column.
_UNSEEN = 0.1  # The chance that a cell without a link names an entity that no search brought up.


class Value(NamedTuple):
    """A text in a column."""

    column: int
    text: str


class Group(msgspec.Struct, gc=False):
    """Equal mentions of a column that got the same answer. Namesakes that the linker told apart stay apart."""

    value: Value
    rows: list[int]  # The least certain first.
    doubt: float  # How many of its cells are likely to be wrong.


def value_at(row: Sequence[str], column: int) -> Value:
    return Value(column, plain(row[column]))


def doubt(link: Link) -> float:
    """The chance that a cell's outcome is wrong: that its link is, or that it should have had one."""
    if link.linked:
        return 1 - link.choices[0].score
    seen = min(sum(choice.score for choice in link.choices), 1.0)
    return seen + (1 - seen) * _UNSEEN


class Queue:
    """The entity cells of one linked table, in groups, the least certain first.

    A group costs one decision whatever its size, so its cells' doubts add up.
    """

    def __init__(self, table: Table, slices: Iterable[tuple[Rows, Links]]) -> None:
        self.applied: dict[Cell, str] = {}  # The decisions that the table was linked with.
        self.rows_of: dict[Value, list[int]] = {}
        columns = set(table.entity_columns)
        doubts: dict[tuple[Value, str], list[tuple[float, int]]] = defaultdict(list)
        for rows, links in slices:
            for link in links.cells:
                if link.column in columns:
                    value = value_at(rows.cells[link.row - rows.first], link.column)
                    self.rows_of.setdefault(value, []).append(link.row)
                    if (cell := (link.row, link.column)) in rows.decided:
                        self.applied[cell] = rows.decided[cell]
                    elif not link.decided:
                        answer = links.entities[link.choices[0].entity].id if link.linked else ""
                        doubts[value, answer].append((-doubt(link), link.row))
        self.groups = [
            Group(value, [row for _, row in sorted(cells)], round(-sum(each for each, _ in cells), 4))
            for (value, _), cells in doubts.items()
        ]
        self.groups.sort(key=lambda group: (-group.doubt, group.rows[0], group.value))


def column_named(header: Sequence[str], name: str, occurrence: int = 0) -> int | None:
    columns = [index for index, each in enumerate(header) if plain(each) == plain(name)]
    return columns[occurrence] if occurrence < len(columns) else None


def value_of(header: Sequence[str], correction: Correction) -> Value | None:
    """What a correction is about; None if the table lacks its column."""
    column = column_named(header, correction.column, correction.occurrence)
    return None if column is None else Value(column, plain(correction.value))


def decided_rows(
    header: Sequence[str], corrections: Iterable[Correction], column: int, rows: Mapping[int, Sequence[str]]
) -> dict[int, str]:
    corrector = Corrector(header, corrections)
    found = ((number, corrector.decisions(number, [row])) for number, row in rows.items())
    return {number: decisions[number, column] for number, decisions in found if (number, column) in decisions}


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
    column: int,
    rows: Mapping[int, Sequence[str]],
    targets: Collection[int],
    entity_id: str,
    earlier: Sequence[Correction],
) -> tuple[list[Correction], list[Correction]]:
    """The corrections that decide the target rows and no others, and the earlier ones that they replace.

    `rows` are all those with the targets' text in the column, and `earlier` the corrections of that text.
    """
    header, targets = table.header, set(targets)
    names = list(map(plain, header))
    usable = {index for index, name in enumerate(names) if names.index(name) == index and index != column}
    # One cell says little about its namesakes in rows to come, so it is tied to the entities of its row.
    first = usable.intersection(table.entity_columns if len(targets) == 1 else ())
    replaced, kept = [], []
    for each in earlier:
        reach = decided_rows(header, [each], column, rows).keys()
        if reach and reach <= targets:
            replaced.append(each)
        elif reach & targets:  # It stays for its other rows, so ours need as many conditions to win.
            kept.append(each)
            first |= usable.intersection(names.index(plain(name)) for name in each.where)
    inside = [rows[number] for number in sorted(targets)]
    outside = [row for number, row in rows.items() if number not in targets]
    columns = _telling_columns(inside, outside, first, usable)
    conditions = dict.fromkeys(tuple(row[index] for index in columns) for row in inside)
    occurrence, where = names[:column].count(names[column]), [header[index] for index in columns]
    added = [
        Correction(header[column], inside[0][column], entity_id, dict(zip(where, cells, strict=True)), occurrence)
        for cells in conditions
    ]
    # Rows that are equal throughout share one correction.
    overwritten = [each for each in kept if msgspec.structs.replace(each, id=entity_id) in added]
    return added, replaced + overwritten


def with_decisions(links: Links, decisions: Mapping[Cell, Entity | None]) -> Links:
    """The links with these cells decided, as linking again would leave them. Their neighbours stay as they are."""
    entities, cells = list(links.entities), []
    for link in links.cells:
        if (link.row, link.column) not in decisions:
            cells.append(link)
        elif (entity := decisions[link.row, link.column]) is None:
            cells.append(Link(link.row, link.column, False, False, True, []))
        else:
            same = [choice.evidence for choice in link.choices if entities[choice.entity].id == entity.id]
            cells.append(Link(link.row, link.column, True, True, True, [Choice(len(entities), 1.0, *same[:1] or [[]])]))
            entities.append(entity)
    return msgspec.structs.replace(links, cells=cells, entities=entities)
