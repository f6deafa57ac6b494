"""A home of format 1 becomes SQLite files: whole, once, and with the old folder left as it was."""

import random
import signal
import sys
from datetime import UTC, datetime
from functools import partial

import bson
import pytest

from alligator_tasks.cli import main
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.settings import load_settings
from alligator_tasks.store.database import CHUNKS, LAYOUTS
from alligator_tasks.store.formats import FORMAT
from alligator_tasks.store.jobs import Jobs
from alligator_tasks.store.store import open_store
from tests.faults.job import exit_code, in_child, slow
from tests.faults.trap import signal_at
from tests.support.released import DATABASE, old_storage, upgraded

LASTING = ("datasets", "tables", "input_data", "corrections")


@pytest.fixture
def old(tmp_path, monkeypatch):
    with upgraded(tmp_path, monkeypatch, moved=True) as folder:
        yield folder


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def counts():
    with open_store(load_settings()) as store:
        return [len(store.db[name].ids()) for name in LASTING]


def test_every_document_of_every_database_arrives_and_the_old_folder_stays(old):
    file, content = "2999-01-01T00:00:00+00:00 upload", random.Random(0).randbytes(4_000_100)
    parts = enumerate([content[:4_000_000], content[4_000_000:]])
    with old_storage(old) as storage:
        storage.insert(
            DATABASE, CHUNKS, [{"_id": bson.ObjectId(), "files_id": file, "n": n, "data": d} for n, d in parts]
        )
        storage.insert("second", "datasets", [{"_id": "d", "nested": {"large": bson.Int64(2**40)}}])
        expected = {name: storage.find_matching(DATABASE, name, {}) for name in LASTING}
        assert set(storage.list_collections(DATABASE)) - set(LAYOUTS) == {"uploads.files"}
    before = files(old / "home/database")
    with open_store(load_settings()) as store, Jobs(store.db).open_file(file) as upload:
        assert upload.read() == content
        assert store.db.meta.get("format")["version"] == FORMAT
        for name in LASTING:
            for each in expected[name]:
                times = {key: value.replace(tzinfo=UTC) for key, value in each.items() if isinstance(value, datetime)}
                found = store.db[name].get(each["_id"])
                assert {key: found[key] for key in each} == each | times
    assert files(old / "home/database") == before
    with open_store(load_settings({"db_name": "second"})) as store:
        assert store.db.datasets.find() == [{"_id": "d", "nested": {"large": 2**40}}]


def test_it_happens_once_so_a_deleted_table_stays_deleted(old, monkeypatch, capsys):
    assert main(["tables", "--delete", "towns"]) == 0
    assert "Copying the database of release 0.1.0" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "secantus.storage", None)
    assert main(["tables"]) == main(["tables", "--db-name", "new"]) == 0
    listed = capsys.readouterr().out
    assert "suppliers" in listed and "towns" not in listed


def test_without_the_extra_one_line_says_what_to_install(old, monkeypatch, capsys):
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "secantus.storage", None)
        assert main(["tables"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "pip install secantusdb==0.6.0b17" in line
    assert counts() == [2, 3, 3, 6]


def test_a_folder_that_the_old_release_is_using_is_not_copied(old, capsys):
    with locked(old / "home/database/supervisor.lock", create=True):
        assert main(["tables"]) == 1
    assert "Release 0.1.0 is still using" in capsys.readouterr().err


def test_a_damaged_folder_is_not_taken_for_an_empty_one(old, capsys):
    (old / "home/database/data/WiredTiger.turtle").write_text("damaged")
    assert main(["tables"]) == main(["tables"]) == 1
    assert f"Cannot read {old / 'home/database'}" in capsys.readouterr().err
    assert not (old / "home/store").exists()


@pytest.mark.parametrize("step", [3, *slow(1, 2, *range(4, 10))])
def test_a_migration_that_is_killed_begins_again(old, step):
    assert exit_code(in_child(old / "log", partial(signal_at, step, signal.SIGKILL), counts)) == -signal.SIGKILL
    assert counts() == [2, 3, 3, 6]
    assert not (old / "home/store.draft").exists()


def test_commands_that_start_at_once_migrate_once(old):
    children = [in_child(old / "log", int, main, ["tables"]) for _ in range(3)]
    assert list(map(exit_code, children)) == [0, 0, 0]
    assert [(old / "log").read_text().count(each) for each in ("Copying", "suppliers.csv")] == [1, 3]
