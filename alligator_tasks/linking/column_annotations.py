"""Each column's type (CTA) and each column pair's property (CPA), from the links of a table's sampled rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.table import Table

_LEAST_SCORE = 0.1
_NEARLY_ALL = 0.7  # A type that covers this share of what the widest one covers is wide enough.


class ColumnType(NamedTuple):
    column: int
    type: int
    score: float  # The share of the column's typed entities that it covers.


class ColumnRelation(NamedTuple):
    subject: int
    object: int
    property: int
    score: float  # The share of the subject column's links that agree.


class ColumnTally:
    """Collects one table's links, slice by slice."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._entities: dict[int, dict[int, tuple[float, tuple[int, ...]]]] = defaultdict(dict)
        self._linked: dict[int, float] = defaultdict(float)
        self._relations: dict[tuple[int, int], dict[int, float]] = defaultdict(lambda: defaultdict(float))

    def add(self, links: Links) -> None:
        sampled = self.table.sampled(np.array([link.row for link in links.cells])).tolist()
        for link in (link for link, counts in zip(links.cells, sampled, strict=True) if counts):
            for choice in link.choices:
                if choice.score < _LEAST_SCORE and choice is not link.choices[0]:
                    break
                entity, seen = links.entities[choice.entity], self._entities[link.column]
                seen[entity.key] = max(seen.get(entity.key, (0.0, ())), (choice.score, entity.types))
                self._linked[link.column] += choice.score
                for each in choice.evidence:
                    if not each.inverse and each.column != link.column:
                        self._relations[link.column, each.column][each.property] += choice.score * each.strength

    def direct_types(self) -> set[int]:
        return {key for seen in self._entities.values() for _, types in seen.values() for key in types}

    def types(self, superclasses: Mapping[int, Mapping[int, int]]) -> list[ColumnType]:
        """`superclasses` gives the classes above each direct type, with their distance."""
        found = (self._type(column, superclasses) for column in self.table.entity_columns)
        return [each for each in found if each]

    def _type(self, column: int, superclasses: Mapping[int, Mapping[int, int]]) -> ColumnType | None:
        weights: dict[tuple[int, ...], float] = defaultdict(float)
        for score, types in self._entities[column].values():
            if types and score:
                weights[types] += score
        if not weights:
            return None
        cover: dict[int, float] = defaultdict(float)
        near: dict[int, float] = defaultdict(float)
        for types, weight in weights.items():
            for key, distance in _distances(types, superclasses).items():
                cover[key] += weight
                near[key] += weight * 0.7**distance
        depth = Counter({key: len(superclasses.get(key, ())) for key in cover})
        best = max(cover, key=lambda key: (round(near[key], 3), depth[key], -key))
        return ColumnType(column, best, round(cover[best] / sum(weights.values()), 3))

    def relations(self) -> list[ColumnRelation]:
        found = []
        for (subject, target), weights in sorted(self._relations.items()):
            best = max(weights, key=lambda key: (round(weights[key], 3), key))
            if self.table.columns[subject].kind == "NE" and weights[best]:
                found.append(ColumnRelation(subject, target, best, round(weights[best] / self._linked[subject], 3)))
        return found


def _distances(types: Iterable[int], superclasses: Mapping[int, Mapping[int, int]]) -> dict[int, int]:
    distances = dict.fromkeys(types, 0)
    for key in types:
        for above, distance in superclasses.get(key, {}).items():
            distances[above] = min(distance, distances.get(above, distance))
    return distances
