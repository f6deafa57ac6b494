import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import alligator_tasks
from alligator_tasks.cli import main
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.scoring.model import Model, load_keras
from alligator_tasks.settings import load_settings
from alligator_tasks.training import curriculum, examples
from alligator_tasks.training.gold import gold_sets
from tests.support.files import EXAMPLES, read_records
from tests.support.gold import TITLES, gold_set

FILMS = EXAMPLES / "tables/films.csv"
PACKAGE = Path(alligator_tasks.__file__).parent


def own_models(folder):
    return {f"{name}_model_path": folder / f"{name}.h5" for name in ("ranker", "reranker")}


@pytest.fixture
def graphs(example_index):
    with closing(curriculum.Graphs.at([str(example_index)], load_settings())) as opened:
        yield opened


@pytest.fixture
def jobs(graphs, tmp_path):
    real = curriculum.gold_jobs(gold_sets(gold_set(tmp_path / "gold")), graphs, 0)
    return [*real, *curriculum.synthetic_jobs(graphs, 0, 200)]


def test_cached_lookups_give_the_same_examples_without_a_search(graphs, jobs, tmp_path, monkeypatch):
    def made():
        found = (each for job in jobs for each in examples.examples([job], graphs, tmp_path / "cache"))
        return [(each.right.tolist(), each.candidates.feature("name_grams").tolist()) for each in found]

    first = made()
    monkeypatch.setattr(LocalIndex, "search", None)
    assert made() == first
    assert any(any(right) for right, _ in first)
    monkeypatch.setattr(examples, "lookup_code_digest", lambda: "edited")
    with pytest.raises(TypeError, match="not callable"):
        made()


def test_the_cache_is_keyed_by_all_the_code_that_decides_a_lookup(graphs, jobs, tmp_path):
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_filename))
    try:
        for number, job in enumerate(jobs):
            (folder := tmp_path / str(number)).mkdir()
            list(job.look_up(graphs, folder))
    finally:
        sys.setprofile(None)
    own = {path for path in map(Path, called) if path.is_relative_to(PACKAGE)}
    assert PACKAGE / "candidates/lookup.py" in own
    others = {path.relative_to(PACKAGE) for path in own - examples.lookup_sources()}
    assert {path for path in others if path.parts[0] not in ("plumbing", "settings", "store")} == set()


def test_a_set_to_hold_out_must_be_among_the_gold(example_index, tmp_path, caplog):
    command = ["train", gold_set(tmp_path / "films"), "--graph", example_index, "--output", tmp_path / "own"]
    assert main([*map(str, command), "--hold-out", "flims"]) == 1
    assert '"flims", but the gold sets are: films' in caplog.text


@pytest.mark.slow
def test_training_learns_and_gives_the_same_in_any_process_and_beside_a_held_out_set(
    link_files, example_index, tmp_path
):
    gold, other = gold_set(tmp_path / "gold"), gold_set(tmp_path / "other")
    for hash_seed, sets in (("1", [gold]), ("2", [gold, other, "--hold-out", "other"])):
        options = ["--graph", example_index, "--output", tmp_path / hash_seed, "--generated-cells", "500"]
        command = [sys.executable, "-m", "alligator_tasks.cli", "train", *sets, *options, "--provenance", "a test"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True)
    one, other = (load_keras(tmp_path / name / "reranker.h5").get_weights() for name in "12")
    assert all(map(np.array_equal, one, other))
    assert Model(tmp_path / "1/ranker.h5").provenance == "a test"
    rows = read_records(link_files(FILMS, **own_models(tmp_path / "1")) / "films.csv")
    assert {row: rows[row - 1]["Title_id"] or None for row in TITLES} == TITLES


@pytest.mark.slow
def test_a_users_answers_adapt_the_models(link_files, example_index, tmp_path):
    table = tmp_path / "ships.csv"
    table.write_text("Name\nTitanic\n")
    hints = {"target_columns": {"NE": {"0": "OTHER"}}, "raw_min_confidence": 0}
    (before,) = read_records(link_files(table, **hints) / "ships.csv")
    wanted = "Q1197729"
    assert before["Name_id"] != wanted
    (tmp_path / "answers.json").write_text(json.dumps({"0-0": wanted}))
    options = ["--correct-qids", f"@{tmp_path}/answers.json", "--graph", example_index, "--output", tmp_path / "own"]
    assert main(["train", *map(str, [table, *options])]) == 0
    assert (
        read_records(link_files(table, **hints, **own_models(tmp_path / "own")) / "ships.csv")[0]["Name_id"] == wanted
    )
