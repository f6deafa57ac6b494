"""From a model's log-odds to scores, and from scores to each cell's link."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, max_by, rank_by, sum_by
from alligator_tasks.linking.candidates import Candidates, Channel
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import WHOLE
from alligator_tasks.linking.votes import trust

_LEAST_EVIDENCE = 0.1
_SERIOUS_RIVAL = 0.005


class Rule(NamedTuple):
    match_threshold: float
    match_margin_delta: float | None  # If set, a lead of this much is a match too.
    raw_min_confidence: float
    max_candidates_in_result: int


class Agreement(msgspec.Struct, array_like=True, gc=False):
    """A cell of the row agrees with a statement of the candidate or, if `inverse`, with one about it."""

    column: int
    property: int
    inverse: bool
    strength: float
    inherited: bool = False  # Whether the statement is that of a region in which the candidate lies.


class Choice(msgspec.Struct, array_like=True, gc=False):
    entity: int  # A place in `Links.entities`.
    score: float
    evidence: list[Agreement]


class Link(msgspec.Struct, array_like=True, gc=False):
    """One mention's outcome: matched, suggested (`linked` alone) or not found. A list has one for each member."""

    row: int
    column: int
    linked: bool
    match: bool
    decided: bool
    choices: list[Choice]  # Best first.
    member: int = WHOLE  # Its place in its cell's list,
    text: str = ""  # and its text there.


class Links(msgspec.Struct):
    """The outcome of a slice, by row, column and member. An entity's `types` are what it is an instance of."""

    cells: list[Link] = []
    entities: list[Entity] = []
    ids: dict[int, str] = {}  # Of the types and properties.
    labels: dict[int, str] = {}

    def by_cell(self) -> dict[tuple[int, int], list[Link]]:
        """By row and column: the cell's link, or those of its list's members."""
        found = defaultdict(list)
        for link in self.cells:
            found[link.row, link.column].append(link)
        return found

    def leading(self) -> list[Link]:
        """For a format that takes one answer for a cell. A list's is its first member that is linked."""
        return [next((each for each in own if each.linked), own[0]) for own in self.by_cell().values()]

    def best(self, link: Link) -> Entity:
        return self.entities[link.choices[0].entity]


def outcome_counts(links: Links, columns: Collection[int]) -> list[int]:
    """Matched, suggested and not found, in those columns."""
    states = [link.match + link.linked for link in links.cells if link.column in columns]
    return [states.count(state) for state in (2, 1, 0)]


def shares(owner: Array, log_odds: Array, size: int) -> Array:
    """Each candidate's probability among its owner's, where none of them may be right."""
    peak = max_by(owner, log_odds, size)
    odds = np.exp(log_odds - peak[owner])
    # Rounded, because the last bits of a matrix product depend on the size of the batch.
    return np.round(odds / (sum_by(owner, odds, size) + np.exp(-peak))[owner], 4)


def normalise(candidates: Candidates, log_odds: Array) -> Array:
    pair_cell, cells = candidates.pair_cell, candidates.cells
    return np.where(cells.decided[pair_cell], 1.0, shares(pair_cell, log_odds, len(cells)))


def _agreements(candidates: Candidates, scores: Array, shown: Array) -> dict[int, list[Agreement]]:
    """By pair: the strongest for each column and property. What stands around a name speaks only for that name."""
    cells, evidence = candidates.cells, candidates.evidence
    strength = np.round(trust(candidates, scores).astype(float), 2)
    number = cells.column_number[cells.column]
    column, beside = number[evidence.cell], cells.column_is_side[cells.column[evidence.cell]]
    told = evidence.stated & (~beside | (column == number[candidates.pair_cell[evidence.pair]]))
    kept = np.flatnonzero(shown[evidence.pair] & (strength >= _LEAST_EVIDENCE) & told)
    order = (~evidence.inherited, strength, -evidence.prop, evidence.inverse, column)
    kept = kept[np.lexsort([each[kept] for each in order])]
    fields = (evidence.pair, column, evidence.prop, evidence.inverse, strength, evidence.inherited)
    found: dict[int, dict[tuple[object, ...], Agreement]] = defaultdict(dict)
    for pair, *agreement in zip(*(field[kept].tolist() for field in fields), strict=True):
        found[pair][tuple(agreement[:3])] = Agreement(*agreement)
    return {pair: list(each.values()) for pair, each in found.items()}


def _outcomes(candidates: Candidates, scores: Array, rank: Array, rule: Rule) -> tuple[Array, Array]:
    """For each cell: whether it is linked, and whether that is a match."""
    pair_cell, size = candidates.pair_cell, len(candidates.cells)
    top, second = (sum_by(pair_cell, scores * (rank == place), size) for place in (0, 1))
    linked = (top >= rule.raw_min_confidence) & (np.bincount(pair_cell, minlength=size) > 0)
    sure = top >= rule.match_threshold
    if rule.match_margin_delta is not None:
        sure |= np.round(top - second, 4) >= rule.match_margin_delta
    return linked, linked & sure


def matches(candidates: Candidates, scores: Array, rule: Rule) -> Array:
    """For each cell, whether these scores make it a match."""
    return _outcomes(candidates, scores, rank_by(candidates.pair_cell, scores), rule)[1]


def _cell_links(candidates: Candidates, linked: Array, match: Array) -> dict[int, Link]:
    """By cell, in the order of rows. A row without its name has one only if it could be linked all the same."""
    cells, texts = candidates.cells, candidates.member_texts
    said = candidates.cell_offers[:, Channel.VALUE] | linked | cells.decided
    at = np.flatnonzero(cells.looked_up & ~cells.column_is_side[cells.column] & said)
    at = at[np.argsort(cells.row[at], kind="stable")]
    fields = (
        cells.row_number[cells.row],
        cells.column_number[cells.column],
        linked,
        match,
        cells.decided,
        cells.member,
    )
    return {
        cell: Link(row, column, is_linked, is_match, decided, [], member, texts.get(cell, ""))
        for cell, row, column, is_linked, is_match, decided, member in zip(
            at.tolist(), *(field[at].tolist() for field in fields), strict=True
        )
    }


def decide(candidates: Candidates, scores: Array, rule: Rule, slices: int) -> list[Links]:
    """The links of each slice of the batch."""
    pair_cell, most = candidates.pair_cell, rule.max_candidates_in_result
    rank = rank_by(pair_cell, scores)
    linked, match = _outcomes(candidates, scores, rank, rule)
    links, result = _cell_links(candidates, linked, match), [Links() for _ in range(slices)]
    cell_slice = candidates.cells.row_slice[candidates.cells.row].tolist()
    for cell, link in links.items():
        result[cell_slice[cell]].cells.append(link)

    # A match keeps only its serious rivals; a doubtful cell keeps what a reviewer may want.
    shown = (rank < most) & (~match[pair_cell] | (scores >= _SERIOUS_RIVAL)) if most > 0 else rank >= 0
    shown &= np.isin(pair_cell, list(links))
    agreements, pairs = _agreements(candidates, scores, shown), np.flatnonzero(shown)
    pairs = pairs[np.lexsort((rank[pairs], pair_cell[pairs]))]
    ends, classes = [0, *np.cumsum(candidates.classes.counts).tolist()], candidates.classes.values.tolist()
    places: dict[tuple[int, int], int] = {}
    fields = (pairs, pair_cell[pairs], candidates.pair_hit[pairs], scores[pairs])
    for pair, cell, hit, score in zip(*(field.tolist() for field in fields), strict=True):
        entities = result[cell_slice[cell]].entities
        if (place := places.setdefault((cell_slice[cell], hit), len(entities))) == len(entities):
            types = tuple(sorted(classes[ends[hit] : ends[hit + 1]]))
            entities.append(msgspec.structs.replace(candidates.entities[hit], types=types))
        links[cell].choices.append(Choice(place, score, agreements.get(pair, [])))
    return result
