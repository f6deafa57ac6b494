"""An output's columns do not depend on the batch."""

import pytest

from alligator_tasks import DataPipeline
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
    assert linked(batch(POOR), reread=True) == linked(batch(FILMS)) == ["Title"]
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
        link(batch(rows, f"batch of {len(rows)}"), db.url("linked"), db_name=f"{db.base[-9:]}{len(rows)}{id(db)}")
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
