"""A run replaces only its input's own, unedited result, in a database as in a folder."""

import shutil

import pandas as pd
import pytest

import alligator_tasks
from alligator_tasks import DataPipeline
from alligator_tasks.errors import TablesFailedError
from alligator_tasks.running.local import local_run
from alligator_tasks.running.stages import STAGES
from tests.support.databases import Sqlite
from tests.support.files import read_records, write_rows

ALL = "SELECT * FROM films ORDER BY id"
EARLY = "SELECT * FROM films WHERE id < 10 ORDER BY id"


@pytest.fixture(params=["table", "folder"])
def output(request, db, tmp_path):
    """Its place, and what gives the ids of its rows."""
    if request.param == "table":
        return db.url("linked"), lambda: [row["id"] for row in db.records("linked", "id")]
    return tmp_path / "out", lambda: [int(row["id"]) for row in read_records(tmp_path / "out" / "query.csv")]


@pytest.mark.parametrize(
    "other", [EARLY, "SELECT * FROM films WHERE id = 3", "SELECT id + 50 AS id, title FROM films ORDER BY 1"]
)
def test_another_querys_result_is_kept(db, link, output, other):
    place, ids = output
    link(db.with_films().url(query=ALL), place)
    with pytest.raises(TablesFailedError, match=r"is the result of another table.*--overwrite"):
        link(db.url(query=other), place)
    assert ids() == list(range(14))
    link(db.url(query=other), place, overwrite=True)
    assert ids() == [row[0] for row in db(other)]


def test_a_query_replaces_its_own_result_and_one_whose_rows_it_all_has(db, link, output):
    place, ids = output
    link(db.with_films().url(query=EARLY), place)
    link(db.url(query=ALL), place)
    assert ids() == list(range(14))
    link("stored:tables/" + ("linked" if isinstance(place, str) else "query"), place, force=True)
    db("UPDATE films SET id = id + 100, title = 'Heat'")
    link(db.url(query=ALL.replace(" FROM", "\n  FROM") + ";"), place)
    assert ids() == list(range(100, 114))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM linked WHERE id = 3",
        "SELECT id, title, year, director FROM linked",
        "SELECT * FROM sure",
        "SELECT * FROM films WHERE id NOT IN (SELECT id FROM linked)",
    ],
)
def test_an_input_that_reads_the_output_is_refused_even_with_overwrite(db, link, query):
    link(db.with_films().url("films"), db.url("linked"))
    db("CREATE VIEW sure AS SELECT id, title FROM linked WHERE title_match")
    before, same_table = db.records("linked"), db.url("linked" if isinstance(db, Sqlite) else "public.linked")
    for source in (db.url(query=query), db.url("sure"), same_table):
        with pytest.raises(TablesFailedError, match="would replace an input"):
            link(source, db.url("linked"), overwrite=True)
    assert db.records("linked") == before


def test_another_input_with_the_same_columns_is_refused(db, link, tmp_path):
    link(db.with_films().url("films"), db.url("linked"))
    db("CREATE TABLE late AS SELECT * FROM films WHERE id > 2")
    rows, before = db("SELECT * FROM late"), db.records("linked")
    for source in (db.url("late"), write_rows(tmp_path / "films.csv", [list(before[0])[:4], *rows])):
        with pytest.raises(TablesFailedError, match="is the result of another table"):
            link(source, db.url("linked"))
    assert db.records("linked") == before


def test_a_frame_is_known_by_its_name(sqlite, example_index):
    def link(titles, **name):
        alligator_tasks.link(pd.DataFrame({"title": titles}), example_index, output=sqlite.url("linked"), **name)

    link(["Titanic", "Heat"], table_name="mine")
    link(["Alien"], table_name="mine")
    for name in ({}, {"table_name": "yours"}):
        with pytest.raises(TablesFailedError, match="is the result of another table"):
            link(["Heat"], **name)
    assert sqlite("SELECT title FROM linked") == [("Alien",)]


def test_a_database_file_that_has_moved_keeps_its_result(sqlite, link, tmp_path):
    link(sqlite.with_films().url("films"), sqlite.url("linked"))
    moved = Sqlite(shutil.move(sqlite.path, tmp_path / "moved.db"))
    moved("DELETE FROM films WHERE id = 3")
    link(moved.url("films"), moved.url("linked"))
    assert len(moved.records("linked")) == 13


@pytest.mark.parametrize("settings", [{}, {"key_column": "id"}])
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE linked SET title_id = 'Q1' WHERE id = 3",
        "UPDATE linked SET id = 7 - id WHERE id IN (3, 4)",
        "UPDATE linked SET title_desc = '' WHERE id = 99",
        "DELETE FROM linked WHERE id = 3",
        "INSERT INTO linked (id) VALUES (50)",
    ],
)
def test_an_edited_result_is_kept(db, link, edit, settings):
    db.with_films()("INSERT INTO films (id) VALUES (99)")
    link(db.url("films"), db.url("linked"), **settings)
    written = db.records("linked")
    db(edit)
    edited = db.records("linked")
    with pytest.raises(TablesFailedError, match=r"has been changed since it was written.*--overwrite"):
        link(db.url("films"), db.url("linked"), **settings)
    assert db.records("linked") == edited
    link(db.url("films"), db.url("linked"), overwrite=True, **settings)
    assert db.records("linked") == written
    assert link(db.url("films"), db.url("linked"), **settings)["written"] == 0


def test_an_edit_during_the_run_is_kept_too(db, link, example_index):
    link(db.with_films().url("films"), db.url("linked"))
    db("DELETE FROM films WHERE id = 0")
    with local_run(DataPipeline(input=db.url("films"), output=db.url("linked"), graph=example_index)) as run:
        STAGES[0](run)
        db("UPDATE linked SET title_id = 'Q1' WHERE id = 3")
        with pytest.raises(TablesFailedError, match="has been changed since it was written"):
            STAGES[-1](run)
    assert db("SELECT title_id FROM linked WHERE id = 3") == [("Q1",)]


def test_a_result_that_has_been_emptied_or_only_reordered_is_no_edit(db, link):
    link(db.with_films().url("films"), db.url("linked"))
    written = db.records("linked")
    db("CREATE TABLE spare AS SELECT * FROM linked")
    for refill in ("INSERT INTO linked SELECT * FROM spare ORDER BY id DESC", "SELECT 1"):
        db("DELETE FROM linked")
        db(refill)
        link(db.url("films"), db.url("linked"))
        assert db.records("linked") == written
