"""An index of one domain, cut out of a loopback Wikidata."""

import json
import re
import subprocess

import pytest
from aiohttp import web

from alligator_tasks.errors import GraphUnavailableError, InputError, SettingsError
from alligator_tasks.graphs.building import cut
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.selection import Selection
from alligator_tasks.settings import load_settings
from tests.graphs.test_dump import dump, entity, stated
from tests.support.engine_habits import TIME_OUTS, not_yet_open, throttled
from tests.support.files import ALLIGATOR, read_records, write_rows
from tests.support.rdf_graphs import contents, ids_found
from tests.support.sparql_server import behind, virtuoso
from tests.support.wikibase_rdf import lines

MINUTES = {"amount": "+90", "unit": "http://www.wikidata.org/entity/Q30"}
ITEMS = [
    *(entity(f"Q{100 + n}", f"Film {n}", n % 4, P31=1 + n % 3, P57=20 + n % 2, P2047=MINUTES) for n in range(60)),
    entity("Q1", "film", P279=[stated(4), stated(3)]),
    entity("Q2", "short film", P279=1),
    entity("Q3", "silent short", P279=2),
    entity("Q4", "work", P279=6),
    entity("Q5", "human"),
    entity("Q6", "thing"),
    entity("Q7", "director"),
    entity("Q20", "Ann Lee", 3, P31=5, P106=7, P19=40),
    entity("Q21", "Bo Chen", P31=5, P106=7),
    entity("Q30", "minute"),
    entity("Q40", "Leeds", P31=6),
    entity("P31", "instance of"),
    entity("P57", "director"),
]
FILMS = Selection(("Q1",))


@pytest.fixture
def server(serve_as_wikidata, tmp_path):
    (tmp_path / "dump.json").write_bytes(dump(ITEMS))
    build_index([tmp_path / "dump.json"], tmp_path / "served")
    return serve_as_wikidata(tmp_path / "served")


@pytest.fixture
def build(server, tmp_path):
    def run(selection=FILMS, name="cut", **options):
        return build_index(["wikidata"], tmp_path / name, selection=selection, settings=load_settings(), **options)

    return run


def assert_as_from_the_dump(folder, selection=FILMS):
    build_index([folder / "dump.json"], folder / "selected", selection=selection)
    selected = contents(folder / "selected")
    assert contents(folder / "cut")[::2] == selected[::2]


def test_the_command_gives_what_a_dump_does(server, tmp_path, link_files):
    subprocess.run([ALLIGATOR, "index", "wikidata", "--types", "q1", "--output", tmp_path / "cut"], check=True)
    assert_as_from_the_dump(tmp_path)
    assert not server.requests
    table = write_rows(tmp_path / "t.csv", [["Title"], ["Film 7"], ["Film 8"]])
    hints = {"column_types": {"Title": "work"}, "add_columns": {"Title": ["director"]}, "match_threshold": 0.5}
    linked = read_records(link_files(table, graph=tmp_path / "cut", **hints) / "t.csv")
    assert [(row["Title_id"], row["Title_director"]) for row in linked] == [("Q107", "Bo Chen"), ("Q108", "Ann Lee")]


def test_occupations_and_sitelinks_choose_members(build, tmp_path):
    build(chosen := Selection(("Q7", "Q2"), 3))
    assert_as_from_the_dump(tmp_path, chosen)
    assert [ids_found(tmp_path / "cut", name) for name in ("Ann Lee", "Bo Chen", "Leeds")] == [["Q20"], [], []]


@pytest.mark.parametrize("fault", ["cap", "time-out"])
def test_a_class_too_large_for_one_answer_is_listed_in_parts(server, build, tmp_path, fault):
    def limited(query):
        answer = json.loads(server.engine(query).body)
        if "COUNT" not in query or len(answer["results"]["bindings"]) <= 12:
            return None
        del answer["results"]["bindings"][12:]
        # A time-out comes as an answer that breaks off.
        return web.json_response(answer) if fault == "cap" else web.Response(text=json.dumps(answer)[:-4])

    server.query_fault = limited
    build()
    assert_as_from_the_dump(tmp_path)


def test_a_cut_resumes_at_every_point_without_asking_again(server, build, monkeypatch):
    monkeypatch.setattr(cut, "_MEMBERS_AT_ONCE", 25)
    unbroken, fetches = build(name="unbroken"), [query for query in server.queries if "VALUES ?item" in query]
    answered = []

    def one_fetch_a_run(query):
        if "VALUES ?item" in query and len(answered) == runs:
            return web.Response(status=404)
        answered.extend([query] * ("VALUES ?item" in query))

    server.query_fault, server.queries = one_fetch_a_run, []
    for runs in range(len(fetches)):  # noqa: B007 - the fault reads it.
        with pytest.raises(GraphUnavailableError):
            build()
    runs += 1
    assert build() == unbroken
    assert answered == fetches
    assert sum("wdt:P31" in query for query in server.queries) == 1


@pytest.mark.parametrize("answered", [0, 2, 7])
def test_a_cut_moves_on_from_a_service_that_is_closed_or_goes(server, build, tmp_path, monkeypatch, answered):
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_SPARQL_URL", f"{server.next_url},{server.sparql_url}")
    gone = web.Response(status=410) if answered else not_yet_open()
    server.service_faults["next"] = lambda _: gone if len(server.queries) > answered else None
    build()
    assert_as_from_the_dump(tmp_path)
    assert server.asked.count("next") == answered + 1 and not server.requests


def test_a_throttled_cut_stops_and_asks_nobody_else(server, build, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_SPARQL_URL", f"{server.next_url},{server.sparql_url}")
    server.query_fault = lambda query: throttled(3600) if "VALUES ?item" in query else None
    with pytest.raises(GraphUnavailableError, match="puts us off"):
        build()
    assert set(server.asked) == {"next"} and not server.requests


def test_members_whose_query_times_out_come_from_the_api(server, build, tmp_path):
    server.query_fault = lambda query: TIME_OUTS["QLever"](b"") if "wd:Q107" in query else None
    build()
    assert_as_from_the_dump(tmp_path)
    assert ["Q107" in each["ids"] for each in server.requests] == [True]


@pytest.mark.slow
def test_a_killed_cut_resumes(server, build, tmp_path, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_HTTP_TIMEOUT", "1")  # For which the others wait for a dead request.
    with subprocess.Popen([ALLIGATOR, "index", "wikidata", "--types", "Q1", "--output", tmp_path / "cut"]) as process:
        server.query_fault = lambda query: process.kill() if re.search(r"\?item {[^}]*wd:Q20", query) else None
    server.query_fault, server.queries = None, []
    monkeypatch.delenv("ALLIGATOR_HTTP_TIMEOUT")
    build()
    assert not any("wd:Q100" in query for query in server.queries)
    assert_as_from_the_dump(tmp_path)


@pytest.mark.parametrize(
    ("options", "variables", "error", "message"),
    [
        ({"selection": Selection()}, {}, SettingsError, "--types Q11424"),
        ({"selection": Selection(("Q99",))}, {}, InputError, "no entity of the type Q99"),
        ({"languages": ["all"]}, {}, SettingsError, "--languages en,de,fr"),
        ({}, {"CONTACT": ""}, SettingsError, "--wikidata-contact"),
        ({}, {"SPARQL_URL": "none"}, SettingsError, "--wikidata-sparql-url"),
    ],
)
def test_what_is_missing_is_named(build, monkeypatch, options, variables, error, message):
    for name, value in variables.items():
        monkeypatch.setenv(f"ALLIGATOR_WIKIDATA_{name}", value)
    with pytest.raises(error, match=message):
        build(**options)


@pytest.mark.slow
def test_a_cut_through_virtuoso(server, build, tmp_path):
    (tmp_path / "all.nt").write_text("".join(lines(server.entities())), encoding="utf-8")
    with virtuoso(tmp_path / "virtuoso", [tmp_path / "all.nt"], most_rows=19) as url:
        server.engine = behind(url)
        build(chosen := Selection(("Q1",), 1))
    assert_as_from_the_dump(tmp_path, chosen)
