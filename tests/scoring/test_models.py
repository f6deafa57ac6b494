import json
import shutil

import keras
import numpy as np
import pytest

from alligator_tasks.errors import AlligatorError
from alligator_tasks.scoring.model import (
    ALLIGATOR_FEATURES,
    Model,
    feature_list_path,
    keras_log_odds,
    load_keras,
    shipped,
)
from tests.support.files import EXAMPLES, read_records

FILMS = EXAMPLES / "tables" / "films.csv"


def upstream_like(path, activation="relu"):
    """29 inputs that it does not name, and two probabilities out. It trusts `ed_score` alone."""
    layers = [keras.layers.Dense(1, activation=activation), keras.layers.Dropout(0.1)]
    model = keras.Sequential([keras.Input((29,)), *layers, keras.layers.Dense(2, activation="softmax")])
    kernel = np.array([[name == "ed_score"] for name in ALLIGATOR_FEATURES], float)
    model.set_weights([kernel, np.zeros(1), np.array([[0, 12.0]]), np.array([0, -6.0])])
    model.save(path)
    return path


@pytest.mark.parametrize("name", ["ranker", "reranker", "upstream"])
def test_the_light_route_equals_keras(name, tmp_path):
    path = upstream_like(tmp_path / "model.h5") if name == "upstream" else shipped(name)
    model = Model(path)
    matrix = np.random.default_rng(0).random((700, len(model.features)), np.float32)
    assert model.log_odds(matrix) == pytest.approx(keras_log_odds(load_keras(path), matrix), abs=1e-3)


def test_a_rows_score_does_not_depend_on_its_batch():
    model = Model(shipped("reranker"))
    matrix = np.random.default_rng(0).random((700, len(model.features)), np.float32)
    assert model.log_odds(matrix[123:130]) == pytest.approx(model.log_odds(matrix)[123:130], abs=1e-10)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_a_users_own_model_plugs_in(link_files, tmp_path, activation):
    path = upstream_like(tmp_path / "own.h5", activation)
    rows = read_records(link_files(FILMS, ranker_model_path=path, reranker_model_path=path) / "films.csv")
    assert rows[5]["Title_id"] == "Q163038"
    assert rows[0]["Title_match"] == "false"  # By name alone, the Titanics tie.


def test_model_refuses_another_feature_order(tmp_path):
    path = shutil.copy(shipped("ranker"), tmp_path / "ranker.h5")
    feature_list_path(path).write_text(json.dumps(Model(path).features[::-1]))
    with pytest.raises(AlligatorError, match="another order"):
        Model(path)


def test_a_model_with_wrong_features_is_refused(link_files, tmp_path):
    path = upstream_like(tmp_path / "own.h5")
    feature_list_path(path).write_text(json.dumps(ALLIGATOR_FEATURES[1:]))
    with pytest.raises(AlligatorError, match="takes 29 features"):
        Model(path)
    feature_list_path(path).write_text(json.dumps(["shoe_size", *ALLIGATOR_FEATURES[1:]]))
    with pytest.raises(AlligatorError, match=f'"shoe_size".*alligator train GOLD --graph GRAPH --output {tmp_path}'):
        link_files(FILMS, ranker_model_path=path)
