"""Datasets and tables by name, whoever linked them: listing, progress and deletion."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec

from alligator_tasks.errors import InputError, NotFoundError
from alligator_tasks.store.choices import Setup, Setups
from alligator_tasks.store.database import Document, among, now
from alligator_tasks.store.jobs import UPLOAD, Jobs
from alligator_tasks.store.registry_head import delete_parts
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, last_used, slices_per_query
from alligator_tasks.tables.cells import with_types
from alligator_tasks.tables.read import TableRows
from alligator_tasks.tables.sources import Source, unchanging
from alligator_tasks.tables.sql.values import NOTE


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


def _dataset(document: Document) -> Dataset:
    return Dataset(document["_id"], document["created_at"], json.loads(document.get("extra", "{}")))


def _names(document: Document) -> tuple[str, str]:
    return document["dataset_name"], document["table_name"]


class Catalog:
    def __init__(self, store: Store) -> None:
        self._db, self._tables, self._work, self._jobs = store.db, store.tables, store.work, Jobs(store.db)

    def add_dataset(self, name: str, extra: dict[str, Any]) -> Dataset | None:
        """None if it exists."""
        # As JSON text, because the keys may not be valid field names.
        document = {"_id": name, "created_at": now(), "extra": json.dumps(extra)}
        return _dataset(document) if self._db.datasets.add([document]) else None

    def require(self, dataset: str) -> None:
        if not self._db.datasets.get(dataset):
            raise NotFoundError(f'There is no dataset "{dataset}"')

    def datasets(self, after: str, limit: int) -> list[Dataset]:
        """In the order of their names."""
        return list(map(_dataset, self._db.datasets.find({"_id": {"$gt": after}}, order="_id", limit=limit)))

    def row_counts(self, dataset: str) -> dict[str, int]:
        """For each table name, the rows of its newest version. An upload that is still waiting has none."""
        waiting = {job.table_name: 0 for job in self._jobs.find(dataset)}
        fields = ["table_name", "table", "created_at", "used_at"]
        found = sorted(self._db.tables.find({"dataset_name": dataset}, fields), key=last_used)
        return waiting | {each["table_name"]: each["table"]["total_rows"] for each in found}

    def versions(self, dataset: str, names: Collection[str]) -> list[StoredTable]:
        """The one that a run asked for most recently comes last."""
        found = self._db.tables.find({"dataset_name": dataset, "table_name": among(names)})
        return [msgspec.convert(each, StoredTable) for each in sorted(found, key=last_used)]

    def delivered(self, tables: Collection[StoredTable]) -> dict[str, StoredTable]:
        """By table name, the version whose result was put out last. Releases before 0.3 did not note that."""
        found, own = dict[str, StoredTable](), {each.version for each in tables}
        for dataset in {each.dataset_name for each in tables}:
            versions = self.versions(dataset, [each.table_name for each in tables])
            found |= {e.table_name: e for e in versions if e.delivered is None and e.outcome and e.version not in own}
            found |= {e.table_name: e for e in sorted(versions, key=lambda e: e.delivered or 0) if e.delivered}
        return found

    def entries(self) -> list[Entry]:
        """Also uploads that are not linked yet, and corrections that have no table."""
        found: dict[tuple[str, str], Entry] = {}
        names, counts = ["dataset_name", "table_name"], Counter[tuple[str, str]]()
        for each in self._db.corrections.find({}, [*names, "time"]):
            counts[_names(each)] += 1
            found[_names(each)] = Entry(*_names(each), each["time"])
        for each in self._db.jobs.find({}, [*names, "created_at"]):
            found[_names(each)] = Entry(*_names(each), each["created_at"], UPLOAD)
        versions = self._db.tables.find({}, [*names, "origin", "table", "created_at", "used_at"])
        for each in sorted(versions, key=last_used):
            found[_names(each)] = Entry(*_names(each), last_used(each), each["origin"], each["table"]["total_rows"])
        return [found[key]._replace(corrections=counts[key]) for key in sorted(found)]

    def progress(self, version: str) -> tuple[int, int]:
        """How many of its slices are fetched, and how many are linked."""
        states: list[Document] = [{"status": "DONE"}, {"counts": {"$ne": None}}]
        fetched, linked = (len(self._db.input_data.ids({"table": version} | each)) for each in states)
        return fetched, linked

    def last_error(self, run_id_part: str) -> str | None:
        found = self._db.error_logs.find({}, ["run", "message"], order="time")
        return next((each["message"] for each in reversed(found) if run_id_part in each["run"]), None)

    def delete(self, dataset: str, table: str | None = None) -> None:
        """A table, or a whole dataset, with its rows, links, corrections, new ids, audits, errors and uploads."""
        query = {"dataset_name": dataset} | ({} if table is None else {"table_name": table})
        versions = self._db.tables.find(query, ["table_name", "origin"])
        waiting, keys = self._jobs.find(dataset, table), {each["_id"] for each in versions}
        names = {job.table_name for job in waiting} | {each["table_name"] for each in versions}
        # An input that cannot be opened goes by its file's name.
        paths = [PurePosixPath(each["origin"]) for each in versions if "/" in each["origin"]]
        self._work.forget(names.union(*({path.name, path.stem} for path in paths)), keys)
        for job in waiting:
            self._jobs.remove(job)
        for name in {job.table_name for job in waiting} | {e["table_name"] for e in versions if e["origin"] == UPLOAD}:
            self._jobs.forget_upload(dataset, name)
        self._tables.delete(keys)
        self._db.corrections.delete(query)
        self._db.audits.delete(query)
        for name in names:
            Setups(self._db).put(dataset, name, Setup())
        delete_parts(self._db, dataset, table)
        if table is None:
            self._db.datasets.delete({"_id": dataset})
        self._db.erase()


def rows_of(store: Store, stored: StoredTable) -> TableRows:
    slices = store.tables.rows(stored.slice_ids, slices_per_query([stored]))
    return stored.table.header, (row for rows in slices for row in with_types(rows.cells, rows.types))


def from_store(store: Store, dataset: str, name: str) -> Source:
    """The original rows of a table's newest version, to be linked again."""
    versions = store.tables.find({"dataset_name": dataset, "table_name": name})
    if not versions:
        raise InputError(f'The database has no table "{name}" in the dataset "{dataset}"')
    stored = versions[-1]

    def classes() -> Iterator[str]:
        return (
            each for rows in store.tables.rows(stored.slice_ids, slices_per_query([stored])) for each in rows.classes
        )

    notes = stored.produced_by.get("read_as", {})
    source = replace(unchanging(name, stored.origin, lambda: rows_of(store, stored), notes), query=stored.query)
    return replace(source, classes=classes) if NOTE in notes else source
