"""Datasets and tables by name, whoever linked them: listing, progress and deletion."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from pymongo.errors import DocumentTooLarge, DuplicateKeyError

from alligator_tasks.errors import InputError
from alligator_tasks.store.database import Document, now
from alligator_tasks.store.jobs import UPLOAD, Jobs
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, last_used


class Dataset(NamedTuple):
    name: str
    created_at: datetime
    extra: dict[str, Any]  # Whatever its creator said about it.


class Entry(NamedTuple):
    """A table of which the database keeps anything."""

    dataset: str
    name: str
    used_at: datetime
    origin: str = ""
    rows: int = 0
    corrections: int = 0


@contextmanager
def refusing_oversize() -> Iterator[None]:
    try:
        yield
    except DocumentTooLarge:
        raise InputError("A header, a correction, settings or extra keys are over the database's 16 MB") from None


def _dataset(document: Document) -> Dataset:
    return Dataset(document["_id"], document["created_at"], json.loads(document.get("extra", "{}")))


def _names(document: Document) -> tuple[str, str]:
    return document["dataset_name"], document["table_name"]


class Catalog:
    def __init__(self, store: Store) -> None:
        self._db, self._tables = store.db, store.tables

    def add_dataset(self, name: str, extra: dict[str, Any]) -> Dataset | None:
        """None if it exists."""
        # As JSON text, because the keys may not be valid field names.
        document = {"_id": name, "created_at": now(), "extra": json.dumps(extra)}
        try:
            self._db.datasets.insert_one(document)
        except DuplicateKeyError:
            return None
        return _dataset(document)

    def has_dataset(self, name: str) -> bool:
        return self._db.datasets.find_one({"_id": name}, {"_id": 1}) is not None

    def datasets(self, after: str, limit: int) -> list[Dataset]:
        """In the order of their names."""
        return list(map(_dataset, self._db.datasets.find({"_id": {"$gt": after}}).sort("_id").limit(limit)))

    def row_counts(self, dataset: str) -> dict[str, int]:
        """For each table name, the rows of its newest version."""
        fields = ["table_name", "table.total_rows", "created_at", "used_at"]
        found = sorted(self._db.tables.find({"dataset_name": dataset}, fields), key=last_used)
        return {each["table_name"]: each["table"]["total_rows"] for each in found}

    def versions(self, dataset: str, names: Collection[str]) -> list[StoredTable]:
        """The one that a run asked for most recently comes last."""
        found = self._db.tables.find({"dataset_name": dataset, "table_name": {"$in": list(names)}})
        return [msgspec.convert(each, StoredTable) for each in sorted(found, key=last_used)]

    def entries(self) -> list[Entry]:
        """Also uploads that are not linked yet, and corrections that have no table."""
        found: dict[tuple[str, str], Entry] = {}
        names, counts = ["dataset_name", "table_name"], Counter[tuple[str, str]]()
        for each in self._db.corrections.find({}, [*names, "time"]):
            counts[_names(each)] += 1
            found[_names(each)] = Entry(*_names(each), each["time"])
        for each in self._db.jobs.find({}, [*names, "created_at"]):
            found[_names(each)] = Entry(*_names(each), each["created_at"], UPLOAD)
        versions = self._db.tables.find({}, [*names, "origin", "table.total_rows", "created_at", "used_at"])
        for each in sorted(versions, key=last_used):
            found[_names(each)] = Entry(*_names(each), last_used(each), each["origin"], each["table"]["total_rows"])
        return [found[key]._replace(corrections=counts[key]) for key in sorted(found)]

    def progress(self, version: str) -> tuple[int, int]:
        """How many of its slices are fetched, and how many are linked."""
        slices = list(self._db.input_data.find({"table": version}, ["status", "counts"]))
        return sum(each["status"] == "DONE" for each in slices), sum("counts" in each for each in slices)

    def last_error(self, run_id_part: str) -> str | None:
        found = self._db.error_logs.find({"run": {"$regex": re.escape(run_id_part)}}).sort("time", -1).limit(1)
        return next((each["message"] for each in found), None)

    def delete(self, dataset: str, table: str | None = None) -> None:
        """A table, or a whole dataset, with its rows, links, corrections and unfinished uploads."""
        jobs = Jobs(self._db)
        for job in jobs.find(dataset, table):
            jobs.remove(job)
        query = {"dataset_name": dataset} | ({} if table is None else {"table_name": table})
        self._tables.delete([each["_id"] for each in self._db.tables.find(query, {"_id": 1})])
        self._db.corrections.delete_many(query)
        if table is None:
            self._db.datasets.delete_one({"_id": dataset})
