from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from alligator_tasks.jobs.service import Service
from alligator_tasks.settings import load_settings
from alligator_tasks.store.store import open_store
from alligator_tasks.web.app import create_app
from tests.web.browser import chromium, opened
from tests.web.client import TOKEN, Table, served


@pytest.fixture
def start(example_index):
    """Starts a server in this process, by default on the example graph, and returns its client."""
    with ExitStack() as stack:

        def started(**given):
            settings = load_settings({"graph": example_index} | given)
            app = create_app(Service(settings, stack.enter_context(open_store(settings))), TOKEN)
            return stack.enter_context(TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"}))

        yield started


@pytest.fixture
def api(start):
    return start()


@pytest.fixture
def table(api):
    return Table(api)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def site(example_index, tmp_path_factory):
    """One server for a module's browser tests: its printed link, and its API."""
    with served("--graph", example_index, "--home", tmp_path_factory.mktemp("site")) as (_, link, api):
        yield link, api


@pytest.fixture
def page(browser, site):
    with opened(browser, site[0]) as shown:
        yield shown


@pytest.fixture
def own(site):
    """A table on that server, which is gone after the test with all that the test has uploaded."""
    yield Table(api := site[1])
    for each in api.get("/datasets").json()["data"]:
        api.delete(f"/datasets/{each['dataset_name']}")
