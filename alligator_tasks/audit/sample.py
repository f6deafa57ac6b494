"""Draws an audit's questions from a table as it stands, with its decisions."""

from collections.abc import Mapping

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import OUTCOMES, Links, Outcome, spot_of
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.store.audits import Audit, Audits, Candidate, Question
from alligator_tasks.store.packing import digest

SIZE, MOST = 200, 5000
# Matches get most, since their precision is near 1 and so takes many answers to pin down.
_SHARES: dict[Outcome, int] = {"matched": 2, "suggested": 1, "not_found": 1}
_CANDIDATES = 5


def allotted(cells: Mapping[Outcome, int], size: int) -> dict[Outcome, int]:
    """How many questions each outcome gets. What one has too few cells for goes to the others."""
    turns = sorted((n / share, name) for name, share in _SHARES.items() for n in range(min(cells[name], size)))
    return {name: sum(own == name for _, own in turns[:size]) for name in OUTCOMES}


def sampled(outcomes: Array, size: int, seed: int) -> Array:
    """Places among the cells, in random order, so that the first answers are a sample too."""
    random, strata = np.random.default_rng(seed), [np.flatnonzero(outcomes == at) for at in range(len(OUTCOMES))]
    sizes = allotted(dict(zip(OUTCOMES, map(len, strata), strict=True)), size).values()
    drawn = [random.choice(own, count, replace=False) for own, count in zip(strata, sizes, strict=True)]
    return random.permutation(np.concatenate(drawn))


def _candidates(links: Links, member: str) -> list[Candidate]:
    own = (each for each in links.cells if spot_of(each)[2] == member)
    entities = (links.entities[choice.entity] for link in own for choice in link.choices[:_CANDIDATES])
    return [
        Candidate(each.id, each.label or each.name, each.description, [links.labels[key] for key in each.types])
        for each in entities
    ]


def _question(review: TableReview, place: int) -> Question:
    index, standings = review.version.index, review.snapshot().standings
    (row, column, member), mention = index.spot(place), standings.mentions[place]
    candidates = {each.id: each for each in _candidates(review.offered(row, column), member)}
    link = standings.entities[mention["entity"]] if mention["outcome"] else None
    if link:  # A person may have found it by a search.
        candidates.setdefault(link.id, Candidate(link.id, link.name, "", []))
    text, by_name = member or cell_text(review.stored.table, column, cells := index.row(row)), candidates.values()
    shown = sorted(by_name, key=lambda each: (each.name.casefold(), digest(each.id, row)))
    return Question(row, column, text, cells, OUTCOMES[mention["outcome"]], link.id if link else "", shown)


def draw(review: TableReview, size: int = SIZE, seed: int = 0) -> Audit:
    """The same size and seed give the same sample of the same result, with the answers that it has."""
    stored, snapshot = review.stored, review.snapshot()
    places = np.flatnonzero(snapshot.standings.present)
    if not len(places):
        raise InputError(f'"{stored.table_name}" has no linked column, and so nothing to audit')
    drawn = places[sampled(snapshot.standings.mentions["outcome"][places], size, seed)].tolist()
    questions = {place: _question(review, place) for place in sorted(drawn)}  # Each slice is then read once.
    audit = Audit(
        key=digest(stored.version, snapshot.corrections, size, seed),
        version=stored.version,
        seed=seed,
        header=stored.table.header,
        rows=stored.table.total_rows,
        cells=snapshot.standings.counts(),
        produced_by=stored.produced_by,
        linked_at=stored.created_at,
        size=len(drawn),
    )
    Audits(review.store.db, stored.dataset_name, stored.table_name).add(audit, [questions[each] for each in drawn])
    return audit
