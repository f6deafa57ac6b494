"""Settles the plain rows of a large table by precedent, so that only the others need a search and the networks.

A *calibration sample* of the table's rows is both linked in full and blocked. A cell's precedents are the sample's
cells that have the nearest comparison levels, and none higher. If they are enough, and the networks gave all but a very
few of them one outcome, the cell has that outcome too, and their mean score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.cascade.levels import Comparison, Levels, Scales, Surrogate, typed
from alligator_tasks.cascade.pairs import Blocked
from alligator_tasks.linking.arrays import Array, exact, factorize, index_in, max_by, mix, ratio, sum_by, take
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.decide.rule import Rule, Scores

_LEAST_PRECEDENTS = 8
# By how much the precedents' scores may fall short of the outcome, on average. A wrong match is worse than a missed
# suggestion. Beside them counts one more that is not known, and falls short by half of their mean doubt.
_MATCH_SHORTFALL, _NONE_SHORTFALL = 0.005, 0.01
# As a share of the doubt that a match may have. Scores that lie around the threshold are the networks' to tell apart.
_MOST_DOUBT = 0.4
_LEAST_MATCH = 0.5  # Below this, a rival that blocking has missed may be the better one.
_CLEARLY_NONE, _CLEARLY_RIGHT = 0.2, 0.92
_LEAST_OF_TYPE = 3  # Matches in the sample, for a type to be usual in its column.
_COMPARED_AT_ONCE = 1 << 20


class Scored(NamedTuple):
    """Some of the sample's rows as they are blocked, with the networks' scores."""

    blocked: Blocked
    scores: Array  # For each pair; 0 for one that no search has found, or that has a veto.
    best: Array  # For each cell, also among the candidates that blocking has missed.

    @classmethod
    def of(cls, searched: Candidates, scores: Scores, blocked: Blocked) -> "Scored":
        place = index_in(*(mix(each.pair_cell, each.entity_keys) for each in (blocked.candidates, searched)))
        best = max_by(searched.pair_cell, scores.values, len(searched.cells))
        return cls(blocked, take(scores.values * ~scores.is_vetoed, place), best)


class Cases(msgspec.Struct):
    """The sample's cells by their levels, with a score for each cell that says how sure the outcome was."""

    sort: np.ndarray
    values: np.ndarray
    sums: np.ndarray  # For each: the number of cells, and the sums of their scores and of their shortfalls.

    @classmethod
    def of(cls, levels: Sequence[Levels], scores: Sequence[Array], enough: float) -> "Cases":
        """A score from `enough` on gives the outcome."""
        sort, values = (np.concatenate([getattr(each, name) for each in levels]) for name in ("sort", "values"))
        (case, first), score = factorize(mix(sort, *values.T)), exact(np.concatenate(scores))
        sums = [sum_by(case, each, len(first)) for each in (None, score, exact(np.maximum(enough - score, 0)))]
        return cls(sort[first], values[first], np.column_stack(sums))

    def _nearest(self, sort: int, values: Array) -> Array:
        """For each row of levels, the sums over its precedents. All that are equally near count."""
        own = self.sort == sort
        known, sums = self.values[own], self.sums[own]
        found, step = np.zeros((len(values), 3)), max(_COMPARED_AT_ONCE // max(known.size, 1), 1)
        for start in range(0, len(values), step):
            gaps = values[start : start + step, None] - known
            distance = np.where(gaps.min(axis=2) >= 0, gaps.sum(axis=2), np.inf)
            order = np.argsort(distance, axis=1)
            enough = (np.cumsum(sums[order, 0], axis=1) >= _LEAST_PRECEDENTS).argmax(axis=1)[:, None]
            reach = np.take_along_axis(distance, np.take_along_axis(order, enough, 1), 1)
            found[start : start + step] = ((distance <= reach) & np.isfinite(distance)) @ sums
        return found

    def judge(self, levels: Levels) -> tuple[Array, Array]:
        """For each cell: its precedents' mean score, and their mean shortfall, which is 1 if they are too few."""
        case, first = factorize(mix(levels.sort, *levels.values.T))
        sums = np.zeros((len(first), 3))
        for sort in np.intersect1d(levels.sort[first], self.sort).tolist():
            own = levels.sort[first] == sort
            sums[own] = self._nearest(sort, levels.values[first[own]])
        count, mean = sums[:, 0], ratio(sums[:, 1], sums[:, 0])
        shortfall = np.where(count >= _LEAST_PRECEDENTS, (sums[:, 2] + (1 - mean) / 2) / (count + 1), 1)
        return mean[case], shortfall[case]


class Cascade(msgspec.Struct):
    scales: Scales
    surrogate: Surrogate
    matches: Cases
    nones: Cases  # Here a score is what the best candidate's lacks to 1.
    unmatched: np.ndarray  # The mentions of the sample whose best blocked candidate was no match,
    linked: np.ndarray  # and those that were linked. One such case may stand for thousands of rows.


def _mentions(blocked: Blocked, levels: Levels) -> Array:
    candidates = blocked.candidates
    return mix(candidates.cells.key[levels.cell], candidates.cell_text[levels.cell], levels.sort, *levels.values.T)


def share_of_clear_rows(candidates: Candidates, scores: Array, is_linked: Array) -> float:
    """Those of which the networks are sure in every cell, one way or the other. Few others can ever be settled."""
    cells, best = candidates.cells, max_by(candidates.pair_cell, scores, len(candidates.cells))
    unclear = is_linked[cells.column] & (best > _CLEARLY_NONE) & (best < _CLEARLY_RIGHT)
    return 1 - len(np.unique(cells.row[unclear])) / max(len(cells.row_number), 1)


def _for_match(rule: Rule) -> float:
    return max(rule.match_threshold, rule.raw_min_confidence, _LEAST_MATCH)


def _with_usual_types(scales: Scales, sample: Sequence[Scored], rule: Rule) -> Scales:
    matched = [typed(each.blocked, np.flatnonzero(each.scores >= _for_match(rule)))[1] for each in sample]
    types, counts = np.unique(np.concatenate(matched), return_counts=True)
    is_usual = counts >= _LEAST_OF_TYPE
    return msgspec.structs.replace(scales, types=types[is_usual], matched=counts[is_usual])


def learn(sample: Sequence[Scored], scales: Scales, rule: Rule) -> Cascade:
    scales = _with_usual_types(scales, sample, rule)
    comparisons = [Comparison(each.blocked, scales) for each in sample]
    match_scores = [
        each.scores[comparison.predictors.pair] for each, comparison in zip(sample, comparisons, strict=True)
    ]
    _, column, predictors = map(np.concatenate, zip(*(each.predictors for each in comparisons), strict=True))
    surrogate = Surrogate.fitted(column, predictors, np.concatenate(match_scores))
    matches, nones = [each.for_match(surrogate) for each in comparisons], [each.for_none() for each in comparisons]
    none_scores = [1 - each.best[levels.cell] for each, levels in zip(sample, nones, strict=True)]

    def exceptions(levels: Sequence[Levels], scores: Sequence[Array], least: float) -> Array:
        mentions = np.concatenate([_mentions(each.blocked, own) for each, own in zip(sample, levels, strict=True)])
        return np.unique(mentions[np.concatenate(scores) < least])

    return Cascade(
        scales,
        surrogate,
        Cases.of(matches, match_scores, _for_match(rule)),
        Cases.of(nones, none_scores, 1 - rule.raw_min_confidence),
        exceptions(matches, match_scores, _for_match(rule)),
        exceptions(nones, none_scores, 1 - rule.raw_min_confidence),
    )


class Settled(NamedTuple):
    rows: Array  # For each row of the batch, whether it is settled.
    candidates: Candidates  # Of those rows,
    scores: Array  # and for each of their pairs.


def settle(blocked: Blocked, cascade: Cascade, rule: Rule, is_linked: Array) -> Settled:
    """A row is settled if all its cells are. `is_linked` says for each column whether its cells get links."""
    candidates, cells, comparison = blocked.candidates, blocked.candidates.cells, Comparison(blocked, cascade.scales)
    scores, is_match, is_none = np.zeros(len(candidates.pair_cell)), *np.zeros((2, len(cells)), bool)

    levels = comparison.for_none()
    mean, shortfall = cascade.nones.judge(levels)
    sure = (shortfall <= _NONE_SHORTFALL) & (np.round(1 - mean, 4) < rule.raw_min_confidence)
    sure &= index_in(_mentions(blocked, levels), cascade.linked) < 0
    is_none[levels.cell], shown = sure, sure & (levels.pair >= 0)
    scores[levels.pair[shown]] = 1 - mean[shown]

    levels = comparison.for_match(cascade.surrogate)
    mean, shortfall = cascade.matches.judge(levels)
    sure = (shortfall <= _MATCH_SHORTFALL) & (1 - np.round(mean, 4) <= _MOST_DOUBT * (1 - _for_match(rule)))
    is_match[levels.cell] = sure & (index_in(_mentions(blocked, levels), cascade.unmatched) < 0)
    # A cell that serves only as evidence needs no outcome, but its score says how far that evidence is trusted.
    scored = ~is_none[levels.cell]
    scores[levels.pair[scored]] = mean[scored]

    unsettled = (is_linked[cells.column] & (is_match == is_none)) | cells.decided
    rows = sum_by(cells.row, unsettled, len(cells.row_number)) == 0
    kept = rows[cells.row[candidates.pair_cell]] & ((scores > 0) | is_none[candidates.pair_cell])
    own = msgspec.structs.replace(cells, looked_up=cells.looked_up & rows[cells.row])
    return Settled(rows, msgspec.structs.replace(candidates.of_pairs(kept), cells=own), np.round(scores[kept], 4))
