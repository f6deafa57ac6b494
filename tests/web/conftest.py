from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from alligator_tasks.settings import load_settings
from alligator_tasks.store.store import open_store
from alligator_tasks.web.app import create_app
from alligator_tasks.web.service import Service
from tests.web.client import TOKEN, Table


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
