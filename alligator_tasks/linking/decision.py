"""From a model's log-odds to scores, and from scores to each cell's link."""

from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, max_by, rank_by, sum_by
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.frequencies import trust

_LEAST_EVIDENCE = 0.1


class Rule(NamedTuple):
    match_threshold: float
    match_margin_delta: float
    raw_min_confidence: float
    max_candidates_in_result: int


class Agreement(msgspec.Struct, array_like=True, gc=False):
    """A cell of the row agrees with a statement of the candidate or, if `inverse`, with one about it."""

    column: int
    property: int
    inverse: bool
    strength: float


class Choice(msgspec.Struct, array_like=True, gc=False):
    entity: int  # A place in `Links.entities`.
    score: float
    evidence: list[Agreement]


class Link(msgspec.Struct, array_like=True, gc=False):
    """One cell's outcome: matched, suggested (`linked` alone) or not found."""

    row: int
    column: int
    linked: bool
    match: bool
    decided: bool
    choices: list[Choice]  # Best first.


class Links(msgspec.Struct):
    """The outcome of a slice. An entity's `types` are what it is an instance of."""

    cells: list[Link] = []
    entities: list[Entity] = []
    ids: dict[int, str] = {}  # Of the types and properties.
    labels: dict[int, str] = {}


def normalise(candidates: Candidates, log_odds: Array) -> Array:
    """Each candidate's probability, in a cell that may also be none of them."""
    pair_cell, cells = candidates.pair_cell, candidates.cells
    peak = max_by(pair_cell, log_odds, len(cells))
    odds = np.exp(log_odds - peak[pair_cell])
    scores = odds / (sum_by(pair_cell, odds, len(cells)) + np.exp(-peak))[pair_cell]
    # Rounded, because the last bits of a matrix product depend on the size of the batch.
    return np.where(cells.decided[pair_cell], 1.0, np.round(scores, 4))


def _agreements(candidates: Candidates, scores: Array, shown: Array) -> dict[int, list[Agreement]]:
    cells, evidence = candidates.cells, candidates.evidence
    strength = np.round(trust(candidates, scores).astype(float), 2)
    kept = np.flatnonzero(shown[evidence.pair] & (strength >= _LEAST_EVIDENCE) & evidence.stated)
    column = cells.column_number[cells.column[evidence.cell]]
    kept = kept[np.lexsort((strength[kept], -evidence.prop[kept], evidence.inverse[kept], column[kept]))]
    fields = (evidence.pair, column, evidence.prop, evidence.inverse, strength)
    found: dict[int, list[Agreement]] = defaultdict(list)
    for pair, at, prop, inverse, weight in zip(*(field[kept].tolist() for field in fields), strict=True):
        listed = found[pair]
        if listed and (listed[-1].column, listed[-1].property, listed[-1].inverse) == (at, prop, inverse):
            listed.pop()
        listed.append(Agreement(at, prop, inverse, weight))
    return found


def decide(candidates: Candidates, scores: Array, rule: Rule, slices: int) -> list[Links]:
    """The links of each slice of the batch."""
    cells, pair_cell = candidates.cells, candidates.pair_cell
    rank = rank_by(pair_cell, scores)
    top, second = (sum_by(pair_cell, scores * (rank == place), len(cells)) for place in (0, 1))
    linked = (top >= rule.raw_min_confidence) & (np.bincount(pair_cell, minlength=len(cells)) > 0)
    match = linked & ((top >= rule.match_threshold) | (np.round(top - second, 4) >= rule.match_margin_delta))
    most = rule.max_candidates_in_result
    # A match keeps only its serious rivals; a doubtful cell keeps what a reviewer may want.
    shown = (rank < most) & (~match[pair_cell] | (scores >= 0.005)) if most > 0 else rank >= 0
    agreements = _agreements(candidates, scores, shown)

    result = [Links() for _ in range(slices)]
    at = np.flatnonzero(cells.looked_up)
    cell_slice = cells.row_slice[cells.row]
    place = cells.row_number[cells.row], cells.column_number[cells.column]
    links = {}
    for cell, owner, *fields in zip(
        *(field[at].tolist() for field in (np.arange(len(cells)), cell_slice, *place, linked, match, cells.decided)),
        strict=True,
    ):
        links[cell] = Link(fields[0], fields[1], fields[2], fields[3], fields[4], [])
        result[owner].cells.append(links[cell])

    ends = np.cumsum(candidates.classes.counts).tolist()
    starts, classes = [0, *ends], candidates.classes.values.tolist()
    places: dict[tuple[int, int], int] = {}
    pairs = np.flatnonzero(shown)
    pairs = pairs[np.lexsort((rank[pairs], pair_cell[pairs]))]
    columns = (pairs, pair_cell[pairs], cell_slice[pair_cell[pairs]], candidates.pair_hit[pairs], scores[pairs])
    for pair, cell, owner, hit, score in zip(*(column.tolist() for column in columns), strict=True):
        entities = result[owner].entities
        if places.setdefault((owner, hit), len(entities)) == len(entities):
            types = tuple(sorted(classes[starts[hit] : ends[hit]]))
            entities.append(msgspec.structs.replace(candidates.entities[hit], types=types))
        links[cell].choices.append(Choice(places[owner, hit], score, agreements.get(pair, [])))
    return result
