"""A table's own weights of evidence, after Fellegi and Sunter, learnt without labels.

A *relation* is a way in which a column's entities agree with another column: through a property, or an implied one.
For each, the ranker's favourites show how often a right candidate that has the property agrees (m). How often
chance would (u) follows from the kind of value, and from how common it is in its column. An agreement is then worth
log m/u, and a contradiction log (1-m), since chance seldom agrees. A row's own vote is left out of its weights.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    exact,
    factorize,
    index_in,
    join,
    max_by,
    mix,
    rank_by,
    sum_by,
    take,
)
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.compare.evidence import NO_PARTNER, WORDS
from alligator_tasks.linking.compare.records import Implied, is_stated
from alligator_tasks.linking.entities import Kind
from alligator_tasks.linking.weights.traits import Family, family_of, trait
from alligator_tasks.linking.weights.votes import (
    ANY_PROPERTY,
    LEVELS,
    Lookup,
    Tally,
    Votes,
    level_of,
    offers,
    relation_keys,
    trust,
)

# What is believed before the table is seen, and for how many rows that belief counts. It carries a short table.
_PRIOR_ROWS = 1.0
_PRIOR_AGREEING = 3  # Rows more, for a column of countries or regions: these are seldom wrong.
_PRIOR_M = np.array([0.45, 0.2, 0.1])
# The chance of an agreement at each level between things that have nothing to do with each other.
_CHANCE = np.zeros((WORDS + 1, len(LEVELS)))
_CHANCE[Kind.ENTITY] = 0.004, 0.02, 0.08
_CHANCE[Kind.NUMBER] = 0.005, 0.03, 0.15
_CHANCE[Kind.DATE] = 0.0005, 0.02, 0.05
_CHANCE[Kind.TEXT] = 0.002, 0.005, 0.04
_CHANCE[Kind.COORDINATES] = 0.0002, 0.002, 0.02
_CHANCE[WORDS] = 0.02, 0.05, 0.1
_IMPLIED_CHANCE = {Implied.COUNTRY: 0.05, Implied.COMPATRIOT: 0.15, Implied.REGION: 0.01, Implied.IDENTIFIED: 0.0001}
_IMPLIED_CHANCE[Implied.PERIOD] = 0.3
_FAMOUS_CHANCE = 0.05  # Of a link to the best-known entities.
_MOST_CHANCE = 0.9
_USUAL_RELATIONS = 8  # For each column: the stated ones, and each implied kind.
_LEAST_USUAL = 0.3  # Votes.
_STATED = -1


def _needed_trait(prop: Array, inverse: Array) -> Array:
    """What a candidate must have for a relation to say anything against it."""
    anyone = (inverse > 0) | (prop == Implied.SAME_ENTITY)
    return np.where(anyone, ANY_PROPERTY, trait(Family.PROPERTY, prop))


class Relations:
    """A table's relations, each with how often it could be checked in the sampled rows, and how it came out."""

    def __init__(self, votes: Votes) -> None:
        *keys, row = votes.agreements.keys
        summed = Tally.of(keys, list(votes.agreements.sums))
        self.column, self.other, self.prop, self.inverse, self.channel = summed.keys
        self.key, self.agreeing = mix(*summed.keys), summed.sums.T
        self._own_agreeing = Lookup(mix(mix(*keys), row), votes.agreements.sums.T)
        self._offers = Lookup(mix(*votes.offers.keys), np.minimum(votes.offers.sums.T, 1))
        self._having = Lookup(mix(*votes.properties.keys), having := votes.properties.sums[0])
        self.needed = _needed_trait(self.prop, self.inverse)
        relation, at = join(mix(self.column, self.needed), mix(*votes.properties.keys[:2]))
        self.comparable = sum_by(relation, self._comparable(relation, votes.properties.keys[2][at]), len(self.key))
        self._values = Lookup(mix(*votes.values.keys), votes.values.sums[0])
        self._columns = Lookup.of(Tally.of([votes.values.keys[0]], [votes.values.sums[0]]))
        everyone = votes.properties.keys[1] == ANY_PROPERTY
        self._found = Lookup.of(Tally.of([votes.properties.keys[0][everyone]], [having[everyone]]))

    def _comparable(self, relation: Array, row: Array) -> Array:
        having = self._having(self.column[relation], self.needed[relation], row)
        offered = self._offers(self.other[relation], row)
        return exact(having * offered[np.arange(len(row)), self.channel[relation]])

    def counts(self, relation: Array, row: Array) -> tuple[Array, Array]:
        """Without that row: the agreements at each level, and how many there could have been."""
        code, first = factorize(mix(relation, row))
        relation, row = relation[first], row[first]
        agreeing = self.agreeing[relation] - self._own_agreeing(self.key[relation], row)
        comparable = np.maximum(self.comparable[relation] - self._comparable(relation, row), agreeing.sum(axis=1))
        return agreeing[code], comparable[code]

    def found(self, column: Array) -> Array:
        """How many entities the column's sampled rows are taken to have."""
        return self._found(column)[:, 0]

    def commonness(self, column: Array, text: Array, sampled: Array) -> Array:
        """The share of a column's other cells that have the text."""
        return np.maximum(self._values(column, text) - sampled, 0) / (self._columns(column)[:, 0] + 1)

    @cached_property
    def usual(self) -> Array:
        """From each column to each other one: the commonest stated relation, and each implied one."""
        votes, derivation = self.agreeing.sum(axis=1), np.where(is_stated(self.prop), _STATED, self.prop)
        order = np.lexsort((self.channel, self.inverse, self.prop, self.other))  # Not that of the batches.
        order = order[votes[order] >= _LEAST_USUAL]
        order = order[rank_by(mix(self.column, self.other, derivation)[order], votes[order]) == 0]
        return order[rank_by(mix(self.column, derivation)[order], votes[order]) < _USUAL_RELATIONS]


def _contradiction(agrees: Array, agreeing: Array, comparable: Array, prop: Array) -> Array:
    """-log (1 - m). A faint agreement contradicts a relation whose agreements are fuller, as another day does."""
    is_faint = level_of(agrees) == len(LEVELS) - 1
    better = np.where(agrees > 0, agreeing[:, :-1].sum(axis=1) * is_faint, agreeing.sum(axis=1))
    believed = _PRIOR_AGREEING * np.isin(prop, (Implied.COUNTRY, Implied.REGION)) * (agrees == 0)
    return -np.log((comparable - better + _PRIOR_ROWS) / (comparable + _PRIOR_ROWS + believed))


class Checks(NamedTuple):
    """Each pair against each usual relation of its column for which its row has something to offer."""

    pair: Array
    other: Array  # The column.
    prop: Array
    agrees: Array  # The strength.
    against: Array  # What its contradiction weighs: 0 if it agrees, or has no value.
    expected: Array  # The share of the column's entities that agree,
    reliability: Array  # and that of those with a value that agree in full.


class ColumnWeights(NamedTuple):
    """For each pair and other column."""

    pair: Array
    column: Array  # Its key.
    agreeing: Array  # The best agreement's weight,
    against: Array  # and the worst contradiction's.


@dataclass
class Weighing:
    """What a table's weights make of a batch's evidence."""

    candidates: Candidates
    scores: Array  # The ranker's.
    relations: Relations

    @cached_property
    def _keys(self) -> list[Array]:
        return relation_keys(self.candidates)

    @cached_property
    def _rows(self) -> Array:
        """For each pair."""
        cells = self.candidates.cells
        return cells.row_number[cells.row[self.candidates.pair_cell]]

    @cached_property
    def _commonness(self) -> Array:
        """For each cell."""
        cells = self.candidates.cells
        return self.relations.commonness(cells.key, self.candidates.cell_text, cells.sampled)

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        """For each piece of evidence. A relation that the sample never showed had half its entities' chances."""
        relation, pair = index_in(mix(*self._keys), self.relations.key), self.candidates.evidence.pair
        agreeing = np.zeros((len(pair), len(LEVELS)))
        comparable, seen = self.relations.found(self._keys[0]) / 2, relation >= 0
        agreeing[seen], comparable[seen] = self.relations.counts(relation[seen], self._rows[pair[seen]])
        return agreeing, comparable

    @cached_property
    def shares(self) -> Array:
        """For each piece of evidence, the share of the column's other entities that agree in the same way."""
        return np.minimum(self._counts[0].sum(axis=1) / np.maximum(self.relations.found(self._keys[0]), 1), 1)

    def _chance(self, level: Array) -> Array:
        evidence = self.candidates.evidence
        chance = _CHANCE[evidence.kind, level]
        for prop, own in _IMPLIED_CHANCE.items():
            chance[evidence.prop == prop] = own
        chance += _FAMOUS_CHANCE * take(self.candidates.feature("fame"), evidence.partner) * ~evidence.inverse
        # Among many namesakes, some one is linked by chance.
        chance /= np.where(evidence.partner == NO_PARTNER, 1, np.maximum(trust(self.candidates, self.scores), 0.05))
        return np.minimum(np.maximum(chance, self._commonness[evidence.cell] * ~evidence.inverse), _MOST_CHANCE)

    @cached_property
    def weights(self) -> Array:
        """For each piece of evidence: log m/u, at least 0."""
        (agreeing, comparable), level = self._counts, level_of(self.candidates.evidence.strength)
        # A full agreement is also a near one, so it never weighs less.
        agreeing = np.cumsum(agreeing[:, ::-1], axis=1)[:, ::-1] if len(level) else agreeing
        m = (agreeing[np.arange(len(level)), level] + _PRIOR_ROWS * _PRIOR_M[level]) / (comparable + _PRIOR_ROWS)
        return np.maximum(np.log(m / self._chance(level)), 0)

    def _usual_checks(self) -> tuple[Array, Array, Array]:
        """Each pair and relation, with what the other column's cells offer."""
        candidates, relations, cells = self.candidates, self.relations, self.candidates.cells
        column, other = (
            index_in(each[relations.usual], cells.column_key) for each in (relations.column, relations.other)
        )
        kept = np.flatnonzero((column >= 0) & (other >= 0))
        kept = kept[~cells.column_is_echo[other[kept]]]
        own = index_in(cells.column_key, cells.column_key)[cells.column]
        pair, at = Ragged.group(column[kept], kept, len(cells.column_key)).take(own[candidates.pair_cell])
        group, first = factorize(mix(cells.row, own))
        offered = np.stack([max_by(group, each, len(first)) for each in offers(candidates, self.scores).T], axis=1)
        place = index_in(mix(cells.row[candidates.pair_cell[pair]], other[at]), mix(cells.row, own)[first])
        pair, relation, place = pair[place >= 0], relations.usual[at[place >= 0]], place[place >= 0]
        return pair, relation, offered[place, relations.channel[relation]]

    def _could_agree(self, pair: Array, relation: Array) -> Array:
        """Whether the candidate has a value for the relation. What links to it is not in its record."""
        candidates, relations, prop = self.candidates, self.relations, self.relations.prop[relation]
        traits = candidates.traits.where(family_of(candidates.traits.values) == Family.PROPERTY)
        traits = traits.where(index_in(traits.values, relations.needed[relations.usual]) >= 0)
        has = (
            index_in(mix(candidates.pair_hit[pair], relations.needed[relation]), mix(traits.owner, traits.values)) >= 0
        )
        # Aliases may agree with a cell, but only a description can leave it out.
        has &= (prop != Implied.DESCRIBED) | (candidates.feature("record_described")[pair] > 0)
        return has | (prop == Implied.IDENTIFIED)

    @cached_property
    def checks(self) -> Checks:
        relations, evidence = self.relations, self.candidates.evidence
        pair, relation, offered = self._usual_checks()
        asked, answer = join(mix(pair, relations.key[relation]), mix(evidence.pair, mix(*self._keys)))
        agrees, prop = max_by(asked, evidence.strength[answer], len(pair)), relations.prop[relation]
        agreeing, comparable = relations.counts(relation, self._rows[pair])
        against = _contradiction(agrees, agreeing, comparable, prop) * offered * self._could_agree(pair, relation)
        expected = np.minimum(agreeing.sum(axis=1) / np.maximum(relations.found(relations.column[relation]), 1), 1)
        reliability = agreeing[:, 0] / (comparable + _PRIOR_ROWS)
        return Checks(pair, relations.other[relation], prop, agrees, against, expected * offered, reliability)

    @cached_property
    def by_column(self) -> ColumnWeights:
        evidence, checks, cells = self.candidates.evidence, self.checks, self.candidates.cells
        pair, column = np.append(evidence.pair, checks.pair), np.append(self._keys[1], checks.other)
        group, first = factorize(mix(pair, column))
        agreeing, checked = group[: len(evidence.pair)], group[len(evidence.pair) :]
        weights = self.weights * ~cells.column_is_echo[cells.column[evidence.cell]]
        # Only one of the ways to agree with a cell need hold, but its country does not make up for its region.
        settles = (evidence.strength >= LEVELS[1]) & ~np.isin(evidence.prop, (Implied.COUNTRY, Implied.COMPATRIOT))
        settled = max_by(agreeing, settles & (weights > 0), len(first))
        return ColumnWeights(
            pair[first],
            column[first],
            exact(max_by(agreeing, weights, len(first))),
            exact(max_by(checked, checks.against, len(first)) * (1 - settled)),
        )
