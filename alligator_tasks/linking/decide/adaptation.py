"""Adapts the reranker to one table: a small regression, for each column, on top of its log-odds.

It learns from the reranker's own inputs, and from the candidates' traits. People's decisions are its labels, and so are
the other rows' present scores, with the matches taken as certain. Those keep it in bounds: people choose which cells to
decide, and some decide only those that are wrong.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, index_in, ints, rank_by, sum_by
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.decide.rule import shares
from alligator_tasks.linking.weights.traits import FAMILIES, Family, family_of

# How far each term is expected to move a candidate, in squared log-odds. The traits of a family share that.
_FEATURE_VARIANCE, _ANY_VARIANCE, _FAVOURITE_VARIANCE = 0.5, 1.0, 0.3
_TRAIT_VARIANCES = {
    Family.TYPE: 1.0,
    Family.CLASS: 2.0,
    Family.PROPERTY: 1.0,
    Family.DESCRIPTION: 1.0,
    Family.WORDING: 1.0,
    Family.PAIRING: 1.0,
    Family.FIT: 0.3,
}
_MOST_TRAITS = 200
_SURE = 0.85
_UNSURE_WEIGHT = 0.2  # Of a cell that is neither decided nor sure.
_OWN_KNOWLEDGE, _ROUNDING = 0.01, 1e-4  # The share of decisions that rest on it; and the last digit of a score.
_STEPS = 10
_LONGEST_STEP = 3.0  # In log-odds.


class Reranked(NamedTuple):
    """The pairs that are in the running."""

    candidates: Candidates
    features: Array  # A row for each.
    log_odds: Array
    is_vetoed: Array

    def where(self, kept: Array) -> "Reranked":
        return Reranked(self.candidates.of_pairs(kept), self.features[kept], self.log_odds[kept], self.is_vetoed[kept])

    @property
    def cell(self) -> Array:
        """Numbered from 0, among those that have a pair."""
        return factorize(self.candidates.pair_cell)[0]


class ColumnFit(NamedTuple):
    traits: Array
    weights: Array  # As the columns of `_terms`.


Adaptation = Mapping[int, ColumnFit]  # By the column's key.


def _trait_terms(pairs: Reranked) -> tuple[Array, Array, Array]:
    """Each pair with each of its traits, and that term's value."""
    pair, traits = pairs.candidates.traits.take(pairs.candidates.pair_hit)
    variance = np.array([_TRAIT_VARIANCES.get(each, 0) for each in Family])
    own_family = pair * FAMILIES + family_of(traits)
    value = np.sqrt(variance[family_of(traits)] / np.bincount(own_family)[own_family])
    return pair[value > 0], traits[value > 0], value[value > 0]


def _terms(pairs: Reranked, traits: Array) -> Array:
    """A row for each pair, scaled so that every weight has the same prior."""
    pair, own, value = _trait_terms(pairs)
    place, having = index_in(own, traits), np.zeros((len(pairs.log_odds), len(traits) + 1))
    having[pair, place] = value
    is_favourite = rank_by(pairs.cell, pairs.log_odds) == 0
    plain = np.stack([np.full(len(having), _ANY_VARIANCE), _FAVOURITE_VARIANCE * is_favourite], axis=1)
    return np.hstack([np.clip(pairs.features, -1, 1) * _FEATURE_VARIANCE**0.5, np.sqrt(plain), having[:, :-1]])


def _commonest_traits(pairs: Reranked, is_decided: Array) -> Array:
    pair, traits, _ = _trait_terms(pairs)
    found, counts = np.unique(traits[is_decided[pair]], return_counts=True)
    return found[np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), _MOST_TRAITS)]]


def _credibility(chance: Array, right: Array, starts: Array) -> Array:
    """For each cell, how likely its answer is to follow from the features. A person may know what no table shows, so
    one "none" for a certain match says little of the others. Many of them move the fit, and then count in full."""
    none_chance, none_right = (np.maximum(1 - np.add.reduceat(each, starts), 0) for each in (chance, right))
    expected = np.add.reduceat(chance * right, starts) + none_chance * none_right + _ROUNDING
    return expected / (expected + _OWN_KNOWLEDGE)


def _fit(terms: Array, log_odds: Array, cell: Array, right: Array, given: Array) -> Array:
    """By Newton's method. A cell's pairs compete with each other and with "none", as they do in training.
    `given` is the weight of each pair's cell."""
    weights, starts = np.zeros(terms.shape[1]), np.flatnonzero(np.diff(cell, prepend=-1))
    for _ in range(_STEPS):
        chance = shares(cell, log_odds + terms @ weights, len(starts))
        weight = given * _credibility(chance, right, starts)[cell]
        means = np.add.reduceat(terms * chance[:, None], starts)
        curve = (terms.T * (chance * weight)) @ terms - (means.T * weight[starts]) @ means + np.eye(len(weights))
        step = np.linalg.solve(curve, terms.T @ ((right - chance) * weight) - weights)
        weights += step / max(np.abs(terms @ step).max() / _LONGEST_STEP, 1)
    return np.round(weights, 3)


def _fit_column(pairs: Reranked, answers: Mapping[int, str]) -> ColumnFit:
    candidates, cell = pairs.candidates, pairs.cell
    scores, is_decided = shares(cell, pairs.log_odds, cell[-1] + 1), np.isin(candidates.pair_cell, ints(answers))
    own = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    is_chosen = np.array([answers.get(at) == candidates.entities[hit].id for at, hit in own], bool)
    is_match = (scores >= _SURE) & ~pairs.is_vetoed
    is_sure = sum_by(cell, is_match, 0)[cell] > 0
    right = np.select([is_decided, is_sure], [is_chosen, is_match], scores)
    traits, weight = _commonest_traits(pairs, is_decided), np.where(is_decided | is_sure, 1, _UNSURE_WEIGHT)
    return ColumnFit(traits, _fit(_terms(pairs, traits), pairs.log_odds, cell, right, weight))


def learn(pairs: Reranked, answers: Mapping[int, str]) -> Adaptation:
    """For the columns that have a decided cell, which is scored as if it were not. `answers` are by cell, and empty
    for "none"."""
    columns = pairs.candidates.cells.key[pairs.candidates.pair_cell]
    taught = np.intersect1d(columns, pairs.candidates.cells.key[ints(answers)]).tolist()
    return {each: _fit_column(pairs.where(columns == each), answers) for each in taught}


def adapted(pairs: Reranked, adaptation: Adaptation) -> Array:
    """Their log-odds."""
    log_odds, columns = pairs.log_odds.copy(), pairs.candidates.cells.key[pairs.candidates.pair_cell]
    for column, fit in adaptation.items():
        if (own := columns == column).any():
            # Row by row, since the last bits of a matrix product depend on the size of the batch.
            log_odds[own] += (_terms(pairs.where(own), fit.traits) * fit.weights).sum(axis=1)
    return log_odds
