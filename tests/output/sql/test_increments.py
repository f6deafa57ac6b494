"""With a key column, only new and changed rows are linked, and the output is what it should be all the same."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks import DataPipeline
from alligator_tasks.errors import TablesFailedError
from alligator_tasks.linking.links import NOWHERE, pair_equal
from alligator_tasks.running.local import local_run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.store.catalog import Catalog
from tests.support.files import read_records, write_rows

HEAT, TITANIC = ("Heat", 1995, "Michael Mann"), ("Titanic", 1997, "James Cameron")
INSERT = "INSERT INTO films VALUES (?, ?, ?, ?)"


@pytest.fixture
def update(link):
    def update(db, **settings):
        """Returns how many rows were linked."""
        settings = {"key_column": "id", "worker_batch_size": 16} | settings
        summary = link(db.url("films"), db.url("linked"), **settings)
        assert Counter(db("SELECT id, title, year, director FROM linked")) == Counter(db("SELECT * FROM films"))
        matched = db(
            "SELECT count(*) FROM linked WHERE title_match UNION ALL SELECT count(*) FROM linked WHERE director_match"
        )
        assert summary["matched"] == sum(count for (count,) in matched)
        return summary["rows_linked"]

    return update


def whole(db, link, **settings):
    """What a run over all the rows gives."""
    link(db.url("films"), db.url("whole"), dataset_name="whole", **settings)
    return db.records("whole")


def ids(records):
    return Counter((row["id"], row["title"], row["title_id"], row["director_id"]) for row in records)


def test_appended_rows_get_what_a_whole_run_gives_them_and_the_others_stay(db, link, update, each_server):
    added = {"add_columns": {"title": ["publication date"]}}
    assert update(db.with_films(4), **added) == 56
    before = db.records("linked")
    db(INSERT, [(100, *HEAT), (101, "Titanic", 1953, None), (102, "No such film", None, "")])
    assert update(db, **added) == 3
    assert db.records("linked") == before + whole(db, link, **added)[56:]
    assert update(db, **added) == 0


def test_changed_deleted_repeated_and_keyless_rows(db, link, update):
    update(db.with_films(4))
    db("UPDATE films SET title = 'Titanic', year = 1997, director = 'James Cameron' WHERE id = 20")
    db("DELETE FROM films WHERE id IN (0, 30, 55)")
    db(INSERT, [(None, *HEAT), (None, *HEAT), (None, *TITANIC), (7, *TITANIC), (20, *TITANIC)])
    assert update(db) == 6
    assert ids(db.records("linked")) == ids(whole(db, link))
    db("DELETE FROM films WHERE title = 'Titanic' AND id IS NULL OR id < 7")
    assert update(db) == 0
    db("UPDATE films SET director = '' WHERE id = 40")
    assert update(db) == 1
    db("UPDATE films SET director = NULL WHERE id = 40")
    assert update(db) == 1
    assert ids(db.records("linked")) == ids(whole(db, link))
    db("DELETE FROM films")
    assert (update(db), db.records("linked")) == (0, [])


def test_only_the_rows_that_differ_are_written(postgresql, update):
    update(postgresql.with_films(4))
    before = set(postgresql("SELECT id, xmin::text FROM linked"))
    postgresql("UPDATE films SET year = 1900 WHERE id = 9")
    assert update(postgresql) == 1
    assert {key for key, _ in set(postgresql("SELECT id, xmin::text FROM linked")) - before} == {9}


def test_an_output_that_has_missed_a_run_is_written_whole(sqlite, link, update):
    update(sqlite.with_films(4))
    sqlite("UPDATE films SET year = 1900 WHERE id = 9")
    assert link(sqlite.url("films"), "none", key_column="id", worker_batch_size=16)["rows_linked"] == 1
    sqlite("UPDATE films SET year = 1901 WHERE id = 10")
    assert update(sqlite) == 1


def test_a_correction_reaches_old_and_new_rows_and_can_be_taken_back(sqlite, update, tmp_path):
    def titanics():
        return sqlite("SELECT id, title_id FROM linked WHERE title = 'Titanic' ORDER BY id")

    fixes = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"]])
    update(sqlite.with_films(8), corrections=fixes)
    before = titanics()
    write_rows(fixes, [["column", "value", "id"], ["title", "Titanic", "none"]])
    assert update(sqlite, corrections=fixes) == len(before)
    sqlite(INSERT, [(500, *TITANIC)])
    assert update(sqlite, corrections=fixes) == 1
    assert titanics() == [(key, None) for key, _ in [*before, (500, "")]]
    write_rows(fixes, [["column", "value", "id"]])
    assert update(sqlite, corrections=fixes) == len(before) + 1
    assert titanics() == [*before, (500, "Q44578")]


@pytest.mark.parametrize("change", [{"force": True}, {"match_threshold": 0.5}, {"column_types": {"title": "film"}}])
def test_other_settings_link_all_rows(sqlite, update, change):
    update(sqlite.with_films(2))
    sqlite(INSERT, [(100, *HEAT)])
    assert update(sqlite, **change) == 29


def test_all_rows_are_linked_for_a_new_column_and_once_half_have_changed(sqlite, link, caplog):
    def add(first, count):
        sqlite(
            "INSERT INTO films (id, title, year, director) VALUES (?, ?, ?, ?)",
            [(first + n, *HEAT) for n in range(count)],
        )
        return link(sqlite.url("films"), sqlite.url("linked"), key_column="id")["rows_linked"]

    caplog.set_level("INFO")
    sqlite.with_films(2)
    assert [add(100, 2), add(200, 10), add(300, 5), add(400, 1), add(500, 1)] == [30, 10, 5, 46, 1]
    assert "all rows are linked, as 16 have been new or changed" in caplog.text
    sqlite("ALTER TABLE films ADD COLUMN remark text")
    assert [add(600, 1), add(700, 1)] == [48, 1]
    with pytest.raises(TablesFailedError, match='has no column "ID"; its columns are id, title'):
        link(sqlite.url("films"), "none", key_column="ID")


def test_a_shuffled_file_keeps_each_rows_links_through_many_runs(sqlite, link, tmp_path):
    rng, rows = random.Random(0), sqlite.with_films(8)("SELECT * FROM films")
    header, path, known = sqlite.header, tmp_path / "films.csv", {}
    for turn in range(5):
        new = [(1000 + 10 * turn + n, *rng.choice(rows)[1:]) for n in range(3)]
        rows = rng.sample(rows, len(rows) - 2) + new
        summary = link(write_rows(path, [header, *rows]), tmp_path / "out", key_column="id", worker_batch_size=16)
        found = read_records(tmp_path / "out" / "films.csv")
        assert [int(row["id"]) for row in found] == [row[0] for row in rows]
        assert summary["rows_linked"] == (3 if turn else len(rows))
        assert all(known.setdefault(row["id"], row) == row for row in found)
    assert len({(row["title"], row["year"], row["title_id"]) for row in known.values()}) == 14


def test_a_run_needs_no_earlier_version_after_onboarding_and_any_stage_can_be_repeated(
    sqlite, update, store, example_index
):
    update(sqlite.with_films(4))
    sqlite("UPDATE films SET title = 'Titanic', year = 1997, director = 'James Cameron' WHERE id IN (5, 50)")
    settings = {"graph": example_index, "key_column": "id", "worker_batch_size": 16, "dataset_name": "tables"}
    (earlier,) = store.tables.find({})

    class Same(DataPipeline):
        pipeline_name = "tables"

    with local_run(Same(input=sqlite.url("films"), output=sqlite.url("linked"), **settings)) as run:
        assert STAGES[0](run)["rows"] == STAGES[0](run)["rows"] == 2
        store.tables.delete([earlier.version])
        for stage in (*STAGES[2:], *STAGES[2:]):
            stage(run)
    assert sqlite("SELECT title_id FROM linked WHERE id IN (5, 50)") == [("Q44578",), ("Q44578",)]
    Catalog(store).delete("tables", "films")
    assert store.db.input_data.ids() == []


@given(*[st.lists(st.binary(max_size=2).map(lambda each: each[:1] * 2))] * 2)
def test_equal_rows_are_paired_one_to_one(old, new):
    paired = pair_equal(np.array(old, "S2"), np.array(new, "S2")).tolist()
    old, new = ([each.rstrip(b"\0") for each in rows] for rows in (old, new))
    places = [place for place in paired if place != NOWHERE]
    assert all(place == NOWHERE or old[place] == row for place, row in zip(paired, new, strict=True))
    assert len(set(places)) == len(places) == (Counter(old) & Counter(new)).total()
