"""The connection to MongoDB, and the layout of our database."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any

import pymongo
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.errors import BulkWriteError, ConfigurationError, DuplicateKeyError, PyMongoError

from alligator_tasks.errors import SettingsError, StoreError
from alligator_tasks.settings import Settings
from alligator_tasks.store.embedded import embedded_server

FORMAT = 1
CACHES = ("candidate_cache", "object_cache", "literal_cache")
Document = dict[str, Any]
_DUPLICATE_KEY = 11000
_INDEXES = {"tables": ["fingerprint", "dataset_name"], "input_data": ["table"], "corrections": ["dataset_name"]}
_EXPIRING = (*CACHES, "candidates", "runs", "error_logs")


def now() -> datetime:
    return datetime.now(UTC)


def insert_new(collection: Collection[Document], documents: Iterable[Mapping[str, Any]]) -> None:
    """Inserts those whose key is not there yet: an upsert, for documents that their key determines."""
    try:
        if listed := list(documents):
            collection.insert_many(listed, ordered=False)  # type: ignore[arg-type]
    except BulkWriteError as error:
        if any(each["code"] != _DUPLICATE_KEY for each in error.details["writeErrors"]):
            raise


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
        try:
            # `journal`, or an acknowledged write may not survive the server's death.
            client: pymongo.MongoClient[Document] = pymongo.MongoClient(uri, journal=True, tz_aware=True)
        except (ConfigurationError, ValueError):
            # Without the driver's words, which may quote the password.
            raise SettingsError("ALLIGATOR_MONGO_URI is not a valid MongoDB URI") from None
        stack.enter_context(client)
        with explained():
            db = client[settings.db_name]
            _prepare(db)
            yield db
