"""Indexes from SPARQL endpoints, against real engines."""

import json
import os
from contextlib import closing

import pyoxigraph
import pytest
from aiohttp import web

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.rdf import endpoint
from alligator_tasks.settings import load_settings
from tests.support.engine_habits import slow_plan
from tests.support.rdf_graphs import EX, FIRM, THESAURUS, facts_in, ids_found, turtle
from tests.support.sparql_server import JSON, SparqlServer, loaded, oxigraph, virtuoso

# Many subjects, some outside ASCII, and one with more triples than a capped answer holds.
MANY = "".join(
    f'<{EX}{"éあz"[n % 3]}{n}> rdfs:label "Thing {n}" . :hub :has <{EX}{"éあz"[n % 3]}{n}> .\n' for n in range(90)
)
HUB = ':hub rdfs:label "Hub"; :address [ :town "Leeds" ] .'


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """The file, and the identity of its index."""
    path = turtle(tmp_path_factory.mktemp("graph") / "graph.ttl", THESAURUS, FIRM, MANY, HUB)
    return path, build_index([path], path.parent / "index").identity


@pytest.fixture
def server(graph):
    with closing(SparqlServer(oxigraph(loaded(graph[0])))) as served:
        yield served


@pytest.fixture
def build(tmp_path):
    return lambda url: build_index([f"sparql:{url}"], tmp_path / "index", settings=load_settings())


def changed(server, change):
    def fault(query):
        answer = json.loads(server.engine(query).body)
        answer["results"]["bindings"] = change(query, answer["results"]["bindings"])
        return web.json_response(answer)

    server.fault = fault


def test_an_endpoint_gives_the_index_that_its_file_does(graph, server, build):
    assert build(server.url).identity == graph[1]
    assert len(server.queries) < 10 and not any(map(slow_plan, server.queries))


@pytest.mark.parametrize("cap", [20, 64])
def test_a_silent_row_cap_loses_nothing(graph, server, build, cap):
    changed(server, lambda query, rows: rows[:cap])
    assert build(server.url).identity == graph[1]


@pytest.mark.parametrize("status", [200, 504])
def test_long_answers_that_break_off_or_time_out_are_asked_for_in_parts(graph, server, build, status):
    def fault(query):
        body = server.engine(query).body
        return web.Response(status=status, body=body[:6000], content_type=JSON) if len(body) > 6000 else None

    server.fault = fault
    assert build(server.url).identity == graph[1]


def test_a_listing_that_ends_early_is_not_taken_for_the_whole(server, build):
    changed(server, lambda query, rows: rows if "ORDER BY" not in query else rows[:50] if '> ""' in query else [])
    with pytest.raises(GraphUnavailableError, match=r"counts 1\d\d subjects, but listed only 50"):
        build(server.url)


def test_a_service_that_never_gives_a_whole_answer_fails_the_build(server, build):
    changed(server, lambda query, rows: rows[:-1] if "UNION" in query else rows)
    with pytest.raises(GraphUnavailableError, match="left rows out of an answer, even for a small part of"):
        build(server.url)


@pytest.mark.parametrize("days", [0, 2])
def test_reading_resumes_after_an_outage_for_a_day(graph, server, build, tmp_path, monkeypatch, days):
    monkeypatch.setattr(endpoint, "_FIRST_BATCH", 10)
    server.fault = lambda query: web.Response(status=503) if len(server.queries) > 6 else None
    with pytest.raises(GraphUnavailableError):
        build(server.url)
    for journal in (tmp_path / "index" / ".partial").iterdir():
        os.utime(journal, (then := journal.stat().st_mtime - days * 24 * 3600, then))
    first, server.fault, server.queries = server.queries[3].split("VALUES ?s { ")[1].split()[0], None, []
    assert build(server.url).identity == graph[1]
    assert any(first in query for query in server.queries) == bool(days)


def test_named_graphs(graph, build, tmp_path):
    store = pyoxigraph.Store()
    store.load(path=graph[0], to_graph=pyoxigraph.NamedNode("urn:one"))
    store.load(path=turtle(tmp_path / "two.ttl", ':x rdfs:label "X" .'), to_graph=pyoxigraph.NamedNode("urn:two"))
    with closing(SparqlServer(oxigraph(store))) as server:
        build(server.url)
        assert [ids_found(tmp_path / "index", name) for name in ("X", "Hub")] == [[EX + "x"], [EX + "hub"]]
        assert build(f"{server.url}?default-graph-uri=urn%3Aone").identity == graph[1]


def test_an_iri_that_no_query_can_spell_stays_text(build, tmp_path):
    odd = "urn:a b> } #"
    (store := pyoxigraph.Store()).load(
        '<urn:a\\u0020b\\u003E\\u0020\\u007D\\u0020#> <urn:name> "Odd" .\n<urn:c> <urn:name> "Plain" .',
        pyoxigraph.RdfFormat.N_TRIPLES,
        lenient=True,
    )
    with closing(SparqlServer(oxigraph(store))) as server:
        build(server.url)
    assert [ids_found(tmp_path / "index", name) for name in ("Odd", "Plain")] == [[odd], ["urn:c"]]


def test_a_wrong_url_is_named_without_its_password(server, build, tmp_path):
    with pytest.raises(GraphError, match="HTTP 404; is that the URL of a SPARQL endpoint"):
        build(server.url + "x")
    for url in (server.url.replace("//", "//me:secret@"), server.url + "?token=secret", "http://["):
        with pytest.raises(SettingsError) as refusal:
            build(url)
        assert "secret" not in str(refusal.value)
    with pytest.raises(SettingsError, match="put sparql: before its URL"):
        build_index([server.url], tmp_path / "index")
    assert not server.queries


@pytest.mark.slow
def test_virtuoso_with_its_row_cap(graph, build, tmp_path):
    with virtuoso(tmp_path / "virtuoso", [graph[0]], most_rows=60) as url:
        assert build(f"{url}?default-graph-uri=urn:graph").identity == graph[1]
        build(url)  # With its own graphs.
    assert len(facts_in(tmp_path / "index", EX + "hub")["has"]) == 90
    assert ids_found(tmp_path / "index", "Thing 1") == [EX + "あ1"]
