"""Decisions through the API: stale ones, withdrawals, filters, facts, and what survives a relink."""

import json
from contextlib import closing

import pytest

from alligator_tasks.store.database import CHUNKS
from tests.support.files import read_records, write_rows
from tests.support.wikidata_server import CONTACT, WikidataServer
from tests.web.client import AMMAN, BOTH_ENTITIES, CITIES, FILM_CLASSES, FILMS, SPRINGFIELD, TOKYO, Table
from tests.web.people import CASTS, GRAPH, NAMES, STAFF, people_index

ROWS = [["City", "Year"], ["Tokyo", "1"], ["Tokyo", "2"], ["Tokyo", "2"], ["Xqzzy", "3"], ["Ammán", "4"]]
ONE_COLUMN = {"NE": {"0": "LOCATION"}}
OPEN = {"decided": False}


def post(table, part, **body):
    return table.api.post(f"{table.url}/{part}", json=body)


def listed(table, **query):
    return [(each["text"], each["rows"], each["answer"]["id"]) for each in table.get("/decisions", **query)["data"]]


def found(table, **query):
    return [int(row["idRow"]) for row in table.get(**query)["data"]["rows"]]


def candidates(table, row=0, column=0):
    return [each["id"] for each in table.get(f"/cells/{row}/{column}")["cell"]["candidates"]]


def test_a_stale_decision_withdrawal_or_undo_is_refused(each_server, table):
    undo = table.link(ROWS, ONE_COLUMN).decide(0, [0, 1, 2], TOKYO, seen=OPEN)
    late = post(table, "decisions", idColumn=0, rows=[0], id=None, seen=OPEN)
    assert (late.status_code, late.json()["detail"]) == (
        409,
        f'"Tokyo" has been decided as Tokyo ({TOKYO}) since you saw it',
    )
    table.decide(0, [0, 1, 2], None, seen={"decided": True, "id": TOKYO})
    assert (
        post(table, "decisions/withdraw", idColumn=0, rows=[0], seen={"decided": True, "id": TOKYO}).status_code == 409
    )
    assert table.api.patch(f"{table.url}/corrections", json=undo).status_code == 409
    assert listed(table) == [("Tokyo", [0, 1, 2], None)]


@pytest.mark.parametrize("killed", [False, True])
def test_a_request_that_is_sent_again_after_a_restart_succeeds_and_does_no_more(each_server, start, store, killed):
    def twice(method, part, **body):
        revision = table.get("/status")["revision"]
        first = table.api.request(method, f"{table.url}/{part}", json=body).raise_for_status()
        if killed:  # After storing the corrections, and before their revision.
            store.db.tables.update({"dataset_name": "d"}, {"revision": revision})
        stored = store.corrections.of_table("d", "t")
        again = start().request(method, f"{table.url}/{part}", json=body).raise_for_status()
        assert store.corrections.of_table("d", "t") == stored and table.get("/status")["revision"] != revision
        return first, again

    table = Table(start()).link(ROWS, ONE_COLUMN)
    twice("POST", "decisions", idColumn=0, rows=[0], id=None, seen=OPEN)
    first, again = twice("POST", "decisions/all", action="accept", filter={}, revision=table.get("/status")["revision"])
    assert again.json() == first.json() and first.json()["cells"] == 3
    twice("PATCH", "corrections", **again.json()["undo"])
    assert listed(table) == [("Tokyo", [0], None)]
    twice("POST", "decisions/withdraw", idColumn=0, rows=[0], seen={"decided": True})
    assert listed(table) == []


def test_a_stale_change_of_classes_is_refused(table):
    version = table.link().get("/status")["version"]
    table.relink(classified_columns=ONE_COLUMN, version=version)
    assert post(table, "relink", classified_columns={"NE": {"1": "LOCATION"}}, version=version).status_code == 409


def test_part_of_a_group_is_withdrawn_and_the_counts_follow(table):
    before = table.link(ROWS, ONE_COLUMN).get("/status")["cells"]
    table.decide(0, [0, 1, 2], None)
    table.decide(0, [3], SPRINGFIELD)
    assert table.get("/status")["cells"]["not_found"] == 3
    first = table.get("/decisions", limit=1)
    assert listed(table, cursor=first["pagination"]["next_cursor"]) == [("Tokyo", [0, 1, 2], None)]
    post(table, "decisions/withdraw", idColumn=0, rows=[0]).raise_for_status()
    assert table.ids()[:3] == [TOKYO, "", ""]
    (parts,) = post(table, "decisions/lookup", groups=[{"idColumn": 0, "rows": [0, 1]}], by_row=True).json()["data"]
    assert parts == [{"rows": [0], "answer": None}, {"rows": [1, 2], "answer": {"id": None, "name": ""}}]
    for rows in ([1, 2], [3]):
        post(table, "decisions/withdraw", idColumn=0, rows=rows).raise_for_status()
    assert table.get("/status")["cells"] == before and table.get("/corrections")["data"] == []


def test_a_decided_cell_keeps_its_candidates_through_runs_that_move_its_row(each_server, api, link_files, tmp_path):
    path = write_rows(tmp_path / "t.csv", [["City"], ["Springfield"], ["Tokyo"], ["Rabat"]])
    link_files(path, target_columns=ONE_COLUMN, raw_min_confidence=0)
    table = Table(api, "t", "tables")
    offered, linked = candidates(table), table.ids()[0]
    table.decide(0, [0], AMMAN)
    assert candidates(table.relink()) == [AMMAN, *offered]
    write_rows(path, [["City"], ["Tokyo"], ["Rabat"], ["Springfield"]])
    assert read_records(link_files(path, target_columns=ONE_COLUMN) / "t.csv")[2]["City_id"] == AMMAN
    assert candidates(table, 2) == [AMMAN, *offered]
    post(table, "decisions/withdraw", idColumn=0, rows=[2]).raise_for_status()
    assert (candidates(table, 2), table.ids()[2]) == (offered, linked)
    assert "Springfield" in [each["text"] for each in table.get("/queue")["data"]]


def test_a_withdrawn_decision_that_the_linker_never_saw_past_leaves_no_link(api, link_files, tmp_path):
    corrections = write_rows(tmp_path / "c.csv", [["column", "value", "id"], ["City", "Tokyo", AMMAN]])
    link_files(write_rows(tmp_path / "t.csv", CITIES), target_columns=ONE_COLUMN, corrections=corrections)
    table = Table(api, "t", "tables")
    post(table, "decisions/withdraw", idColumn=0, rows=[0]).raise_for_status()
    assert table.ids()[0] == "" and table.relink().ids()[0] == TOKYO


@pytest.mark.parametrize("answer", [AMMAN, ""])
def test_a_cell_that_was_corrected_before_the_first_run_has_candidates(api, link_files, tmp_path, answer):
    corrections = write_rows(tmp_path / "c.csv", [["column", "value", "id"], ["City", "Tokyo", answer or "none"]])
    link_files(write_rows(tmp_path / "t.csv", CITIES), target_columns=BOTH_ENTITIES, corrections=corrections)
    table, expected = Table(api, "t", "tables"), [answer, TOKYO] if answer else [TOKYO]
    assert candidates(table)[: len(expected)] == expected and table.ids()[0] == answer
    table.decide(0, [1], SPRINGFIELD)
    assert candidates(table.relink())[: len(expected)] == expected
    post(table, "decisions/withdraw", idColumn=0, rows=[0]).raise_for_status()
    tokyo = table.get("/cells/0/0")["cell"]["candidates"][0]
    assert tokyo["id"] == TOKYO and 1 in [each["idColumn"] for each in tokyo["evidence"]]


def test_a_member_and_a_whole_list_that_were_corrected_before_the_first_run_have_candidates(
    start, link_files, tmp_path
):
    graph, duo = people_index(tmp_path), "Marsh & Stroud"
    fixes = [["column", "value", "id"], ["Cast", "Dev Okafor", "ada"], ["Cast", duo, "ben"]]
    path = write_rows(tmp_path / "t.csv", [*CASTS, ["Winter Orchard", duo]])
    link_files(path, graph=graph, corrections=write_rows(tmp_path / "c.csv", fixes))
    table = Table(start(graph=graph), "t", "tables")
    members = [[each["id"] for each in own["candidates"]] for own in table.get("/cells/0/1")["cell"]["members"]]
    assert members[0][0] == "cora" and members[1][:2] == ["ada", "dev"]
    assert candidates(table, 3, 1)[:2] == ["ben", "duo"]
    assert candidates(Table(start(graph=None), "t", "tables"), 3, 1) == ["ben"]


def test_a_list_that_was_decided_as_one_name_gets_its_members_back(start, tmp_path):
    table = Table(start(graph=people_index(tmp_path))).link(CASTS, None)
    before = table.get("/status")["cells"]
    table.decide(1, [0], "duo", text=CASTS[1][1])
    assert sum(table.get("/status")["cells"].values()) == sum(before.values()) - 1
    post(table.relink(), "decisions/withdraw", idColumn=1, rows=[0], text=CASTS[1][1]).raise_for_status()
    table.decide(1, [0], "dev2", text="Dev Okafor")
    assert table.ids("Cast")[0] == "cora|dev2" and listed(table) == [("Dev Okafor", [0], "dev2")]


def test_rows_are_filtered_by_outcome_and_text_with_every_decision(table):
    table.link(ROWS, ONE_COLUMN)
    assert found(table, outcome="not_found") == [3] and found(table, outcome="decided") == []
    assert found(table, text="AMMAN") == [4] and found(table, text=TOKYO) == [0, 1, 2]
    table.decide(0, [3], SPRINGFIELD)
    table.decide(0, [0], None)
    assert found(table, outcome="not_found") == [0] and found(table, outcome="decided", text="springf") == [3]
    page = table.get(text="tokyo", limit=1, cursor=1)["data"]
    assert page["fitting"] == {"rows": 3, "before": 2, "previous_cursor": 0} and page["rows"][0]["idRow"] == "2"
    assert "fitting" not in table.get()["data"]


def test_filters_follow_a_withdrawal_after_a_relink(start, tmp_path):
    table = Table(start(graph=people_index(tmp_path))).link(CASTS, None)
    before = table.get("/scores", column=1), found(table, text="eli"), found(table, outcome="not_found", column=1)
    table.decide(1, [1], "ada", text="Eli Stroud")
    table.decide(1, [0], "duo", text=CASTS[1][1])
    assert found(table.relink(), outcome="decided") == [0, 1] and found(table, text="ada") == [1]
    for row, text in [(1, "Eli Stroud"), (0, CASTS[1][1])]:
        post(table, "decisions/withdraw", idColumn=1, rows=[row], text=text).raise_for_status()
    assert (found(table, text="eli"), found(table, outcome="not_found", column=1)) == before[1:]
    assert found(table, text="cora", outcome="matched", column=1) == [0] and found(table, text="ada") == []
    assert table.get("/scores", column=1)["linked"] == before[0]["linked"]


def test_all_that_a_filter_shows_is_decided_unless_it_has_changed(table):
    seen = table.link(ROWS, ONE_COLUMN).get("/scores", text="tokyo")
    assert (seen["linked"], sum(seen["bins"])) == (3, 3)
    table.decide(0, [0], None)
    accept = {"action": "accept", "filter": {"text": "tokyo"}}
    assert post(table, "decisions/all", **accept, revision=seen["revision"]).status_code == 409
    done = post(table, "decisions/all", **accept, revision=table.get("/status")["revision"]).json()
    assert done["cells"] == 2 and listed(table) == [("Tokyo", [1, 2], TOKYO), ("Tokyo", [0], None)]
    table.change(done["undo"])
    assert post(table, "decisions/all", action="reject", filter={"min_score": 0}).json()["cells"] == 3
    assert table.ids() == [""] * 5 and found(table, outcome="decided") == [0, 1, 2, 4]


def test_facts_say_what_agrees_and_what_disagrees(table):
    table.send_file(FILMS.read_bytes(), column_classification=json.dumps(FILM_CLASSES))
    dune_1984, dune_2021 = table.done().ids("Title")[2:4]
    lynch, villeneuve = table.ids("Director")[2:4]

    def verdicts(column, *ids):
        facts = table.get(f"/cells/2/{column}/facts", id=ids)["data"]
        return [{each["idColumn"]: each["agrees"] for each in facts[key] if each["agrees"] is not None} for key in ids]

    assert verdicts(0, dune_1984, dune_2021, "Q404404") == [{1: True, 2: True}, {1: False, 2: False}, {}]
    assert verdicts(2, lynch, villeneuve) == [{0: True}, {0: False}]


def test_it_is_nothing_against_a_city_that_it_is_no_capital(table):
    table.send_file(FILMS.with_name("cities.csv").read_bytes())
    paris_in_texas = table.done().ids()[3]
    facts = table.get("/cells/3/0/facts", id=paris_in_texas)["data"][paris_in_texas]
    assert {each["agrees"] for each in facts if each["idColumn"] is not None} == {True}


def test_facts_tell_namesakes_apart_and_compare_identifiers_exactly(start, tmp_path):
    table = Table(start(graph=people_index(tmp_path))).link(STAFF, None)
    facts = table.get("/cells/0/0/facts", id=["dev", "dev2"])["data"]
    shown = [{each["name"]: (each["values"], each["agrees"]) for each in facts[key]} for key in ("dev", "dev2")]
    assert shown == [
        {"staff_number": (["S-1004"], False), "born": (["1975"], None)},
        {"staff_number": (["S-1005"], True), "born": (["1990"], None)},
    ]


@pytest.mark.parametrize(("text", "ids"), [("Q120000001", []), ("q994", ["Q994"]), (" Q994 ", ["Q994"])])
def test_a_search_for_an_id_gives_that_entity_or_none(api, text, ids):
    assert [each["id"] for each in api.get("/search", params={"text": text}).json()["data"]] == ids


def test_a_search_finds_an_own_id_and_puts_a_label_before_an_alias(start, tmp_path):
    graph = [
        ["id", "label", "aliases", "sitelinks"],
        ["club-7", "Paris Saint-Germain", "Paris", "300"],
        ["C-1", "Paris", "", "1"],
    ]
    api = start(graph=people_index(tmp_path, graph))
    for text, first in {"Paris": "C-1", "club-7": "club-7", "c-1": "C-1"}.items():
        assert api.get("/search", params={"text": text}).json()["data"][0]["id"] == first


def test_an_upload_is_read_again_with_its_decisions_and_its_file_goes_with_it(each_server, table, store):
    table.send_file(b"City,Country\nTokyo,Japan\nAmman,Jordan\nRabat,Morocco\n")
    table.done().decide(0, [1], SPRINGFIELD)
    assert post(table, "relink", file={"header_row": 99}).status_code == 400
    assert table.relink(file={"header_row": 0}).get("/status")["total_rows"] == 4
    assert table.get("/reading")["given"]["header_row"] == 0
    assert table.relink(file={}).ids()[:2] == [TOKYO, SPRINGFIELD]
    table.api.delete(table.url)
    assert store.db[CHUNKS].ids() == [] and post(table.link(), "relink", file={}).status_code == 409


def test_a_role_is_changed_alone(start, tmp_path):
    table = Table(start(graph=people_index(tmp_path, GRAPH))).link(NAMES, None)
    classes = table.get("/status")["classified_columns"]
    for role, text in [({"role": "value"}, "Quill"), ({"role": "part", "of": 1}, "Ada Quill")]:
        table.relink(classified_columns=classes | {"roles": {"0": role}})
        assert table.get("/cells/0/1")["cell"]["text"] == text


def test_on_live_wikidata_a_candidate_or_none_is_stored_without_a_request(start, example_index):
    with closing(WikidataServer(example_index)) as wikidata:
        live = {"wikidata_url": wikidata.url, "wikidata_sparql_url": wikidata.sparql_url}
        live |= {"wikidata_contact": CONTACT, "wikidata_requests_per_minute": 60_000}
        table = Table(start(graph="wikidata", **live)).link(CITIES, ONE_COLUMN)
        wikidata.reset()
        table.decide(0, [0], TOKYO)
        table.decide(0, [1], None)
        assert table.ids()[:2] == [TOKYO, ""] and (wikidata.requests, wikidata.queries) == ([], [])
        assert table.get("/cells/0/0/facts", id=TOKYO)["data"][TOKYO]
        assert table.relink().ids()[:2] == [TOKYO, ""]


def test_a_column_that_is_made_an_identifier_tells_namesakes_apart(start, tmp_path):
    classes = {"NE": {"0": "PERSON"}, "IGNORED": ["1"]}
    table = Table(start(graph=people_index(tmp_path))).link(STAFF, classes)
    chosen = {"NE": {"0": "PERSON"}, "LIT": {"1": "STRING"}, "roles": {"1": {"role": "identifier", "of": 0}}}
    assert table.relink(classified_columns=chosen).ids("Name")[0] == "dev2"
    assert table.get("/status")["columns"][1]["reading"] == 'identifiers of "Name" (staff_number)'
    alone = {"NE": {"1": "OTHER"}, "IGNORED": ["0"], "roles": {"1": {"role": "identifier", "of": None}}}
    assert table.relink(classified_columns=alone).ids("Staff number")[:2] == ["dev2", "cora"]
