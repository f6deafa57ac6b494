"""A correction holds wherever its id means what it meant, and nowhere else."""

from itertools import count

import pytest

from alligator_tasks.errors import AlligatorError
from alligator_tasks.graphs.building.builder import build_index
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

COLUMNS = {"NE": {"0": "OTHER"}}
HEADER = ["id", "label", "aliases", "description", "type", "city", "country"]
ACME = ["Acme Forge", "", "makes anvils", "company", "Berlin", "DE"]
NAMESAKE = ["Acme Forge", "", "makes nails", "company", "Munich", "DE"]
ZEBRA = ["Zebra Tools", "", "makes anvils", "company", "Berlin", "DE"]
GLOBEX = ["Globex", "", "", "company", "Lyon", "FR"]


@pytest.fixture
def index(tmp_path):
    """Builds the list, numbered from 1, always in the same folder."""

    def build(*rows, prefix="", header=HEADER):
        numbered = [[f"{prefix}{number}", *row] for number, row in enumerate(rows, 1) if row]
        build_index([write_rows(tmp_path / "list.csv", [header, *numbered])], tmp_path / "index")
        return tmp_path / "index"

    return build


@pytest.fixture
def matches(link_files, tmp_path, caplog):
    """The matched id of each name. "HQ" is found by nothing but a correction."""
    path, runs = write_rows(tmp_path / "t.csv", [["Name"], ["HQ"], ["Globex"], ["Tbilisi"]]), count()

    def run(graph, fixes=None, **settings):
        caplog.clear()
        if fixes:
            settings["corrections"] = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"], ["Name", *fixes]])
        settings |= {"target_columns": COLUMNS, "raw_min_confidence": 0, "match_threshold": 0}
        rows = read_records(link_files(path, graph=graph, output=tmp_path / f"{next(runs)}", **settings) / "t.csv")
        return {row["Name"]: row["Name_id"] for row in rows}

    return run


@pytest.mark.parametrize("prefix", ["", pytest.param("Q", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("before", "after", "holds"),
    [
        ([ACME], [ACME, ZEBRA, NAMESAKE], True),
        ([ACME], [["ACME FORGE", "", "makes horseshoes", *ACME[3:]]], True),
        ([ACME], [["Apex", "Acme Forge", *ACME[2:]]], True),
        ([ACME, NAMESAKE], [[*ACME[:4], "Bonn", "DE"], NAMESAKE], True),
        ([ACME, ZEBRA], [ZEBRA], False),
        ([ACME, NAMESAKE], [NAMESAKE], False),
        ([ACME], [NAMESAKE, ACME], False),
        ([ACME], [["Acme Forge", "", "", "film", "", ""]], False),
        ([ACME], [["Acme Forge", "", "a shop", "company", "Ohio", "US"]], False),
    ],
)
def test_a_list_that_changes(matches, index, caplog, prefix, before, after, holds):
    first = f"{prefix}1"
    assert matches(index(*before, prefix=prefix), ["HQ", first])["HQ"] == first
    assert matches(index(*after, prefix=prefix))["HQ"] == (first if holds else "")
    assert ("--confirm-corrections" in caplog.text) is not holds


def test_an_unchanged_line_does_not_follow_its_id_until_it_is_confirmed(matches, index, caplog):
    matches(index(ACME, ZEBRA), ["HQ", "1"])
    graph = index(ZEBRA, ACME)
    assert matches(graph, ["HQ", "1"])["HQ"] == ""
    assert 'that id was "Acme Forge", and here is "Zebra Tools"' in caplog.text
    assert matches(graph, ["HQ", "1"], confirm_corrections=True)["HQ"] == matches(graph)["HQ"] == "1"
    assert matches(graph, ["HQ", "2"])["HQ"] == matches(graph)["HQ"] == "2"


def test_an_id_that_has_left_the_graph_waits_for_its_return(matches, index, caplog):
    matches(index(ACME, ZEBRA, prefix="Q"), ["HQ", "Q1"])
    assert matches(index(None, ZEBRA, prefix="Q"), confirm_corrections=True)["HQ"] == ""
    assert '"HQ" as Q1: this graph has no such entity' in caplog.text
    assert matches(index(ACME, ZEBRA, GLOBEX, prefix="Q"))["HQ"] == "Q1"


def test_each_graph_keeps_its_own_decision_of_a_cell(matches, index, example_index, link_files, tmp_path):
    own = index(ACME)
    assert matches(example_index, ["HQ", "Q90"])["HQ"] == "Q90"
    assert matches(own)["HQ"] == ""
    other_file = write_rows(tmp_path / "own-fixes.csv", [["column", "value", "id"], ["Name", "HQ", "1"]])
    assert matches(own, corrections=other_file)["HQ"] == "1"
    assert [matches(graph)["HQ"] for graph in (example_index, own)] == ["Q90", "1"]


@pytest.mark.parametrize(("value", "given", "expected"), [("HQ", "Q90", "Q90"), ("Tbilisi", "none", "")])
def test_wikidata_is_one_graph_by_every_route(matches, example_index, lamapi, tmp_path, value, given, expected):
    header, *rows = read_rows(EXAMPLES / "graph.csv")
    updated = [[row[0], "City of Light", "", *row[3:]] if row[0] == "Q90" else row for row in rows[:-1]]
    build_index([write_rows(tmp_path / "graph.csv", [header, *updated])], tmp_path / "updated")
    assert matches(lamapi.url, [value, given])[value] == expected
    assert [matches(graph)[value] for graph in (example_index, tmp_path / "updated")] == [expected] * 2


def test_none_is_about_one_graph(matches, index, example_index, caplog):
    assert matches(example_index, ["Tbilisi", "none"])["Tbilisi"] == ""
    own = index(["Tbilisi", "", "", "city", "", "GE"])
    assert matches(own)["Tbilisi"] == "1"
    assert "it was decided for another graph" in caplog.text
    assert matches(own, ["Tbilisi", "none"])["Tbilisi"] == matches(example_index)["Tbilisi"] == ""


def test_none_outlasts_a_rebuild_but_not_the_arrival_of_the_missing_entity(matches, index, caplog):
    near = ["Globex Holding", *GLOBEX[1:]]
    assert matches(index(near), ["Globex", "none"])["Globex"] == matches(index(near, ACME))["Globex"] == ""
    assert "not applied" not in caplog.text
    assert matches(index(near, ACME, GLOBEX))["Globex"] == "3"


@pytest.mark.parametrize("given", ["Q99999999999", "the old one", "P57"])
def test_a_known_answer_has_to_be_in_the_graph(matches, example_index, given):
    with pytest.raises(AlligatorError, match=f'correct_qids gives row 0 of t "{given}", which is not the id of an'):
        matches(example_index, correct_qids={"0-0": given})
