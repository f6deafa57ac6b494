"""Cells that list several names: how they come apart, and how they stand in each output."""

import json

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alligator_tasks
from alligator_tasks.linking.text.lists import members, questions
from tests.support.files import read_records, write_rows
from tests.support.world import WORLD

NAME_LISTS = st.lists(st.sampled_from([each.name for each in WORLD.people]), min_size=1, max_size=8)
ONE, OTHER, *REST = WORLD.lone_people


@given(
    NAME_LISTS, st.sampled_from([",", ", ", ";", " ; ", "|", "/", "\n", "\r\n", " and ", " & ", " et ", "、", "<br>"])
)
def test_names_come_back_from_any_usual_separator(names, separator):
    assert members(separator.join(names)) == names


@given(NAME_LISTS, st.sampled_from([repr, json.dumps]))
def test_names_come_back_from_a_programs_list(names, write):
    assert members(write(names)) == names


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Ann Lee, Bo Ek, and Cy Orr", ["Ann Lee", "Bo Ek", "Cy Orr"]),
        ("Lee, Ann; Ek, Bo", ["Lee, Ann", "Ek, Bo"]),
        ("Sammy Davis, Jr., Ann Lee", ["Sammy Davis, Jr.", "Ann Lee"]),
        ("Norvex, Inc. and Acme", ["Norvex, Inc.", "Acme"]),
        ("Ann Lee (words, music), Bo Ek", ["Ann Lee (words, music)", "Bo Ek"]),
        ("Ann Lee;; Bo Ek;", ["Ann Lee", "Bo Ek"]),
        ("20,000 Leagues", ["20,000 Leagues"]),
        ("Florence and the machine", ["Florence and the machine"]),
        (json.dumps(["Zoë Ek", 'Bo "Red" Orr']), ["Zoë Ek", 'Bo "Red" Orr']),
        (repr(["Ann O'Dea", "Lee, Bo"]), ["Ann O'Dea", "Lee, Bo"]),
        (repr(["Lee, Bo"]), ["Lee, Bo"]),
        ("ANN LEE AND BO E EK", ["ANN LEE", "BO E EK"]),
        ("ann lee, bo ek and cy orr", ["ann lee", "bo ek", "cy orr"]),
        ("florence and the machine", ["florence and the machine"]),
        ("", []),
    ],
)
def test_members(cell, expected):
    assert members(cell) == expected


@pytest.mark.parametrize("name", ["Earth, Wind & Fire", "AC/DC", "Trinidad and Tobago"])
def test_a_name_that_the_graph_has_is_not_split(name):
    for cell, expected in ((name, [name]), (f"Ann Lee, {name}, Bo Ek", ["Ann Lee", name, "Bo Ek"])):
        assert name in questions(cell)
        assert members(cell, {name}) == expected


@given(st.lists(st.sampled_from([*",;/|()[]'\" ", " and ", "Jr.", "Ann", "Bo"])).map("".join))
def test_no_name_is_lost_or_repeated(cell):
    assert ["".join(members(cell)).count(name) for name in ("Ann", "Bo")] == [cell.count("Ann"), cell.count("Bo")]


@pytest.fixture
def credits(tmp_path):
    """The first list has a member that the graph lacks."""
    cells = [f"{ONE.name}; Maria {WORLD.strangers[0]}; {OTHER.name}", *(f"{ONE.name}; {each.name}" for each in REST)]
    return write_rows(tmp_path / "t.csv", [["Writers"], *([cell] for cell in cells)])


def first_two(rows):
    return [(row["Writers_id"], row["Writers_name"], str(row["Writers_match"]).lower()) for row in rows[:2]]


AS_LIST = {"NE": {"0": "OTHER"}, "roles": {"0": {"role": "list"}}}
EXPECTED = [
    (f"{ONE.id}||{OTHER.id}", f"{ONE.name}||{OTHER.name}", "false"),
    (f"{ONE.id}|{REST[0].id}", f"{ONE.name}|{REST[0].name}", "true"),
]


def test_every_output_has_a_value_for_each_member(link_files, world_index, credits):
    settings = {"graph": world_index, "add_columns": {"Writers": "date of birth"}}
    output = link_files(credits, rdf="nt", **settings)
    rows = read_records(output / "t.csv")
    assert first_two(rows) == EXPECTED
    assert rows[0]["Writers_desc"] == "writer||writer"
    assert list(rows[0].values())[-1] == f"{ONE['P569'][1:]}||{OTHER['P569'][1:]}"
    triples = (output / "t.nt").read_text()
    assert all(f"/{each.id}>" in triples for each in (ONE, *REST))
    cells = json.loads((output / "t.annotations.json").read_text())["cells"]
    assert (sum(cells.values()), cells["not_found"]) == (3 + 2 * len(REST), 1)

    link_files(credits, output_format="parquet", **settings)
    assert first_two(pq.read_table(output / "t.parquet").to_pylist()) == EXPECTED
    link_files(credits, output_format="xlsx", **settings)
    header, *values = openpyxl.load_workbook(output / "t.xlsx").active.values
    assert first_two([dict(zip(header, row, strict=True)) for row in values]) == EXPECTED
    assert first_two(alligator_tasks.link(credits, world_index).table.to_dict("records")) == EXPECTED


def test_a_lists_score_is_its_lowest(world):
    rows = [["Writers"], *([f"{ONE.name}; {each.name}"] for each in REST), [f"{ONE.name}; {WORLD.people[0].name}"]]
    result = world(rows)
    assert result.scores("Writers")[-1] < min(result.scores("Writers")[:-1])


def test_two_names_are_not_taken_for_a_third_that_has_their_letters(against):
    names = ["Crime", "Drama", "Crime Drama", "Western", "Musical", "Hello Again", "Sun, Moon", "Sun", "Moon"]
    graph = [["id", "label"], *([name.lower(), name] for name in names)]
    cells = ["Crime, Drama", "Hello, Again", "Sun, Moon", "Western, Musical", "Drama, Western", "Musical, Crime"]
    result = against(graph)([["Genres"], *([cell] for cell in cells)], target_columns=AS_LIST)
    assert result.ids("Genres")[:3] == ["crime|drama", "hello again", "sun, moon"]
