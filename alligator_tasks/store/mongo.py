"""The store's operations on a MongoDB server. Only a run that has a URI imports this, and so the driver."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pymongo
from pymongo import ReplaceOne, UpdateMany, WriteConcern, errors

from alligator_tasks.errors import SettingsError, StoreError
from alligator_tasks.store.database import (
    EXPIRES,
    LAYOUTS,
    Collection,
    Database,
    Document,
    InterruptionError,
    OversizeError,
    Where,
)

_DUPLICATE_KEY = 11000
_TOO_LARGE = frozenset({10334, 17419, 17420})  # In a batch, the driver leaves the check to the server.
# A lost cursor, a write conflict, and the ways in which a server says that it is going down or stepping down.
_INTERRUPTIONS = frozenset({43, 91, 112, 175, 189, 237, 11600, 11602})


def _codes(error: errors.OperationFailure) -> set[int | None]:
    if isinstance(error, errors.BulkWriteError):
        return {each["code"] for kind in ("writeErrors", "writeConcernErrors") for each in error.details.get(kind, ())}
    return {error.code}


def _was_interrupted(error: errors.PyMongoError) -> bool:
    if isinstance(error, errors.OperationFailure):
        return not _INTERRUPTIONS.isdisjoint(_codes(error))
    # The driver has already waited for a server that stays away.
    return isinstance(error, errors.ConnectionFailure) and not isinstance(error, errors.ServerSelectionTimeoutError)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except errors.DocumentTooLarge:
        raise OversizeError from None
    except errors.PyMongoError as error:
        if isinstance(error, errors.OperationFailure) and _TOO_LARGE & _codes(error):
            raise OversizeError from None
        cause = str(error).split(", Timeout:")[0].split(", full error:")[0][:300]
        raise (InterruptionError if _was_interrupted(error) else StoreError)(f"The database failed: {cause}") from error


class MongoCollection(Collection):
    def __init__(self, own: pymongo.collection.Collection[Document]) -> None:
        self._own = own

    @_explained()
    def _find(self, where: Where, fields: Sequence[str] | None, order: str | None, limit: int) -> list[Document]:
        wanted = None if fields is None else ["_id", *fields]
        return list(self._own.find(where, wanted, sort=[(order, 1)] if order else None, limit=limit))

    @_explained()
    def _insert(self, documents: Sequence[Document], replace: bool) -> int:
        # The server inserts faster than it replaces, and most of many documents are new.
        taken = documents if replace and len(documents) == 1 else self._insert_new(documents)
        if replace and taken:
            self._own.bulk_write([ReplaceOne({"_id": each["_id"]}, each, upsert=True) for each in taken])
        return len(documents) - (0 if replace else len(taken))

    def _insert_new(self, documents: Sequence[Document]) -> list[Document]:
        """Returns those whose key was taken."""
        try:
            self._own.insert_many(documents, ordered=False)
        except errors.BulkWriteError as error:
            if _codes(error) != {_DUPLICATE_KEY}:
                raise
            return [documents[each["index"]] for each in error.details["writeErrors"]]
        return []

    @_explained()
    def _update(self, changes: Sequence[tuple[Where, Document]]) -> int:
        return self._own.bulk_write([UpdateMany(where, {"$set": fields}) for where, fields in changes]).matched_count

    @_explained()
    def _delete(self, where: Where) -> None:
        self._own.delete_many(where)

    @_explained()
    def size(self) -> tuple[int, int]:
        stats = self._own.database.command("collStats", self._own.name)
        return stats.get("count", 0), stats.get("size", 0)


class MongoDatabase(Database):
    @_explained()
    def __init__(self, client: pymongo.MongoClient[Document], name: str) -> None:
        self.name, self._own = name, client[name]

    def __getitem__(self, collection: str) -> Collection:
        hasty = WriteConcern(w=1, j=False) if LAYOUTS[collection].disposable else None
        return MongoCollection(self._own.get_collection(collection, write_concern=hasty))

    @_explained()
    def prepare(self) -> None:
        def index(name: str) -> None:
            for field in LAYOUTS[name].indexed:
                options: Document = {"expireAfterSeconds": 0} if field == EXPIRES else {}
                self._own[name].create_index(field, **options)

        with ThreadPoolExecutor(len(LAYOUTS)) as pool:  # Each waits for the disk.
            list(pool.map(index, LAYOUTS))
        self._own.uploads.files.delete_many({})  # Format 1 listed each upload there too.

    def erase(self) -> None:
        """A server's files, journal and backups are up to its operator."""


@contextmanager
def open_mongo(uri: str, name: str) -> Iterator[Database]:
    try:
        # `journal`, or an acknowledged write may not survive the server's death.
        client: pymongo.MongoClient[Document] = pymongo.MongoClient(uri, journal=True, tz_aware=True)
    except (errors.ConfigurationError, ValueError):
        # Without the driver's words, which may quote the password.
        raise SettingsError("ALLIGATOR_MONGO_URI, or the Connection in its place, is not a valid MongoDB URI") from None
    with client:
        yield MongoDatabase(client, name)
