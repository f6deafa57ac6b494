"""The live source without a query service, against a loopback server that has Wikidata's rules."""

import json
import logging
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from email.utils import formatdate
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.graphs.sources.wikidata import api, rate_limits
from alligator_tasks.graphs.sources.wikidata.api import read_answer, read_hits, read_items
from alligator_tasks.graphs.sources.wikidata.site import Site
from alligator_tasks.graphs.sources.wikidata.spellings import full_text_query
from alligator_tasks.graphs.wikibase.profile import HUMAN
from alligator_tasks.plumbing.http import retry_after
from alligator_tasks.settings import load_settings
from alligator_tasks.store.budget import Budget, Lease
from tests.support.files import ALLIGATOR, EXAMPLES, read_records, write_rows
from tests.support.loopback import LoopbackServer
from tests.support.wikidata_server import error, timed_out_search

FRANCE = Search("France", 20)


@pytest.fixture
def server(wikidata, monkeypatch):
    monkeypatch.delenv("ALLIGATOR_WIKIDATA_SPARQL_URL")
    return wikidata


def connect(**settings):
    return closing(open_graph("wikidata", load_settings(settings)))


@pytest.fixture
def graph(server):
    with connect() as graph:
        yield graph


def test_it_links_like_the_index_with_few_requests_and_says_how_long_first(server, link_files, tmp_path, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    announced = []
    server.fault = lambda request: announced.append("one by one; expect about" in caplog.text)
    live = link_files(EXAMPLES / "tables", graph="wikidata", output=tmp_path / "live")
    local, names = link_files(EXAMPLES / "tables"), set()
    for path in (local / each.name for each in (EXAMPLES / "tables").iterdir()):
        for ours, theirs in zip(read_records(live / path.name), read_records(path), strict=True):
            matched = [name.removesuffix("_match") for name in theirs if theirs[name] == "true"]
            matched = [each for each in matched if theirs[each] == theirs[f"{each}_name"]]
            assert [ours[f"{each}_id"] for each in matched] == [theirs[f"{each}_id"] for each in matched]
            names.update(theirs[each] for each in matched)
    assert all(announced)
    assert 40 < len(names) < len(server.requests) < 2 * len(names)
    asked = len(server.requests)
    link_files(EXAMPLES / "tables", graph="wikidata", match_threshold=0.9, output=tmp_path / "live")
    assert len(server.requests) == asked
    link_files(EXAMPLES / "tables", graph="wikidata", force=True, output=tmp_path / "live")
    assert len(server.requests) > 1.8 * asked


@pytest.mark.slow
def test_four_processes_share_one_budget(server, tmp_path, monkeypatch, store):
    server.limit, server.window, server.latency = 25, 1.0, lambda: 0.3
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_REQUESTS_PER_MINUTE", "1200")

    def fault(request):
        # While it is slow, the limit on requests in flight binds; afterwards, the rate does.
        if len(server.requests) > 15 and server.latency():
            server.latency = lambda: 0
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
    assert [retry_after({"Retry-After": each}) for each in ("7", "", "soon")] == [7, 0, 0]
    assert 58 < retry_after({"Retry-After": formatdate(time.time() + 60, usegmt=True)}) <= 60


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
    query = full_text_query(text, 8 * fuzzy)
    assert len(query) <= 300
    for word in query.split():
        assert not set(word.removesuffix("~")) & set('"*?~\\:!-|()') and word not in ("AND", "OR", "NOT")


def test_the_lag_of_the_query_service_does_not_hold_up_a_reader(server):
    server.query_service_lags = True
    with connect(wikidata_patience=0.2) as graph:
        assert graph.search([FRANCE])[0][0].id == "Q142"
    assert ["maxlag" in each for each in server.requests] == [True, False, False]


def test_entities_that_did_not_fit_into_a_reply_are_asked_for_again(server, graph):
    keys = [each.key for each in server.graph.sample(40)]
    server.reply_bytes = max(len(json.dumps(each)) for each in server.entities()) * 3
    assert graph.objects(keys) == server.graph.objects(keys)
    assert len(server.requests) > 2


@pytest.mark.parametrize("longer", [30, 70])
def test_an_exact_name_is_found_behind_better_known_longer_ones(wikibase_of, longer):
    rows = [["Q1", "Lund", 0], *([f"Q{n}", f"Lund {n} Prize", 200] for n in range(2, 2 + longer))]
    wikibase_of([["id", "label", "sitelinks"], *rows])
    with connect(wikidata_sparql_url="none") as graph:
        assert graph.search([Search("Lund", 20)])[0][0].id == "Q1"


def test_a_search_that_timed_out_is_neither_not_found_nor_kept(server):
    misspelt = Search("Frnace", 20, fuzzy=True)
    server.fault = lambda _: timed_out_search()
    with connect() as graph, pytest.raises(GraphUnavailableError, match="timed out"):
        graph.search([misspelt])
    server.fault = None
    with connect() as graph:
        assert graph.search([misspelt])[0][0].id == "Q142"


def test_a_query_that_is_too_complex_is_asked_with_fewer_fuzzy_words(wikibase_of):
    title = "Seventeen Wonderful Little Stories About Several Rather Extraordinary Northern Lighthouse Keepers"
    wikibase_of([["id", "label"], ["Q1", title]]).most_fuzzy_words = 3
    with connect() as graph:
        assert [hit.id for hit in graph.search([Search(title.replace("Extrao", "Extro"), 20, fuzzy=True)])[0]] == ["Q1"]


@pytest.mark.parametrize("search", [{}, {"fuzzy": True}, {"exact": True}])
@pytest.mark.parametrize("service", [{}, {"wikidata_sparql_url": "none"}])
def test_apostrophes_as_people_type_them(wikibase_of, search, service):
    wikibase_of([["id", "label"], ["Q1", "Cabinet de l'Estampe"], ["Q2", "Musée d'Histoire"]])
    with connect(**service) as graph:
        found = graph.search([Search(text, 20, **search) for text in ("Cabinet de l’Estampe", "Musée d' Histoire")])
    assert [[hit.id for hit in hits] for hits in found] == [["Q1"], ["Q2"]]


def test_proxy_variables_are_followed_except_to_loopback(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    hosts = set()
    server.fault = lambda request: hosts.add(request.host)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/w/api.php"))
    with connect(wikidata_url="http://wikibase.invalid/w/api.php") as graph:
        assert graph.search([FRANCE])[0][0].id == "Q142"
    assert hosts == {"wikibase.invalid"}
    with closing(proxy := LoopbackServer()):
        monkeypatch.setenv("http_proxy", proxy.serve([]))
        with connect() as graph:
            assert graph.search([FRANCE])[0][0].id == "Q142"


@pytest.mark.parametrize(
    ("contact", "refusal"),
    [
        *((each, "is an example") for each in ("you@example.org", "a@mail.example.com", "https://example.net/me")),
        *((each, "not recognise") for each in ("User:Foo", "me@163.com", "me@g.u-tokyo.ac.jp", "a" * 500 + "@b.org")),
        *((each, None) for each in ("me@uni.ac.jp", "https://lab.org/me", "[[User:Foo]]", "me@example.community")),
    ],
)
def test_wikimedia_gets_only_a_contact_that_it_will_count(contact, refusal):
    with pytest.raises(SettingsError, match=refusal) if refusal else nullcontext():
        assert contact in rate_limits.user_agent(contact, "https://www.wikidata.org/w/api.php")
    assert contact in rate_limits.user_agent(contact, "https://notwikidata.org/w/api.php")


def test_on_wikimedia_requests_go_singly_with_a_rest_after_a_slow_one(server, monkeypatch):
    monkeypatch.setattr(rate_limits, "WIKIMEDIA", ("127.0.0.1",))
    monkeypatch.setattr(api, "_ROBOT_REST", 0.5)
    server.robot_policy, server.latency = 0.5, lambda: 1.05 if len(server.requests) == 2 else 0.02
    with connect() as graph:
        assert all(graph.search([Search(name, 20) for name in ("France", "Paris", "Titanic", "Japan")]))
    assert server.most_in_flight == 1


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
        for asked, item in read_items(answers[name], Site(load_settings())).items():
            assert (item.card is None) == ("missing" in given[asked])
            cards[asked] = item.card
    assert (cards["Q42"].names[0], HUMAN in cards["Q42"].types) == ("Douglas Adams", True)
