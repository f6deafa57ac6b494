import pytest

from tests.support.files import read_records, write_rows
from tests.web.conftest import api, start  # noqa: F401


@pytest.fixture
def run(link_files, tmp_path):
    """Links rows as a table of that name, by default with no graph, and gives a function that reads its files."""

    def link(rows, name="t", graph=None, **settings):
        graph = graph and write_rows(tmp_path / "list.csv", graph)
        output = link_files(write_rows(tmp_path / f"{name}.csv", rows), graph=graph, **settings)
        return lambda kind="": read_records(output / f"{name}{kind}.csv")

    return link


@pytest.fixture
def ids(run):
    """The new ids of a table's first linked column."""

    def link(rows, **settings):
        found = run(rows, new_ids=True, **settings)()
        return [row[next(name for name in row if name.endswith("_id"))] for row in found]

    return link
