"""The SQLite file: private, durable, shared between processes, and no larger than it need be."""

import itertools
import multiprocessing
import os
import random
import re
import shlex
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from alligator_tasks.errors import AlligatorError, StoreError
from alligator_tasks.settings import load_settings
from alligator_tasks.store import sqlite
from alligator_tasks.store.database import now
from alligator_tasks.store.home import database_path
from alligator_tasks.store.outputs import Outputs
from alligator_tasks.store.store import open_store
from tests.faults.job import exit_code, in_child

FORK = multiprocessing.get_context("fork")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_HOME", str(tmp_path / "a home?#%"))
    settings = load_settings()
    return database_path(settings.home_path, settings.db_name)


def opened(**settings):
    return open_store(load_settings(settings))


def test_only_its_user_can_read_it_whatever_the_umask(path):
    before = os.umask(0)
    try:
        with opened() as store:
            store.db.datasets.add([{"_id": "d"}])
            modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in path.parent.iterdir()}
    finally:
        os.umask(before)
    assert modes == {path.name + suffix: 0o600 for suffix in ("", "-wal", "-shm", "-lock")}
    assert sorted(path.parent.iterdir()) == [path, path.with_name(f"{path.name}-lock")]
    path.parent.chmod(0o755)
    with opened():
        assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_a_name_cannot_lead_out_of_the_folder(path):
    with opened(db_name="../../elsewhere"):
        pass
    assert [each.parent for each in path.parents[2].rglob("*.sqlite")] == [path.parent]


def write_until_killed(acknowledged):
    with opened() as store:
        for number in itertools.count():
            store.db.datasets.add({"_id": f"{number} {part}", "extra": "x" * 20_000} for part in range(5))
            acknowledged.send(number)


def test_kill_9_in_the_middle_of_writing_loses_nothing_that_was_acknowledged(path):
    ours, theirs = FORK.Pipe()
    (writer := FORK.Process(target=write_until_killed, args=[theirs])).start()
    while ours.recv() < 30:
        pass
    os.kill(writer.pid, signal.SIGKILL)
    writer.join()
    with opened() as store:
        keys = set(store.db.datasets.ids())
    assert len(keys) >= 31 * 5
    assert keys == {f"{number} {part}" for number in range(len(keys) // 5) for part in range(5)}
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def take_turns(name):
    with opened() as store:
        for number in range(20):
            Outputs(store.db).take_turn(f"{name} {number}")


def test_commands_that_start_at_once_share_one_file_and_lose_no_write(path, tmp_path):
    children = [in_child(tmp_path / "log", int, take_turns, name) for name in "abcd"]
    assert list(map(exit_code, children)) == [0] * 4, (tmp_path / "log").read_text()
    with opened() as store:
        assert Outputs(store.db).take_turn("last") == 81


@pytest.mark.parametrize(("kind", "mode"), [("nfs4", "delete"), ("cifs", "delete"), ("ext4", "wal")])
def test_on_a_network_file_system_it_keeps_no_log_in_shared_memory(path, tmp_path, monkeypatch, kind, mode):
    """Two machines would each have their own, and overwrite each other's pages."""
    with opened() as store:
        store.db.datasets.add([{"_id": "from before"}])
    mounts = {"/": "nfs", str(tmp_path): kind, str(tmp_path / "a"): "nfs"}
    listed = [SimpleNamespace(mountpoint=place, fstype=each) for place, each in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: listed)
    children = [in_child(tmp_path / "log", int, take_turns, name) for name in "abcd"]
    assert list(map(exit_code, children)) == [0] * 4, (tmp_path / "log").read_text()
    write_in_every_way(0)
    with opened() as store, closing(sqlite3.connect(path)) as connection:
        assert (Outputs(store.db).take_turn("last"), store.db.datasets.ids()) == (81, ["from before"])
        assert connection.execute("PRAGMA journal_mode").fetchone() == (mode,)


def test_a_forked_worker_keeps_its_writes_when_its_parent_closes_the_file(path):
    """With an inherited connection it would hold no lock, so the parent would delete the log from under it."""
    ours, theirs = FORK.Pipe()

    def work():
        with opened() as own:
            theirs.send(own.db.datasets.add([{"_id": "before"}]))
            theirs.recv()
            own.db.datasets.add([{"_id": "after"}])
            os._exit(0)

    with opened() as store:
        (worker := FORK.Process(target=work)).start()
        ours.recv()
        assert store.db.datasets.ids() == ["before"]
    ours.send("closed")
    worker.join()
    with opened() as store:
        assert store.db.datasets.ids(order="_id") == ["after", "before"]


def test_a_writer_that_never_lets_go_is_reported_and_readers_go_on(path, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE_SECONDS", 0.05)
    with opened() as store, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert store.db.datasets.ids() == []
        with pytest.raises(StoreError, match="database is locked"):
            store.db.datasets.add([{"_id": "d"}])
        other.rollback()
        assert store.db.datasets.add([{"_id": "d"}]) == 1


def write_in_every_way(number):
    """Commits that are large enough to checkpoint, a shrinking, and a rewriting."""
    with opened() as store:
        store.db.candidates.put([{"_id": number, "value": bytes(9_000_000), "expires": now() - timedelta(hours=1)}])
        store.db.candidates.update({"_id": number}, {"seen": True})
        store.db.tidy()
        store.db.erase()


def test_no_other_process_can_write_until_a_write_and_its_checkpoint_are_over(path, monkeypatch):
    """SQLite's own lock ends before the checkpoint that follows a commit. Most of its releases can then lose pages."""
    seen, connect = set(), sqlite3.connect

    def try_rival(step):
        ours.send(step)
        seen.add((step, ours.recv()))

    class Watched(sqlite3.Connection):
        def __exit__(self, *failure):
            super().__exit__(*failure)
            try_rival("commit")

        def executescript(self, script):
            super().executescript(script)
            for step in re.findall("incremental_vacuum|wal_checkpoint", script):
                try_rival(step)

    def rival():
        with opened() as store:
            while theirs.recv():
                try:
                    theirs.send(store.db.datasets.put([{"_id": "rival"}]) or "written")
                except StoreError as error:
                    theirs.send("waited" if "database is locked" in str(error) else str(error))

    monkeypatch.setattr(sqlite, "PATIENCE_SECONDS", 0.05)
    write_in_every_way(0)
    ours, theirs = FORK.Pipe()
    (other := FORK.Process(target=rival, daemon=True)).start()
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, Watched, **named))
    write_in_every_way(1)
    try_rival("afterwards")
    ours.send(None)
    other.join()
    waits = {(step, "waited") for step in ("commit", "incremental_vacuum", "wal_checkpoint")}
    assert seen == waits | {("afterwards", "written")}


@pytest.mark.slow
def test_the_documented_backup_is_whole_and_private(path, tmp_path):
    (command,) = re.findall(r"`([^`]*\.backup[^`]*)`", (Path(__file__).parents[2] / "docs" / "storage.md").read_text())
    with opened() as store:
        store.db.datasets.add([{"_id": "d"}])
        subprocess.run(command.replace("FILE", shlex.quote(str(path))), shell=True, check=True, cwd=tmp_path, umask=0)
    copy = tmp_path / "copy.sqlite"
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("SELECT _id FROM datasets").fetchall() == [("d",)]


def test_what_has_expired_is_deleted_and_its_space_given_back(path):
    noise, hour = random.Random(0).randbytes(4_000_000), timedelta(hours=1)
    with opened() as store:
        store.db.candidates.add({"_id": f"old {n}", "value": noise, "expires": now() - hour} for n in range(3))
        store.db.candidates.add([{"_id": "new", "expires": now() + hour}])
    assert path.stat().st_size < 1_000_000
    with opened() as store:
        assert store.db.candidates.ids() == ["new"]


def test_a_server_that_never_closes_the_file_tidies_it_too(path, monkeypatch):
    with opened() as store:
        store.db.runs.add([{"_id": "old", "expires": now() - timedelta(hours=1)}])
        monkeypatch.setattr(store.db, "_tidied", -1e9)
        assert store.db.runs.ids() == []


def test_a_damaged_file_is_named_and_left_alone(path):
    path.parent.mkdir(parents=True)
    path.write_bytes(b"no database" * 1000)
    with pytest.raises(StoreError, match="not a database") as failure, opened():
        pass
    assert str(path) in str(failure.value)
    assert path.read_bytes() == b"no database" * 1000


def test_an_unusable_home_is_named(path):
    path.parents[1].write_text("a file")
    with pytest.raises(AlligatorError, match=r"Cannot keep the database in .* Set ALLIGATOR_HOME"), opened():
        pass
