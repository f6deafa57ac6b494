import os
import uuid
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings as hypothesis_settings

from alligator_tasks.airflow.standalone import free_port
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.settings import load_settings
from alligator_tasks.store.store import open_store
from tests.support.files import EXAMPLES
from tests.support.lamapi_server import TOKEN, LamApiServer
from tests.support.linker import Linker, index_of
from tests.support.servers import postgres
from tests.support.stores import STORES, store_environment
from tests.support.world import WORLD

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """One ALLIGATOR_HOME for all tests."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, home):
    """Each test, and each command that it starts, has a database of its own, and no way to the real Wikidata:
    the default query services go with the default API, which is replaced here by what is no URL."""
    for name in [name for name in os.environ if name.startswith("ALLIGATOR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALLIGATOR_HOME", str(home))
    monkeypatch.setenv("ALLIGATOR_DB_NAME", f"test_{uuid.uuid4().hex}")
    monkeypatch.setenv("ALLIGATOR_HTTP_BACKOFF", "0.002")
    monkeypatch.setenv("ALLIGATOR_WIKIDATA_URL", "a-test-gives-its-own-server")


@pytest.fixture(params=STORES)
def each_server(request, monkeypatch):
    """Runs a test on SQLite and on MongoDB."""
    for name, value in store_environment(request.param).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def store():
    with open_store(load_settings()) as opened:
        yield opened


@pytest.fixture(scope="session")
def example_index(tmp_path_factory):
    path = tmp_path_factory.mktemp("index")
    build_index([EXAMPLES / "graph.csv"], path)
    return path


@pytest.fixture(scope="session")
def postgres_port(tmp_path_factory):
    with postgres(port := free_port(), tmp_path_factory.mktemp("postgres") / "log"):
        yield port


@pytest.fixture
def lamapi(example_index, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_LAMAPI_TOKEN", TOKEN)
    server = LamApiServer(example_index)
    yield server
    server.close()


@pytest.fixture
def link_files(example_index, tmp_path):
    """Runs all the stages in this process, by default on the example graph, and returns the output folder."""

    def link(*inputs, pipeline="tables", **settings):
        (pipeline_class,) = get_pipeline_classes([pipeline])
        settings = {"graph": example_index, "output": tmp_path / "output"} | settings
        with local_run(pipeline_class(input=list(inputs), **settings)) as run:
            run_stages(run)
        return settings["output"]

    return link


@pytest.fixture(scope="session")
def world_index(tmp_path_factory):
    return WORLD.index(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def world(world_index):
    """Links a table to the made-up world."""
    with closing(Linker(world_index)) as linker:
        yield linker


@pytest.fixture
def against(tmp_path_factory):
    """Makes a linker for some entity lists."""
    with ExitStack() as exits:
        yield lambda *lists: exits.enter_context(closing(Linker(index_of(tmp_path_factory.mktemp("list"), *lists))))
