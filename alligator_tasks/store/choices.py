"""What people have chosen on the server: the entity lists that they have uploaded, and how each table is set up."""

from datetime import datetime

import msgspec

from alligator_tasks.store.database import Database, now
from alligator_tasks.store.jobs import KEPT, Jobs, job_key
from alligator_tasks.store.packing import digest

_LIST, _SETUP = f"{KEPT}list ", "setup "  # In `meta`. A key that ends with a file's id keeps that file.


class UploadedList(msgspec.Struct, kw_only=True):
    name: str
    file: str  # Its id in the store.
    file_name: str
    header: list[str]
    id_column: str | None = None
    label_column: str | None = None
    error: str | None = None  # Why it cannot serve as it is.
    created_at: datetime = msgspec.field(default_factory=now)


class Lists:
    def __init__(self, db: Database) -> None:
        self._meta, self._jobs = db.meta, Jobs(db)

    def _editions(self, prefix: str) -> dict[str, UploadedList]:
        """By key, the oldest first."""
        found = self._meta.find({"_id": {"$gte": _LIST + prefix, "$lt": f"{_LIST}{prefix}~"}}, order="_id")
        return {each["_id"]: msgspec.json.decode(each["list"], type=UploadedList) for each in found}

    def every(self) -> list[UploadedList]:
        return sorted({each.name: each for each in self._editions("").values()}.values(), key=lambda each: each.name)

    def get(self, name: str) -> UploadedList | None:
        return next(reversed(self._editions(digest(name)).values()), None)

    def put(self, new: UploadedList) -> None:
        """In place of its earlier editions."""
        key = f"{_LIST}{digest(new.name)} {new.file}"
        self._meta.put([{"_id": key, "list": msgspec.json.encode(new).decode()}])
        self.delete(new.name, before=key)

    def delete(self, name: str, before: str = "~") -> None:
        for key, each in self._editions(digest(name)).items():
            if key < before:
                self._meta.delete({"_id": key})
                self._jobs.release_file(each.file)


class Setup(msgspec.Struct):
    graph: str | None = None  # "none", or "list:" and a name. None for the server's own.
    synonyms: list[list[str]] = []
    add_columns: dict[str, list[str]] = {}  # By the column's index: the ids of properties.


class Setups:
    def __init__(self, db: Database) -> None:
        self._meta = db.meta

    def get(self, dataset: str, table: str) -> Setup:
        found = self._meta.get(_SETUP + job_key(dataset, table))
        return msgspec.json.decode(found["setup"], type=Setup) if found else Setup()

    def put(self, dataset: str, table: str, setup: Setup) -> None:
        key = {"_id": _SETUP + job_key(dataset, table)}
        if setup == Setup():
            self._meta.delete(key)
        else:
            self._meta.put([key | {"setup": msgspec.json.encode(setup).decode()}])
