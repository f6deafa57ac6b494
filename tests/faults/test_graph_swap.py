"""A new build of the index: checked before the swap, and unseen by runs that have begun."""

from dataclasses import replace

import pytest

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.validation import Expectations, validate_build
from alligator_tasks.graphs.index.layout import FINDER, read_manifest
from tests.faults.job import TASKS
from tests.support.files import EXAMPLES, read_records, write_rows

GRAPH = EXAMPLES / "graph.csv"


@pytest.fixture
def index(tmp_path):
    build([GRAPH], tmp_path / "index")
    return tmp_path / "index"


@pytest.fixture
def renamed(tmp_path):
    return write_rows(tmp_path / "renamed.csv", [["id", "label", "description"], ["Q44578", "Titanic", "a long film"]])


def build(sources, index, **expected):
    return build_index(sources, index, validate=lambda new: validate_build(new, index, Expectations(**expected)))


def test_run_keeps_the_build_that_it_began_with(job, index, renamed):
    job = replace(job, graph=index)
    before = job.undisturbed()
    job.task("onboard")
    build([renamed, GRAPH], index)
    job.tasks(TASKS[1:])
    assert job.written() == before
    assert replace(job, run_id="later").tasks()[-1]["linked"] == 3
    assert read_records(job.output / "films.csv")[0]["Title_desc"] == "a long film"


@pytest.mark.parametrize(
    ("expected", "cause"),
    [
        ({"min_entities": 10_000}, "min_entities is 10,000"),
        ({"lookups": {"Titanic": "Q90"}}, 'a search for "Titanic" does not find Q90'),
    ],
)
def test_build_that_fails_a_check_is_not_swapped_in(index, renamed, expected, cause):
    current = read_manifest(index)
    with pytest.raises(GraphError, match=cause):
        build([renamed, GRAPH], index, **expected)
    assert read_manifest(index) == current


def test_build_that_has_shrunk_needs_leave(index, renamed):
    with pytest.raises(GraphError, match="raise max_shrink"):
        build([renamed], index)
    assert build([renamed], index, max_shrink=1).entities == read_manifest(index).entities == 1


def test_build_whose_names_do_not_lead_to_its_entities_is_refused(index, renamed, tmp_path):
    other = tmp_path / "other" / build([renamed], tmp_path / "other").identity
    damaged = index / read_manifest(index).folder
    (damaged / FINDER).rename(tmp_path / "lost")
    (other / FINDER).rename(damaged / FINDER)
    with pytest.raises(GraphError, match="does not find"):
        validate_build(damaged, tmp_path / "new", Expectations())
