"""The facts that tell a cell's candidates apart, and how each compares with the cell's row."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.graphs.facts import Fact, facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.compare.values import texts_agree
from alligator_tasks.linking.entities import STATEMENT, Kind, key_of
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.table import Column, Table
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.places import places_named
from alligator_tasks.linking.text.values import read_values
from alligator_tasks.store.tables import RelationAnnotation

_MOST_TELLING = 4
_MOST_VALUES = 3
_NEAR_NUMBER = 0.02
_NEAR_DEGREES = 0.1
_LIKE_TEXT = 0.5
_MOST_READABLE_FIRST = (Kind.DATE, Kind.ENTITY, Kind.NUMBER, Kind.COORDINATES, Kind.TEXT)


class Row(NamedTuple):
    table: Table
    cells: list[str]
    linked: Mapping[int, set[str]]  # By column, the ids that its cell is linked to.

    def said(self, column: int) -> str:
        return column_texts(self.table, column, [self.cells])[0]


class Compared(NamedTuple):
    """What the graph says of an entity or, if `inverse`, of the entity in `column`."""

    id: str  # Of the property.
    name: str
    values: list[str]
    column: int | None = None  # The one that usually holds this property.
    agrees: bool | None = None
    inverse: bool = False


def _dates_fit(said: int, stated: int) -> bool:
    """At the precision of the vaguer one."""
    parts = ((date // 10000, date // 100 % 100, date % 100) for date in (said, stated))
    return all(one == other or not (one and other) for one, other in zip(*parts, strict=True))


def _fits(text: str, column: Column, value: Fact) -> bool:
    said, stated = read_values(text, column.name), read_values(value)
    if said.point and stated.point:
        return math.dist(said.point, stated.point) <= _NEAR_DEGREES
    if (value.kind == Kind.DATE or stated.is_date) and said.dates:
        return any(_dates_fit(one, other) for one in said.dates for other in stated.dates)
    if value.kind != Kind.ENTITY and said.numbers and stated.numbers:
        pairs = ((one, other) for one, _ in said.numbers for other, _ in stated.numbers)
        return any(math.isclose(one, other, rel_tol=_NEAR_NUMBER) for one, other in pairs)
    one, other = fold(text), fold(value)
    if compact(one) == compact(other) or f" {other} " in f" {one} ":
        return True
    if column.role == "identifier":  # A code with another letter is another code.
        return False
    same_place = not set(places_named(text, column.codes)).isdisjoint(places_named(value))
    return same_place or bool(texts_agree([one], [other])[0] >= _LIKE_TEXT)


def _against_cell(row: Row, column: int, term: tuple[str, str], values: Sequence[Fact]) -> Compared:
    text, linked = row.said(column), row.linked.get(column, ())
    fitting = [each for each in values if each.id in linked or _fits(text, row.table.columns[column], each)]
    return Compared(*term, list(map(str, fitting or values))[:_MOST_VALUES], column, bool(fitting))


def _telling(graph: Graph, keys: Sequence[int], shown: set[int]) -> list[int]:
    """The properties in which most of the entities differ."""
    objects, literals = graph.statements(keys)
    values: dict[int, dict[int, set[object]]] = {}
    kinds: dict[int, int] = {}
    for key in keys:
        packed = b"".join(each[key][0] for each in (objects, literals) if key in each)
        for prop, kind, *value in np.frombuffer(packed, STATEMENT).tolist():
            values.setdefault(prop, {}).setdefault(key, set()).add(tuple(value))
            kinds.setdefault(prop, _MOST_READABLE_FIRST.index(kind))
    distinct = Counter({prop: len(set(map(frozenset, own.values()))) for prop, own in values.items()})
    # A Wikibase's texts are mostly ids of other sites, and its numbers are many. A list has only what matters.
    plainest = len(_MOST_READABLE_FIRST) if graph.profile.is_list else _MOST_READABLE_FIRST.index(Kind.ENTITY)

    def order(prop: int) -> tuple[int, ...]:
        return max(kinds[prop], plainest), -distinct[prop], kinds[prop], abs(prop)

    return sorted(distinct.keys() - shown, key=order)[: 2 * _MOST_TELLING]


def _main_directions(relations: Sequence[RelationAnnotation]) -> list[RelationAnnotation]:
    """Cities lie in states, and some are their capitals. It is nothing against a city that it is not one."""
    scores = {(each.subject, each.object): each.score for each in relations}
    return [each for each in relations if each.score >= scores.get((each.object, each.subject), 0)]


def _held_columns(row: Row, column: int, relations: Sequence[RelationAnnotation]) -> list[tuple[int, str]]:
    """The columns that say something of this one's entities in this row, each with the id of its property."""
    held = [(each.object, each.id) for each in relations if each.subject == column]
    held += [(at, own.property) for at, own in enumerate(row.table.columns) if own.property and column in (at, own.of)]
    return [(at, prop) for at, prop in dict.fromkeys(held) if row.said(at)]


def compared(
    graph: Graph, row: Row, column: int, relations: Sequence[RelationAnnotation], ids: Sequence[str]
) -> dict[str, list[Compared]]:
    """For each id: what the table's relations let us check against the row, and then other telling facts."""
    relations = _main_directions(relations)
    held, keys = _held_columns(row, column, relations), list(map(key_of, ids))
    checked = {key_of(prop) for _, prop in held}
    telling = _telling(graph, keys, checked | {graph.profile.instance_of})
    stated, names = facts(graph, keys, {*checked, *telling}), graph.entities([*checked, *telling])
    about = [
        (each, subject) for each in relations if each.object == column for subject in row.linked.get(each.subject, ())
    ]
    theirs = facts(graph, {key_of(subject) for _, subject in about}, {key_of(each.id) for each, _ in about})

    def of(entity_id: str, key: int) -> Iterator[Compared]:
        for at, prop in held:
            if values := stated.get((key, key_of(prop))):
                yield _against_cell(row, at, (prop, names[key_of(prop)].label if key_of(prop) in names else ""), values)
        for relation, subject in about:
            if values := theirs.get((key_of(subject), key_of(relation.id))):
                agrees = any(each.id == entity_id for each in values)
                others = [f"{each} ({each.id})" if each.id and each.id != each else str(each) for each in values]
                yield Compared(relation.id, relation.name, others[:_MOST_VALUES], relation.subject, agrees, True)
        # A bare id, of something that the graph has no name for, tells a person nothing.
        named = {prop: [str(v) for v in stated.get((key, prop), ()) if v != v.id] for prop in telling if prop in names}
        own = [Compared(names[prop].id, names[prop].label, values[:_MOST_VALUES]) for prop, values in named.items()]
        yield from [each for each in own if each.values][:_MOST_TELLING]

    return {entity_id: list(of(entity_id, key)) for entity_id, key in zip(ids, keys, strict=True)}
