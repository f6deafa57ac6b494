"""Wide tables, whose headers are names."""

import logging

import pandas as pd
import pytest

from alligator_tasks import link
from alligator_tasks.errors import TablesFailedError
from tests.support.files import read_records, read_rows, write_rows

COUNTRIES = {"fr": "France", "de": "Germany", "jp": "Japan", "br": "Brazil", "ke": "Kenya"}
WIDE = [
    ["Year", "France", "Germany", "Atlantis", "Japan", "Brazil"],
    *([year, 1.5, 2, 3, 4, 5] for year in range(2001, 2009)),
]


@pytest.fixture
def graph(tmp_path):
    rows = ([key, name, "country"] for key, name in COUNTRIES.items())
    return write_rows(tmp_path / "countries.csv", [["id", "label", "type"], *rows])


def test_headers_that_are_names_get_a_file_of_their_own(link_files, graph, tmp_path, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    output = link_files(table := write_rows(tmp_path / "gdp.csv", WIDE), graph=graph)
    found = read_records(output / "gdp.headers.csv")
    assert [(each["position"], each["header"], each["header_id"], each["header_match"]) for each in found] == [
        ("1", "France", "fr", "true"),
        ("2", "Germany", "de", "true"),
        ("3", "Atlantis", "", "false"),
        ("4", "Japan", "jp", "true"),
        ("5", "Brazil", "br", "true"),
    ]
    assert read_rows(output / "gdp.csv") == read_rows(table)
    assert "5 headers are names: 4 matched, 0 suggested, 1 not found" in caplog.text
    assert "no entity column" not in caplog.text


def test_the_file_is_written_again_if_it_is_gone_and_kept_if_it_was_edited(link_files, graph, tmp_path):
    file = link_files(table := write_rows(tmp_path / "gdp.csv", WIDE), graph=graph) / "gdp.headers.csv"
    written = file.read_text()
    file.unlink()
    link_files(table, graph=graph)
    assert file.read_text() == written
    file.write_text("mine")
    with pytest.raises(TablesFailedError, match=r"gdp\.headers\.csv has been changed"):
        link_files(table, graph=graph)
    assert file.read_text() == "mine"


def test_ordinary_headers_are_not_linked(link_files, graph, tmp_path):
    rows = [["Country", "Area", "Population", "Density"], *([name, 1, 2, 3] for name in COUNTRIES.values())]
    assert not list(link_files(write_rows(tmp_path / "t.csv", rows), graph=graph).glob("*.headers.csv"))


def test_codes_of_countries_are_names_too_and_python_gets_a_frame(graph):
    frame = pd.DataFrame({"Year": [2020, 2021], **{code: [0.5, 0.7] for code in ("FRA", "DEU", "JPN", "KEN")}})
    assert link(frame, graph=graph).headers["header_id"].tolist() == ["fr", "de", "jp", "ke"]
