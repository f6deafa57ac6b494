"""Feedback: how people's decisions move the scores of the other unsure cells of their columns.

Where the linker was in doubt, the decisions show how it errs in this table: its candidates may be wrong more often than
it thinks, or the right ones may have certain traits. A logistic regression on top of its scores learns both, with one
weight for each column and one for each trait in it. Feedback moves suggestions only. It neither makes nor breaks a
match, because people choose which cells to decide, and some decide only those that are wrong.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, index_in, ints, max_by, mix, rank_by, ratio, sum_by, take
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.decide.rule import Rule, Scores, matches
from alligator_tasks.linking.weights.traits import FAMILIES, Family, family_of

# Two more families, of one trait each: being a candidate at all, and being the cell's best.
_ANY, _FAVOURITE = FAMILIES - 1, FAMILIES - 2
# How far each family is expected to move a candidate, in squared log-odds. Its traits share that.
_VARIANCES = {
    _ANY: 3,
    _FAVOURITE: 1,
    Family.TYPE: 2,
    Family.CLASS: 4,
    Family.PROPERTY: 2,
    Family.DESCRIPTION: 1,
    Family.WORDING: 2,
    Family.FIT: 1,
}
_STEPS = 80
_DAMPING = 0.5
_MOMENTUM = 0.8
_LEAST_REST = 0.001  # The chance that no candidate is right.
_SHORT_OF_A_MATCH = 0.01
_REACH = 0.05  # Above the highest score that was seen to be wrong.
_MOST_LOSS_OUT_OF_REACH = 1.0  # In log-odds.


class Feedback(NamedTuple):
    keys: Array  # Of a column and a trait.
    weights: Array
    columns: Array  # The key of each that has an example,
    highest_wrong: Array  # and the highest score that a decision overruled there.


class _Terms(NamedTuple):
    """A pair's log-odds move by the sum of its terms' values, each times the weight of its key."""

    pair: Array
    key: Array
    value: Array


def _terms(candidates: Candidates, scores: Array) -> _Terms:
    cell = candidates.pair_cell
    everyone, favourites = np.arange(len(cell)), np.flatnonzero(rank_by(cell, scores) == 0)
    pair, traits = candidates.traits.take(candidates.pair_hit)
    kept = np.isin(family_of(traits), list(_VARIANCES))
    pair = np.concatenate([everyone, favourites, pair[kept]])
    traits = np.concatenate([np.full(len(everyone), _ANY), np.full(len(favourites), _FAVOURITE), traits[kept]])
    variance = np.array([_VARIANCES.get(family, 0) for family in range(FAMILIES)])[family_of(traits)]
    own_family = pair * FAMILIES + family_of(traits)
    value = np.sqrt(variance / np.bincount(own_family)[own_family])
    return _Terms(pair, mix(candidates.cells.key[cell[pair]], traits), value)


def _in_doubt(candidates: Candidates, scores: Scores, cells: Array, rule: Rule) -> Array:
    """For each pair: whether it is in the running, in one of the flagged cells that is no match."""
    doubtful: Array = (cells & ~matches(candidates, scores, rule))[candidates.pair_cell] & (scores.values > 0)
    return doubtful


def _shifted(candidates: Candidates, scores: Array, log_odds: Array) -> Array:
    cell, size = candidates.pair_cell, len(candidates.cells)
    odds, rest = scores * np.exp(log_odds), np.maximum(1 - sum_by(cell, scores, size), _LEAST_REST)
    shifted: Array = odds / (sum_by(cell, odds, size) + rest)[cell]
    return shifted


def _fit(candidates: Candidates, scores: Array, right: Array) -> tuple[Array, Array]:
    """Keys and weights, by Newton's method for each weight by itself. So no table's depend on another's."""
    pair, keys, value = _terms(candidates, scores)
    place, first = factorize(keys)
    weights, step = np.zeros(len(first)), np.zeros(len(first))
    shared_by = value * sum_by(pair, value, len(scores))[pair]
    for _ in range(_STEPS):
        ahead = weights + _MOMENTUM * step
        chance = _shifted(candidates, scores, sum_by(pair, ahead[place] * value, len(scores)))
        slope = sum_by(place, (right - chance)[pair] * value, len(first)) - ahead
        curve = sum_by(place, (chance * (1 - chance))[pair] * shared_by, len(first)) + 1
        step = _MOMENTUM * step + _DAMPING * np.clip(slope / curve, -1, 1)
        weights += step
    return keys[first], np.round(weights, 3)


def learn(candidates: Candidates, scored: Scores, answers: Mapping[int, str], rule: Rule) -> Feedback:
    """From the scores that decided cells get without their decisions. `answers` are by cell, and empty for "none"."""
    kept = _in_doubt(candidates, scored, np.isin(np.arange(len(candidates.cells)), ints(answers)), rule)
    candidates, scores = candidates.of_pairs(kept), scored.values[kept]
    pairs = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    right = np.array([answers[at] == candidates.entities[hit].id for at, hit in pairs], float)
    column, first = factorize(columns := candidates.cells.key[candidates.pair_cell])
    return Feedback(*_fit(candidates, scores, right), columns[first], max_by(column, scores * (1 - right), len(first)))


def _log_odds(candidates: Candidates, scores: Array, feedback: Feedback) -> Array:
    """A review starts with the weakest suggestions. That those were wrong says little about far stronger ones."""
    pair, keys, value = _terms(candidates, scores)
    log_odds = sum_by(pair, take(feedback.weights, index_in(keys, feedback.keys)) * value, len(scores))
    column = index_in(candidates.cells.key[candidates.pair_cell], feedback.columns)
    in_reach = scores <= take(feedback.highest_wrong, column) + _REACH
    return np.where(in_reach, log_odds, np.maximum(log_odds, -_MOST_LOSS_OUT_OF_REACH))


def adapted(candidates: Candidates, scores: Scores, feedback: Feedback, rule: Rule) -> Scores:
    """The scores, with those of the undecided cells that are no matches moved by the feedback."""
    cells = candidates.cells
    moved = _in_doubt(candidates, scores, ~cells.decided & np.isin(cells.key, feedback.columns), rule)
    doubtful, own = candidates.of_pairs(moved), scores.values[moved]
    shifted = _shifted(doubtful, own, _log_odds(doubtful, own, feedback))
    ceiling = max(min(rule.match_threshold, rule.match_margin_delta or 1) - _SHORT_OF_A_MATCH, 0)
    top = max_by(doubtful.pair_cell, shifted, len(cells))
    result = scores.values.copy()
    result[moved] = np.round(shifted * ratio(np.minimum(top, ceiling), top)[doubtful.pair_cell], 4)
    return scores._replace(values=result)
