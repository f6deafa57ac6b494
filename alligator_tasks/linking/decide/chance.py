"""Whether a relation between two columns has more support than chance gives it.

A country has hundreds of figures, so some of them are near any number. How often that happens is measured on the table
itself, as in a permutation test: each linked entity is also compared with the cells of other rows.
"""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, index_in, ints, max_by, mix
from alligator_tasks.linking.compare import evidence as agreements
from alligator_tasks.linking.compare.evidence import Evidence, Pairs
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Records, Retrieved
from alligator_tasks.linking.decide.columns import ColumnRelation, Named
from alligator_tasks.linking.entities import Entity, Kind, text_key
from alligator_tasks.linking.grid import Cells, column_texts, lay_out
from alligator_tasks.linking.table import PickedRows, Table

_OTHER_ROWS = 16  # That each entity is compared with.
_SIGNIFICANCE = 0.02
_CONFIRMED = 0.9  # Of the rows. What the graph itself states of so many is no false claim, whatever its chance.
_SAME_YEAR, _FULL = 0.6, 0.9  # Strengths of agreement.
_LEVELS = (0.1, 0.3, 0.4, 0.5, 0.6, 0.7, _FULL)
_LEAST_CHANCE = {0.3: 0.04, _FULL: 0.003}  # By strength, since a few rows may show none.


class Tested(NamedTuple):
    """Some of a table's rows, with what their cells name."""

    table: Table
    rows: PickedRows
    named: Sequence[Named]
    relations: Sequence[ColumnRelation]


def _binomial_tail(successes: int, trials: int, chance: float) -> float:
    return sum(comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(successes, trials + 1))


class Support(NamedTuple):
    """Of a relation. A blank cell does not count, and a repeated row only once."""

    own: Array  # How strongly each entity that has the property agrees with its own row,
    others: Array  # and with other rows.
    rows: int
    properties: int  # That the entities have. The relation is the best of them.

    @property
    def is_confirmed(self) -> bool:
        """Where the graph is silent on some rows, a few that it confirms are not enough."""
        checked = len(self.own) + (len(self.own) < self.rows)
        return bool(np.sum(self.own >= _FULL) >= _CONFIRMED * max(checked, 1))

    def _chance_of(self, level: float) -> float:
        """That as many rows would agree at least so strongly."""
        seen = np.sum(self.others >= level) / max(len(self.others), 1)
        least = np.interp(level, list(_LEAST_CHANCE), list(_LEAST_CHANCE.values()))
        return _binomial_tail(int(np.sum(self.own >= level)), len(self.own), float(np.maximum(seen, least)))

    @property
    def is_enough(self) -> bool:
        return self.is_confirmed or min(map(self._chance_of, _LEVELS)) * max(self.properties, 1) <= _SIGNIFICANCE


def _with_others(group: Array) -> tuple[Array, Array]:
    """Each item with itself, and with evenly spread others of its group. A group's items are consecutive."""
    _, first, place, size = np.unique(group, return_index=True, return_inverse=True, return_counts=True)
    item, step = np.divmod(np.arange(len(group) * (_OTHER_ROWS + 1)), _OTHER_ROWS + 1)
    start, size = first[place[item]], size[place[item]]
    other = start + (item - start + step * size // (_OTHER_ROWS + 1)) % size
    kept = factorize(mix(item, other))[1]
    return item[kept], other[kept]


def _named_cells(tested: Sequence[Tested], cells: Cells) -> list[tuple[int, Named]]:
    """Each with its place among the cells, by table and column."""
    named = [(at, each) for at, own in enumerate(tested) for each in sorted(own.named, key=lambda each: each.column)]
    sought = mix(*(ints(part) for part in zip(*((at, each.row, each.column) for at, each in named), strict=True)))
    own = mix(cells.row_slice[cells.row], cells.row_number[cells.row], cells.column_number[cells.column])
    return [(cell, each) for cell, (_, each) in zip(index_in(sought, own).tolist(), named, strict=True) if cell >= 0]


def _evidence(pairs: Pairs, records: Records, parsed: ParsedCells, named: Sequence[tuple[int, Named]]) -> Evidence:
    cell, key = ints(cell for cell, each in named for _ in each.keys), ints(k for _, each in named for k in each.keys)
    parts = [agreements.equal_values(pairs, records, parsed), agreements.links_to(pairs, records, cell, key)]
    found = Evidence.together(
        [*parts, agreements.near_texts(pairs, records, parsed)] if records.profile.is_list else parts
    )
    # A year says all that it can of a date.
    found.strength[(found.kind == Kind.DATE) & (found.strength >= _SAME_YEAR)] = 1
    return found.where(~pairs.cells.column_is_side[pairs.cells.column[found.cell]])


class _Comparison:
    """Of the linked entities of some tables, each with its own row and with others."""

    def __init__(self, tested: Sequence[Tested], retrieve: Callable[[list[Entity]], Retrieved]) -> None:
        grid = lay_out([(each.table, each.rows) for each in tested], (), blank_names=True)
        cells, named = grid.cells, _named_cells(tested, grid.cells)
        linked = [(cell, each.entity) for cell, each in named if each.entity]
        cell, entities = ints(cell for cell, _ in linked), [entity for _, entity in linked]
        self._records = Records(entities, retrieve(entities))
        self._table, self._column = cells.row_slice[cells.row[cell]], cells.column_number[cells.column[cell]]
        self._row = cells.row[cell] - np.searchsorted(cells.row_slice, self._table)  # Among its table's.
        self._own, self._other = _with_others(cells.column[cell])
        self._found = _evidence(Pairs(cells, cell[self._other], self._own), self._records, ParsedCells(grid), named)
        self._found_column = cells.column_number[cells.column[self._found.cell]]
        self._properties = self._records.valued_properties

    def _property(self, relation: ColumnRelation) -> int:
        """A point is compared under the property of its latitude."""
        profile = self._records.profile
        return profile.latitude if relation.property == profile.longitude else relation.property

    def support(self, place: int, tested: Tested, relation: ColumnRelation) -> Support:
        prop, keys, own, other = self._property(relation), self._records.keys, self._own, self._other
        texts = ints(
            text_key(each) if each else 0 for each in column_texts(tested.table, relation.object, tested.rows.cells)
        )
        subjects = np.flatnonzero((self._table == place) & (self._column == relation.subject))
        subjects = subjects[texts[self._row[subjects]] != 0]
        subjects = subjects[factorize(mix(keys[subjects], texts[self._row[subjects]]))[1]]
        having = np.intersect1d(subjects, self._properties.owner[self._properties.values == prop])
        pairs = np.flatnonzero(np.isin(own, having) & np.isin(other, subjects))
        found = self._found.where((self._found.prop == prop) & (self._found_column == relation.object))
        strength = max_by(found.pair, found.strength, len(own))[pairs]
        tried = len(np.unique(self._properties.take(subjects)[1]))
        is_own, is_other = own[pairs] == other[pairs], keys[own[pairs]] != keys[other[pairs]]
        return Support(strength[is_own], strength[is_other], len(subjects), tried)


def by_chance(
    tested: Sequence[Tested], retrieve: Callable[[list[Entity]], Retrieved]
) -> Iterator[list[ColumnRelation]]:
    """For each table, those of its relations that chance explains."""
    compared = _Comparison(tested, retrieve) if any(each.entity for own in tested for each in own.named) else None
    for place, own in enumerate(tested):
        yield [each for each in own.relations if not (compared and compared.support(place, own, each).is_enough)]
