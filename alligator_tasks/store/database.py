"""What the store asks of a database: collections of keyed documents, with a few operations on each.

`sqlite.py` and `mongo.py` provide these. Everything else in the store is written once, on top of them.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_incrementing

from alligator_tasks.errors import InputError, StoreError

log = logging.getLogger(__name__)
T = TypeVar("T")
Document = dict[str, Any]  # Its key is "_id".
# As MongoDB spells it: for each field a value, or some of $in, $ne, $gt, $gte and $lt. A missing field equals None.
Where = Mapping[str, Any]
EXPIRES = "expires"  # A document is deleted soon after this time.
CACHES = ("candidate_cache", "object_cache", "literal_cache")
CHUNKS = "uploads.chunks"
MOST_DOCUMENT_BYTES = 16 * 2**20  # MongoDB's limit, which SQLite shares so that both take the same tables.
_KEYS_PER_QUERY = 20_000
_ATTEMPTS = 5


class Layout(NamedTuple):
    """The fields by which a collection's documents can be selected and sorted, beside their key."""

    indexed: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    disposable: bool = False  # What a power cut takes is made again, so writes need not wait for the disk.


LAYOUTS = {
    "meta": Layout(),
    "datasets": Layout(),
    "tables": Layout(("fingerprint", "dataset_name"), ("table_name", "status")),
    "names": Layout((EXPIRES,), ("run", "origin")),
    "input_data": Layout(("table",), ("status", "counts")),
    "corrections": Layout(("dataset_name",), ("table_name",)),
    "new_ids": Layout(("dataset_name",), ("table_name", "revision")),
    "audits": Layout(("dataset_name",), ("table_name", "audit")),
    "jobs": Layout((), ("dataset_name", "ticket", "status", "starts", "created_at", "upload.file")),
    CHUNKS: Layout(("files_id",), ("n",)),
    "runs": Layout((EXPIRES,), ("active_until",)),
    "error_logs": Layout((EXPIRES,), ("run", "table", "time")),
    "outputs": Layout((EXPIRES,), ("turn",)),
    "announcements": Layout(),
    "budgets": Layout((), ("revision",), disposable=True),
    **dict.fromkeys(("candidates", *CACHES), Layout((EXPIRES,), disposable=True)),
}


class OversizeError(InputError):
    def __init__(self, message: str = "A row, a correction, settings or extra keys are over the database's 16 MB"):
        super().__init__(message)


class InterruptionError(StoreError):
    """The server went away in the middle of an operation, and may be back already."""


class Collection(ABC):
    """Each write is atomic for each document, and survives kill -9 once it returns. Failures are StoreErrors."""

    @abstractmethod
    def _find(self, where: Where, fields: Sequence[str] | None, order: str | None, limit: int) -> list[Document]: ...

    @abstractmethod
    def _insert(self, documents: Sequence[Document], replace: bool) -> int: ...

    @abstractmethod
    def _update(self, changes: Sequence[tuple[Where, Document]]) -> int: ...

    @abstractmethod
    def _delete(self, where: Where) -> None: ...

    @abstractmethod
    def size(self) -> tuple[int, int]:
        """How many documents it has, and their bytes."""

    def find(
        self, where: Where | None = None, fields: Sequence[str] | None = None, order: str | None = None, limit: int = 0
    ) -> list[Document]:
        """With `fields`, each has only those and its key."""
        return [each for part in _in_parts(where or {}) for each in self._find(part, fields, order, limit)]

    def ids(self, where: Where | None = None, order: str | None = None, limit: int = 0) -> list[Any]:
        return [each["_id"] for each in self.find(where, (), order, limit)]

    def get(self, key: object) -> Document | None:
        return next(iter(self.find({"_id": key})), None)

    def add(self, documents: Iterable[Document]) -> int:
        """Inserts those whose key is not there yet, and counts them."""
        return self._insert(listed, replace=False) if (listed := list(documents)) else 0

    def put(self, documents: Iterable[Document]) -> None:
        """Each replaces any of its key."""
        if listed := list(documents):
            self._insert(listed, replace=True)

    def update(self, where: Where, fields: Document) -> int:
        """Sets these fields, and counts the documents that matched. So it also serves to compare and swap."""
        return self.update_each((part, fields) for part in _in_parts(where))

    def update_each(self, changes: Iterable[tuple[Where, Document]]) -> int:
        return self._update(listed) if (listed := list(changes)) else 0

    def delete(self, where: Where) -> None:
        for part in _in_parts(where):
            self._delete(part)


class Database(ABC):
    name: str

    @abstractmethod
    def __getitem__(self, collection: str) -> Collection: ...

    def __getattr__(self, collection: str) -> Collection:
        if collection not in LAYOUTS:
            raise AttributeError(collection)
        return self[collection]

    @abstractmethod
    def prepare(self) -> None:
        """Makes the collections and indexes that are missing."""

    @abstractmethod
    def erase(self) -> None:
        """Leaves no trace of deleted documents in its files, as far as that is up to us."""


def among(values: Iterable[object]) -> dict[str, list[object]]:
    return {"$in": list(dict.fromkeys(values))}


def _in_parts(where: Where) -> list[Where]:
    """Both databases limit the size of a query. No values at all need no query."""
    for field, test in where.items():
        if isinstance(test, dict) and (values := test.get("$in")) is not None:
            starts = range(0, len(values), _KEYS_PER_QUERY)
            return [{**where, field: test | {"$in": values[at : at + _KEYS_PER_QUERY]}} for at in starts]
    return [where]


def now() -> datetime:
    return datetime.now(UTC)


@retry(
    retry=retry_if_exception_type(InterruptionError),
    stop=stop_after_attempt(_ATTEMPTS),
    wait=wait_incrementing(0, 0.5),
    before_sleep=lambda _: log.warning("The database was interrupted; resuming from what it has stored"),
    reraise=True,
)
def across_restarts(action: Callable[[], T]) -> T:
    """Runs `action`, which must be safe to repeat, and runs it again if the server went away in the middle."""
    return action()
