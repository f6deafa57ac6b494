"""A SQL table or query as an input. It is read once, in one short transaction, into a temporary file."""

import functools
import hashlib
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import zstandard

from alligator_tasks.errors import InputError
from alligator_tasks.tables.options import Lines, ReadOptions, in_chunks, within_limits
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.spool import Spool
from alligator_tasks.tables.sql.address import Address, Database
from alligator_tasks.tables.sql.session import FETCH_ROWS, Selection, Session, session
from alligator_tasks.tables.sql.values import NOTE, ColumnType

_CHUNK_CHARACTERS = 1_000_000
_MOST_LISTED = 20


class _Chunk(msgspec.Struct):
    rows: list[list[str]]
    classes: list[str]


class _Classes(msgspec.Struct):
    """A chunk without its rows, which the decoder then passes over."""

    classes: list[str]


class _Snapshot(NamedTuple):
    header: list[str]
    types: list[ColumnType]
    digest: str
    chunks: Spool
    tables: set[str]

    def unpacked(self) -> Iterator[bytes]:
        return (zstandard.decompress(self.chunks[at]) for at in range(len(self.chunks)))

    def rows(self) -> Lines:
        return (row for each in self.unpacked() for row in msgspec.msgpack.decode(each, type=_Chunk).rows)

    def classes(self) -> Iterator[str]:
        return (own for each in self.unpacked() for own in msgspec.msgpack.decode(each, type=_Classes).classes)


def _snapshot(name: str, selection: Selection, options: ReadOptions) -> _Snapshot:
    if not selection.header:
        raise InputError(f"{name} has no columns")
    content, classes = hashlib.sha256(), deque[str]()

    def lines() -> Lines:
        for cells, own in selection.rows:
            classes.append(own)
            yield cells

    def chunks() -> Iterator[bytes]:
        for rows in in_chunks(within_limits(name, lines(), options), FETCH_ROWS, _CHUNK_CHARACTERS):
            content.update(packed := msgspec.msgpack.encode(_Chunk(rows, [classes.popleft() for _ in rows])))
            yield zstandard.compress(packed, 1)

    spool = Spool(chunks())
    content.update(msgspec.msgpack.encode((selection.header, selection.types)))
    return _Snapshot(selection.header, selection.types, content.hexdigest(), spool, selection.tables)


def _query(opened: Session, address: Address, key_column: str | None) -> str:
    if address.query:
        return address.query.rstrip("; \t\r\n")
    if opened.constraints(name := opened.name_of(address)) is None:
        others = ", ".join(opened.tables_in(name.schema)[:_MOST_LISTED]) or "none"
        raise InputError(f'{address.database} has no table "{address.table}"; it has {others}')
    return opened.whole_table(name, key_column)


def from_sql(name: str, address: Address, database: Database, options: ReadOptions, key_column: str | None) -> Source:
    """A fault is raised when the table is read, as a file's is, and so spares the other tables."""

    @functools.cache
    def snapshot() -> _Snapshot:
        with session(database, str(address)) as opened, opened.select(_query(opened, address, key_column)) as found:
            return _snapshot(name, found, options)

    return Source(
        name,
        str(address),
        digest=lambda: snapshot().digest,
        read=lambda: (snapshot().header, snapshot().rows()),
        notes=lambda: {NOTE: snapshot().types},
        classes=lambda: snapshot().classes(),
        query=address.query_digest,
        reads=lambda: snapshot().tables,
    )
