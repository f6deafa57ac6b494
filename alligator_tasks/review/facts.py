"""The facts that tell a cell's candidates apart, and how each compares with the cell's row."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.graphs.facts import Fact, facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.compare.facts import names_agree, value_strengths
from alligator_tasks.linking.compare.records import Records
from alligator_tasks.linking.entities import STATEMENT, Kind, key_of
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.table import Table
from alligator_tasks.linking.text.places import places_named
from alligator_tasks.store.tables import RelationAnnotation

_MOST_TELLING = 4
_MOST_VALUES = 3
_AGREES, _SAME_CODE = 0.5, 0.9  # Strengths.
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


def _links_agree(row: Row, column: int, values: Sequence[Fact]) -> list[bool | None]:
    """An entity that the graph has no name for may be the cell's, for all that is known."""
    linked = row.linked.get(column, ())
    return [
        True if each.id in linked else None if each == each.id else by_name
        for each, by_name in zip(values, names_agree(row.said(column), values), strict=True)
    ]


def _against_cell(row: Row, column: int, term: tuple[str, str], values: Sequence[Fact], strength: float) -> Compared:
    """`strength` is that of the literal values' agreement. A code with another letter is another code."""
    named = [each for each in values if each.kind == Kind.ENTITY]
    verdicts = _links_agree(row, column, named)
    places = set(places_named(row.said(column), codes := row.table.columns[column].codes))
    fitting = [each for each, agrees in zip(named, verdicts, strict=True) if agrees]
    fitting = fitting or [each for each in values if places.intersection(places_named(each, codes))]
    least = _SAME_CODE if row.table.columns[column].role == "identifier" else _AGREES
    agrees = True if fitting or strength >= least else None if None in verdicts else False
    return Compared(*term, list(map(str, fitting or values))[:_MOST_VALUES], column, agrees)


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
    retriever: Retriever, row: Row, column: int, relations: Sequence[RelationAnnotation], ids: Sequence[str]
) -> dict[str, list[Compared]]:
    """For each id: what the table's relations let us check against the row, and then other telling facts."""
    graph, relations = retriever.graph, _main_directions(relations)
    held, keys = _held_columns(row, column, relations), list(map(key_of, ids))
    checked, entities = {key_of(prop) for _, prop in held}, list(graph.entities(keys).values())
    strengths = value_strengths(row.table, row.cells, Records(entities, retriever.retrieve(entities, ())))
    telling = _telling(graph, keys, checked | {graph.profile.instance_of})
    stated, names = facts(graph, keys, {*checked, *telling}), graph.entities([*checked, *telling])
    about = [
        (each, subject) for each in relations if each.object == column for subject in row.linked.get(each.subject, ())
    ]
    theirs = facts(graph, {key_of(subject) for _, subject in about}, {key_of(each.id) for each, _ in about})

    def of(entity_id: str, key: int) -> Iterator[Compared]:
        for at, prop in held:
            if values := stated.get((key, key_of(prop))):
                # A point is compared under the property of its latitude.
                compared_as = graph.profile.latitude if key_of(prop) == graph.profile.longitude else key_of(prop)
                term = prop, names[key_of(prop)].label if key_of(prop) in names else ""
                yield _against_cell(row, at, term, values, strengths.get((key, at, compared_as), 0))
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
