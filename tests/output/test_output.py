"""What a run writes, and what it leaves alone."""

import json
import logging
import signal
import subprocess
import sys

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pyoxigraph
import pytest

from alligator_tasks import link
from alligator_tasks.errors import SettingsError, TablesFailedError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.write import remove_partials, replacing
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

FILMS = EXAMPLES / "tables" / "films.csv"
COLUMNS = {"NE": {"Title": "OTHER", "Director": "PERSON"}, "LIT": {"Year": "DATETIME"}}
WD, WDT = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"


def annotations(folder, name="films"):
    return json.loads((folder / f"{name}.annotations.json").read_text())


def whole(path):
    header, rows = read_table(path)
    return [header, *rows]


def triples(path):
    return {(q.subject.value, q.predicate.value, q.object.value) for q in pyoxigraph.parse(path=path)}


@pytest.mark.parametrize("name", ["films", "cities", "countries"])
def test_a_spreadsheets_export_links_like_the_clean_file(link_files, tmp_path, name):
    clean = EXAMPLES / "tables" / f"{name}.csv"
    header, *rows = read_rows(clean)
    lines = [["Übersicht"], [], header, rows[0], [], *rows[1:]]
    (saved := tmp_path / "saved.csv").write_text("\r\n".join(map(";".join, lines)), encoding="utf-16", newline="")
    output = link_files(clean, saved)
    linked = read_rows(output / "saved.csv")
    assert not any(linked.pop(2)[: len(header)])
    assert linked == read_rows(output / f"{name}.csv")
    assert annotations(output, "saved")["produced_by"]["read_as"]["above_header"] == [["Übersicht"]]


def test_row_numbers_count_empty_rows_but_no_titles(link_files, tmp_path):
    (path := tmp_path / "t.csv").write_text("My films\n\nTitle,Year,Director\nDune,1984,\n\nTitanic,1997,\n")
    rows = read_records(link_files(path, target_columns=COLUMNS, correct_qids={"2-Title": "Q90"}) / "t.csv")
    assert [(row["Title"], row["Title_id"] == "Q90") for row in rows] == [
        ("Dune", False),
        ("", False),
        ("Titanic", True),
    ]


def test_reading_options_relink_and_output_options_only_rewrite(link_files, store):
    def version(**settings):
        output = link_files(FILMS, **settings)
        return store.tables.find({})[-1].version, (output / "films.annotations.json").stat().st_ino

    first = version()
    assert version() == first
    seen = [first]
    for settings in ({"output_format": "xlsx"}, {"rdf": "nt"}, {"add_columns": {"Director": "P27"}}, {}):
        seen.append(version(**settings))
        assert seen[-1][0] == first[0] and seen[-1][1] != seen[-2][1]
    assert version(encoding="cp1252")[0] != first[0]


def test_parquet_and_xlsx_hold_what_the_csv_does(link_files, tmp_path):
    odd = ["007", "NA", "1e5", "", "=1+1", "<r><b/></r>", "1.50", "a\x01\r\n_x0041_", "12345678901234567890", "-0"]
    path = write_rows(
        tmp_path / "t.csv",
        [
            ["Title", "Year", "Director", "x", "x", ""],
            *(["Titanic", "1997", "James Cameron", each, "", "1"] for each in odd),
        ],
    )
    for format in ("csv", "parquet", "xlsx"):
        output = link_files(path, target_columns=COLUMNS, output_format=format)
    header, *rows = read_rows(output / "t.csv")
    assert [row[3] for row in rows] == odd
    parquet = pq.read_table(output / "t.parquet")
    assert parquet.column_names == [*header[:4], "x_4", "column_5", *header[6:]]
    assert parquet["x"].to_pylist() == odd
    assert parquet["Title_score"].to_pylist() == [float(row[header.index("Title_score")]) for row in rows]
    assert parquet["Title_match"].to_pylist() == [True] * len(odd)
    assert [row[:9] for row in whole(output / "t.xlsx")] == [row[:9] for row in [header, *rows]]
    sheet = openpyxl.load_workbook(output / "t.xlsx").active
    assert (sheet["B2"].value, sheet["K2"].value) == (1997, True)
    assert not [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


def test_a_cell_too_long_for_a_workbook_fails_that_table_alone(link_files, tmp_path):
    path = write_rows(tmp_path / "long.csv", [["n", "text"], [1, "x " * 20_000]])
    with pytest.raises(TablesFailedError, match="long has a longer cell in data row 1"):
        link_files(path, FILMS, output_format="xlsx")
    assert sorted(each.name for each in (tmp_path / "output").iterdir()) == ["films.annotations.json", "films.xlsx"]


def test_added_columns_hold_facts_about_matched_cells(link_files, tmp_path):
    path = write_rows(tmp_path / "t.csv", [*read_rows(FILMS), ["Zzyzx", 1, ""]])
    output = link_files(path, target_columns=COLUMNS, add_columns={"Director": "P27", 0: ["P57", "P1082"]})
    header, found, *_, unknown = read_rows(output / "t.csv")
    assert dict(zip(header[-5:], found[-5:], strict=True)) == {
        "Director_country_of_citizenship": "Canada",
        "Director_country_of_citizenship_id": "Q16",
        "Title_director": "James Cameron",
        "Title_director_id": "Q42574",
        "Title_population": "",
    }
    assert unknown[-5:] == [""] * 5
    described = [(each["property"], each["holds"]) for each in annotations(output, "t")["added_columns"]]
    assert described == [("P27", "values"), ("P57", "values"), ("P1082", "values"), ("P27", "ids"), ("P57", "ids")]


@pytest.mark.parametrize(
    ("wanted", "error", "message"),
    [
        ({"Directr": "P27"}, TablesFailedError, "its columns are Title, Year, Director"),
        ({"Year": "P27"}, TablesFailedError, "not an entity column"),
        ({"Title": "Q5"}, SettingsError, "not a property"),
        ({"Title": "colour"}, SettingsError, "not a property"),
    ],
)
def test_added_columns_that_cannot_be(link_files, wanted, error, message):
    with pytest.raises(error, match=message):
        link_files(FILMS, target_columns=COLUMNS, add_columns=wanted)


def test_text_from_ones_own_graph_is_never_a_formula(link_files, tmp_path):
    graph = write_rows(
        tmp_path / "graph.csv",
        [
            ["id", "label", "description", "type", "motto", "depth", "size"],
            ["a 1", "Acme", '=HYPERLINK("x")', "firm", "@home", "-5", "1,200 km"],
        ],
    )
    build_index([graph], tmp_path / "index")
    path = write_rows(tmp_path / "t.csv", [["Firm"], ["Acme"]])
    settings = {"graph": tmp_path / "index", "target_columns": {"NE": {0: "ORG"}}, "correct_qids": {"0-0": "a 1"}}
    output = link_files(path, add_columns={"Firm": ["motto", "depth", "size"]}, rdf="nt", **settings)
    (row,) = read_records(output / "t.csv")
    assert [row[f"Firm_{each}"] for each in ("desc", "motto", "depth", "size")] == [
        '\'=HYPERLINK("x")',
        "'@home",
        "-5",
        "1,200 km",
    ]
    assert ("urn:alligator:entity/a%201", "http://www.w3.org/2000/01/rdf-schema#label", "Acme") in triples(
        output / "t.nt"
    )
    link_files(path, rdf="nt", rdf_base="https://example.org/kg", **settings)
    assert "https://example.org/kg/entity/a%201" in {subject for subject, _, _ in triples(output / "t.nt")}


def test_rdf_states_the_matched_cells_with_their_types_and_relations(link_files):
    for format in ("nt", "ttl"):
        output = link_files(FILMS, target_columns=COLUMNS, rdf=format)
    graph, rows = triples(output / "films.nt"), read_records(output / "films.csv")
    assert graph == triples(output / "films.ttl")
    matched = [row for row in rows if row["Title_match"] == row["Director_match"] == "true"]
    assert matched
    assert {(s, o) for s, p, o in graph if p == WDT + "P57"} == {
        (WD + r["Title_id"], WD + r["Director_id"]) for r in matched
    }
    titanic = WD + rows[0]["Title_id"]
    assert {
        (titanic, WDT + "P577", "1997"),
        (titanic, "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", WD + "Q11424"),
    } <= graph


def test_our_own_output_can_be_fed_in_again(link_files, tmp_path):
    first = link_files(FILMS) / "films.csv"
    before, after = read_rows(first), read_rows(link_files(first, output=tmp_path / "again") / "films.csv")
    width = len(before[0])
    assert [row[:width] for row in after] == before
    assert after[0][width::7] == ["Title_2_id", "Director_2_id"]
    assert [row[width] for row in after[1:]] == [row[3] for row in before[1:]]


def test_no_file_of_the_users_is_replaced(link_files, tmp_path):
    (own := tmp_path / "films.csv").write_bytes(FILMS.read_bytes())
    (other := tmp_path / "films.tsv").write_text("Title\tYear\nDune\t1984\n")
    for given, message in ((own, "would replace an input"), (other, "is not an earlier result")):
        with pytest.raises(TablesFailedError, match=message):
            link_files(given, output=tmp_path)
        assert own.read_bytes() == FILMS.read_bytes()
    own.unlink()
    for format, threshold in (("csv", 0.8), ("xlsx", 0.8), ("csv", 0.7)):
        link_files(other, output=tmp_path, output_format=format, match_threshold=threshold)
    assert read_records(own)[0]["Title"] == "Dune"


@pytest.mark.parametrize(
    ("rows", "line"), [([["a", "b"]], "no rows"), ([["a", "b"], ["007", "1e5"]], "no entity column")]
)
@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_table_with_nothing_to_link_is_written_back(link_files, tmp_path, caplog, rows, line, format):
    caplog.set_level(logging.INFO, "alligator_tasks")
    output = link_files(write_rows(tmp_path / "t.csv", rows), output_format=format, rdf="ttl")
    assert whole(output / f"t.{format}") == rows
    assert line in caplog.text


def test_a_killed_writers_file_is_removed_and_a_living_ones_is_not(link_files, tmp_path):
    folder = tmp_path / "output"
    script = f"""
import os, pathlib
from alligator_tasks.tables.write import replacing
with replacing(pathlib.Path({str(folder / "x.csv")!r})) as partial:
    partial.write_text("half")
    os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    (left,) = folder.iterdir()
    (own := folder / ".notes.partial").write_text("mine")
    with replacing(folder / "y.csv") as partial:
        partial.write_text("whole")
        remove_partials(folder)
    link_files(FILMS)
    assert (folder / "y.csv").read_text() == "whole"
    assert own.exists() and not left.exists()


def test_a_semtab_table_named_like_the_submission(link_files, tmp_path):
    write_rows(tmp_path / "set" / "tables" / "cea.csv", [["", ""], [], ["Titanic", "James Cameron"]])
    write_rows(tmp_path / "set" / "targets" / "cea_targets.csv", [["cea", 2, 1]])
    output = link_files(tmp_path / "set", pipeline="semtab")
    linked = read_rows(output / "cea_table.csv")[2]
    assert linked[3] == "James Cameron"
    assert read_rows(output / "cea.csv") == [["cea", "2", "1", WD + linked[2]]]


def test_a_dataframe_keeps_its_types_and_links_like_its_file(link_files, example_index):
    frame = pd.read_csv(FILMS).astype({"Year": float}).set_axis(list("abcdefghijklmn"))
    table = link(frame, example_index, add_columns={"Director": "P27"}).table
    expected = read_records(link_files(FILMS, add_columns={"Director": "P27"}) / "films.csv")
    pd.testing.assert_frame_equal(table.iloc[:, :3], frame)
    for name in ("Title_id", "Director_country_of_citizenship"):
        assert table[name].fillna("").tolist() == [row[name] for row in expected]


def test_a_wrong_format_lists_the_choices(link_files):
    with pytest.raises(SettingsError, match="give one of csv, parquet, xlsx"):
        link_files(FILMS, output_format="xls")
