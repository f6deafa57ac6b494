"""An entity's values for a property, as text for people."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from itertools import starmap

import numpy as np

from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import NO_STATEMENTS, STATEMENT, TEXT_SEPARATOR, Kind, Statements, wikibase_id

_Value = tuple[int, str, int]  # The kind, the text, and an entity whose name follows it, or 0.


def with_preferred(texts: str, counts: Mapping[int, int]) -> str:
    return texts[: texts.rfind(TEXT_SEPARATOR) + 1] + " ".join(f"{prop}:{count}" for prop, count in counts.items())


def preferred_counts(texts: str) -> dict[int, int]:
    words = (word.split(":") for word in texts.rpartition(TEXT_SEPARATOR)[2].split())
    return {int(prop): int(count) for prop, count in words}


class Fact(str):
    """A value's text, which also knows what it stands for."""

    kind: Kind
    id: str  # Of an entity; empty for any other value.

    def __new__(cls, text: str, kind: Kind, entity_id: str) -> "Fact":
        fact = super().__new__(cls, text)
        fact.kind, fact.id = kind, entity_id
        return fact


def _number(value: float) -> str:
    return format(Decimal(repr(value)).normalize(), "f")


def _date(value: int) -> str:
    year, month, day = value // 10000, value // 100 % 100, value % 100
    return f"{'-' * (year < 0)}{abs(year):04d}" + "".join(f"-{part:02d}" for part in (month, month and day) if part)


def _values(statements: Statements, properties: Collection[int]) -> Iterator[tuple[int, _Value]]:
    texts = iter(statements[1].split(TEXT_SEPARATOR))
    for prop, kind, key, value in np.frombuffer(statements[0], STATEMENT).tolist():
        text = next(texts) if kind == Kind.TEXT else ""
        if prop in properties:
            if kind == Kind.NUMBER:
                text = _number(value)
            elif kind == Kind.DATE:
                text = _date(int(value))
            elif kind == Kind.COORDINATES:
                text = f"{_number(round(value, 6))}, {_number(key / 1e6)}"
            yield prop, (kind, text, key if kind in (Kind.ENTITY, Kind.NUMBER) else 0)


def _shown(values: list[_Value]) -> list[_Value]:
    """An entity list keeps "1,200 km" as written, and also as the numbers that it may mean."""
    kinds = [kind for kind, _, _ in values]
    if Kind.TEXT in kinds and (first := kinds.index(Kind.TEXT)):  # What stands before it is a dump's.
        return _shown(values[:first]) + _shown(values[first:])
    # An index of format 1 also has a link for each number that happens to be an id.
    written = (Kind.TEXT,) if Kind.NUMBER in kinds and Kind.TEXT not in kinds else (Kind.TEXT, Kind.ENTITY)
    return [value for value in values if value[0] in written] or [each for each in values if each[0] != Kind.ENTITY]


def _stated(graph: Graph, keys: Collection[int], properties: Collection[int]) -> dict[tuple[int, int], list[_Value]]:
    narrowed = graph.about(properties)
    objects, literals = narrowed.statements(list(keys))
    found: dict[tuple[int, int], list[_Value]] = {}
    for key in keys:
        own, stated = literals.get(key, NO_STATEMENTS), defaultdict(list)
        for statements in (objects.get(key, NO_STATEMENTS), own):
            for prop, value in _values(statements, properties):
                stated[prop].append(value)
        preferred = preferred_counts(own[1])
        for prop, values in stated.items():
            found[key, prop] = _shown(values)[: preferred.get(prop)]
    return found


def facts(graph: Graph, keys: Collection[int], properties: Collection[int]) -> dict[tuple[int, int], list[Fact]]:
    """By entity and property: the preferred values if there are any, or else all."""
    found = _stated(graph, keys, properties)
    entities = graph.entities(list({key for values in found.values() for _, _, key in values if key}))

    def fact(kind: int, text: str, key: int) -> Fact:
        entity_id, label = (entities[key].id, entities[key].label) if key in entities else (wikibase_id(key), "")
        shown = f"{text} {label or entity_id}".strip() if key else text
        return Fact(shown, Kind(kind), entity_id if kind == Kind.ENTITY else "")

    def distinct(values: list[_Value]) -> list[Fact]:
        """Two entities of one name are two values."""
        return list({(str(each), each.id): each for each in starmap(fact, values)}.values())

    return {place: distinct(values) for place, values in found.items()}
