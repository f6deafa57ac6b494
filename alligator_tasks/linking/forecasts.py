"""Forecasts a candidate's score from the signs that a glance shows, by a regression on each column of a pilot."""

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, exact, index_in, take

_LOWEST, _HIGHEST = 0.3, 0.995  # Scores. Beyond these, a few cells would decide the fit.
_RIDGE = 0.5


def _log_odds(scores: Array) -> Array:
    return np.log((clipped := np.clip(scores, _LOWEST, _HIGHEST)) / (1 - clipped))


def _weights(signs: Array, scores: Array) -> Array:
    spread = signs.T @ signs + _RIDGE * np.eye(signs.shape[1])
    return exact(np.linalg.solve(spread, signs.T @ exact(_log_odds(scores))))


class Forecast(msgspec.Struct):
    """Signs and weights are rounded so that their sums are exact, whatever the size of a batch."""

    columns: np.ndarray
    weights: np.ndarray  # A row for each column.

    @classmethod
    def fitted(cls, column: Array, signs: Array, scores: Array) -> "Forecast":
        """`signs` has a row for each cell."""
        columns, signs = np.unique(column), exact(signs)
        weights = [_weights(signs[column == each], scores[column == each]) for each in columns.tolist()]
        return cls(columns, np.array(weights).reshape(len(columns), signs.shape[1]))

    def log_odds(self, column: Array, signs: Array) -> Array:
        """0 in a column of which the pilot had no cell."""
        log_odds: Array = (take(self.weights, index_in(column, self.columns)) * exact(signs)).sum(axis=1)
        return log_odds
