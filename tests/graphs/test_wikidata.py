"""The live source, against a loopback server that has Wikidata's rules."""

import json
import logging
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import formatdate
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.graphs.sources.wikidata.api import read_answer, retry_after
from alligator_tasks.graphs.sources.wikidata.graph import full_text_query, read_hits, read_items
from alligator_tasks.graphs.wikibase.profile import HUMAN
from alligator_tasks.settings import load_settings
from alligator_tasks.store.budget import Budget, Lease
from tests.support.files import ALLIGATOR, EXAMPLES, read_records, write_rows
from tests.support.wikidata_server import CONTACT, WikidataServer, error

FRANCE = Search("France", 20)


@pytest.fixture
def server(example_index, monkeypatch):
    with closing(WikidataServer(example_index)) as server:
        monkeypatch.setenv("ALLIGATOR_WIKIDATA_URL", server.url)
        monkeypatch.setenv("ALLIGATOR_WIKIDATA_CONTACT", CONTACT)
        monkeypatch.setenv("ALLIGATOR_WIKIDATA_REQUESTS_PER_MINUTE", str(server.limit))
        yield server
    assert server.breaches == []


def connect(**settings):
    return closing(open_graph("wikidata", load_settings(settings)))


@pytest.fixture
def graph(server):
    with connect() as graph:
        yield graph


def test_it_links_like_the_index_with_few_requests_and_says_how_long_first(server, link_files, tmp_path, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    announced = []
    server.fault = lambda request: announced.append("expect about 1 min" in caplog.text)
    live = link_files(EXAMPLES / "tables", graph="wikidata", output=tmp_path / "live")
    local, names = link_files(EXAMPLES / "tables"), set()
    for path in local.glob("*.csv"):
        for ours, theirs in zip(read_records(live / path.name), read_records(path), strict=True):
            matched = [name.removesuffix("_match") for name in theirs if theirs[name] == "true"]
            matched = [each for each in matched if theirs[each] == theirs[f"{each}_name"]]
            assert [ours[f"{each}_id"] for each in matched] == [theirs[f"{each}_id"] for each in matched]
            names.update(theirs[each] for each in matched)
    assert all(announced)
    assert 40 < len(names) < len(server.requests) < 2 * len(names)
    asked = len(server.requests)
    link_files(EXAMPLES / "tables", graph="wikidata", force=True, output=tmp_path / "live")
    assert len(server.requests) == asked


def test_four_processes_share_one_budget(server, tmp_path, monkeypatch, store):
    server.limit, server.window, server.latency = 25, 1.0, 0.3
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_REQUESTS_PER_MINUTE", "1200")

    def fault(request):
        # While it is slow, the limit on requests in flight binds; afterwards, the rate does.
        if len(server.requests) > 15 and server.latency:
            server.latency = 0
            return error("maxlag", {"Retry-After": "1"})

    server.fault = fault
    command = [ALLIGATOR, "link", "--graph", "wikidata", "--output", "none", "--target-columns", '{"NE": {"0": "LOC"}}']
    tables = [write_rows(tmp_path / f"{n}.csv", [["Place"], *([f"Place {n}{m}"] for m in range(8))]) for n in range(4)]
    runs = [subprocess.Popen([*command, table], stdout=subprocess.DEVNULL) for table in tables]
    assert [run.wait(100) for run in runs] == [0] * 4
    assert len(server.requests) > 32
    assert server.most_in_flight > 1


def test_the_budget_spaces_requests_and_frees_a_dead_workers_lane(each_server, store):
    def take(budget):
        while not isinstance(lease := budget.take(), Lease):
            time.sleep(lease)
        return lease.until

    with ThreadPoolExecutor(6) as pool:
        times = sorted(pool.map(take, [Budget(store.db, "site", 0.02, 3, 0.3) for _ in range(6)]))
    assert all(times[at + 1] - times[at] > 0.0199 for at in range(5))
    assert all(times[at + 3] - times[at] > 0.299 for at in range(3))


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: web.Response(status=429, text="<html>"),
        lambda: web.Response(status=503),
        lambda: web.Response(status=502),
        lambda: web.Response(text="<html>"),
        lambda: web.json_response({"warnings": {}}),
        *(lambda code=code: error(code) for code in ("maxlag", "ratelimited", "internal_api_error_DBQueryError")),
    ],
)
def test_a_refusal_is_retried_and_never_taken_for_no_match(server, refusal):
    with connect(wikidata_patience=0.2) as graph:
        server.fault = lambda _: refusal() if len(server.requests) % 2 else None
        assert graph.search([FRANCE])[0][0].id == "Q142"
        server.fault = lambda _: refusal()
        with pytest.raises(GraphUnavailableError):
            graph.search([Search("Paris", 20)])


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (lambda: web.Response(status=403), "check wikidata_contact"),
        (lambda: web.Response(status=301, headers={"Location": "/new/api.php?a=b"}), "pointing to /new/api.php; check"),
        (lambda: error("badvalue"), "badvalue"),
        (lambda: error("maxlag", {"Retry-After": "3600"}), "longer than wikidata_patience"),
    ],
)
def test_a_lasting_refusal_is_not_retried(server, graph, refusal, message):
    server.fault = lambda _: refusal()
    with pytest.raises(GraphError, match=message):
        graph.search([FRANCE])
    assert len(server.requests) == 1


def test_retry_after_in_seconds_or_as_a_date():
    assert (retry_after("7"), retry_after(""), retry_after("soon")) == (7, 0, 0)
    assert 58 < retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60


@pytest.mark.parametrize("contact", [None, "me", "a@example.org\r\nX-Evil: 1"])
def test_nothing_is_sent_without_a_contact(server, monkeypatch, contact):
    monkeypatch.delenv("ALLIGATOR_WIKIDATA_CONTACT")
    with pytest.raises(SettingsError, match="--wikidata-contact"):
        connect(wikidata_contact=contact)
    assert not server.requests


def test_redirects_missing_and_malformed_ids_and_mul_labels(server, graph):
    server.redirects = {"Q999999": "Q142"}
    found = graph.entities([999999, 888888, 10**12, 30])
    assert {key: (each.id, each.label) for key, each in found.items()} == {
        999999: ("Q142", "France"),
        30: ("Q30", server.graph.entities([30])[30].label),
    }
    assert graph.literals([30]) == server.graph.literals([30])


def test_follow_up_searches_and_statements_cost_no_request(server, graph):
    (hits,) = graph.search([Search("James", 20)])
    assert graph.search([Search("James", 400), Search("James", 20, types=(HUMAN,))]) == [hits, hits]
    assert graph.objects([hits[0].key])[hits[0].key] == server.graph.objects([hits[0].key])[hits[0].key]
    assert [each["action"] for each in server.requests] == ["wbsearchentities", "wbgetentities"]


def test_search_syntax_in_a_cell_is_text(graph):
    texts = ['"Cameron" -Jmaes*', "!Camerun: Jamez?", "intitle:x OR \\ y~3", "x " * 200, "\x1f|\0"]
    found = graph.search([Search(text, 20, fuzzy) for text in texts for fuzzy in (True, False)])
    assert [[hit.name for hit in hits] for hits in found[2:]] == [["James Cameron"], *[[]] * 7]


@given(st.text(max_size=400), st.booleans())
def test_a_full_text_query_is_short_and_only_words(text, fuzzy):
    query = full_text_query(Search(text, 20, fuzzy))
    assert len(query) <= 300
    for word in query.split():
        assert not set(word.removesuffix("~")) & set('"*?~\\:!-|()') and word not in ("AND", "OR", "NOT")


def test_recorded_replies():
    if "TEST_DATA" not in os.environ:
        pytest.skip("TEST_DATA is not set")
    paths = (Path(os.environ["TEST_DATA"]) / "recorded" / "wikidata-api").glob("*.json")
    raw = {path.stem: path.read_bytes() for path in paths}
    answers = {name: read_answer(content) for name, content in raw.items()}
    assert {answers[name].error.code for name in raw if "maxlag" in name} == {"maxlag"}
    assert answers["wbgetentities-bogus"].error.code == answers["error"].error.code == "no-such-entity"
    assert answers["warnings"].error is None
    assert read_hits(answers["wbsearchentities-abc"]).found[0] == (169889, "ABC")
    assert read_hits(answers["wbsearchentities-empty"]).found == []
    assert read_hits(answers["cirrus_search_response"]).found == [(1, "")]
    cards = {}
    for name in (name for name in raw if answers[name].entities):
        given = json.loads(raw[name])["entities"]
        for asked, item in read_items(answers[name], list(given), ["en", "mul"]).items():
            assert (item.card is None) == ("missing" in given[asked])
            cards[asked] = item.card
    assert (cards["Q42"].names[0], HUMAN in cards["Q42"].types) == ("Douglas Adams", True)
