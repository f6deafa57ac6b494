"""The live source with its query service, which is a real engine behind Wikidata's limits."""

import bz2
import json
import logging
import os
import re
import time
from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path

import msgspec
import numpy as np
import pytest
from aiohttp import web
from hypothesis import example, given
from hypothesis import strategies as st

from alligator_tasks.candidates.retriever import open_retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.candidates.terms import Hierarchy
from alligator_tasks.graphs.cached import through
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.graphs.sources.wikidata import failover, service
from alligator_tasks.graphs.sources.wikidata.site import Hits, Item, Site
from alligator_tasks.graphs.wikibase import rdf_values
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, key_of
from alligator_tasks.settings import load_settings
from tests.support import wikibase_rdf
from tests.support.engine_habits import TIME_OUTS, blazegraph
from tests.support.files import EXAMPLES, read_records, write_rows
from tests.support.sparql_server import behind, loaded, oxigraph, virtuoso

NAMES = ["France", "PARIS", "james cameron", "Japan", "Titanic", "Birmingham", "Nowhere"]
HEADER = ["id", "label", "aliases", "type", "P569", "P345", "P1082"]


def connect(**settings):
    return closing(open_graph("wikidata", load_settings(settings)))


def exactly(graph, names=NAMES):
    return [sorted(hit.id for hit in hits) for hits in graph.search([Search(name, 20, exact=True) for name in names])]


def person(number):
    letters = "".join("bcdfghjklm"[int(digit)] + "aeiou"[at] for at, digit in enumerate(f"{number:03}"))
    return f"{letters.title()} {letters[::-1].title()}son"


def people(count):
    """Each has a namesake, who was born a century earlier."""
    rows = (
        [f"Q{first + n}", person(n), "", "Q5", f"{year + n % 90}-03-{n % 28 + 1:02}", f"nm{first + n}", n + 10_000]
        for first, year in ((1000, 1900), (5000, 1800))
        for n in range(count)
    )
    return [HEADER, ["Q5", "human", "", "", "", "", ""], *rows]


def searches(server):
    return [each for each in server.requests if each["action"] != "wbgetentities"]


def test_the_examples_link_as_on_the_index(wikidata, link_files, tmp_path):
    live, local = (
        link_files(EXAMPLES / "tables", graph="wikidata", output=tmp_path / "live"),
        link_files(EXAMPLES / "tables"),
    )
    compared = 0
    for path in (local / each.name for each in (EXAMPLES / "tables").iterdir()):
        for ours, theirs in zip(read_records(live / path.name), read_records(path), strict=True):
            matched = [name.replace("_match", "_id") for name in theirs if theirs[name] == "true"]
            assert [ours[each] for each in matched] == [theirs[each] for each in matched]
            compared += len(matched)
    assert compared > 60 and len(searches(wikidata)) < compared


def test_a_long_table_costs_few_queries_for_only_its_properties_and_a_rerun_none(
    wikibase_of, link_files, tmp_path, caplog
):
    caplog.set_level(logging.INFO, "alligator_tasks")
    server = wikibase_of(rows := people(600))
    table = write_rows(tmp_path / "t.csv", [["Name", "Born"], *([row[1], row[4]] for row in rows[2:602])])
    linked = read_records(link_files(table, graph="wikidata") / "t.csv")
    assert [(row["Name_id"], row["Name_match"]) for row in linked] == [(f"Q{1000 + n}", "true") for n in range(600)]
    assert len(server.queries) < 40 and len(searches(server)) <= 6
    assert "600 names to look up; expect about" in caplog.text
    stated = [each for each in server.queries if "/value/P" in each]
    whole = {item for each in stated if "STR(?claim)" not in each for item in re.findall(r"wd:Q\d+", each)}
    assert len(whole) <= 200 and all("P569" in each and "P1082" not in each for each in stated if "STR(?claim)" in each)
    server.reset()
    assert read_records(link_files(table, graph="wikidata", column_types={"Name": "Q5"}) / "t.csv") == linked
    assert not server.queries and not server.requests


def test_the_answer_depends_on_neither_batches_nor_other_tables(wikibase_of, link_files, tmp_path):
    wikibase_of(rows := people(320))
    long = write_rows(tmp_path / "long.csv", [["Name", "Born"], *([row[1], row[4]] for row in rows[2:322])])
    short = write_rows(tmp_path / "short.csv", [["Name", "Count"], *([row[1], row[6]] for row in rows[2:12])])
    together = link_files(long, short, graph="wikidata", shards=1, output=tmp_path / "a")
    for table in (long, short):
        alone = link_files(table, graph="wikidata", worker_batch_size=70, dataset_name="other")
        assert read_records(alone / table.name) == read_records(together / table.name)


@pytest.mark.parametrize("is_up", [True, False])
def test_identifiers_find_their_entities(wikibase_of, link_files, tmp_path, is_up):
    server = wikibase_of(people(12))
    table = write_rows(tmp_path / "t.csv", [["imdb"], *([f"nm{5000 + n}"] for n in range(12))])
    role = {"NE": {"imdb": "OTHER"}, "roles": {"imdb": {"role": "identifier", "property": "P345"}}}
    server.query_fault = None if is_up else lambda _: web.Response(status=503)
    linked = read_records(link_files(table, graph="wikidata", target_columns=None if is_up else role) / "t.csv")
    assert [row["imdb_id"] for row in linked] == [f"Q{5000 + n}" for n in range(12)]
    assert bool(searches(server)) != is_up


def test_a_column_that_leaves_out_a_word_gets_the_longer_names(wikibase_of, link_files, tmp_path):
    names = [person(n).split()[0] for n in range(40)]
    towns = ([f"Q{100 + n}", name, "town", "Q1"] for n, name in enumerate(names) if n % 3 == 0)
    stations = ([f"Q{200 + n}", f"{name} Halt", "railway halt", "Q2"] for n, name in enumerate(names))
    server = wikibase_of([["id", "label", "description", "type"], *towns, *stations])
    table = write_rows(tmp_path / "t.csv", [["Halt"], *([name] for name in names)])
    linked = read_records(link_files(table, graph="wikidata") / "t.csv")
    local = read_records(link_files(table, graph=server.graph.location, output=tmp_path / "local") / "t.csv")
    assert [row["Halt_id"] for row in linked] == [row["Halt_id"] for row in local]
    assert Counter(row["Halt_id"][:2] for row in linked)["Q2"] > 30


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("Wtewael, Joachim Anthonisz", "Joachim Wtewael"),
        ("James Clyburn", "Jim Clyburn"),
        ("G?nter Grass", "Günter Grass"),
        ("Tomb Raider 3", "Tomb Raider III"),
        ("Dominican Rep.", "Dominican Republic"),
        ("Xargaret Atwood", "Margaret Atwood"),
        ("Bega, Cornelis", "Cornelis Pietersz Bega"),
    ],
)
def test_names_that_neither_an_exact_nor_a_fuzzy_search_finds(wikibase_of, cell, label, store):
    wikibase_of([["id", "label"], ["Q1", label], ["Q2", "Bega"]])
    with open_retriever("wikidata", load_settings(), store) as retriever:
        assert "Q1" in [hit.entity.id for hit in retriever.lookup.shortlists([Request(cell)])[0].hits]


@pytest.mark.parametrize("manner", TIME_OUTS)
def test_a_query_that_times_out_is_split(wikidata, manner):
    with connect() as graph:
        expected = exactly(graph)
    assert all(expected[:-1])
    wikidata.reset()
    wikidata.query_fault = lambda query: (
        TIME_OUTS[manner](wikidata.engine(query).body) if query.count('"@en') > 12 else None
    )
    with connect(force=True) as graph:
        assert exactly(graph) == expected
    assert len(wikidata.queries) > 6 and not wikidata.requests


def test_a_name_with_more_bearers_than_a_reply_holds_gives_the_best_known(wikibase_of, monkeypatch):
    monkeypatch.setattr(failover, "_MOST_ROWS", 30)
    monkeypatch.setattr(service, "MOST_NAMESAKES", 20)
    rows = [[f"Q{n}", "Untitled", "Q7" if n == 11 else "Q8", n] for n in range(10, 70)]
    wikibase_of([["id", "label", "type", "sitelinks"], *rows, ["Q1", "Guernica", "Q8", 1]])
    with connect() as graph:
        asked = [Search("Untitled", 3), Search("Guernica", 3), Search("Untitled", 3, types=(7,))]
        found = graph.search([each._replace(exact=True) for each in asked])
    assert [[hit.id for hit in hits] for hits in found] == [["Q69", "Q68", "Q67"], ["Q1"], ["Q11"]]


@pytest.mark.parametrize(
    "fault",
    [
        lambda: web.Response(status=503),
        lambda: web.Response(status=404),
        lambda: web.Response(status=504),
        lambda: web.Response(text="<html>"),
        lambda: web.Response(status=429, headers={"Retry-After": "3600"}),
        lambda: web.json_response({"results": {"bindings": []}}),
    ],
)
def test_while_the_service_is_down_the_api_answers(wikidata, link_files, fault, caplog):
    wikidata.query_fault = lambda _: fault()
    linked = read_records(link_files(EXAMPLES / "tables" / "films.csv", graph="wikidata") / "films.csv")
    assert linked[0]["Title_id"] and all(row["Director_id"] for row in linked[:5])
    assert len(wikidata.queries) <= 5 and caplog.text.count("searched for singly") == 1


def test_errors_are_spaced_to_stay_under_thirty_a_minute(wikidata, monkeypatch):
    monkeypatch.setattr(failover, "_MOST_ERRORS", 30)
    times = []
    wikidata.query_fault = lambda _: times.append(time.monotonic()) or (None if times[1:] else web.Response(status=502))
    with connect() as graph:
        assert exactly(graph, ["France"]) == [["Q142"]]
    assert times[1] - times[0] > 2


def test_what_the_service_lacks_comes_from_the_api(wikidata):
    wikidata.redirects = {"Q999999": "Q142"}
    with connect() as graph:
        assert {key: each.id for key, each in graph.entities([999999, 888888, 90]).items()} == {
            999999: "Q142",
            90: "Q90",
        }
        assert graph.objects([999999])[999999] == wikidata.graph.objects([142])[142]
    assert [sorted(each["ids"].split("|")) for each in wikidata.requests] == [["Q888888", "Q999999"]]


def test_the_label_of_a_type_that_the_service_lacks_costs_no_request(wikidata, store):
    with open_retriever("wikidata", load_settings(), store) as retriever:
        assert retriever.names([888888, 90]) == {888888: ("Q888888", ""), 90: ("Q90", "Paris")}
    assert not wikidata.requests


@pytest.mark.parametrize("label", ["PF3D7_0400200", "[CHM2007] HDC 636"])
def test_a_label_with_what_a_mention_is_cleaned_of_needs_no_search(wikibase_of, store, label):
    server = wikibase_of([["id", "label"], ["Q1", label]])
    with open_retriever("wikidata", load_settings(), store) as retriever:
        assert retriever.lookup.shortlists([Request(label)])[0].namesakes[0].id == "Q1"
    assert not server.requests


def test_a_lone_near_name_is_no_match_without_evidence(wikibase_of, link_files, tmp_path):
    rows = [[f"Q{10 + n}", person(n), "Q5", 30] for n in range(40)]
    wikibase_of([["id", "label", "type", "sitelinks"], *rows, ["Q1", "Mark Harmon", "Q5", 60], ["Q5", "human", "", 0]])
    table = write_rows(tmp_path / "t.csv", [["Director"], ["Mary Harron"], *([row[1]] for row in rows)])
    near, *others = read_records(link_files(table, graph="wikidata") / "t.csv")
    assert near["Director_match"] == "false" and {row["Director_match"] for row in others} == {"true"}


def test_a_short_column_of_surnames_is_searched_although_each_is_a_name(wikibase_of, link_files, tmp_path):
    persons = [[f"Q{10 + n}", person(n), "Q5", f"{1900 + n}-03-04"] for n in range(8)]
    towns = [[f"Q{50 + n}", person(n).split()[1], "Q6", ""] for n in range(8)]
    wikibase_of([["id", "label", "type", "P569"], *persons, *towns])
    table = write_rows(tmp_path / "t.csv", [["Who", "Born"], *([row[1].split()[1], row[3]] for row in persons)])
    found = read_records(link_files(table, graph="wikidata", explain=True) / "t.candidates.csv")
    assert [row["id"] for row in found if row["evidence"]] == [each[0] for each in persons]
    assert not any(row["match"] == "true" for row in found if not row["evidence"])


def test_cell_text_stays_a_literal(wikibase_of):
    texts = ['a" } ?item ?p ?name #', "back\\slash", "x\\u0022 y", "<b> {SERVICE}"]
    wikibase_of([["id", "label"], *([f"Q{n}", text] for n, text in enumerate(texts, 1))])
    with connect() as graph:
        assert exactly(graph, [*texts, "\0\n"]) == [["Q1"], ["Q2"], ["Q3"], ["Q4"], []]
        assert graph.identified(texts, None) == [[]] * 4


def test_another_wikibase_has_its_own_iris_and_properties(wikibase_of):
    server = wikibase_of(
        [["id", "label", "P1", "P2"], ["Q1", "Ada", "Q5", ""], ["Q5", "ship", "", "Q6"], ["Q6", "craft", "", ""]]
    )
    server.engine = oxigraph(server.as_store("https://wikibase.invalid/"))
    with connect(wikidata_type_property="P1", wikidata_subclass_property="P2") as graph:
        assert graph.search([Search("Ada", 20, exact=True)])[0][0].types == (5,)
        assert Hierarchy(graph, graph.profile.subclass_of).above([5], 2) == {5: {6: 1}}
        assert not graph.profile.people and not server.requests


@pytest.mark.parametrize("mark", ["\u200e", "\u00ad"])
@pytest.mark.parametrize("merges", [True, False])
def test_an_invisible_character_loses_no_bearer(wikibase_of, mark, merges):
    marked = f"Spring{mark}field"
    rows = [["Q1", marked, "town", f"nm{mark}12"], ["Q2", "Springfield", "film", "nm12"]]
    server = wikibase_of([["id", "label", "description", "P345"], *rows])
    if merges:
        server.engine = blazegraph("".join(wikibase_rdf.lines(server.entities())))
    with connect() as graph:
        assert exactly(graph, ["Springfield", marked]) == [["Q1", "Q2"][not merges :], ["Q1", "Q2"]]
        assert graph.entities([2])[2].label == "Springfield"
        for prop in (None, key_of("P345")):
            assert [key for key, _ in graph.identified(["nm12"], prop)[0]] == [1, 2][not merges :]


def test_what_an_earlier_release_cached_of_the_service_is_asked_again(wikibase_of, store):
    wikibase_of(people(1))
    kept = f"{Site(load_settings()).identity} answers"
    through(store.caches, "candidate_cache", f"{kept} name", [(person(0), (), "cased")], lambda _: [Hits([])], Hits)
    through(store.caches, "candidate_cache", f"{kept} holders None", ["nm1000"], lambda _: [([],)], tuple)
    through(store.caches, "object_cache", f"{kept} stated None", [1000], lambda _: [Item()], Item)
    with connect() as graph:
        assert exactly(graph, [person(0)]) == [["Q1000", "Q5000"]]
        assert graph.identified(["nm1000"], None) == [[(1000, key_of("P345"))]]
        assert graph.literals([1000])[1000][0]


@given(st.integers(-4712, 9000), st.integers(1, 12), st.integers(1, 28))
@example(-43, 3, 15)
@example(0, 2, 29)
@example(1, 1, 1)
@example(1500, 2, 29)
def test_a_julian_date_comes_back_as_it_was_written(year, month, day):
    """The years are XSD's, which has a year 0."""
    stored = "{}-{:02}-{:02}".format(*wikibase_rdf._gregorian(year, month, day))
    written = rdf_values.json_time(stored, 11, "http://www.wikidata.org/entity/Q1985786")["time"]
    assert written == f"{year - (year <= 0):+}-{month:02}-{day:02}"


@pytest.mark.parametrize(
    ("stored", "written"),
    [("1582-10-15", "+1582-10-05"), ("-0043-03-13", "-44-03-15"), ("-9000-03-13", "-9001-03-13")],
)
def test_julian_dates_that_are_known_or_too_early_for_wikibase_to_convert(stored, written):
    assert rdf_values.json_time(stored, 11, "http://www.wikidata.org/entity/Q1985786")["time"] == written


def _claim(value, rank="normal", datatype=""):
    snak = {"snaktype": "value", "datavalue": {"value": value}} if value else {"snaktype": "somevalue"}
    return {"rank": rank, "mainsnak": snak | {"datatype": datatype}}


def _entities():
    """One with every kind of value and, with TEST_DATA, the real lines of a dump."""
    julian, entity = {"calendarmodel": "http://www.wikidata.org/entity/Q1985786"}, "http://www.wikidata.org/entity/"
    claims = {
        "P31": [
            _claim({"id": "Q5"}),
            _claim({"id": "Q6"}, "preferred"),
            _claim({"id": "Q7"}, "deprecated"),
            _claim(None),
        ],
        "P569": [
            _claim({"time": "+1564-04-23T00:00:00Z", "precision": 11} | julian),
            _claim({"time": "-0044-03-15T00:00:00Z", "precision": 11} | julian),
            _claim({"time": "+1952-00-00T00:00:00Z", "precision": 9}),
            _claim({"time": "-0044-00-00T00:00:00Z", "precision": 9}),
        ],
        "P2046": [_claim({"amount": "+10.38", "unit": f"{entity}Q712226"}), _claim({"amount": "+7", "unit": "1"})],
        "P625": [_claim({"latitude": 48.85, "longitude": -2.35})],
        "P18": [_claim("A café.jpg", datatype="commonsMedia")],
        "P856": [_claim("https://lab.invalid/a?b=c", datatype="url")],
        "P1448": [_claim({"text": "Ville", "language": "fr"}), _claim("00712a")],
    }
    yield {"id": "Q77", "labels": {"mul": {"language": "mul", "value": "All kinds"}}, "claims": claims}
    if data := os.environ.get("TEST_DATA"):
        with bz2.open(Path(data) / "recorded/wikidata-dump/sample_wikidata_items.json.bz2", "rt") as lines:
            yield from (json.loads(line.rstrip(",\n")) for line in lines if line.startswith("{"))


def _in_any_order(card, objects, literals):
    stated = np.frombuffer(objects[0] + literals[0], STATEMENT).tolist()
    texts = sorted(literals[1].split(TEXT_SEPARATOR)[:-1])
    values = sorted((*each[:3], round(each[3], 4)) for each in stated)
    return card.names[:1], sorted(card.names), card.description, sorted(card.types), card.sitelinks, values, texts


@pytest.mark.parametrize("engine", ["oxigraph", pytest.param("virtuoso", marks=pytest.mark.slow)])
def test_an_entity_is_the_same_from_the_service_as_from_its_json(wikidata, engine, tmp_path, store):
    entities = list(_entities())
    (triples := tmp_path / "graph.nt").write_text("".join(wikibase_rdf.lines(entities)))
    with virtuoso(tmp_path / "v", [triples]) if engine == "virtuoso" else nullcontext() as url:
        wikidata.engine = behind(url) if url else oxigraph(loaded(triples))
        site = Site(load_settings())
        with closing(service.QueryService(site, failover.Failover(site, load_settings(), store))) as asked:
            items = asked.items([key_of(each["id"]) for each in entities])
            assert asked.named([["All kinds"]], [6])[0].found == [(77, "All kinds")]
            assert asked.holders(["00712a"], None) == asked.holders(["00712a"], key_of("P1448")) == [[(77, -1448)]]
    for entity, item in zip(entities, items, strict=True):
        expected = read_entity(msgspec.json.decode(json.dumps(entity), type=WikibaseEntity), ["en", "mul"])
        assert _in_any_order(item.card, item.objects, item.literals) == _in_any_order(*expected), entity["id"]
