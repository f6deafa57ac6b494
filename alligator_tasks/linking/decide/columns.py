"""What the links of a table's sampled rows say of its columns' types (CTA) and relations (CPA)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Link, Links, Wording
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.table import Table
from alligator_tasks.linking.text.folding import fold, stem
from alligator_tasks.linking.text.vocabulary import REGION_WORDS

LEAST_RELATION = 0.1  # The share of a column's links that must agree, for a relation to hold for all its rows.
_LEAST_SCORE = 0.1
_HEADER_BONUS = 3.0
_INHERITED = 0.5  # What a link through a smaller region counts for, beside a stated one.
_TESTED_ROWS = 200
RIVAL = 0.25  # Of the best score, from which another candidate fits nearly as well.
_AMBIGUOUS, _UNKNOWN = "ambiguous", "unknown"
_SUSPICIOUS = 2  # Entities whose names differ from their cells by the same words.
_MOST_WORDS = 50
Weights = dict[int, float]


class ColumnRelation(NamedTuple):
    subject: int
    object: int
    property: int
    score: float  # The share of the subject column's links that agree.


class Named(NamedTuple):
    """What a cell, or a member of its list, was found to name."""

    row: int
    column: int
    entity: Entity | None  # If it is linked.
    keys: list[int]  # Of all its candidates.


def tested_rows(table: Table, rows: Array) -> Array:
    """Which of these rows serve to test the relations against chance."""
    return table.sampled(rows, size=_TESTED_ROWS)


def header_stems(text: str) -> set[str]:
    return {word for word in stem(fold(text)).split() if len(word) > 2}


class ColumnTally:
    """Collects one table's links, slice by slice."""

    def __init__(self, table: Table) -> None:
        self.table = table
        # By column and entity: its best score, and its types.
        self.entities: dict[int, dict[int, tuple[float, tuple[int, ...]]]] = defaultdict(dict)
        # By column and best entity: the types of all of the cell's candidates, each with the best one's score.
        self.possible: dict[int, dict[int, Weights]] = defaultdict(dict)
        self.named: list[Named] = []  # In the tested rows.
        self._worded: dict[tuple[int, Wording], set[int]] = defaultdict(set)  # By column: the entities that show it.
        self._doubts = Counter[str]()
        self._linked: Weights = defaultdict(float)
        self._relations: dict[tuple[int, int], Weights] = defaultdict(lambda: defaultdict(float))
        self._merits: dict[tuple[int, int], Weights] = defaultdict(lambda: defaultdict(float))
        self._labels: dict[int, str] = {}

    def add(self, links: Links) -> None:
        self._labels |= links.labels
        rows = np.array([link.row for link in links.cells])
        for link in compress(links.cells, self.table.sampled(rows).tolist()):
            if link.choices:
                self._add(link, links)
            if self.table.columns[link.column].kind == "NE":
                self._add_doubts(link, links)
        for link in compress(links.cells, tested_rows(self.table, rows).tolist()):
            is_linked = link.linked and self.table.columns[link.column].kind == "NE"
            keys = [links.entities[each.entity].key for each in link.choices]
            self.named.append(Named(link.row, link.column, links.best(link) if is_linked else None, keys))

    def _add(self, link: Link, links: Links) -> None:
        seen = self.entities[link.column]
        possible = self.possible[link.column].setdefault(links.entities[link.choices[0].entity].key, {})
        for choice in link.choices:
            entity, score = links.entities[choice.entity], max(choice.score, 1e-4)
            for key in entity.types:
                possible[key] = max(possible.get(key, 0), score)
            if score >= _LEAST_SCORE or choice is link.choices[0]:
                seen[entity.key] = max(seen.get(entity.key, (0.0, ())), (score, entity.types))
                self._linked[link.column] += score
                for each in choice.evidence:
                    if not each.inverse and each.column != link.column:
                        pair, weight = (link.column, each.column), score * each.strength
                        self._relations[pair][each.property] += weight
                        self._merits[pair][each.property] += weight * (_INHERITED if each.inherited else 1)

    def _add_doubts(self, link: Link, links: Links) -> None:
        for each in link.choices[0].words if link.choices else ():
            if each.is_learnt or not link.match:
                self._worded[link.column, each].add(links.best(link).key)
        if not (link.match or link.decided):
            best, second, *_ = (*(each.score for each in link.choices), 0.0, 0.0)
            is_ambiguous = second >= max(RIVAL * best, _LEAST_SCORE)
            self._doubts[_AMBIGUOUS if is_ambiguous else _UNKNOWN if best < _LEAST_SCORE else ""] += 1

    def doubts(self) -> tuple[float, float]:
        """Of the cells that are no match, the share that several entities fit, and the share that none does."""
        total = max(self._doubts.total(), 1)
        return round(self._doubts[_AMBIGUOUS] / total, 2), round(self._doubts[_UNKNOWN] / total, 2)

    def words(self) -> list[tuple[int, Wording, int]]:
        """Each with its column and the number of entities that show it, the commonest first."""
        found = [(*key, len(own)) for key, own in self._worded.items() if key[1].is_learnt or len(own) >= _SUSPICIOUS]
        return sorted(found, key=lambda each: (-each[2], each[0], each[1].of_cell, each[1].of_name))[:_MOST_WORDS]

    def direct_types(self) -> set[int]:
        return {key for seen in self.entities.values() for _, types in seen.values() for key in types}

    def _named_by(self, header: str, properties: Iterable[int], profile: Profile) -> set[int]:
        """Those with a word of the header in their label; and "lies in" for a header such as "County"."""
        stems = header_stems(header)
        named = {key for key in properties if not stems.isdisjoint(header_stems(self._labels.get(key, "")))}
        return named.union(profile.regions if REGION_WORDS.intersection(fold(header).split()) else ())

    def relations(self, profile: Profile) -> list[ColumnRelation]:
        """For each linked column and each other one, the property that most links agree on; the header helps."""
        found = []
        for (subject, target), merits in sorted(self._merits.items()):
            if self.table.columns[subject].kind == "NE":
                named = self._named_by(self.table.header[target], merits, profile)
                _, best = max((round(w * (_HEADER_BONUS if key in named else 1), 3), key) for key, w in merits.items())
                share = round(self._relations[subject, target][best] / self._linked[subject], 3)
                split = best == profile.latitude and self.table.columns[target].role == "longitude"
                found.append(ColumnRelation(subject, target, profile.longitude if split else best, share))
        return found
