"""What people's decisions teach about the doubtful cells of their columns.

Where the linker was in doubt, the decisions show how it errs in this table: its candidates may be wrong more often than
it thinks, or the right ones may be of certain classes. A logistic regression on top of its scores learns both, with one
weight for each column and one for each class in it. Lessons move suggestions only. They neither make nor break a match,
because people choose which cells to decide, and some decide only those that are wrong.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, index_in, ints, max_by, mix, ratio, sum_by, take
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.decision import Rule, matches

_ANY_CLASS = 0
_PRIOR_VARIANCE = 3.0  # Of a weight, in log-odds.
_STEPS = 60
_DAMPING = 0.5
_LEAST_REST = 0.001  # The chance that no candidate is right.
_SHORT_OF_A_MATCH = 0.01


class Lessons(NamedTuple):
    keys: Array  # Of a column and a class.
    weights: Array


def _classes(candidates: Candidates) -> tuple[Array, Array]:
    """Each pair, with the key of its column and each of its classes."""
    pairs = np.arange(len(candidates.pair_cell))
    pair, classes = candidates.classes.take(candidates.pair_hit)
    pair, classes = np.append(pairs, pair), np.append(np.full(len(pairs), _ANY_CLASS), classes)
    return pair, mix(candidates.cells.key[candidates.pair_cell[pair]], classes)


def _shifted(candidates: Candidates, scores: Array, log_odds: Array) -> Array:
    cell, size = candidates.pair_cell, len(candidates.cells)
    odds, rest = scores * np.exp(log_odds), np.maximum(1 - sum_by(cell, scores, size), _LEAST_REST)
    shifted: Array = odds / (sum_by(cell, odds, size) + rest)[cell]
    return shifted


def learn(candidates: Candidates, scores: Array, answers: Mapping[int, str], rule: Rule) -> Lessons:
    """From the scores that decided cells get without their decisions. `answers` are by cell, and empty for "none"."""
    cell = candidates.pair_cell
    is_answered = np.isin(np.arange(len(candidates.cells)), ints(answers))
    kept = (is_answered & ~matches(candidates, scores, rule))[cell] & (scores > 0)
    candidates, scores = candidates.of_pairs(kept), scores[kept]
    pairs = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    right = np.array([answers[at] == candidates.entities[hit].id for at, hit in pairs], float)
    pair, keys = _classes(candidates)
    place, first = factorize(keys)
    weights, shared_by = np.zeros(len(first)), sum_by(pair, None, len(scores))
    for _ in range(_STEPS):  # Newton's method, for each weight by itself.
        chance = _shifted(candidates, scores, sum_by(pair, weights[place], len(scores)))
        slope = sum_by(place, (right - chance)[pair], len(first)) - weights / _PRIOR_VARIANCE
        curve = sum_by(place, (chance * (1 - chance) * shared_by)[pair], len(first)) + 1 / _PRIOR_VARIANCE
        weights += _DAMPING * np.clip(slope / curve, -1, 1)
    return Lessons(keys[first], np.round(weights, 3))


def taught(candidates: Candidates, scores: Array, lessons: Lessons, rule: Rule) -> Array:
    """The scores, with those of the undecided cells that are no matches moved by the lessons."""
    cell, size = candidates.pair_cell, len(candidates.cells)
    pair, keys = _classes(candidates)
    log_odds = sum_by(pair, take(lessons.weights, index_in(keys, lessons.keys)), len(scores))
    shifted = _shifted(candidates, scores, log_odds)
    ceiling = max(min(rule.match_threshold, rule.match_margin_delta or 1) - _SHORT_OF_A_MATCH, 0)
    top = max_by(cell, shifted, size)
    shifted *= ratio(np.minimum(top, ceiling), top)[cell]
    is_moved = (
        (max_by(cell, np.abs(log_odds), size) > 0) & ~matches(candidates, scores, rule) & ~candidates.cells.decided
    )
    return np.where(is_moved[cell], np.round(shifted, 4), scores)
