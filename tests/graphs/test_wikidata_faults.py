"""The live source while its query services change, fail, time out and throttle."""

import random
import re
import time
from collections import Counter

import numpy as np
import pytest
from aiohttp import web

from alligator_tasks.candidates.probing import read_tables
from alligator_tasks.candidates.retriever import open_retriever
from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.graphs.sources.wikidata import site
from alligator_tasks.linking.entities import STATEMENT, key_of
from alligator_tasks.linking.reading.sample import Sample
from alligator_tasks.settings import WIKIDATA_URL, Settings, load_settings
from tests.graphs.test_wikidata_service import connect, exactly, people, person, searches
from tests.support.engine_habits import TIME_OUTS, banned, not_yet_open, throttled
from tests.support.files import read_records, write_rows
from tests.support.wikidata_server import ARTICLE, CONTACT, THROTTLED_FOR_A_BAN

FRANCE, JAPAN = [["Q142"]], [["Q17"]]
DOI, PUBMED = "P356", "P698"


def time_out(_=None):
    return TIME_OUTS["Blazegraph"](b"")


def items_in(query):
    return set(re.findall(r"wd:(Q\d+)", query))


def values_in(literals):
    """In any order."""
    return {key: sorted(np.frombuffer(packed, STATEMENT).tolist()) for key, (packed, _) in literals.items()}


def is_for_statements(query):
    return "/value/P" in query


@pytest.fixture
def with_both(monkeypatch):
    def point_at(server):
        monkeypatch.setenv("ALLIGATOR_WIKIDATA_SPARQL_URL", f"{server.next_url}, {server.sparql_url}")
        return server

    return point_at


@pytest.fixture
def both(wikidata, with_both):
    return with_both(wikidata)


def test_only_wikidata_itself_has_query_services_by_default():
    own = site.Site(Settings())
    assert own.sparql_urls == ["https://query-next.wikidata.org/sparql", "https://query.wikidata.org/sparql"]
    assert [url.replace("-scholarly", "") for url in own.scholarly_urls] == own.sparql_urls
    for other in (Settings(wikidata_url="http://127.0.0.1/w/api.php"), Settings(wikidata_sparql_url="none")):
        assert site.Site(other).sparql_urls == site.Site(other).scholarly_urls == []


def test_a_test_without_a_server_of_its_own_has_no_address_to_call():
    settings = load_settings({"wikidata_contact": CONTACT})
    assert settings.wikidata_url != WIKIDATA_URL
    assert site.Site(settings).sparql_urls == site.Site(settings).scholarly_urls == []
    with pytest.raises(SettingsError, match="wikidata_url must be"):
        open_graph("wikidata", settings)


def test_the_first_service_that_works_is_the_only_one_asked(both):
    with connect() as graph:
        assert exactly(graph, ["France"]) == FRANCE
    assert set(both.asked) == {"next"}


@pytest.mark.parametrize(
    "fault",
    [
        not_yet_open,
        lambda: web.Response(status=404),
        lambda: web.Response(status=410),
        lambda: web.Response(status=301, headers={"Location": "/retired"}),
        lambda: web.Response(status=502),
        lambda: web.Response(text="<html>"),
        lambda: web.json_response({"results": {"bindings": []}}),
        time_out,
    ],
)
def test_a_service_that_is_closed_gone_or_failing_is_passed_over_also_by_the_next_worker(both, fault):
    both.service_faults["next"] = lambda _: fault()
    with connect() as graph:
        assert exactly(graph, ["France"]) == FRANCE
    both.asked.clear()
    with connect() as graph:
        assert exactly(graph, ["Japan"]) == JAPAN
    assert set(both.asked) == {"present"} and not both.requests


def test_a_service_is_tried_again_after_a_while(both, monkeypatch):
    both.service_faults["next"] = lambda _: not_yet_open()
    with connect() as graph:
        exactly(graph, ["France"])
        both.reset()
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 3600)
        assert exactly(graph, ["Japan"]) == JAPAN
    assert set(both.asked) == {"next"}


def test_a_new_run_tries_a_service_that_was_down_before_it_settles_for_the_api(both):
    both.query_fault = lambda _: web.Response(status=404)
    with connect() as graph:
        assert exactly(graph, ["France"])[0]
    both.reset()
    with connect() as graph:
        assert exactly(graph, ["Japan"]) == JAPAN
    assert not both.requests


@pytest.mark.parametrize("refusal", [lambda: throttled(3600), banned, lambda: web.Response(status=403)])
def test_neither_throttling_nor_a_ban_is_got_round(both, refusal):
    both.service_faults["next"] = lambda _: refusal()
    for name, entity in (("France", "Q142"), ("Japan", "Q17")):
        with connect() as graph:
            assert entity in exactly(graph, [name])[0]
    assert both.asked == ["next"]


def test_a_ban_is_kept_to_its_end(both, monkeypatch):
    both.query_fault = lambda _: banned(time.strftime("%Y-%m-%dT%H:%M:%S.5Z", time.gmtime(time.time() + 24 * 3600)))
    now, asked = time.time, []
    for hours, name in ((0, "France"), (23, "Japan"), (25, "Paris")):
        monkeypatch.setattr(time, "time", lambda hours=hours: now() + hours * 3600)
        with connect() as graph:
            exactly(graph, [name])
        both.query_fault = None
        asked.append(len(both.asked))
    assert asked[0] == asked[1] == 1 < asked[2]


def test_workers_together_stop_well_before_throttling_earns_a_ban(both):
    both.query_fault = lambda _: throttled() if len(both.queries) % 5 else None
    for worker in range(6):
        with connect() as graph:
            for number in range(4):
                exactly(graph, [person(10 * worker + number)])
    assert 10 < both.throttled <= THROTTLED_FOR_A_BAN / 4 and set(both.asked) == {"next"}


def test_with_no_service_the_warning_says_how_much_slower_it_is(both, caplog):
    both.query_fault = lambda _: web.Response(status=410)
    with connect(wikidata_requests_per_minute=2000) as graph:
        assert "Q142" in exactly(graph, ["France"])[0]
    assert re.search(r"HTTP 410.*searched for singly: about 1 min for 1,000 names, where .* 30 s", caplog.text)


def test_after_a_time_out_the_batches_stay_small(wikibase_of):
    server, keys = wikibase_of(people(300)), [*range(1000, 1300), *range(5000, 5300)]
    server.query_fault = lambda query: time_out() if is_for_statements(query) and len(items_in(query)) > 40 else None
    with connect() as graph:
        found = graph.literals(keys[:300]) | graph.literals(keys[300:])
    assert values_in(found) == values_in(server.graph.literals(keys)) and not server.requests
    assert sum(len(items_in(each)) > 40 for each in filter(is_for_statements, server.queries)) <= 3


def test_one_name_that_times_out_holds_up_no_other(wikibase_of):
    server, names = wikibase_of(people(90)), list(map(person, range(90)))
    server.query_fault = lambda query: time_out() if f'"{names[0]}"' in query else None
    with connect() as graph:
        assert exactly(graph, names[:40]) == [[f"Q{1000 + n}", f"Q{5000 + n}"] for n in range(40)]
        assert [each["search"] for each in searches(server)] == names[:1]
        server.reset()
        assert all(exactly(graph, names[40:]))
    assert len(server.queries) == 2 and not server.requests


def test_statements_that_still_time_out_come_from_the_api_and_names_from_the_service(wikibase_of):
    server, keys = wikibase_of(people(300)), list(range(1000, 1300))
    server.query_fault = lambda query: time_out() if is_for_statements(query) else None
    with connect() as graph:
        assert values_in(graph.literals(keys)) == values_in(server.graph.literals(keys))
        assert exactly(graph, [person(7)]) == [["Q1007", "Q5007"]]
    assert sum(map(is_for_statements, server.queries)) <= 8 and not searches(server)


def test_a_kind_of_query_that_one_engine_cannot_finish_goes_to_the_other(wikibase_of, with_both):
    server, keys = with_both(wikibase_of(people(300))), list(range(1000, 1300))
    server.service_faults["next"] = lambda query: TIME_OUTS["QLever"](b"") if is_for_statements(query) else None
    with connect() as graph:
        assert values_in(graph.literals(keys)) == values_in(server.graph.literals(keys))
    assert not server.requests


def test_row_numbers_are_not_asked_about(wikibase_of, link_files, tmp_path):
    server = wikibase_of(people(40))
    table = write_rows(tmp_path / "t.csv", [["id", "Name"], *([n + 1, person(n)] for n in range(40))])
    assert all(row["Name_id"] for row in read_records(link_files(table, graph="wikidata") / "t.csv"))
    assert not any('?item ?claim "' in each for each in server.queries)


def test_a_small_number_is_found_under_a_given_property_and_a_padded_code_under_any(wikibase_of):
    wikibase_of([["id", "label", "P882"], ["Q1", "Autauga", "01001"], ["Q2", "Baldwin", "007"]])
    with connect() as graph:
        assert graph.identified(["007", "01001"], None) == [[], [(1, key_of("P882"))]]
        assert graph.identified(["007"], key_of("P882")) == [[(2, key_of("P882"))]]


@pytest.fixture
def articles(wikibase_of, monkeypatch):
    """Wikidata has each DOI in capitals. Some are of books, which the main service has."""
    rows = (
        [f"Q{100 + n}", f"On {person(n)}", ARTICLE if n > 1 else "Q571", f"10.1371/PONE.{n}A", f"0{2_000_000 + n}"]
        for n in range(12)
    )
    server = wikibase_of([["id", "label", "type", DOI, PUBMED], *rows])
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_SCHOLARLY_URL", server.scholarly_url)
    return server


@pytest.mark.parametrize("scholarly", ["up", "down", "none"])
def test_a_column_of_dois_finds_its_articles(articles, link_files, tmp_path, scholarly):
    if scholarly == "down":
        articles.service_faults["scholarly"] = lambda _: web.Response(status=502)
    table = write_rows(tmp_path / "t.csv", [["doi"], *([f"10.1371/pone.{n}a"] for n in range(12))])
    without = {"wikidata_scholarly_url": "none"} if scholarly == "none" else {}
    linked = read_records(link_files(table, graph="wikidata", **without) / "t.csv")
    assert [row["doi_id"] for row in linked] == [f"Q{100 + n}" for n in range(12)]
    assert any("haswbstatement" in each.get("srsearch", "") for each in articles.requests) == (scholarly != "up")


@pytest.mark.parametrize("is_up", [True, False])
def test_a_pubmed_id_finds_its_article(articles, is_up):
    articles.service_faults["scholarly"] = lambda _: None if is_up else web.Response(status=502)
    with connect() as graph:
        assert graph.identified(["02000005", "09999999"], key_of(PUBMED)) == [[(105, key_of(PUBMED))], []]
    assert bool(articles.requests) != is_up


def test_numbers_that_are_pubmed_ids_by_chance_do_not_hide_their_own_property(wikibase_of, store, monkeypatch):
    towns = [[f"Q{100 + n}", person(n), "Q6", f"0{3_000_000 + n}", ""] for n in range(9)]
    papers = [[f"Q{200 + n}", f"Findings {n}", ARTICLE, "", f"0{3_000_000 + n}"] for n in range(12)]
    server = wikibase_of([["id", "label", "type", "P1566", PUBMED], *towns, *papers])
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_SCHOLARLY_URL", server.scholarly_url)
    rows = [["Town", "code"], *([person(n), f"0{3_000_000 + n}"] for n in range(12))]
    samples = [Sample.of(header, cells) for header, *cells in zip(*rows, strict=True)]
    with open_retriever("wikidata", load_settings(), store) as retriever:
        ((_, code),) = read_tables([samples], retriever)
    assert (code.role, code.property) == ("identifier", "P1566")


@pytest.mark.parametrize("seed", range(3))
def test_a_run_through_a_change_of_service_time_outs_and_throttling_links_as_a_calm_one(
    wikibase_of, with_both, link_files, tmp_path, seed
):
    server, chance, met = with_both(wikibase_of(rows := people(80))), random.Random(seed), Counter()
    cells = ([row[1] if n % 9 else row[1][:-2] + "x", row[4], row[5]] for n, row in enumerate(rows[2:82]))
    table = write_rows(tmp_path / "t.csv", [["Name", "Born", "imdb"], *cells])
    server.service_faults["next"] = lambda _: not_yet_open()
    options = {"graph": "wikidata", "worker_batch_size": 20}
    calm = read_records(link_files(table, output=tmp_path / "calm", db_name=f"calm{id(server)}", **options) / "t.csv")
    halfway, searched = len(server.queries) // 2, len(searches(server))
    server.reset()

    def trouble(query):
        if len(server.queries) < halfway or len(server.queries) % 3 or met.total() == 12:
            return None
        met[kind := chance.choice(list(TIME_OUTS)) if len(server.queries) % 2 else "throttled"] += 1
        return throttled() if kind == "throttled" else TIME_OUTS[kind](server.engine(query).body)

    server.query_fault = trouble
    server.service_faults = {
        "next": lambda _: not_yet_open() if len(server.queries) < halfway else None,
        "present": lambda _: web.Response(status=410) if len(server.queries) > halfway + seed else None,
    }
    assert read_records(link_files(table, **options) / "t.csv") == calm
    assert [row["Name_id"] for row in calm] == [row[0] for row in rows[2:82]]
    assert server.asked[1] == "present" and server.asked[-1] == "next" and met["throttled"] and len(met) > 1
    assert len(searches(server)) == searched
