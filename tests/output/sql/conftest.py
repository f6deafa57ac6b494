import pytest

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.running.local import local_run, run_stages
from tests.support.databases import Postgres, Sqlite


def pytest_itemcollected(item):
    if "postgresql" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "user's data.db")


@pytest.fixture(scope="session")
def _shared_postgresql(postgres_port):
    return Postgres(postgres_port)


@pytest.fixture
def postgresql(_shared_postgresql):
    """Emptied, since a new database takes longer."""
    _shared_postgresql(
        "DROP SCHEMA IF EXISTS public, sales CASCADE; CREATE SCHEMA public; ALTER ROLE CURRENT_USER RESET ALL"
    )
    return _shared_postgresql


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def link(example_index):
    """Runs all the stages in this process, and returns the summary."""

    def link(source, output, pipeline="tables", **settings):
        pipeline_class = get_pipeline_classes([pipeline])[0] if isinstance(pipeline, str) else pipeline
        with local_run(pipeline_class(**{"input": source, "output": output, "graph": example_index} | settings)) as run:
            return run_stages(run)

    return link
