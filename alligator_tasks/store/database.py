"""The connection to MongoDB, and the layout of our database."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any, TypeVar

import pymongo
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.errors import (
    BulkWriteError,
    ConfigurationError,
    ConnectionFailure,
    DuplicateKeyError,
    OperationFailure,
    PyMongoError,
    ServerSelectionTimeoutError,
)

from alligator_tasks.errors import SettingsError, StoreError
from alligator_tasks.settings import Settings
from alligator_tasks.store.embedded import embedded_server

log = logging.getLogger(__name__)
T = TypeVar("T")
FORMAT = 1
CACHES = ("candidate_cache", "object_cache", "literal_cache")
Document = dict[str, Any]
_DUPLICATE_KEY = 11000
# A lost cursor, a write conflict, and the ways in which a server says that it is going down or stepping down.
_INTERRUPTIONS = frozenset({43, 91, 112, 175, 189, 237, 11600, 11602})
_ATTEMPTS = 5
_INDEXES = {"tables": ["fingerprint", "dataset_name"], "input_data": ["table"], "corrections": ["dataset_name"]}
_EXPIRING = (*CACHES, "candidates", "runs", "error_logs")


def hasten_exit() -> None:
    """At exit the driver waits for its threads, which sleep half a second at a time. This is process-wide."""
    pymongo.common.MIN_HEARTBEAT_INTERVAL = 0.02


def now() -> datetime:
    return datetime.now(UTC)


def _codes(error: OperationFailure) -> set[int | None]:
    if isinstance(error, BulkWriteError):
        return {each["code"] for kind in ("writeErrors", "writeConcernErrors") for each in error.details.get(kind, ())}
    return {error.code}


def insert_new(collection: Collection[Document], documents: Iterable[Mapping[str, Any]]) -> None:
    """Inserts those whose key is not there yet: an upsert, for documents that their key determines."""
    try:
        if listed := list(documents):
            collection.insert_many(listed, ordered=False)  # type: ignore[arg-type]
    except BulkWriteError as error:
        if _codes(error) != {_DUPLICATE_KEY}:
            raise


def _was_interrupted(error: BaseException | None) -> bool:
    if isinstance(error, StoreError):
        error = error.__cause__
    if isinstance(error, OperationFailure):
        return not _INTERRUPTIONS.isdisjoint(_codes(error))
    # The driver has already waited for a server that stays away.
    return isinstance(error, ConnectionFailure) and not isinstance(error, ServerSelectionTimeoutError)


def across_restarts(action: Callable[[], T]) -> T:
    """Runs `action`, which must be safe to repeat, and runs it again if the server went away in the middle."""
    for attempt in range(_ATTEMPTS - 1):
        try:
            return action()
        except (PyMongoError, StoreError) as error:
            if not _was_interrupted(error):
                raise
        log.warning("The database was interrupted; resuming from what it has stored")
        time.sleep(attempt / 2)
    return action()


@contextmanager
def explained() -> Iterator[None]:
    """Turns the driver's errors into one line."""
    try:
        yield
    except PyMongoError as error:
        cause = str(error).split(", Timeout:")[0].split(", full error:")[0][:300]
        raise StoreError(f"The database failed: {cause}") from error


def _prepare(db: Database[Document]) -> None:
    found = db.meta.find_one({"_id": "format"})
    if found and found["version"] > FORMAT:
        raise SettingsError(f"Database {db.name} has format {found['version']}; upgrade alligator-tasks to open it")
    if found:
        return
    for name, fields in _INDEXES.items():
        db[name].create_indexes([pymongo.IndexModel(field) for field in fields])
    for name in _EXPIRING:
        db[name].create_index("expires", expireAfterSeconds=0)
    try:
        db.meta.insert_one({"_id": "format", "version": FORMAT})
    except DuplicateKeyError:
        _prepare(db)


@contextmanager
def open_database(settings: Settings) -> Iterator[Database[Document]]:
    with ExitStack() as stack:
        uri = settings.mongo_uri or stack.enter_context(embedded_server(settings.home_path))
        # A streaming monitor, which a lone server does not need, holds up the exit by half a second.
        options: dict[str, Any] = {} if settings.mongo_uri else {"serverMonitoringMode": "poll"}
        try:
            # `journal`, or an acknowledged write may not survive the server's death.
            client: pymongo.MongoClient[Document] = pymongo.MongoClient(uri, journal=True, tz_aware=True, **options)
        except (ConfigurationError, ValueError):
            # Without the driver's words, which may quote the password.
            raise SettingsError(
                "ALLIGATOR_MONGO_URI, or the Connection in its place, is not a valid MongoDB URI"
            ) from None
        stack.enter_context(client)
        with explained():
            db = client[settings.db_name]
            across_restarts(lambda: _prepare(db))
            yield db
