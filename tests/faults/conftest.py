import pytest

from tests.faults.job import Job, write_tables


@pytest.fixture
def job(tmp_path, example_index):
    return Job(write_tables(tmp_path / "input"), example_index, tmp_path / "output").afresh()


@pytest.fixture
def log(tmp_path):
    """What child processes print."""
    return tmp_path / "children.log"
