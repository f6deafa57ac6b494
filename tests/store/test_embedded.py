"""The embedded server's promises, against the real server and real processes."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure
from pymongo.uri_parser import parse_uri

from alligator_tasks.errors import AlligatorError
from alligator_tasks.store import embedded
from alligator_tasks.store.embedded import embedded_server, prestart, stop

PRELUDE = """
import sys, time
from pathlib import Path
from alligator_tasks.store import embedded
home = Path(sys.argv[1])
"""
HOLD = """
with embedded.embedded_server(home) as uri:
    print(uri, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def home(tmp_path):
    path = tmp_path / "my home & café+"
    yield path
    stop(path)


@pytest.fixture(params=["first run", "later run"])
def any_home(request, home):
    """A new database is guarded by a certificate, and from then on by a password."""
    if request.param == "later run":
        with embedded_server(home):
            stop(home)
    return home


@contextmanager
def notes(home):
    with embedded_server(home) as uri, MongoClient(uri, serverSelectionTimeoutMS=20_000) as client:
        yield client.test.notes


def command(home, code):
    """Another program that uses the same home, in a process group of its own."""
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code, home],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def server_of(home):
    return psutil.Process(int((home / "database/server.pid").read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def test_killed_server_comes_back_to_the_same_client_with_every_write(any_home):
    with notes(any_home) as collection:
        collection.insert_many({"n": n} for n in range(100))
        server = server_of(any_home)
        server.kill()
        assert eventually(lambda: has_ended(server))
        assert collection.count_documents({}) == 100


def test_client_without_the_credentials_is_refused(any_home):
    with embedded_server(any_home) as uri:
        [(host, port)] = parse_uri(uri)["nodelist"]
        for options in ({}, {"tls": True, "tlsAllowInvalidCertificates": True}):
            with MongoClient(host, port, serverSelectionTimeoutMS=300, **options) as stranger:
                with pytest.raises((ConnectionFailure, OperationFailure)):
                    stranger.test.notes.find_one()
                with pytest.raises((ConnectionFailure, OperationFailure)):
                    stranger.admin.command("createUser", "guest", pwd="guest", roles=["root"])
        sockets = server_of(any_home).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_password_is_only_in_files_that_others_cannot_read(home):
    folder = home / "database"
    folder.mkdir(mode=0o755, parents=True)
    with embedded_server(home):
        stop(home)
    with embedded_server(home) as uri:
        password = parse_uri(uri)["password"]
        assert password == (folder / "data/password").read_text()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert [path for path in folder.rglob("*") if path.stat().st_mode & 0o077] == []
        assert password not in (folder / "server.log").read_text()
        server = server_of(home)
        for process in (server, server.parent()):
            assert password not in f"{process.cmdline()} {process.environ()}"


def test_lost_password_is_replaced_and_the_data_kept(home):
    with notes(home) as collection:
        collection.insert_one({"_id": "kept"})
    stop(home)
    (home / "database/data/password").unlink()
    for _ in range(2):
        with notes(home) as collection:
            assert collection.find_one() == {"_id": "kept"}
        stop(home)


def test_stray_configuration_is_ignored(home, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / ".secantus", home / "database"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "secantusd.toml").write_text("this is not TOML")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WIREDTIGER_CONFIG", "no_such_option=1")
    with notes(home) as collection:
        assert collection.find_one() is None


def test_commands_starting_at_once_share_one_server(home):
    users = [command(home, HOLD) for _ in range(5)]
    uris = {user.stdout.readline().strip() for user in users}
    with embedded_server(home) as uri:
        assert uris == {uri}
    for user in users:
        assert user.communicate(timeout=10) == ("", None)


def test_threads_starting_at_once_share_one_server(home):
    def visit(_):
        with embedded_server(home) as uri:
            return uri

    with ThreadPoolExecutor(5) as pool:
        assert len(set(pool.map(visit, range(5)))) == 1


def test_server_outlives_its_starter_and_lets_go_of_its_output(home):
    starter = command(home, HOLD)
    uri = starter.stdout.readline().strip()
    assert psutil.Process(starter.pid).children(recursive=True) == []
    os.killpg(starter.pid, signal.SIGKILL)
    assert starter.communicate(timeout=5) == ("", None)
    with MongoClient(uri, serverSelectionTimeoutMS=5000) as client:
        assert client.test.notes.find_one() is None


def test_server_stays_while_in_use_and_stops_after_its_last_user_is_killed(home):
    with command(home, "embedded.IDLE_SECONDS = 0.3" + HOLD) as user:
        user.stdout.readline()
        server = server_of(home)
        supervisor = server.parent()
        assert not eventually(lambda: has_ended(server), seconds=1.5)
        user.kill()
    assert eventually(lambda: has_ended(server) and has_ended(supervisor))


def test_brief_uses_keep_the_server_running(home, monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 1.5)
    servers = set()
    for _ in range(10):
        with embedded_server(home):
            servers.add(server_of(home))
        time.sleep(0.3)
    assert len(servers) == 1


def test_command_arriving_during_a_shutdown_gets_a_new_server(home, monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 0)
    with notes(home) as collection:
        collection.insert_one({"_id": "kept"})
    assert eventually(lambda: not (home / "database/uri").exists())
    with notes(home) as collection:
        assert collection.find_one() == {"_id": "kept"}


def test_deleting_the_folder_ends_the_server_and_the_next_starts_empty(home):
    with embedded_server(home):
        with notes(home) as collection:
            collection.insert_one({})
        assert eventually((home / "database/data/password").exists)
        old = server_of(home)
        supervisor = old.parent()
        shutil.rmtree(home)
        with notes(home) as fresh:
            assert eventually(lambda: has_ended(old) and has_ended(supervisor), seconds=3)
            assert fresh.find_one() is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_killed_supervisor_leaves_no_server_behind_and_no_write_lost(home):
    with notes(home) as collection:
        collection.insert_one({"_id": "kept"})
    server = server_of(home)
    server.parent().kill()
    assert eventually(lambda: has_ended(server) and not psutil.pid_exists(server.pid))
    with notes(home) as collection:
        assert collection.find_one() == {"_id": "kept"}


def test_prestart_neither_waits_nor_imports_the_driver(home):
    code = "embedded.prestart(home); print((home / 'database/uri').exists(), 'pymongo' in sys.modules)"
    assert command(home, code).communicate(timeout=10) == ("False False\n", None)
    assert eventually((home / "database/uri").exists)
    server = server_of(home)
    prestart(home)
    with embedded_server(home):
        assert server_of(home) == server


def test_stop_ends_a_server_in_use_and_creates_nothing(home):
    stop(home)
    assert not home.exists()
    with embedded_server(home):
        server = server_of(home)
        stop(home)
        assert has_ended(server)


def test_failed_start_says_why(home):
    (home / "database").mkdir(parents=True)
    (home / "database/data").write_text("a file where the data folder belongs")
    with pytest.raises(AlligatorError, match=r"did not start: .*exists.*server\.log"), embedded_server(home):
        pass


def test_unusable_home_is_named(home):
    home.write_text("a file")
    with pytest.raises(AlligatorError, match=r"my home.*ALLIGATOR_HOME"), embedded_server(home):
        pass


def test_errors_of_the_caller_pass_through(home):
    with pytest.raises(FileNotFoundError), embedded_server(home):
        (home / "missing.csv").read_text()


@pytest.mark.slow
def test_folder_does_not_grow_with_data_that_was_deleted(home):
    blob = os.urandom(2**20)
    with notes(home) as collection:
        for _ in range(50):
            collection.insert_many({"blob": blob} for _ in range(20))
            collection.delete_many({})
        assert sum(path.stat().st_size for path in home.rglob("*")) < 300 * 2**20
