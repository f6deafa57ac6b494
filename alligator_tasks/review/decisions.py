"""A person's decisions, as the corrections that store them and as the links that show them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from alligator_tasks.linking.corrections import (
    Correction,
    Corrector,
    as_condition,
    column_named,
    condition_columns,
    condition_names,
    plain,
)
from alligator_tasks.linking.entities import Entity, is_new_id
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL, Choice, Link, Links, NewEntity, Spot, spot_of
from alligator_tasks.linking.table import Table
from alligator_tasks.review.queue import Value, identifying_columns
from alligator_tasks.store.corrections import cells_of
from alligator_tasks.store.packing import digest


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


def _reaches(
    header: Sequence[str], corrections: Sequence[Correction], value: Value, rows: Mapping[int, Sequence[str]]
) -> Iterable[tuple[Correction, set[int]]]:
    """Each with the rows that it fits, whether or not it wins there."""
    corrector, reach = Corrector(header, corrections), [set[int]() for _ in corrections]
    for number, row in rows.items() if corrections else ():
        for place in corrector.fitting(*value, row):
            reach[place].add(number)
    return zip(corrections, reach, strict=True)


def equal_rows(rows: Mapping[int, Sequence[str]]) -> list[list[int]]:
    """In sets that no correction can tell apart, and that therefore share every decision."""
    sets = defaultdict(list)
    for number, row in rows.items():
        sets[tuple(map(as_condition, row))].append(number)
    return list(sets.values())


def _first_conditions(table: Table, value: Value, count: int) -> set[int]:
    """What a decision of so many rows is tied to, whether or not the table has namesakes yet."""
    if not value.text and not table.belonging_to(value.column, "part"):  # Without a name, the row is the mention.
        return {index for index, each in enumerate(table.columns) if each.kind != "IGNORED"} - {value.column}
    # One cell says little about its namesakes in rows to come, so it is tied to the entities of its row.
    neighbours = set(table.entity_columns) - {value.column} if count == 1 else set()
    return neighbours.union(identifying_columns(table, value.column))


def _telling_columns(
    inside: Sequence[Sequence[str]], outside: Sequence[Sequence[str]], first: Iterable[int], usable: Collection[int]
) -> list[int]:
    """`first`, and as few more columns as tell the rows inside from the rows outside."""

    def key(row: Sequence[str], columns: Sequence[int]) -> tuple[str, ...]:
        return tuple(as_condition(row[column]) for column in columns)

    def mistaken(columns: Sequence[int]) -> list[Sequence[str]]:
        keys = {key(row, columns) for row in inside} if outside else ()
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
    for each, reach in _reaches(header, earlier, value, rows):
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
    new = set(map(cells_of, added))
    return added, replaced + [each for each in kept if cells_of(each) in new]


def corrections_without(
    table: Table,
    value: Value,
    rows: Mapping[int, Sequence[str]],
    targets: Collection[int],
    earlier: Sequence[Correction],
) -> tuple[list[Correction], list[Correction]]:
    """As `corrections_for`, but the target rows are left without a decision. The other rows keep theirs."""
    targets, reaches = set(targets), list(_reaches(table.header, earlier, value, rows))
    after = [each for each, reach in reaches if reach.isdisjoint(targets)]
    before, left = (decided_rows(table.header, each, value, rows) for each in (earlier, after))
    lost = defaultdict(list)
    for number, entity_id in before.items():
        if number not in targets and left.get(number) != entity_id:
            lost[entity_id].append(number)
    for entity_id, numbers in lost.items():
        added, replaced = corrections_for(table, value, rows, numbers, entity_id, after)
        after = _without(after, replaced) + added
    return _without(after, earlier), _without(earlier, after)


def _without(corrections: Iterable[Correction], others: Iterable[Correction]) -> list[Correction]:
    unwanted = set(map(digest, others))
    return [each for each in corrections if digest(each) not in unwanted]


def with_decisions(links: Links, decisions: Mapping[Spot, Entity | None]) -> Links:
    """The links with these spots decided, as linking again would leave them. Their neighbours stay as they are."""
    entities, cells = list(links.entities), list[Link]()

    def decided(link: Link, entity: Entity | None) -> Link:
        choices, new = [], link.new if entity is None else None
        if entity and is_new_id(entity.id) and not entity.label:
            new, entity = NewEntity(entity.id, entity.name), None
        elif entity:
            same = [choice.evidence for choice in link.choices if entities[choice.entity].id == entity.id]
            choices.append(Choice(len(entities), 1.0, same[0] if same else []))
            entities.append(entity)
        return Link(link.row, link.column, bool(entity), bool(entity), True, choices, link.member, link.text, new)

    for cell, own in links.by_cell().items():
        for link in [as_one(own)] if (*cell, ALL) in decisions else own:
            cells.append(decided(link, decisions[spot]) if (spot := spot_of(link)) in decisions else link)
    return msgspec.structs.replace(links, cells=cells, entities=entities)


def as_one(own: Sequence[Link]) -> Link:
    """A cell's links as one: that of its first member that is linked, and a match only if all are."""
    first = next((each for each in own if each.linked), own[0])
    match, decided = all(each.match for each in own), all(each.decided for each in own)
    return Link(
        first.row, first.column, first.linked, match, decided, first.choices, new=first.new if len(own) == 1 else None
    )
