"""A Keras `.h5` model with the names of its inputs.

Importing TensorFlow takes longer than linking a thousand rows. So a plain stack of Dense layers is computed
from its weights with NumPy, which a test holds equal to Keras; any other architecture is run by Keras.
"""

import hashlib
import json
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from alligator_tasks.errors import SettingsError
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.decide.type_features import TYPE_FEATURES
from alligator_tasks.linking.decide.vetoes import VETO_FEATURES
from alligator_tasks.linking.features.columns import COLUMN_FEATURES
from alligator_tasks.linking.features.names import NAME_FEATURES
from alligator_tasks.linking.features.registry import FeatureSet
from alligator_tasks.linking.features.rivals import RIVAL_FEATURES
from alligator_tasks.linking.features.rows import ROW_FEATURES
from alligator_tasks.linking.features.texts import TEXT_FEATURES
from alligator_tasks.settings import Settings

FEATURES_ATTRIBUTE, PROVENANCE_ATTRIBUTE = "feature_names", "provenance"
ALLIGATOR_COLUMN_FEATURES = tuple(f"{task}_t{n}" for task in ("cta", "cpa") for n in range(1, 6))
ALLIGATOR_FEATURES = (
    *("ambiguity_mention", "corrects_tokens", "ntoken_mention", "ntoken_entity", "length_mention"),
    *("length_entity", "popularity", "pos_score", "es_score", "ed_score", "jaccard_score", "jaccardNgram_score"),
    *("p_subj_ne", "p_subj_lit_datatype", "p_subj_lit_all_datatype", "p_subj_lit_row", "p_obj_ne"),
    *("desc", "descNgram", *ALLIGATOR_COLUMN_FEATURES),
)
_OF_CELLS = (NAME_FEATURES, ROW_FEATURES, TEXT_FEATURES, RIVAL_FEATURES)
STAGES: dict[str, tuple[FeatureSet[Any], ...]] = {
    "ranker": _OF_CELLS,
    "reranker": (*_OF_CELLS, COLUMN_FEATURES, VETO_FEATURES),
    "typer": (TYPE_FEATURES,),
}
_BLOCK = 256
_LEAST_PROBABILITY = 1e-7

Dense = tuple[Array, Array, str]  # Kernel, bias, activation.


def shipped(name: str) -> Path:
    return Path(str(resources.files("alligator_tasks.models") / f"{name}.h5"))


def feature_list_path(model: Path) -> Path:
    return model.with_suffix(".features.json")


def _dense_stack(file: Any) -> list[Dense] | None:
    config = json.loads(file.attrs["model_config"])
    if config["class_name"] != "Sequential":
        return None
    stack = []
    for layer in config["config"]["layers"]:
        if layer["class_name"] not in ("InputLayer", "Dropout"):
            if layer["class_name"] != "Dense" or not layer["config"]["use_bias"]:
                return None
            group = file["model_weights"][layer["config"]["name"]]
            kernel, bias = (group[name][()].astype(np.float32) for name in group.attrs["weight_names"])
            stack.append((kernel, bias, layer["config"]["activation"]))
    plain = all(activation in ("relu", "linear") for _, _, activation in stack[:-1])
    return stack if plain and stack[-1][2] in ("linear", "sigmoid", "softmax") else None


class Model:
    """Its output is one log-odds (no activation), one probability, or two, of which the second means "right"."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            content = path.read_bytes()
            with h5py.File(path) as file:
                self._stack = _dense_stack(file)
                inside = json.loads(file.attrs.get(FEATURES_ATTRIBUTE, "null"))
                self.provenance: str = file.attrs.get(PROVENANCE_ATTRIBUTE, "")  # What it was trained from.
            listed = feature_list_path(path)
            beside = json.loads(listed.read_text()) if listed.exists() else None
        except (OSError, KeyError, ValueError) as error:
            raise SettingsError(f"{path} is not a Keras .h5 model: {error}") from None
        if inside and beside and inside != beside:
            raise SettingsError(
                f"{path.name} was trained on other features, or another order, than {listed.name} gives"
            )
        # A model that names none, as upstream Alligator's, takes the 29 in their order.
        self.features: list[str] = inside or beside or list(ALLIGATOR_FEATURES)
        self.digest = hashlib.sha256(content + json.dumps(self.features).encode()).hexdigest()[:16]
        self._keras = None if self._stack else load_keras(path)
        width = self._stack[0][0].shape[0] if self._stack else self._keras.input_shape[-1]  # type: ignore[union-attr]
        if width != len(self.features):
            raise SettingsError(f"{path.name} takes {width} features; name them, in order, in {listed.name}")

    def matrix(self, feature: Callable[[str], Array], pairs: int) -> Array:
        """A row for each pair."""
        columns = np.empty((len(self.features), pairs), np.float32)
        for place, name in enumerate(self.features):
            columns[place] = feature(name)
        return columns.T

    def log_odds(self, matrix: Array) -> Array:
        if not self._stack:
            return keras_log_odds(self._keras, matrix)
        result = np.empty(len(matrix))
        block = np.zeros((_BLOCK, matrix.shape[1]), np.float32)
        for start in range(0, len(matrix), _BLOCK):
            # Blocks of one size fit the cache, and make a row's arithmetic the same in any batch.
            size = min(_BLOCK, len(matrix) - start)
            block[:size] = matrix[start : start + size]
            values = block
            for kernel, bias, activation in self._stack[:-1]:
                values = values @ kernel
                values += bias
                if activation == "relu":
                    np.maximum(values, 0, out=values)
            kernel, bias, activation = self._stack[-1]
            values = values[:size].astype(np.float64) @ kernel + bias
            result[start : start + size] = values[:, -1] - (values[:, 0] if activation == "softmax" else 0)
        return result


def configured_model(settings: Settings, name: str) -> Model:
    """One of STAGES. A typer of one's own is the one that `alligator train` has put beside the reranker."""
    given = settings.ranker_model_path if name == "ranker" else settings.reranker_model_path
    path = Path(given).expanduser() if given else shipped(name)
    if name == "typer" and not (path := path.with_name("typer.h5")).exists():
        path = shipped(name)
    model = Model(path)
    known = {each for features in STAGES[name] for each in features.functions}.union(ALLIGATOR_COLUMN_FEATURES)
    if unknown := [each for each in model.features if each not in known]:
        raise SettingsError(
            f'{path} asks for a feature "{unknown[0]}" that its stage does not have. If an earlier release trained '
            f"it, make it again from its gold: alligator train GOLD --graph GRAPH --output {path.parent}"
        )
    return model


def load_keras(path: Path) -> Any:
    import keras

    return keras.models.load_model(path, compile=False)


def keras_log_odds(model: Any, matrix: Array) -> Array:
    if not len(matrix):
        return np.zeros(0)
    output = np.asarray(model(matrix, training=False), np.float64)
    if output.shape[1] == 1 and model.layers[-1].get_config().get("activation") == "linear":
        return output[:, 0]
    right = output[:, -1]
    wrong = output[:, 0] if output.shape[1] > 1 else 1 - right
    return np.log(np.maximum(right, _LEAST_PROBABILITY) / np.maximum(wrong, _LEAST_PROBABILITY))
