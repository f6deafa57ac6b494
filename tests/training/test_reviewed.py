"""A user's own tables as gold for training."""

import pytest

from alligator_tasks.cli import main
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.training.reviewed import reviewed_tables
from tests.support.files import as_xlsx, many_films, read_records, write_rows
from tests.web.client import FILMS, Table
from tests.web.conftest import start  # noqa: F401

TITANIC, TITANIC_1953 = "Q44578", "Q1197729"


@pytest.fixture
def gold(example_index):
    def of(location, **options):
        (pipeline,) = get_pipeline_classes(["tables"])
        (table,) = reviewed_tables(str(location), pipeline, {"graph": example_index} | options)
        return table

    return of


def test_decisions_on_the_page_are_the_answers_and_unseen_matches_are_not(start, gold, store):  # noqa: F811
    rows = [["Ship", "Secret"], ["Titanic", "1997"], ["Psycho", "1960"], ["Dune", "1984"]]
    table = Table(start()).link(rows, {"NE": {"0": "OTHER"}}, settings={"column_types": {"Ship": "film"}})
    table.decide(0, [0], TITANIC_1953)
    table.decide(0, [2], None)
    before = list(store.db.tables.find())
    found = gold("stored:d/t")
    assert found.answers == {(0, 0): [TITANIC_1953], (2, 0): []}
    assert found.rows == [["Titanic", ""], ["Psycho", ""], ["Dune", ""]] and found.reading[0].types == ("Q11424",)
    assert list(store.db.tables.find()) == before


def test_a_file_brings_its_stored_corrections(link_files, gold, tmp_path):
    fixes = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"], ["Director", "Jean Negulesco", "none"]])
    link_files(FILMS, corrections=fixes)
    assert gold(FILMS).answers == {(1, 2): []}


def test_the_hints_and_reading_options_of_link_apply(gold, tmp_path):
    rows = [["Titanic", "James", "Cameron"], ["Psycho", "Alfred", "Hitchcock"], ["Dune", "David", "Lynch"]]
    (path := tmp_path / "book.xlsx").write_bytes(as_xlsx(Other=[["a"], ["b"]], Films=rows))
    targets = {"NE": {"0": "OTHER", "2": "PERSON"}, "roles": {"1": {"role": "part", "of": 2}}}
    answers = {"0-0": [TITANIC, "Q999999999"], "1-2": "Q7374", "2-0": "NIL"}
    found = gold(path, sheet="Films", header_row=0, target_columns=targets, target_rows=[0, 2], correct_qids=answers)
    assert (found.rows, found.reading[1].role) == (rows[::2], "part")
    assert found.answers == {(0, 0): [TITANIC, "Q999999999"], (1, 0): []}


def test_a_long_table_keeps_every_answer_and_some_other_rows(gold, tmp_path):
    found = gold(many_films(tmp_path / "films.csv", 300), correct_qids={"4187-Title": TITANIC_1953})
    (((row, _), ids),) = found.answers.items()
    assert (found.rows[row], ids) == (["Titanic", "1953", "Jean Negulesco", "299"], [TITANIC_1953])
    assert 500 < len(found.rows) <= 1001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "has no answers to learn from"),
        (["--correct-qids", '{"99-Title": "Q44578"}'], "has no row 99"),
        (["--correct-qids", '{"0-1": "Q1"}', "--target-columns", '{"NE": {"0": "OTHER"}}'], "not an entity column"),
    ],
)
def test_training_stops_before_it_begins_without_sound_answers(example_index, tmp_path, capsys, options, message):
    assert main(["train", str(FILMS), "--graph", str(example_index), "--output", str(tmp_path / "own"), *options]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "own").exists()


@pytest.mark.slow
def test_a_review_against_a_list_teaches_the_models(start, link_files, tmp_path):  # noqa: F811
    mills = [["Code", "Name", "sitelinks"], ["M1", "Aldermoor Mills", "40"], ["M2", "Aldermoor Mills", "0"]]
    graph, rows = write_rows(tmp_path / "mills.csv", mills), [["Firm"], ["Aldermoor Mills"]]
    Table(start(graph=graph)).link(rows, {"NE": {"0": "ORGANIZATION"}}).decide(0, [0], "M2")
    assert main(["train", "stored:d/t", "--graph", str(graph), "--output", str(tmp_path / "own")]) == 0
    own = {f"{name}_model_path": tmp_path / "own" / f"{name}.h5" for name in ("ranker", "reranker")}
    table = write_rows(tmp_path / "new.csv", rows)
    linked = [
        read_records(link_files(table, graph=graph, raw_min_confidence=0, **each) / "new.csv") for each in ({}, own)
    ]
    assert [each[0]["Firm_id"] for each in linked] == ["M1", "M2"]
