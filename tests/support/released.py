"""What release 0.1.0 stored, unpacked for a test. `tests/released/make.py` says how it came about."""

import os
import tarfile
from contextlib import closing, contextmanager

import pymongo
from secantus.storage import Storage

from tests.released.make import ARCHIVE, MADE_IN

DATABASE = "alligator_tasks"


def unpack(folder):
    """home/, inputs/, dump-index/, list-index/, output/, output-xlsx/ and output-parquet/."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def old_storage(folder):
    """The database under home/, through none of our code."""
    return closing(Storage(str(folder / "home/database/data"), enable_oplog=False, ttl_sweep_seconds=0, durable=True))


def _relocate(folder):
    with old_storage(folder) as storage:
        for each in storage.find_matching(DATABASE, "tables", {}):
            origin = each["origin"].replace(str(MADE_IN), os.path.realpath(folder))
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
