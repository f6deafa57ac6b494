import pytest

from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The header and rows of a file with this content."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="table.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        header, rows = read_table(folder / name, ReadOptions(**options))
        return [header, *rows]

    return read
