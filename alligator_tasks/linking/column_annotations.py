"""Each column's type (CTA) and each column pair's property (CPA), from the links of a table's sampled rows."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.folding import fold, stem
from alligator_tasks.linking.table import Table

_LEAST_SCORE = 0.1
_LONG_COLUMN = 10  # Entities. From about here on, a column shows its range, and a plainer type suits it.
_HEADER_BONUS = 3.0
Superclasses = Mapping[int, Mapping[int, int]]  # The classes above each type, with their distance.
Weights = dict[int, float]


class ColumnType(NamedTuple):
    column: int
    type: int
    score: float  # The share of the column's typed entities that it covers.


class ColumnRelation(NamedTuple):
    subject: int
    object: int
    property: int
    score: float  # The share of the subject column's links that agree.


def _stems(text: str) -> set[str]:
    return {word for word in stem(fold(text)).split() if len(word) > 2}


def _distances(types: Iterable[int], superclasses: Superclasses) -> dict[int, int]:
    distances = dict.fromkeys(types, 0)
    for key in types:
        for above, distance in superclasses.get(key, {}).items():
            distances[above] = min(distance, distances.get(above, distance))
    return distances


class ColumnTally:
    """Collects one table's links, slice by slice."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._entities: dict[int, dict[int, tuple[float, tuple[int, ...]]]] = defaultdict(dict)
        self._possible: dict[int, dict[int, Weights]] = defaultdict(dict)  # By column and best entity.
        self._linked: Weights = defaultdict(float)
        self._relations: dict[tuple[int, int], Weights] = defaultdict(lambda: defaultdict(float))
        self._labels: dict[int, str] = {}

    def add(self, links: Links) -> None:
        self._labels |= links.labels
        sampled = self.table.sampled(np.array([link.row for link in links.cells])).tolist()
        for link in (link for link, counts in zip(links.cells, sampled, strict=True) if counts and link.choices):
            seen = self._entities[link.column]
            possible = self._possible[link.column].setdefault(links.entities[link.choices[0].entity].key, {})
            for choice in link.choices:
                entity, score = links.entities[choice.entity], max(choice.score, 1e-4)
                for key in entity.types:
                    possible[key] = max(possible.get(key, 0), score**0.3)
                if score >= _LEAST_SCORE or choice is link.choices[0]:
                    seen[entity.key] = max(seen.get(entity.key, (0.0, ())), (score, entity.types))
                    self._linked[link.column] += score
                    for each in choice.evidence:
                        if not each.inverse and each.column != link.column:
                            self._relations[link.column, each.column][each.property] += score * each.strength

    def direct_types(self) -> set[int]:
        return {key for seen in self._entities.values() for _, types in seen.values() for key in types}

    def types(self, superclasses: Superclasses, labels: Mapping[int, str]) -> list[ColumnType]:
        found = (self._type(column, superclasses, labels) for column in self.table.entity_columns)
        return [each for each in found if each]

    def _type(self, column: int, superclasses: Superclasses, labels: Mapping[int, str]) -> ColumnType | None:
        typed: dict[tuple[int, ...], float] = defaultdict(float)
        for score, types in self._entities[column].values():
            if types:
                typed[types] += score
        if not typed:
            return None
        total = sum(typed.values())
        cover, near, possible = (defaultdict[int, float](float) for _ in range(3))
        for types, weight in typed.items():
            for key, distance in _distances(types, superclasses).items():
                cover[key] += weight / total
                near[key] += weight / total * 0.7**distance
        for weights in self._possible[column].values():
            for key, weight in weights.items():
                possible[key] += weight
        widest, most_possible = max(cover.values()), max(possible.values())
        keys = [key for key in cover if cover[key] >= 0.55 * widest]
        header, long = _stems(self.table.header[column]), 1 / (1 + math.exp((_LONG_COLUMN - total) / 2))

        def merit(key: int) -> float:
            """The weights were fitted on the training tables."""
            narrower = max((cover[k] for k in keys if k != key and key in superclasses.get(k, ())), default=0)
            named = bool(words := _stems(labels.get(key, ""))) and words <= header
            # Wikidata made its basic classes first, so a high number marks a specialised one.
            special = min(math.log(abs(key)) / 15, 1.3)
            covering = (8 + 2.5 * long) * cover[key] + 10 * near[key] + 9 * possible[key] / most_possible
            specific = (1 - long) * (2.4 * special - 5 * narrower / cover[key]) - 14 * long * special
            return round(covering + 8 * named + specific, 3)

        best = max(keys, key=lambda key: (merit(key), -key))
        return ColumnType(column, best, round(cover[best], 3))

    def relations(self) -> list[ColumnRelation]:
        found = []
        for (subject, target), weights in sorted(self._relations.items()):
            header = _stems(self.table.header[target])
            named = {key for key in weights if header and not header.isdisjoint(_stems(self._labels.get(key, "")))}
            _, best = max((round(w * (_HEADER_BONUS if key in named else 1), 3), key) for key, w in weights.items())
            if self.table.columns[subject].kind == "NE":
                found.append(ColumnRelation(subject, target, best, round(weights[best] / self._linked[subject], 3)))
        return found
