"""From a model's log-odds to scores, and from scores to each cell's link."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, max_by, mix, pick, rank_by, sum_by
from alligator_tasks.linking.compare.candidates import Candidates, Channel
from alligator_tasks.linking.decide.columns import RIVAL
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Agreement, Choice, Link, Links, Wording
from alligator_tasks.linking.weights.votes import trust

T = TypeVar("T")
_LEAST_EVIDENCE = 0.1
_SERIOUS_RIVAL = 0.005
# Namesakes split a score. The cell is suggested, and not "not found", if it is likely to be one of them.
_ONE_OF_THEM = 0.6


class Rule(NamedTuple):
    match_threshold: float
    match_margin_delta: float | None  # If set, a lead of this much is a match too.
    raw_min_confidence: float
    max_candidates_in_result: int


class Scores(NamedTuple):
    """The last word on each pair."""

    values: Array  # The chance that it is right,
    is_vetoed: Array  # whether it is no match all the same,
    reasons: Mapping[int, str]  # and why not, unless it is hopeless.
    words: Mapping[int, Sequence[Wording]] = {}

    @classmethod
    def without_vetoes(cls, values: Array) -> "Scores":
        return cls(values, np.zeros(len(values), bool), {})


def shares(owner: Array, log_odds: Array, size: int) -> Array:
    """Each candidate's probability among its owner's, where none of them may be right."""
    peak = max_by(owner, log_odds, size)
    odds = np.exp(log_odds - peak[owner])
    # Rounded, because the last bits of a matrix product depend on the size of the batch.
    return np.round(odds / (sum_by(owner, odds, size) + np.exp(-peak))[owner], 4)


def normalise(candidates: Candidates, log_odds: Array) -> Array:
    pair_cell, cells = candidates.pair_cell, candidates.cells
    return np.where(cells.decided[pair_cell], 1.0, shares(pair_cell, log_odds, len(cells)))


def _agreements(candidates: Candidates, scores: Array, pairs: Array) -> list[list[Agreement]]:
    """For each of those pairs: the strongest for each column and property. What stands around a name speaks only for
    that name."""
    cells, evidence = candidates.cells, candidates.evidence
    strength, place = np.round(trust(candidates, scores).astype(float), 2), np.full(len(scores), -1)
    number, place[pairs] = cells.column_number[cells.column], np.arange(len(pairs))
    column, beside = number[evidence.cell], cells.column_is_side[cells.column[evidence.cell]]
    told = evidence.stated & (~beside | (column == number[candidates.pair_cell[evidence.pair]]))
    kept = np.flatnonzero((place[evidence.pair] >= 0) & (strength >= _LEAST_EVIDENCE) & told)
    same = (-evidence.prop, evidence.inverse, column, place[evidence.pair])
    kept = kept[np.lexsort([each[kept] for each in (~evidence.inherited, strength, *same)])]
    key = mix(*(each[kept] for each in same))
    kept = kept[np.append(key[1:] != key[:-1], True)[: len(kept)]]
    fields = (column, evidence.prop, evidence.inverse, strength, evidence.inherited)
    return _by_owner(list(map(Agreement, *(each[kept].tolist() for each in fields))), same[-1][kept], len(pairs))


def _by_owner(items: list[T], owner: Array, size: int) -> list[list[T]]:
    """`owner` ascends."""
    ends = np.searchsorted(owner, np.arange(size + 1)).tolist()
    return [items[start:end] for start, end in pairwise(ends)]


def _outcomes(candidates: Candidates, scores: Scores, rank: Array, rule: Rule) -> tuple[Array, Array]:
    """For each cell: whether it is linked, and whether that is a match."""
    pair_cell, size = candidates.pair_cell, len(candidates.cells)
    top, second = (sum_by(pair_cell, scores.values * (rank == place), size) for place in (0, 1))
    fitting = (scores.values >= RIVAL * top[pair_cell]) & ~scores.is_vetoed
    several_fit = sum_by(pair_cell, scores.values * fitting, size) >= max(rule.raw_min_confidence, _ONE_OF_THEM)
    linked = ((top >= rule.raw_min_confidence) | several_fit) & (np.bincount(pair_cell, minlength=size) > 0)
    sure = top >= rule.match_threshold
    if rule.match_margin_delta is not None:
        sure |= np.round(top - second, 4) >= rule.match_margin_delta
    return linked, linked & sure & (sum_by(pair_cell, scores.is_vetoed & (rank == 0), size) == 0)


def matches(candidates: Candidates, scores: Scores, rule: Rule) -> Array:
    """For each cell, whether these scores make it a match."""
    return _outcomes(candidates, scores, rank_by(candidates.pair_cell, scores.values), rule)[1]


def _linked_cells(candidates: Candidates, linked: Array) -> Array:
    """Those that get a link, in the order of rows. A row without its name has one only if it is linked all the same."""
    cells = candidates.cells
    parsed = candidates.cell_offers[:, Channel.VALUE] | linked | cells.decided
    at = np.flatnonzero(cells.looked_up & ~cells.column_is_side[cells.column] & parsed)
    return at[np.argsort(cells.row[at], kind="stable")]


def _entities(candidates: Candidates, pairs: Array, slices: int) -> tuple[Array, list[list[Entity]]]:
    """For each of those pairs, which are in the order of slices, a place among its slice's entities; and those."""
    cells, hit = candidates.cells, candidates.pair_hit[pairs]
    own = cells.row_slice[cells.row[candidates.pair_cell[pairs]]]
    place, first = factorize(mix(own, hit))
    owner, classes = candidates.classes.take(hit[first])
    types = _by_owner(classes[np.lexsort((classes, owner))].tolist(), owner, len(first))
    entities = [
        Entity(e.id, e.key, e.name, e.label, e.description, tuple(its), e.popularity)
        for e, its in zip(pick(candidates.entities, hit[first]), types, strict=True)
    ]
    return place - np.searchsorted(own[first], own), _by_owner(entities, own[first], slices)


def decide(candidates: Candidates, scored: Scores, rule: Rule, slices: int) -> list[Links]:
    """The links of each slice of the batch."""
    cells, pair_cell, most = candidates.cells, candidates.pair_cell, rule.max_candidates_in_result
    rank = rank_by(pair_cell, scores := scored.values)
    linked, match = _outcomes(candidates, scored, rank, rule)
    at, place = _linked_cells(candidates, linked), np.full(len(cells), -1)
    place[at] = np.arange(len(at))

    # A match keeps only its serious rivals; a doubtful cell keeps what a reviewer may want.
    shown = (rank < most) & (~match[pair_cell] | (scores >= _SERIOUS_RIVAL)) if most > 0 else rank >= 0
    pairs = np.flatnonzero(shown & (place[pair_cell] >= 0))
    pairs = pairs[np.lexsort((rank[pairs], place[pair_cell[pairs]]))]
    entity, entities = _entities(candidates, pairs, slices)
    told = _agreements(candidates, scores, pairs), map(scored.reasons.get, pairs.tolist(), repeat(""))
    words = map(tuple, map(scored.words.get, pairs.tolist(), repeat(())))
    choices = list(map(Choice, entity.tolist(), scores[pairs].tolist(), *told, words))

    fields = (cells.row_number[cells.row], cells.column_number[cells.column], linked, match, cells.decided)
    texts = map(candidates.member_texts.get, at.tolist(), repeat(""))
    own = _by_owner(choices, place[pair_cell[pairs]], len(at)), cells.member[at].tolist(), texts
    links = list(map(Link, *(field[at].tolist() for field in fields), *own))
    return list(map(Links, _by_owner(links, cells.row_slice[cells.row[at]], slices), entities))
