import pytest

from tests.reconciliation.client import KEY, Client
from tests.web.conftest import start  # noqa: F401


@pytest.fixture
def connect(start):  # noqa: F811
    return lambda **settings: Client(start(reconcile_key=KEY, **settings))


@pytest.fixture
def client(connect):
    return connect()
