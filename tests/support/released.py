"""What release 0.1.0 stored, unpacked for a test. `tests/released/make.py` says how it came about."""

import os
import tarfile
from contextlib import contextmanager

import pymongo

from alligator_tasks.store import embedded
from tests.released.make import ARCHIVE, MADE_IN


def unpack(folder):
    """home/, inputs/, dump-index/, list-index/, output/, output-xlsx/ and output-parquet/."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def _relocate(folder):
    """Through the driver alone, so that the code under test is the first of ours to open the database."""
    with embedded.embedded_server(folder / "home") as uri, pymongo.MongoClient(uri) as client:
        tables = client.alligator_tasks.tables
        for each in list(tables.find()):
            origin = each["origin"].replace(str(MADE_IN), os.path.realpath(folder))
            tables.update_one({"_id": each["_id"]}, {"$set": {"origin": origin}})


@contextmanager
def upgraded(folder, monkeypatch, moved=False):
    """Makes it the test's home and working folder. Unless it has `moved`, it is as if 0.1.0 had run in that folder."""
    unpack(folder)
    monkeypatch.setenv("ALLIGATOR_HOME", str(folder / "home"))
    monkeypatch.delenv("ALLIGATOR_DB_NAME")
    monkeypatch.chdir(folder)
    try:
        if not moved:
            _relocate(folder)
        yield folder
    finally:
        embedded.stop(folder / "home")
