"""Fits one Keras network. A cell's candidates compete with each other, and with "none of these" at zero."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np
import tensorflow as tf

from alligator_tasks.linking.arrays import Array, expand
from alligator_tasks.scoring.model import FEATURES_ATTRIBUTE, PROVENANCE_ATTRIBUTE, feature_list_path
from alligator_tasks.tables.write import replacing, write_bytes

_CELLS_PER_STEP = 256
_LEAST_STEPS = 300
_NUDGES = 256


@dataclass
class TrainingSet:
    """Cells with a known answer, and their candidates, in order."""

    matrix: Array
    right: Array
    sizes: Array  # Candidates of each cell.
    weight: Array  # Of each cell.


@dataclass(frozen=True)
class Hyperparameters:
    widths: tuple[int, ...] = (128, 64)
    epochs: int = 7
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    dropout: float = 0.2
    input_dropout: float = 0.16
    prior_weight: float = 0.3


def _network(inputs: int, parameters: Hyperparameters) -> Any:
    layers = [keras.Input((inputs,)), keras.layers.Dropout(parameters.input_dropout)]
    for width in parameters.widths:
        layers += [keras.layers.Dense(width, activation="relu"), keras.layers.Dropout(parameters.dropout)]
    return keras.Sequential([*layers, keras.layers.Dense(1)])


def _loss(log_odds: Any, right: Any, cell: Any) -> Any:
    cells = _CELLS_PER_STEP
    peak = tf.stop_gradient(tf.maximum(tf.math.unsorted_segment_max(log_odds, cell, cells), 0.0))
    odds, none = tf.exp(log_odds - tf.gather(peak, cell)), tf.exp(-peak)
    total = tf.math.unsorted_segment_sum(odds, cell, cells) + none
    answered = tf.math.unsorted_segment_sum(right, cell, cells) > 0
    earned = tf.where(answered, tf.math.unsorted_segment_sum(odds * right, cell, cells), none)
    return tf.reduce_mean(tf.math.log(total) - tf.math.log(earned + 1e-12))


def _rescale(network: Any, shift: Array, scale: Array) -> None:
    """Makes the network compute on x what it computed on (x - shift) / scale."""
    kernel, bias, *rest = network.get_weights()
    network.set_weights([kernel / scale[:, None], bias - (shift / scale) @ kernel, *rest])


class _Nudges:
    """Tries whether the network keeps to the least slopes, on candidates whose features are moved one at a time."""

    def __init__(self, slopes: Array, rng: np.random.Generator) -> None:
        self._slopes, self._known, self._rng = slopes, np.flatnonzero(slopes), rng

    def draw(self, matrix: Array) -> tuple[Array, Array, Array]:
        """The rows, then the moved rows; the sign of the change that is due; and its least size."""
        size = _NUDGES if len(self._known) else 0
        rows, feature = (
            matrix[self._rng.integers(len(matrix), size=size)],
            self._rng.choice(self._known, size) if size else self._known,
        )
        moved, own = rows.copy(), (np.arange(size), feature)
        # Flags go from 0 to 1. Any other feature goes part of the way there, from where it is.
        rows[own] *= self._rng.random(size) < 0.5
        moved[own] = rows[own] + (1 - rows[own]) * np.minimum(self._rng.random(size) * 2, 1)
        due = self._slopes[feature] * (moved[own] - rows[own])
        return np.concatenate([rows, moved]), np.sign(due).astype(np.float32), np.abs(due).astype(np.float32)


def _shortfall(log_odds: Any, sign: Any, least: Any) -> Any:
    before, after = tf.split(log_odds, 2)
    return tf.reduce_sum(tf.nn.relu(least - sign * (after - before))) / _NUDGES


def fit(
    data: TrainingSet, parameters: Hyperparameters, seed: int, start: Any = None, slopes: Sequence[float] = ()
) -> Any:
    """A new network or, with `start`, that one trained further. `slopes` are the features' least, or 0."""
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    sample = data.matrix[:: max(len(data.matrix) // 200_000, 1)].astype(np.float64)
    shift, scale = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.15)
    network = start or _network(len(shift), parameters)
    if start:
        _rescale(network, -shift / scale, 1 / scale)
    cells = len(data.sizes)
    steps = max(parameters.epochs * cells // _CELLS_PER_STEP, _LEAST_STEPS)
    schedule = keras.optimizers.schedules.CosineDecay(parameters.learning_rate, steps)
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=parameters.weight_decay, global_clipnorm=5.0)
    optimizer.build(network.trainable_variables)
    flat, rows = tf.TensorSpec([None]), tf.TensorSpec([None, len(shift)])

    def log_odds(matrix: Any, training: bool) -> Any:
        return network((matrix - shift.astype(np.float32)) / scale.astype(np.float32), training=training)[:, 0]

    @tf.function(input_signature=[rows, flat, tf.TensorSpec([None], tf.int64), rows, flat, flat])
    def step(matrix: Any, right: Any, cell: Any, nudged: Any, sign: Any, least: Any) -> None:
        with tf.GradientTape() as tape:
            loss = _loss(log_odds(matrix, True), right, cell)
            loss += parameters.prior_weight * _shortfall(log_odds(nudged, False), sign, least)
        optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)

    rng, starts = np.random.default_rng(seed), np.cumsum(data.sizes) - data.sizes
    # Cells are drawn by weight, which wastes fewer steps than weighing the loss.
    drawn = rng.choice(cells, (steps, _CELLS_PER_STEP), p=data.weight / data.weight.sum())
    nudges = _Nudges(np.array(slopes), rng)
    for chosen in drawn:
        cell, pairs = expand(starts[chosen], data.sizes[chosen])
        matrix, right = data.matrix[pairs].astype(np.float32), data.right[pairs].astype(np.float32)
        step(matrix, right, cell, *nudges.draw(matrix))
    _rescale(network, shift, scale)
    return network


def save(network: Any, features: Sequence[str], path: Path, provenance: str) -> None:
    with replacing(path) as partial:
        # Keras picks the format by the suffix, and warns that this one is old. It is the one Alligator uses.
        logging.getLogger("absl").setLevel(logging.ERROR)
        network.save(named := partial.with_suffix(".h5"))
        named.replace(partial)
        with h5py.File(partial, "a") as file:
            file.attrs[FEATURES_ATTRIBUTE] = json.dumps(list(features))
            file.attrs[PROVENANCE_ATTRIBUTE] = provenance
    write_bytes(feature_list_path(path), json.dumps(list(features), indent=0).encode() + b"\n")
