from contextlib import ExitStack, closing

import pytest

from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.sources.wikidata import failover
from tests.support.files import write_rows
from tests.support.wikidata_server import CONTACT, WikidataServer


@pytest.fixture
def serve_as_wikidata(monkeypatch):
    """From an index. The test fails if the client has broken any of the server's rules."""
    monkeypatch.setattr(failover, "_MOST_ERRORS", 30_000)
    servers = []
    with ExitStack() as exits:

        def serve(index):
            servers.append(server := exits.enter_context(closing(WikidataServer(index))))
            live = {"URL": server.url, "SPARQL_URL": server.sparql_url, "CONTACT": CONTACT}
            for name, value in (live | {"REQUESTS_PER_MINUTE": server.limit}).items():
                monkeypatch.setenv(f"ALLIGATOR_WIKIDATA_{name}", str(value))
            return server

        yield serve
    assert [each for server in servers for each in server.breaches] == []


@pytest.fixture
def wikidata(serve_as_wikidata, example_index):
    return serve_as_wikidata(example_index)


@pytest.fixture
def wikibase_of(serve_as_wikidata, tmp_path):
    """From the rows of an entity list."""

    def serve(rows):
        build_index([write_rows(tmp_path / "entities.csv", rows)], tmp_path / "served")
        return serve_as_wikidata(tmp_path / "served")

    return serve
