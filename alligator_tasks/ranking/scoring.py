"""The two passes over a batch's candidates."""

from collections.abc import Callable

import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.column_features import Frequencies, column_features
from alligator_tasks.linking.decision import normalise
from alligator_tasks.ranking.model import COLUMN_FEATURES, Model

Feature = Callable[[str], Array]


def first_pass(candidates: Candidates) -> Feature:
    """Column-level features are not known yet, and so are zero."""
    return lambda name: np.zeros(1) if name in COLUMN_FEATURES else candidates.feature(name)


def second_pass(column: dict[str, Array], candidates: Candidates) -> Feature:
    return lambda name: column[name] if name in column else candidates.feature(name)


def _scores(model: Model, candidates: Candidates, feature: Feature) -> Array:
    return normalise(candidates, model.log_odds(model.matrix(feature, len(candidates.pair_cell))))


def rank(model: Model, candidates: Candidates) -> Array:
    return _scores(model, candidates, first_pass(candidates))


def rerank(model: Model, candidates: Candidates, ranked: Array, frequencies: Frequencies) -> Array:
    return _scores(model, candidates, second_pass(column_features(candidates, ranked, frequencies), candidates))
