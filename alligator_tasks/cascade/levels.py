"""Comparison levels of each blocked cell, on a few scales on which more is surer. One is a surrogate's score."""

from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.cascade.pairs import Blocked, Form, NameLevel
from alligator_tasks.linking.arrays import (
    Array,
    best_other,
    exact,
    index_in,
    ints,
    join,
    max_by,
    mix,
    pick,
    rank_by,
    ratio,
    sum_by,
    take,
)
from alligator_tasks.linking.compare.records import Implied
from alligator_tasks.linking.entities import MOST_SITELINKS
from alligator_tasks.linking.weights.fellegi_sunter import Relations
from alligator_tasks.linking.weights.traits import Family, family_of, trait
from alligator_tasks.linking.weights.votes import LEVELS, level_of, relation_keys

_LOWEST, _HIGHEST = 0.3, 0.995  # Scores. Beyond these, a few cells would decide the fit.
_RIDGE = 0.5
_MOST_RELATIONS = 8  # Of a column.
_LEAST_VOTES, _LEAST_AGREEING = 5, 0.15  # Of a relation: in all, and as a share of the rows that could have agreed.
_CONTRADICTS = -1  # Where nothing is known there is 0, and an agreement has from 1 point to len(LEVELS).
_NAME_POINTS = np.array([4, 3, 3, 2, 0])  # For each NameLevel.
_LEAST_LEAD, _CLEAR_LEAD = 2, 3
_WELL_SUPPORTED = 5  # Points from the row, beyond which it matters little whether the name is a label.
_SURROGATE_STEPS = np.arange(0.25, 4.25, 0.25)  # In log-odds.
_RARITY_BENDS = (1, 1.5, 3)  # In words that no other name has.
_SIMILARITY_BENDS = (0.1, 0.2, 0.4)
_NEARNESS_POWER = 4  # Of a similarity, so that only near names count towards a crowd.
_TOP = 9
_ABOVE_ZERO = 100  # So that any total counts as one in `max_by`.
_UNSTATED = (Implied.COMPATRIOT, Implied.DESCRIBED, Implied.KIND, Implied.IDENTIFIED)


def _log_odds(scores: Array) -> Array:
    return np.log((clipped := np.clip(scores, _LOWEST, _HIGHEST)) / (1 - clipped))


def _weights(predictors: Array, scores: Array) -> Array:
    spread = predictors.T @ predictors + _RIDGE * np.eye(predictors.shape[1])
    return exact(np.linalg.solve(spread, predictors.T @ exact(_log_odds(scores))))


class Surrogate(msgspec.Struct):
    """Predicts the networks' score, by a regression for each column's exact names, and one for its others.

    Predictors and weights are rounded so that their sums are exact, whatever the size of a batch.
    """

    columns: np.ndarray
    weights: np.ndarray  # A row for each column.

    @classmethod
    def fitted(cls, column: Array, predictors: Array, scores: Array) -> "Surrogate":
        """`predictors` has a row for each cell."""
        columns, predictors = np.unique(column), exact(predictors)
        weights = [_weights(predictors[column == each], scores[column == each]) for each in columns.tolist()]
        return cls(columns, np.array(weights).reshape(len(columns), predictors.shape[1]))

    def log_odds(self, column: Array, predictors: Array) -> Array:
        """0 in a column of which the sample had no cell."""
        log_odds: Array = (take(self.weights, index_in(column, self.columns)) * exact(predictors)).sum(axis=1)
        return log_odds


class Scales(msgspec.Struct):
    """What a table's cells are compared by: the relations by which its columns usually agree, and their usual types."""

    keys: np.ndarray  # As `relation_keys`, a row for each part.
    slot: np.ndarray  # Each relation's place among its column's.
    types: np.ndarray  # Of (column, trait),
    matched: np.ndarray  # and how many of the sample's matches have each.

    @classmethod
    def of(cls, relations: Relations, echoes: Array) -> "Scales":
        """Without types. `echoes` are the columns that only repeat another."""
        at, votes = relations.usual, relations.agreeing.sum(axis=1)
        telling = (votes >= _LEAST_VOTES) & (ratio(votes, relations.comparable) >= _LEAST_AGREEING)
        at = at[telling[at] & ~np.isin(relations.other[at], echoes)]
        slot = rank_by(relations.column[at], votes[at])
        keys = np.stack([relations.column, relations.other, relations.prop, relations.inverse, relations.channel])
        return cls(keys[:, at[slot < _MOST_RELATIONS]], slot[slot < _MOST_RELATIONS], ints(()), ints(()))

    @property
    def properties(self) -> set[int]:
        return set(self.keys[2].tolist())


class Levels(NamedTuple):
    """For some cells. Only those of one sort can be compared."""

    cell: Array
    pair: Array  # The candidate that the levels are about, or -1.
    sort: Array
    values: Array  # A row for each cell.


class Predictors(NamedTuple):
    """The surrogate's inputs."""

    pair: Array
    column: Array  # With whether the name is exact.
    values: Array  # A row for each of those pairs.


def _log_fame(popularity: Array) -> Array:
    return np.log1p(popularity * MOST_SITELINKS) / 3


def typed(blocked: Blocked, pairs: Array) -> tuple[Array, Array]:
    """The types of those pairs' entities, each with its place in `pairs`, and as a key of (column, trait)."""
    candidates = blocked.candidates
    types = candidates.traits.where(family_of(candidates.traits.values) == Family.TYPE)
    place, found = types.take(candidates.pair_hit[pairs])
    return place, mix(candidates.cells.key[candidates.pair_cell[pairs]][place], found)


class Comparison:
    """Arrays are for pairs."""

    def __init__(self, blocked: Blocked, scales: Scales) -> None:
        self._blocked, self._scales, self._candidates = blocked, scales, blocked.candidates
        self._cells, self._cell = blocked.candidates.cells, blocked.candidates.pair_cell

    def _contradicted(self) -> tuple[Array, Array]:
        """Each pair and relation of which both the row and the entity have a value."""
        cells, traits = self._cells, self._candidates.traits
        column, other, prop, inverse, channel = self._scales.keys
        pair, relation = join(cells.key[self._cell], column)
        cell = index_in(mix(cells.row[self._cell[pair]], other[relation]), mix(cells.row, cells.key))
        offered = take(self._candidates.cell_offers, cell)[np.arange(len(cell)), channel[relation]]
        needed = trait(Family.PROPERTY, prop)
        traits = traits.where(index_in(traits.values, needed) >= 0)
        has = index_in(mix(self._candidates.pair_hit[pair], needed[relation]), mix(traits.owner, traits.values)) >= 0
        kept = offered & ((has & (inverse[relation] == 0)) | np.isin(prop, _UNSTATED)[relation])
        return pair[kept], relation[kept]

    @cached_property
    def _points(self) -> Array:
        """For each pair and each relation of its column. The last is for its best agreement in any other way."""
        evidence, slot = self._candidates.evidence, self._scales.slot
        points = np.zeros((len(self._cell), slot.max(initial=-1) + 2), np.int64)
        pair, relation = self._contradicted()
        points[pair, slot[relation]] = _CONTRADICTS
        keys = relation_keys(self._candidates)
        own = np.append(slot, points.shape[1] - 1)[index_in(mix(*keys), mix(*self._scales.keys))]
        # Many an agreement by an unusual property only repeats a usual one with the same cell.
        is_usual, cell = own < points.shape[1] - 1, mix(evidence.pair, evidence.cell)
        is_new = evidence.stated & (evidence.strength >= LEVELS[1]) & (index_in(cell, cell[is_usual]) < 0)
        counts = is_usual | (is_new & ~self._cells.column_is_echo[self._cells.column[evidence.cell]])
        place = evidence.pair[counts] * points.shape[1] + own[counts]
        np.maximum.at(points.reshape(-1), place, len(LEVELS) - level_of(evidence.strength[counts]))
        return points

    @cached_property
    def _support(self) -> Array:
        return self._points.sum(axis=1)

    @cached_property
    def _of_its_type(self) -> Array:
        """How many of the sample's matches in its column are."""
        pair, types = typed(self._blocked, np.arange(len(self._cell)))
        return max_by(pair, take(self._scales.matched, index_in(types, self._scales.types)), len(self._cell))

    @cached_property
    def _is_usual(self) -> Array:
        return self._of_its_type > 0

    @cached_property
    def _fame(self) -> Array:
        return np.array([each.popularity for each in self._candidates.entities])[self._candidates.pair_hit]

    @cached_property
    def _total(self) -> Array:
        return self._support + self._is_usual + _NAME_POINTS[self._blocked.name_level] + _ABOVE_ZERO

    def _best(self, kept: Array) -> Array:
        """For each cell, the pair with the highest total, then fame, among those; or -1."""
        at, best = np.flatnonzero(kept), np.full(len(self._cells), -1)
        worth = self._total[at] + self._fame[at] / 2
        at = at[worth == max_by(self._cell[at], worth, len(best))[self._cell[at]]]
        best[self._cell[at[::-1]]] = at[::-1]
        return best

    @cached_property
    def _lead(self) -> Array:
        """In total points, over the best rival. Unseen namesakes are rivals too."""
        unseen = self._blocked.crowded[self._cell] * (_NAME_POINTS[NameLevel.SAME] + self._is_usual + _ABOVE_ZERO)
        rival = np.maximum(best_other(self._cell, self._total, len(self._cells)), unseen)
        return np.clip(self._total - rival, -1, _CLEAR_LEAD)

    @cached_property
    def _name_lead(self) -> Array:
        """In similarity, over the rival with the nearest name."""
        similarity = self._blocked.similarity
        return np.maximum(similarity - best_other(self._cell, similarity, len(self._cells)), 0)

    @cached_property
    def _best_pairs(self) -> Array:
        """The best candidate of each cell that has one with its name, or nearly, or with its identifier."""
        best = self._best((self._blocked.name_level <= NameLevel.SIMILAR) | self._blocked.identified)
        return best[(self._blocked.form != Form.NO_NAME) & (best >= 0)]

    def _own_predictors(self, pair: Array, cell: Array) -> list[Array]:
        """What makes a name sure by itself."""
        blocked, entities = self._blocked, pick(self._candidates.entities, self._candidates.pair_hit[pair])
        return [
            *(np.minimum(blocked.rarity[cell], bend) for bend in _RARITY_BENDS),
            np.log1p(blocked.letters[cell]) / 2,
            blocked.words[cell] > 1,
            blocked.is_label[pair],
            _log_fame(self._fame[pair]),
            np.log1p(self._of_its_type[pair]) / 4,
            ints(bool(each.types) for each in entities),
            ints(bool(each.description) for each in entities),
        ]

    def _rival_predictors(self, pair: Array, cell: Array) -> list[Array]:
        size = len(self._cells)
        rivals, fame = sum_by(self._cell, None, size)[cell] - 1, best_other(self._cell, self._fame, size)[pair]
        leads = (self._lead[pair] > each for each in range(_CLEAR_LEAD))
        nearer = [np.minimum(self._name_lead[pair] / bend, 1) for bend in _SIMILARITY_BENDS]
        near_names = sum_by(self._cell, exact(self._blocked.similarity**_NEARNESS_POWER), size)[cell]
        return [rivals > 0, np.log1p(rivals), _log_fame(fame), self._blocked.crowded[cell], *leads, *nearer, near_names]

    @cached_property
    def predictors(self) -> Predictors:
        """Of each cell's best pair, each on a scale of about 1. Where nothing agrees, the name's own count apart."""
        blocked, evidence, pair = self._blocked, self._candidates.evidence, self._best_pairs
        cell, agreeing = self._cell[pair], evidence.by_cell(exact(evidence.strength), len(self._cell))[pair]
        row, support, own = self._cells.row, self._support[pair], self._own_predictors(pair, cell)
        of_row = [agreeing == 0, np.minimum(agreeing, 1), np.minimum(agreeing, 3), np.log(np.bincount(row)[row[cell]])]
        of_row += [np.clip(support / _WELL_SUPPORTED, 0, 1), np.clip(support, -3, 0)]
        of_spelling = [blocked.name_level[pair] > 0, blocked.derivation[pair] > 0, blocked.form[cell] > 0]
        alone = [each * (agreeing == 0) for each in own]
        values = [np.ones(len(pair)), *own, *alone, *of_row, *of_spelling, *self._rival_predictors(pair, cell)]
        column = mix(self._cells.key[cell], blocked.name_level[pair] == NameLevel.SAME)
        return Predictors(pair, column, np.column_stack(values))

    def for_match(self, surrogate: Surrogate) -> Levels:
        """How sure each cell's best pair is."""
        blocked, candidates, (pair, column, predictors) = self._blocked, self._candidates, self.predictors
        cell, lead, points = self._cell[pair], self._lead[pair], self._points[pair]
        has_namesake = max_by(self._cell, blocked.name_level == NameLevel.SAME, len(self._cells))[cell] > 0
        # What decides between rivals that are about level is not seen here, so only the same mention is a precedent.
        is_level = lead + (self._name_lead[pair] > 0) < _LEAST_LEAD
        own = mix(candidates.cell_text[cell], candidates.entity_keys[pair]) * is_level
        sort = mix(column, blocked.name_level[pair], blocked.derivation[pair], has_namesake, own)
        is_named = blocked.is_label[pair] | (np.maximum(points, 0).sum(axis=1) >= _WELL_SUPPORTED)
        predicted = np.searchsorted(_SURROGATE_STEPS, surrogate.log_odds(column, predictors))
        values = np.column_stack([points, self._is_usual[pair], lead, is_named, predicted])
        return Levels(cell, pair, sort, values.astype(np.int8))

    def for_none(self) -> Levels:
        """How little each cell's candidates of each NameLevel have going for them, where a search would add none."""
        blocked, size = self._blocked, len(self._cells)
        cell = np.flatnonzero(blocked.is_exhausted)
        own = [max_by(self._cell, self._total * (blocked.name_level == each), size)[cell] for each in NameLevel]
        values = -np.column_stack([*(np.maximum(each - _ABOVE_ZERO, -_TOP) for each in own), blocked.crowded[cell]])
        best = self._best(np.ones(len(self._cell), bool))[cell]
        return Levels(cell, best, self._cells.key[cell], values.astype(np.int8))
