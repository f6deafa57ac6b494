"""An output's columns do not depend on the batch."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks import DataPipeline
from alligator_tasks.linking.reading.sample import ENOUGH, filled_cells, filling_rows, outgrown
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

HEADER, *FILMS = (row[:3] for row in read_rows(EXAMPLES / "tables" / "films.csv"))
POOR = [[title, year, ""] for title, year, _ in FILMS[:3]]  # By itself, it would have no Director_id.


class Nightly(DataPipeline):
    pipeline_name = "nightly"


@pytest.fixture
def batch(tmp_path):
    return lambda rows, name="films", header=HEADER: write_rows(tmp_path / "in" / f"{name}.csv", [header, *rows])


@pytest.fixture
def linked(link, tmp_path):
    def linked(path, pipeline=Nightly, **settings):
        """The columns that have ids."""
        link(path, tmp_path / "out", pipeline, **settings)
        return [name[:-3] for name in read_rows(tmp_path / "out" / path.name)[0] if name.endswith("_id")]

    return linked


def test_a_pipeline_keeps_its_first_reading_until_it_is_told_otherwise(batch, linked):
    assert linked(batch(FILMS)) == ["Title", "Director"]
    assert linked(batch(POOR)) == linked(batch(POOR, "tuesday")) == ["Title", "Director"]
    assert linked(batch(POOR), reread=True) == ["Title"]
    assert (
        linked(batch(FILMS), target_columns={"NE": {"Director": "PERSON"}}) == linked(batch(FILMS[1:])) == ["Director"]
    )
    assert linked(batch(FILMS[1:]), reread=True) == ["Title", "Director"]


def test_the_general_pipeline_reads_each_table_by_itself(batch, linked):
    assert [linked(batch(rows), "tables") for rows in (FILMS, POOR)] == [["Title", "Director"], ["Title"]]


def test_an_empty_batch_is_no_reading_to_keep_and_gets_the_kept_one(batch, linked):
    assert [linked(batch(rows)) for rows in ([], FILMS, [])] == [[], ["Title", "Director"], ["Title", "Director"]]


def test_the_longest_of_a_first_runs_tables_leads_and_none_is_linked_twice(batch, link, tmp_path):
    folder = batch(POOR, "a").parent
    batch(FILMS, "b")
    assert [link(folder, tmp_path / "out", Nightly, reread=again)["linked"] for again in (False, False, True)] == [
        2,
        0,
        0,
    ]
    assert read_rows(tmp_path / "out" / "a.csv")[0] == read_rows(tmp_path / "out" / "b.csv")[0]


def test_columns_are_found_again_by_name(batch, linked):
    linked(batch(FILMS))
    moved = [["Paris", *row[::-1]] for row in POOR]
    assert linked(batch(moved, header=["City", *HEADER[::-1]])) == ["Director", "Title"]


@pytest.mark.parametrize("name", ["films", "cities", "countries"])
def test_a_kept_reading_gives_the_links_that_the_first_did(link, tmp_path, name):
    def run(**settings):
        link(EXAMPLES / "tables" / f"{name}.csv", tmp_path, Nightly, **settings)
        return read_records(tmp_path / f"{name}.csv")

    assert run() == run(force=True)


def test_a_sql_output_keeps_its_reading_even_if_our_own_database_is_lost(db, batch, link):
    link(batch(FILMS), db.url("linked"))
    columns = db.columns("linked")
    for rows in (POOR, [], POOR[:1]):
        link(batch(rows), db.url("linked"), db_name=f"{db.base[-9:]}{len(rows)}{id(db)}")
        assert (db.columns("linked"), len(db.records("linked"))) == (columns, len(rows))
    link(batch(POOR), db.url("linked"), reread=True)
    assert "Director_id" in set(columns) - set(db.columns("linked"))


def test_write_results_gets_the_added_columns(sqlite, batch, link, tmp_path):
    seen = []

    class Loader(DataPipeline):
        def write_results(self, tables, output_data_path):
            for table in tables:
                seen.append([table.header, *table.rows()])
            return []

    for output in (tmp_path / "out", "none", sqlite.url("linked")):
        link(batch(FILMS), output, Loader, add_columns={"Title": ["publication date"]})
    assert seen == [read_rows(tmp_path / "out" / "films.csv")] * 3
    assert seen[0][0][-1] == "Title_publication_date"


@pytest.mark.parametrize("pipeline", ["tables", Nightly])
@pytest.mark.parametrize("place", ["table", "folder"])
def test_an_empty_table_and_a_blank_column_are_read_when_they_fill(sqlite, link, tmp_path, pipeline, place):
    def run():
        link(sqlite.url("films"), sqlite.url("linked") if place == "table" else tmp_path, pipeline, key_column="id")
        rows = sqlite.records("linked") if place == "table" else read_records(tmp_path / "films.csv")
        return {name for row in rows for name, value in row.items() if name.endswith("_id") and value}

    films = sqlite.with_films(8)("SELECT * FROM films")
    sqlite("DELETE FROM films")
    assert run() == set()
    sqlite("INSERT INTO films VALUES (?, ?, ?, NULL)", [film[:3] for film in films[:-14]])
    assert run() == {"title_id"}
    sqlite("INSERT INTO films VALUES (?, ?, ?, ?)", films[-14:])
    assert run() == {"title_id", "director_id"}


def test_a_column_that_fills_leaves_the_others_as_they_were(batch, linked):
    assert linked(batch([[title, year, ""] for title, year, _ in FILMS * 3])) == ["Title"]
    assert linked(batch([["", year, director] for _, year, director in FILMS], "tuesday")) == ["Title", "Director"]
    assert linked(batch(POOR, "wednesday")) == ["Title", "Director"]


def test_a_column_that_was_read_from_few_cells_is_read_again_and_one_read_from_many_is_not(batch, linked):
    def films(count, director=None):
        return batch([[title, year, director or own] for title, year, own in (FILMS * 10)[:count]])

    assert linked(films(2, "12")) == linked(films(3)) == ["Title"]
    assert linked(films(40)) == linked(films(140, "12")) == ["Title", "Director"]


def test_a_column_that_is_blank_in_a_long_tables_first_rows_is_linked(batch, link, tmp_path):
    link(batch([*[[*FILMS[0][:2], ""]] * 2100, *FILMS]), tmp_path / "out")
    assert read_records(tmp_path / "out" / "films.csv")[-14]["Director_id"] == "Q42574"


@given(
    st.lists(st.lists(st.sampled_from(["", "", "NA", "x"]), min_size=3, max_size=3), max_size=200), st.integers(0, 50)
)
def test_the_rows_that_are_read_fill_each_column_as_well_as_the_whole_table_does(rows, head):
    later = list(filling_rows(rows[head:], filled_cells(rows[:head], 3)))
    assert filled_cells(rows[:head] + later, 3) == [min(sum(row[at] == "x" for row in rows), ENOUGH) for at in range(3)]
    assert len(later) <= 3 * ENOUGH


def test_columns_that_belong_together_are_read_again_together_and_never_from_less():
    assert outgrown([30, 0, 4, 4], [30, 5, 7, 8], [0, 0, 2, 3]) == {0, 1, 3}
    assert outgrown([30, 0, 20], [9, 5, 30], [0, 0, 2]) == {2}
