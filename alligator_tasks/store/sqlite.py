"""The store's operations on a SQLite file.

A collection is a SQL table. A row has the whole document, as MessagePack, and a column for each field of its layout.
"""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import msgpack

from alligator_tasks.errors import StoreError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.store.database import (
    EXPIRES,
    LAYOUTS,
    MOST_DOCUMENT_BYTES,
    Collection,
    Database,
    Document,
    OversizeError,
    Where,
    now,
)

PATIENCE_SECONDS = 120.0  # For another process's write.
_POLL_SECONDS = 0.002
_TIDY_SECONDS = 60.0
_SPARE_PAGES = 2000  # Free pages that the file may keep.
_PRAGMAS = "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000"
_OPERATORS = {"$eq": "IS", "$ne": "IS NOT", "$gt": ">", "$gte": ">=", "$lt": "<"}
# A process's threads take turns, so that a fork can wait for them all.
_TURN = threading.RLock()
_CONNECTED: "weakref.WeakSet[SqliteDatabase]" = weakref.WeakSet()


def _before_fork() -> None:
    """A child would inherit SQLite's record of the locks on an open file, but not the locks."""
    _TURN.acquire()
    for each in list(_CONNECTED):
        each.disconnect()


os.register_at_fork(before=_before_fork, after_in_parent=_TURN.release, after_in_child=_TURN._at_fork_reinit)  # type: ignore[attr-defined]


def _comparable(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    return msgpack.encode(value) if isinstance(value, list) else value


def _field(document: Any, path: str) -> object:
    for name in path.split("."):
        document = (document or {}).get(name)
    return _comparable(document)


def _condition(where: Where) -> tuple[str, list[object]]:
    clauses, values = [], list[object]()
    for field, test in where.items():
        for operator, operand in (test if isinstance(test, dict) else {"$eq": test}).items():
            listed = operand if operator == "$in" else [operand]
            clauses.append(f"[{field}] {'IN' if operator == '$in' else _OPERATORS[operator]} ({_marks(listed)})")
            values += map(_comparable, listed)
    return " AND ".join(clauses) or "1", values


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _has_log(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal")


class SqliteCollection(Collection):
    def __init__(self, db: "SqliteDatabase", name: str) -> None:
        self._db, self._name, self._layout = db, name, LAYOUTS[name]
        self._columns = ("_id", *self._layout.indexed, *self._layout.others)

    def schema(self) -> Iterator[str]:
        columns = ", ".join(f"[{each}]" for each in self._columns[1:])
        # The body comes last, so that reading the others leaves most of its pages alone.
        yield f"CREATE TABLE IF NOT EXISTS [{self._name}] (_id PRIMARY KEY, {columns and columns + ','} bytes, body)"
        for field in self._layout.indexed:  # With the bytes, so that summing them takes no more than an index.
            yield f"CREATE INDEX IF NOT EXISTS [{self._name} by {field}] ON [{self._name}] ([{field}], bytes)"

    def _row(self, document: Document) -> tuple[object, ...]:
        if len(body := msgpack.encode(document)) > MOST_DOCUMENT_BYTES:
            raise OversizeError
        return *(_field(document, each) for each in self._columns), len(body), body

    def _find(self, where: Where, fields: Sequence[str] | None, order: str | None, limit: int) -> list[Document]:
        (condition, values), only_keys = _condition(where), fields is not None and not fields
        query = f"SELECT {'_id' if only_keys else 'body'} FROM [{self._name}] WHERE {condition}"
        with self._db.connection() as connection:
            rows = connection.execute(f"{query} {f'ORDER BY [{order}]' if order else ''} LIMIT {limit or -1}", values)
            found = ({"_id": value} if only_keys else msgpack.decode(value) for (value,) in rows)
            if fields is None:
                return list(found)
            return [{name: each[name] for name in ("_id", *fields) if name in each} for each in found]

    def _insert(self, documents: Sequence[Document], replace: bool) -> int:
        rows = list(map(self._row, documents))
        statement = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO [{self._name}] VALUES ({_marks(rows[0])})"
        with self._db.transaction(self._layout.disposable) as connection:
            return connection.executemany(statement, rows).rowcount

    def _update(self, changes: Sequence[tuple[Where, Document]]) -> int:
        matched = 0
        with self._db.transaction(self._layout.disposable) as connection:
            for where, fields in changes:
                for document in self.find(where):
                    row = self._row(document | fields)
                    matched += connection.execute(f"REPLACE INTO [{self._name}] VALUES ({_marks(row)})", row).rowcount
        return matched

    def _delete(self, where: Where) -> None:
        condition, values = _condition(where)
        with self._db.transaction(self._layout.disposable) as connection:
            connection.execute(f"DELETE FROM [{self._name}] WHERE {condition}", values)

    def size(self) -> tuple[int, int]:
        with self._db.connection() as connection:
            count, size = connection.execute(f"SELECT count(*), total(bytes) FROM [{self._name}]").fetchone()
        return count, int(size)


class SqliteDatabase(Database):
    """The file must exist. SQLite gives its permissions to the two that it keeps beside it."""

    def __init__(self, path: Path) -> None:
        self.name, self._path, self._lock = str(path), path, Path(f"{path.resolve()}-lock")
        self._connection: sqlite3.Connection | None = None
        self._tidied = time.monotonic()

    def __getitem__(self, collection: str) -> SqliteCollection:
        return SqliteCollection(self, collection)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with _TURN:
            try:
                if not self._connection:
                    uri = f"{self._path.as_uri()}?mode=rw"
                    self._connection = sqlite3.connect(uri, PATIENCE_SECONDS, 0, None, False, uri=True)
                    _CONNECTED.add(self)
                    self._connection.executescript(_PRAGMAS)
                if time.monotonic() > self._tidied + _TIDY_SECONDS and not self._connection.in_transaction:
                    self.tidy()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                raise StoreError(f"The database failed: {error} ({self._path})") from error

    @contextmanager
    def _sole_writer(self) -> Iterator[sqlite3.Connection]:
        """For every write, with the checkpoint that SQLite may run after it, when it has let go of its own lock.

        Before 3.51.3, a write at the start of another connection's checkpoint can corrupt the file: see
        https://sqlite.org/wal.html#walresetbug. The checkpoint on closing is safe, as only the last connection runs it.
        """
        with self.connection() as connection:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while True:
                with locked(self._lock, wait=False, create=True) as is_ours:
                    if is_ours:
                        yield connection
                        return
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("database is locked")
                time.sleep(_POLL_SECONDS)

    def _rewrite(self, script: str) -> None:
        """For statements that cannot be part of a transaction."""
        with self._sole_writer() as connection:
            connection.executescript(script)

    @contextmanager
    def transaction(self, disposable: bool = False) -> Iterator[sqlite3.Connection]:
        with self._sole_writer() as connection, connection:
            # With a rollback journal, a power cut during an unflushed write could cost more than that write.
            connection.execute(f"PRAGMA synchronous = {'NORMAL' if disposable and _has_log(connection) else 'FULL'}")
            # It waits for other programs here. A transaction that began by reading would fail instead.
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def prepare(self) -> None:
        self._rewrite("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            for name in LAYOUTS:
                for statement in self[name].schema():
                    connection.execute(statement)

    def use_rollback_journal(self) -> None:
        """For good. The write-ahead log is indexed in shared memory, which two machines cannot share."""
        self._rewrite("PRAGMA journal_mode = DELETE")

    def erase(self) -> None:
        """Deleting overwrites a row, but not the copies in the log, or those that moving it has left in a page."""
        self._rewrite("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def tidy(self) -> None:
        """Deletes what has expired, and gives free space back. What fails is left for the next time."""
        self._tidied, expired = time.monotonic(), {EXPIRES: {"$lt": now()}}
        with suppress(StoreError), self.connection() as connection:
            for name, layout in LAYOUTS.items():
                if EXPIRES in layout.indexed and self[name].ids(expired, limit=1):
                    self[name].delete(expired)
            if connection.execute("PRAGMA freelist_count").fetchone()[0] > _SPARE_PAGES:
                self._rewrite("PRAGMA incremental_vacuum")

    def disconnect(self) -> None:
        """The next operation connects again."""
        with _TURN:
            if self._connection:
                self._connection.close()
            self._connection = None
