"""A first look at a table."""

import re
from contextlib import closing
from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks import DataPipeline, link
from alligator_tasks.cli import main
from alligator_tasks.running.sampling import in_words, spread_numbers
from tests.support.files import EXAMPLES, many_films, write_rows
from tests.support.wikidata_server import CONTACT, WikidataServer

FILMS = EXAMPLES / "tables" / "films.csv"


@given(st.integers(0, 5000), st.integers(1, 200))
def test_rows_are_spread_evenly_from_start_to_end(total, size):
    numbers = spread_numbers(total, size)
    assert len(numbers) == len(set(numbers)) == min(total, size) and set(numbers) <= set(range(total))
    assert all(gap <= total / len(numbers) + 1 for gap in (b - a for a, b in pairwise([0, *numbers, total])) if numbers)


def test_a_duration_is_rounded():
    assert list(map(in_words, (4, 23, 400, 20_000))) == [
        "a few seconds",
        "about 20 seconds",
        "about 7 minutes",
        "about 6 hours",
    ]


def test_a_sample_shows_the_reading_and_the_links_and_leaves_nothing(example_index, tmp_path, store, capsys):
    table, output = many_films(tmp_path / "films.csv", 50), tmp_path / "output"
    assert main(["link", str(table), "--graph", str(example_index), "--output", str(output), "--sample", "9"]) == 0
    shown = capsys.readouterr().out
    assert "films, a sample of its 700 rows: 9 rows, " in shown and "  Title: names, linked; type film" in shown
    assert re.search(r"\n  350 +Titanic +matched +[01]\.\d\d +Q44578 Titanic, ", shown)
    assert re.search(r"All 700 rows would take (a few|about \d+) ", shown)
    assert not output.exists()
    assert not [each for kept in (store.db.tables, store.db.input_data, store.db.runs) for each in kept.find()]


def test_the_columns_are_read_as_the_whole_tables_are(example_index):
    frame = pd.read_csv(FILMS).set_axis(list("abcdefghijklmn"))
    frame.loc["h", "Director"] = None  # The one row of the sample would leave the column ignored.
    sampled = link(frame, example_index, sample=1)
    assert sampled.reading == link(frame, example_index).reading
    assert list(sampled.table.index) == ["h"] == list(set(sampled.candidates["row"]))


def test_hints_count_the_rows_of_the_whole_table(example_index, tmp_path):
    fixes = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"], ["Director", "Jean Negulesco", "Q7374"]])
    hints = {"target_rows": [1, 3, 5], "correct_qids": {"3-Title": "Q44578", "4-Title": "none"}, "corrections": fixes}
    table = link(FILMS, example_index, sample=3, **hints).table
    assert (list(table.index), table["Title_id"][3], table["Director_id"][1]) == ([1, 3, 5], "Q44578", "Q7374")


def test_a_stored_tables_corrections_apply_and_stay_as_they_are(link_files, example_index, tmp_path, store):
    fixes = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"], ["Director", "Jean Negulesco", "Q7374"]])
    link_files(FILMS, corrections=fixes)
    before = list(store.db.tables.find())
    for data in (FILMS, "stored:tables/films"):
        assert link(data, example_index, sample=4).table["Director_id"][1] == "Q7374"
    assert list(store.db.tables.find()) == before


def test_a_pipeline_writes_no_results_of_a_sample(example_index):
    class Loader(DataPipeline):
        pipeline_name = "loader"

        def write_results(self, tables, output_data_path):
            raise AssertionError

    assert len(link(FILMS, example_index, Loader, sample=2).table) == 2


def test_a_bad_table_is_reported_after_the_good_ones(example_index, tmp_path, capsys):
    many_films(tmp_path / "in" / "films.csv", 1)
    (tmp_path / "in" / "bad.csv").write_bytes(b"\x00\x01\x02\x00\x00\x00\x07")
    assert main(["link", str(tmp_path / "in"), "--graph", str(example_index), "--sample", "50"]) == 1
    shown = capsys.readouterr()
    assert "The sample is all of the input" in shown.out and "bad.csv" in shown.err


def test_a_paced_graph_is_asked_about_the_sample_and_forecasts_the_whole(example_index, tmp_path, capsys):
    table = write_rows(tmp_path / "t.csv", [["Title"], *([f"Titanic {n}"] for n in range(2000))])
    hint = ["--target-columns", '{"NE": {"Title": "OTHER"}}']
    with closing(WikidataServer(example_index)) as server:
        site = ["--wikidata-url", server.url, "--wikidata-contact", CONTACT]
        site += ["--wikidata-requests-per-minute", str(server.limit)]
        assert main(["link", str(table), "--graph", "wikidata", "--sample", "5", *site, *hint]) == 0
    assert re.search(r"For all 2,000 rows: Wikidata: 2,000 names to .*; expect about", capsys.readouterr().out)
    assert server.breaches == [] and 0 < len(server.requests) < 200


def test_another_remote_graph_is_forecast_by_its_pace(lamapi):
    summary = link(FILMS, lamapi.url, sample=3).summary
    assert re.search(r"All 14 rows have \d\d names to look up, and at this pace would take", summary)


@pytest.mark.parametrize("size", ["0", "-3"])
def test_a_sample_has_at_least_one_row(example_index, size, capsys):
    assert main(["link", str(FILMS), "--graph", str(example_index), "--sample", size]) == 1
    assert "as in --sample 50" in capsys.readouterr().err
