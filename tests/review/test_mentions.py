"""Reviewing what is not simply a cell: a member of a list, a name in parts, and a name with its identifier."""

import json

import pytest

from tests.review.test_review import groups
from tests.support.files import read_records, write_rows
from tests.web.client import Table
from tests.web.people import CASTS, GRAPH, NAMES, STAFF, people_index

LINKED_CASTS = ["cora|dev", "dev|eli|", "dev"]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return people_index(tmp_path_factory.mktemp("people"))


@pytest.fixture
def table(start, people):
    return Table(start(graph=people))


@pytest.fixture
def later(link_files, people, tmp_path):
    """The ids that a table's downloaded corrections give to other rows."""

    def linked(table, rows, column, **settings):
        (corrections := tmp_path / "fixes.csv").write_bytes(table.api.get(f"{table.url}/corrections.csv").content)
        output = link_files(write_rows(tmp_path / "t.csv", rows), graph=people, corrections=corrections, **settings)
        return [row[f"{column}_id"] for row in read_records(output / "t.csv")]

    return linked


def refusal(table, **body):
    answer = table.api.post(f"{table.url}/decisions", json=body)
    return answer.status_code, answer.json()["detail"]


def readings(table):
    return [each["reading"] for each in table.get("/status")["columns"]]


def test_each_member_has_its_own_place_in_the_queue_and_the_rows(table):
    assert table.link(CASTS, None).ids("Cast") == LINKED_CASTS
    assert groups(table, column=1) == {("Cora Marsh", 0), ("Dev Okafor", 0, 1, 2), ("Eli Stroud", 1), ("Xqzzy Wvut", 1)}
    assert sum(table.get("/status")["cells"].values()) == 3 + 6
    film, cast = table.get()["data"]["rows"][1]["linked_entities"]
    assert (film["text"], film["members"]) == ("Winter Orchard", [])
    assert (cast["text"], cast["status"], cast["candidates"][0]["match"]) == (CASTS[2][1], "suggested", False)
    assert [each["text"] for each in cast["members"]] == ["Dev Okafor", "Eli Stroud", "Xqzzy Wvut"]
    assert [each["status"] for each in cast["members"][1:]] == ["matched", "not_found"]
    assert [(each["idColumn"], each["inverse"]) for each in cast["members"][1]["candidates"][0]["evidence"]] == [
        (0, True)
    ]


def test_a_member_is_decided_by_itself(table, later):
    table.link(CASTS, None)
    first = table.decide(1, [0, 1, 2], "dev2", text="Dev Okafor")
    table.decide(1, [1], "ada", text="Xqzzy Wvut")
    table.decide(1, [0], None, text="Cora Marsh")
    decided = ["|dev2", "dev2|eli|ada", "dev2"]
    assert table.ids("Cast") == decided and table.get("/queue")["pending"] == 5
    assert groups(table, column=1) == {("Eli Stroud", 1)}
    assert table.relink().ids("Cast") == decided and table.get("/queue")["pending"] == 0
    assert groups(table, column=1) == {("Eli Stroud", 1)}
    assert later(table, [*CASTS, ["Other", "Ben Quill; Dev Okafor"]], "Cast") == [*decided, "ben|dev2"]

    table.change(first)
    assert table.get("/queue")["pending"] == 3
    assert table.relink().ids("Cast") == ["|dev", "dev|eli|ada", "dev"]


def test_the_rest_of_a_list_can_tell_equal_members_apart(table):
    rows = [["Cast"], ["Cora Marsh; Ada Quill"], ["Ada Quill; Eli Stroud; Ada Quill"]]
    assert groups(table.link(rows, None)) == {("Cora Marsh", 0), ("Ada Quill", 0, 1), ("Eli Stroud", 1)}
    table.decide(0, [1], "ben", text="Ada Quill")
    assert table.ids("Cast") == table.relink().ids("Cast") == ["cora|ada", "ben|eli|ben"]


def test_a_correction_of_a_whole_list_makes_it_one_name(table):
    table.link([*CASTS, ["Winter Orchard", CASTS[1][1]]], None)
    whole = {"column": "Cast", "value": CASTS[1][1], "id": "duo", "where": {"Film": "Harbour Lights"}}
    table.change({"add": [whole]})
    assert table.ids("Cast")[0] == "duo" and table.get("/queue")["pending"] == 1
    assert ("Cora Marsh", 3) in groups(table)
    status, detail = refusal(table, idColumn=1, rows=[0], id="ada", text="Cora Marsh")
    assert status == 409 and "decided as one name" in detail
    ids = table.relink().ids("Cast")
    assert ids[0] == "duo" and ids[3].startswith("cora|dev") and table.get("/queue")["pending"] == 0
    table.change({"remove": [whole]})
    assert table.relink().ids("Cast")[:3] == LINKED_CASTS


def test_pieces_are_joined_only_in_the_rows_that_a_correction_names(table):
    cell = "Ada Quill, Cora Marsh & Eli Stroud"
    table.link([["Cast", "Take"], [cell, "1"], [cell, "2"]], {"roles": {"Cast": {"role": "list"}}})
    run = {"column": "Cast", "value": "Cora Marsh & Eli Stroud", "id": "duo", "where": {"Take": "1"}}
    table.change({"add": [run]})
    assert table.relink().ids("Cast") == ["ada|duo", "ada|cora|eli"]


def test_a_client_that_knows_nothing_of_members_can_work_through_the_queue(table):
    table.link([*CASTS[:2], ["Winter Orchard", "Dev Okafor; Eli Stroud"]], None)
    for _ in range(table.get("/queue")["remaining"]):
        item = table.get("/queue")["data"][0]
        cell = table.get(f"/cells/{item['rows'][0]}/{item['idColumn']}")["cell"]
        table.decide(item["idColumn"], item["rows"], cell["candidates"][0]["id"])
    assert table.get("/queue")["remaining"] == 0 and table.ids("Cast") == ["cora|dev", "dev|eli"]
    table.decide(1, [0, 1], None)  # The one member that they share.
    assert table.ids("Cast") == ["cora|", "|eli"]
    assert refusal(table, idColumn=1, rows=[0, 1], id="cora")[0] == 400
    table.decide(1, [0], "duo")
    assert table.ids("Cast") == ["duo", "|eli"]


def test_a_name_in_parts_is_reviewed_whole(table):
    table.link([*NAMES, ["Ben", "Quill", "1964"]], None)
    assert groups(table) == {("Ada Quill", 0, 2), ("Ben Quill", 4), ("Cora Marsh", 1), ("Eli Stroud", 3)}
    assert table.get("/cells/0/1")["cell"]["text"] == "Ada Quill"
    assert refusal(table, idColumn=1, rows=[0, 4], id="eli", text="Ada Quill")[0] == 400
    table.decide(1, [0, 2], "eli", text="Ada Quill")
    assert table.ids("Last name") == table.relink().ids("Last name") == ["eli", "cora", "eli", "eli", "ben"]


@pytest.mark.parametrize(("given", "rows"), [("Ada", [0, 2]), ("", [0, 2]), ("Ada", [0])])
def test_a_decision_never_reaches_a_relative_in_later_rows(table, later, given, rows):
    first = [[given if cell == "Ada" else cell for cell in row] for row in NAMES]
    table.link(first, None).decide(1, rows, "eli")
    assert later(table, [*first, ["Ben", "Quill", "1961"]], "Last name")[::4] == ["eli", "ben"]


def test_parts_under_repeated_headers_are_told_apart(table, later):
    rows = [["First", "Last", "First", "Last"], ["Cora", "Marsh", "Ada", "Quill"]]
    roles = {"0": {"role": "part", "of": 1}, "2": {"role": "part", "of": 3}}
    content = "\n".join(map(",".join, rows))
    table.send_file(content, settings=json.dumps({"target_columns": {"roles": roles}}))
    table.done().decide(3, [0], "eli", text="Ada Quill")
    assert table.get("/corrections")["data"][0]["where"] == {"Last": "Marsh", "First #2": "Ada"}
    more = [*rows, ["Cora", "Marsh", "Ben", "Quill"]]
    assert later(table, more, "Last_2", target_columns={"roles": roles}) == ["eli", "ben"]


def test_none_lapses_when_the_graph_gains_the_whole_name(start, table, tmp_path):
    table.link([*NAMES, ["Zed", "Quill", "1980"]], None).decide(1, [4], None)
    gained = [*GRAPH, ["zed", "Zed Quill", "painter", "person", "1980", "", ""]]
    newer = Table(start(graph=people_index(tmp_path, gained)))
    assert newer.relink(change_graph=True).ids("Last name")[4] == "zed"


def test_a_decision_is_tied_to_the_identifier_beside_the_name(table, later):
    table.link(STAFF, None)
    assert {("Pat Vance", 3), ("Pat Vance", 4)} <= groups(table)
    assert 1 in [each["idColumn"] for each in table.get("/cells/0/0")["cell"]["candidates"][0]["evidence"]]
    table.decide(0, [0], "dev2")
    assert later(table, [*STAFF, ["Dev Okafor", "S-1004"]], "Name")[::5] == ["dev2", "dev"]


def test_a_decision_on_a_row_without_a_name_stays_with_that_row(table, later):
    rows = [*STAFF, ["", "S-1001"]]
    table.link(rows, None).decide(0, [5], "ada", text="")
    assert later(table, [*rows, ["", "S-1002"]], "Name")[5:] == ["ada", "ben"]


def test_a_column_of_codes_is_reviewed_and_searched_by_code(table):
    table.link([row[1:] for row in STAFF], None).decide(0, [3], "ada", text="S-2001")
    assert table.ids("Staff number") == table.relink().ids("Staff number") == ["dev2", "cora", "eli", "ada", ""]
    for text in ("S-1002", "ben"):
        assert table.api.get("/search", params={"text": text}).json()["data"][0]["id"] == "ben"


def reclassify(table, column, kind):
    classes = table.get("/status")["classified_columns"]
    for each in ("NE", "LIT"):
        classes[each].pop(str(column), None)
    if kind != "IGNORED":
        classes[kind][str(column)] = "OTHER" if kind == "NE" else "STRING"
    classes["IGNORED"] = [each for each in classes["IGNORED"] if each != str(column)]
    return table.relink(classified_columns=classes)


def test_a_new_class_keeps_the_roles_of_the_other_columns(table):
    rows = [["A", "B", "C"], ["Ada", "Quill", "Cora Marsh; Eli Stroud"], ["Zed", "Wvut", "Ben Quill; Cora Marsh"]]
    table.link(rows, {"roles": {"A": {"role": "part", "of": "B"}, "C": {"role": "name"}}})
    assert readings(table) == ['part of the name in "B"', 'names, together with "A", linked', "names, linked"]
    assert readings(reclassify(table, 2, "IGNORED"))[::2] == ['part of the name in "B"', "ignored"]
    assert reclassify(table, 2, "NE").ids("C") == ["cora|eli", "ben|cora"] and table.ids("B")[0] == "ada"
    table.relink(classified_columns={"roles": {"C": {"role": "name"}}})
    assert readings(table) == ['part of the name in "B"', 'names, together with "A", linked', "names, linked"]


def test_every_change_of_class_is_taken(table):
    numbers = ["Staff number", "S-1001", "S-1003", "S-1001", "S-1006"]
    points = [["Latitude", "Longitude"], *[["51.5", "-0.12"]] * 4]
    rows = [[*name, number, *point] for name, number, point in zip(NAMES, numbers, points, strict=True)]
    hints = {"column_types": {"Last name": "person"}, "correct_qids": {"1-1": "cora"}}
    table.link(rows, None, settings=hints)
    roles = [each["role"] for each in table.get("/status")["columns"]]
    assert roles == ["part", "name", "value", "identifier", "latitude", "longitude"]
    assert reclassify(table, 3, "NE").ids("Staff number") == ["ada", "cora", "ada", "eli"]
    assert readings(reclassify(table, 5, "IGNORED"))[4:] == ["numbers, as evidence", "ignored"]
    assert "part" not in readings(reclassify(table, 1, "LIT"))[0]
    assert reclassify(table, 1, "NE").ids("Last name") == ["ada", "cora", "ada", "eli"]
    assert readings(table)[0] == 'part of the name in "Last name"'
    assert readings(reclassify(table, 0, "NE"))[:2] == ["names, linked"] * 2
