import json
import logging
import os
import ssl
import traceback
from contextlib import closing
from pathlib import Path

import pytest
import trustme
from aiohttp import web

from alligator_tasks.errors import AlligatorError, GraphError, GraphUnavailableError
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.settings import load_settings
from alligator_tasks.store.database import CACHES, LAYOUTS
from tests.support.files import EXAMPLES, many_films, read_records, write_rows
from tests.support.lamapi_server import TOKEN, LamApiServer

FILMS = EXAMPLES / "tables" / "films.csv"


def search(url, *texts):
    with closing(open_graph(url, load_settings())) as graph:
        return graph.search([Search(text, 10) for text in texts])


def always(status, text=""):
    async def fault(request):
        return web.Response(status=status, text=text or str(request.url))

    return fault


@pytest.mark.parametrize("fork", ["unimib", "enrichmydata"])
def test_both_forks_give_the_links_of_the_local_index(link_files, lamapi, tmp_path, fork):
    lamapi.fork = fork
    local = read_records(link_files(FILMS) / "films.csv")
    remote = read_records(link_files(FILMS, graph=lamapi.url, output=tmp_path / "remote") / "films.csv")
    for column in ("Title_id", "Title_name", "Title_types", "Title_predicates", "Director_id"):
        assert [row[column] for row in remote] == [row[column] for row in local]
    assert {(query["cache"], query["normalize_score"]) for query in lamapi.searches} == {("false", "true")}
    assert not any("kind" in query or ("ids" in query and fork == "unimib") for query in lamapi.searches)


def test_a_passing_fault_on_labels_loses_none(lamapi):
    async def fault(request):
        return web.Response(status=500) if len(lamapi.requests) == 1 else None

    lamapi.fault = fault
    with closing(open_graph(lamapi.url, load_settings())) as graph:
        assert [each.label for each in graph.entities([90, 142]).values()] == ["Paris", "France"]


def test_cell_text_stays_one_parameter(lamapi):
    text = "Paris&limit=1#x %41+"
    search(lamapi.url, text)
    assert (lamapi.searches[0]["name"], lamapi.searches[0]["limit"]) == (text, "10")


def test_a_passing_fault_gets_five_attempts(lamapi):
    lamapi.fault = always(500)
    with pytest.raises(GraphUnavailableError, match="5 times in a row: HTTP 500"):
        search(lamapi.url, "Paris")
    assert len(lamapi.requests) == 5


def test_a_refused_token_gets_one(lamapi, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_LAMAPI_TOKEN", "wrong")
    with pytest.raises(GraphError, match="refused the token") as raised:
        search(lamapi.url, "Paris")
    assert len(lamapi.requests) == 1
    assert not raised.value.transient


def test_lookup_outage_fails_the_shard(link_files, lamapi, store, tmp_path):
    hints = {"graph": lamapi.url, "target_columns": {"NE": {"Title": "OTHER"}}, "shards": 1}

    async def no_statements(request):
        return web.Response(text="null") if request.path == "/entity/literals" else None

    lamapi.fault = no_statements
    with pytest.raises(GraphUnavailableError):
        link_files(FILMS, **hints)
    assert not (tmp_path / "output").exists()
    assert store.db.error_logs.find()[0]["task"] == "fetch-shard 0"

    lamapi.fault = None
    lamapi.requests.clear()
    assert read_records(link_files(FILMS, **hints) / "films.csv")[-2]["Title_id"] == "Q484048"
    assert "Psycho" not in [query["name"] for query in lamapi.searches]  # It resumed.


@pytest.mark.parametrize("status", [200, 302, 403, 404, 500])
def test_token_is_in_no_log_or_error(link_files, lamapi, store, caplog, status):
    caplog.set_level(logging.DEBUG, "alligator_tasks")
    output = link_files(FILMS, graph=lamapi.url)
    lamapi.fault = always(status)  # Its replies quote the URL.
    with pytest.raises(GraphError) as raised:
        link_files(EXAMPLES / "tables" / "cities.csv", graph=lamapi.url)
    documents = [document for name in LAYOUTS for document in store.db[name].find()]
    seen = [caplog.text, *traceback.format_exception(raised.value), repr(documents), repr(load_settings())]
    assert TOKEN[:6] not in "".join(seen + [path.read_text() for path in output.iterdir()])


def test_a_token_in_the_url_is_refused_without_being_repeated(lamapi):
    with pytest.raises(AlligatorError, match="ALLIGATOR_LAMAPI_TOKEN") as raised:
        search(f"{lamapi.url}?token=hunter2", "Paris")
    assert "hunter2" not in str(raised.value)


def test_untrusted_certificate_is_refused(example_index, lamapi, monkeypatch):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with closing(LamApiServer(example_index, ssl_context=context)) as server:
        with pytest.raises(GraphError, match="certificate"):
            search(server.url, "Paris")
        assert server.requests == []
        monkeypatch.setenv("ALLIGATOR_HTTP_SESSION_SSL_VERIFY", "false")
        assert search(server.url, "Paris")[0]


def test_cache_is_per_endpoint(link_files, lamapi, example_index, store):
    link_files(FILMS, graph=lamapi.url)
    assert all(len(store.db[name].find()[0]["_id"]) == 32 for name in CACHES)
    with closing(LamApiServer(example_index)) as other:
        link_files(FILMS, graph=other.url)
        assert len(other.requests) == len(lamapi.requests)


def test_each_mention_is_looked_up_once_for_all_shards(link_files, lamapi, tmp_path):
    link_files(many_films(tmp_path / "t.csv", 40), graph=lamapi.url, shards=4, http_session_limit=3)
    assert [query["name"] for query in lamapi.searches].count("Psycho") == 1
    assert lamapi.most_in_flight <= 3


@pytest.mark.skipif(not os.environ.get("TEST_DATA"), reason="TEST_DATA is not set")
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({}, None),
        ({"Year": "1927", "Director": "Allan Dwan"}, "Q16935372"),
        ({"Director": "Mime Misu"}, "Q638829"),
        ({"Kind": "satirical magazine", "Language": "German"}, "Q47879"),
    ],
)
def test_a_real_list_of_namesakes_needs_context(link_files, lamapi, tmp_path, row, expected):
    recorded = json.loads((Path(os.environ["TEST_DATA"]) / "recorded/lamapi/lookup_titanic.json").read_text())

    async def replay(request):
        if request.query.get("name", "").lower() == "titanic":
            return web.json_response(recorded["Titanic"])

    lamapi.fault = replay
    table = write_rows(tmp_path / "t.csv", [["Title", *row], ["Titanic", *row.values()]])
    output = link_files(table, graph=lamapi.url, target_columns={"NE": {"Title": "OTHER"}, "rest": "LIT"})
    (linked,) = read_records(output / "t.csv")
    assert linked["Title_id"] == expected if expected else linked["Title_match"] == "false"
