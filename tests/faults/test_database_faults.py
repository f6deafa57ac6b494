"""The database dies under a run."""

import itertools
import os
import signal
import time
from functools import partial

import pytest
from pymongo import monitoring

from alligator_tasks.airflow.standalone import free_port
from tests.faults.job import exit_code, in_child
from tests.faults.mongod import Mongod


class Killer(monitoring.CommandListener):
    """Kills the server just as a write is about to be sent, on a connection that the driver takes for sound."""

    def __init__(self, steps, pid_file):
        self._steps, self._pid_file, self._writes = steps, pid_file, itertools.count(1)
        monitoring.register(self)

    def started(self, event):
        if event.command_name in ("insert", "update", "delete") and next(self._writes) in self._steps:
            try:
                os.kill(int(self._pid_file.read_text()), signal.SIGKILL)
            except (ProcessLookupError, ValueError):
                return  # Still down from the last time.
            time.sleep(0.05)

    def succeeded(self, event):
        pass

    failed = succeeded


@pytest.fixture
def pid_file(tmp_path, monkeypatch):
    """Of a server that no other test uses."""
    with Mongod(tmp_path / "mongod") as server:
        monkeypatch.setenv("ALLIGATOR_MONGO_URI", server.uri)
        yield server.pid_file


@pytest.mark.slow
# A step begins again after a restart, and has five attempts, so the kills leave it room for its writes.
@pytest.mark.parametrize("steps", [(12,), range(1, 100, 14)], ids=["once", "often"])
def test_run_outlives_a_database_that_is_killed_and_restarted(job, log, pid_file, steps):
    expected, first_pid = job.undisturbed(), pid_file.read_text()
    assert exit_code(in_child(log, partial(Killer, steps, pid_file), job.command)) == 0, log.read_text()
    assert "The database was interrupted; resuming" in log.read_text()
    assert pid_file.read_text() != first_pid
    assert job.written() == expected


def test_database_that_stays_away_fails_in_one_line_without_its_password(job, monkeypatch, capsys):
    uri = f"mongodb://linker:hunter2@127.0.0.1:{free_port()}/?serverSelectionTimeoutMS=300"
    monkeypatch.setenv("ALLIGATOR_MONGO_URI", uri)
    assert job.command() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("alligator: The database failed: ")
    assert "hunter2" not in line
    assert not job.output.exists()
