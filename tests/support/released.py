"""What the releases stored, unpacked for a test. `tests/released/make.py` says how it came about."""

import os
import shutil
import sqlite3
import tarfile
from contextlib import closing, contextmanager

import msgspec
import pymongo
from secantus.storage import Storage

from alligator_tasks.plumbing.locks import locked
from tests.released.make import archive_of, made_in

DATABASE = "alligator_tasks"


def unpack(folder, release="0.1.0"):
    """home/, inputs/, dump-index/, list-index/, output/, output-xlsx/ and output-parquet/. From 0.2.0 on, also
    shop.db, postgresql.sql and output-query/."""
    with tarfile.open(archive_of(release)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def old_storage(folder):
    """The database under home/, through none of our code."""
    return closing(Storage(str(folder / "home/database/data"), enable_oplog=False, ttl_sweep_seconds=0, durable=True))


def _relocate(folder):
    with old_storage(folder) as storage:
        for each in storage.find_matching(DATABASE, "tables", {}):
            origin = each["origin"].replace(str(made_in("0.1.0")), os.path.realpath(folder))
            storage.update_matching(DATABASE, "tables", {"_id": each["_id"]}, {"$set": {"origin": origin}})


def _move_to_mongodb(folder, uri, name):
    """As a deployment of that release would have it."""
    with old_storage(folder) as storage, pymongo.MongoClient(uri) as client:
        for collection in storage.list_collections(DATABASE):
            for each in storage.find_matching(DATABASE, collection, {}):
                client[name][collection].insert_one(each)
            for index in storage.list_indexes(DATABASE, collection):
                options = {key: index[key] for key in ("expireAfterSeconds", "unique") if key in index}
                if index["name"] != "_id_":
                    client[name][collection].create_index(list(index["key"].items()), **options)


@contextmanager
def upgraded(folder, monkeypatch, moved=False):
    """Makes it the test's home and working folder. Unless it has `moved`, it is as if 0.1.0 had run in that folder."""
    unpack(folder)
    monkeypatch.setenv("ALLIGATOR_HOME", str(folder / "home"))
    monkeypatch.chdir(folder)
    if not moved:
        _relocate(folder)
    if uri := os.environ.get("ALLIGATOR_MONGO_URI"):
        _move_to_mongodb(folder, uri, os.environ["ALLIGATOR_DB_NAME"])
    else:
        monkeypatch.delenv("ALLIGATOR_DB_NAME")
    yield folder


def _copy_to_mongodb(file, uri, name):
    with closing(sqlite3.connect(file)) as old, pymongo.MongoClient(uri) as client:
        for (collection,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for (body,) in old.execute(f"SELECT body FROM [{collection}]"):
                client[name][collection].insert_one(msgspec.msgpack.decode(body))


@contextmanager
def in_its_place(release, monkeypatch):
    """Like `upgraded`, for the later releases. Their results are sealed with the place that they were made in, so
    tests take turns there."""
    folder = made_in(release)
    with locked(folder.with_name(f"{folder.name}.{os.getuid()}.lock"), create=True):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            monkeypatch.setenv("ALLIGATOR_HOME", str(unpack(folder, release) / "home"))
            monkeypatch.chdir(folder)
            if uri := os.environ.get("ALLIGATOR_MONGO_URI"):
                _copy_to_mongodb(folder / f"home/store/{DATABASE}.sqlite", uri, os.environ["ALLIGATOR_DB_NAME"])
            else:
                monkeypatch.delenv("ALLIGATOR_DB_NAME")
            yield folder
        finally:
            shutil.rmtree(folder)
