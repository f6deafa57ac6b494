"""The two passes over a batch's candidates, and the choice of each column's type."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking import doubts
from alligator_tasks.linking.arrays import Array, max_by
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.column_annotations import ColumnTally
from alligator_tasks.linking.decision import normalise
from alligator_tasks.linking.features.columns import COLUMN_FEATURES, ColumnView
from alligator_tasks.linking.features.types import TYPE_FEATURES, Taxonomy, TypeView
from alligator_tasks.linking.frequencies import Frequencies
from alligator_tasks.ranking.model import ALLIGATOR_COLUMN_FEATURES, Model

Feature = Callable[[str], Array]
_HOPELESS = 0.0005  # Of the best score in the cell.
_CERTAIN = 0.99


class ColumnType(NamedTuple):
    column: int
    type: int
    score: float  # The share of the column's typed entities that it covers.


def first_pass(candidates: Candidates) -> Feature:
    """Alligator's column-level features are not known yet, and so are zero."""
    return lambda name: np.zeros(1) if name in ALLIGATOR_COLUMN_FEATURES else candidates.feature(name)


def second_pass(
    candidates: Candidates, ranked: Array, frequencies: Frequencies, wanted: Container[str] | None = None
) -> Feature:
    column = COLUMN_FEATURES.compute(ColumnView(candidates, ranked, frequencies), wanted)
    return lambda name: column[name] if name in column else candidates.feature(name)


def _scores(model: Model, candidates: Candidates, feature: Feature) -> Array:
    return normalise(candidates, model.log_odds(model.matrix(feature, len(candidates.pair_cell))))


def rank(model: Model, candidates: Candidates) -> Array:
    return _scores(model, candidates, first_pass(candidates))


def _in_the_running(candidates: Candidates, ranked: Array) -> Array:
    """All but the hopeless. The ranker cannot see the column, so what the column suggests stays in any case."""
    suggested = (candidates.feature("hint_type") > 0) | (candidates.feature("hint_words") > 0)
    best = max_by(candidates.pair_cell, ranked, len(candidates.cells))[candidates.pair_cell]
    return (ranked >= _HOPELESS * best) | (suggested & (best < _CERTAIN))


def rerank(model: Model, candidates: Candidates, ranked: Array, frequencies: Frequencies) -> Array:
    kept, scores = _in_the_running(candidates, ranked), np.zeros(len(ranked))
    running = candidates.of_pairs(kept)
    feature = second_pass(running, ranked[kept], frequencies, {*model.features, *doubts.FEATURES})
    own = _scores(model, running, feature)
    scores[kept] = np.where(
        running.cells.decided[running.pair_cell], own, doubts.doubted(own, feature, running.lack_rivals)
    )
    return scores


def type_views(tally: ColumnTally, taxonomy: Taxonomy) -> Iterator[TypeView]:
    """Of the linked columns that have a typed entity."""
    views = (TypeView(tally, column, taxonomy) for column in tally.table.entity_columns)
    return (view for view in views if view.keys)


def column_types(model: Model, tally: ColumnTally, taxonomy: Taxonomy) -> Iterator[ColumnType]:
    for view in type_views(tally, taxonomy):
        log_odds = model.log_odds(model.matrix(TYPE_FEATURES.compute(view).__getitem__, len(view.keys)))
        best = int(np.argmax(np.round(log_odds, 4)))
        yield ColumnType(view.column, view.keys[best], round(view.cover.item(best), 3))
