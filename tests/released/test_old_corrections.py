"""The corrections of release 0.1.0 say nothing of their graph or their table, and still reach no other."""

import shutil

import pytest

from alligator_tasks.cli import main
from alligator_tasks.graphs.building.builder import build_index
from tests.released.make import SUPPLIER_COLUMNS, TOWN_COLUMNS
from tests.support.files import read_records, read_rows, write_rows
from tests.support.released import upgraded


def linked(table, graph, columns, output):
    assert main(["link", str(table), "--graph", str(graph), "--target-columns", columns, "--output", str(output)]) == 0
    return [list(row.values())[len(read_rows(table)[0])] for row in read_records(output / table.name)]


@pytest.fixture
def moved(tmp_path, monkeypatch):
    with upgraded(tmp_path, monkeypatch, moved=True) as folder:
        yield folder


def test_they_follow_a_moved_table_to_updated_indexes(moved, capsys):
    inputs = moved / "inputs"
    header, *makers = read_rows(inputs / "makers.csv")
    write_rows(inputs / "makers.csv", [header, *makers, ["c99", "Newcomer", *[""] * (len(header) - 2)]])
    build_index([inputs / "makers.csv"], moved / "list-index")
    build_index([inputs / "dump.json", write_rows(moved / "more.csv", [["id", "label"], ["Q999", "X"]])], moved / "new")
    header, *towns = read_rows(inputs / "towns.csv")
    write_rows(inputs / "towns.csv", [[header[0].lower(), *header[1:]], *towns])

    columns = TOWN_COLUMNS.replace('"Town"', '"town"')
    assert linked(inputs / "towns.csv", moved / "new", columns, moved / "a")[5:] == ["Q103", "", "Q102"]
    assert "4 corrections applied" in capsys.readouterr().out
    assert linked(inputs / "suppliers.csv", moved / "list-index", SUPPLIER_COLUMNS, moved / "b")[4:] == ["c4", "c3"]


def test_they_skip_a_list_that_reuses_their_ids_and_are_there_afterwards(moved, capsys):
    rows = [["id", "label"], ["Q102", "Acme"], ["Q103", "Globex"], ["Q104", "Initech"]]
    build_index([write_rows(moved / "own.csv", rows)], moved / "own")
    towns = shutil.copy(moved / "inputs" / "towns.csv", moved / "towns.csv")
    assert set(linked(towns, moved / "own", TOWN_COLUMNS, moved / "a")) == {""}
    assert "4 corrections kept but not applied" in capsys.readouterr().err
    assert linked(towns, moved / "dump-index", TOWN_COLUMNS, moved / "b")[5:] == ["Q103", "", "Q102"]
