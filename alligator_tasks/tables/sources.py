"""Where a table comes from."""

import functools
import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text, types_of
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import Lines, ReadOptions, TableRows, Unopened, within_limits
from alligator_tasks.tables.read import open_tables, table_name
from alligator_tasks.tables.spool import spooled

_FRAME_ROWS = 5000
_READERS_VERSION = 2  # Raise it when a file may give other rows than before, so that it is read afresh.


def _values(place: str, row: Any, keys: list[Any]) -> list[Any]:
    """A mapping may have more keys than the header names; a sequence may not have more values."""
    if isinstance(row, Mapping):
        if row and not any(key in row for key in keys):
            raise InputError(f"{place} has none of the headers among its keys: {', '.join(map(str, row))[:200]}")
        return [row.get(key) for key in keys]
    values = [row] if isinstance(row, str | bytes) or not isinstance(row, Iterable) else list(row)
    if len(values) > len(keys):
        raise InputError(f"{place} has {len(values)} cells for {len(keys)} headers")
    return values + [None] * (len(keys) - len(values))


def frame_rows(frame: Any) -> Iterator[tuple[Any, ...]]:
    """As `itertuples`, which takes a column of texts from Arrow one cell at a time."""
    for start in range(0, len(frame), _FRAME_ROWS):
        columns = (column for _, column in frame.iloc[start : start + _FRAME_ROWS].items())
        yield from zip(*(each.tolist() if each.dtype in ("str", "string") else each for each in columns), strict=True)


def _lines(name: str, keys: list[Any], rows: Any) -> Lines:
    if not keys:
        raise InputError(f"{name} has no columns")
    if hasattr(rows, "itertuples"):  # A DataFrame's own iterator gives its headers.
        rows = frame_rows(rows[keys] if set(keys) <= set(rows) and rows.columns.is_unique else rows)
    for number, row in enumerate(rows):
        is_plain = type(row) is tuple and len(row) == len(keys)
        values = row if is_plain else _values(f"{name}: data row {number}", row, keys)
        yield [each if type(each) is str else cell_text(each) for each in values]


def kept_rows(name: str, header: Iterable[Any], rows: Iterable[Any], options: ReadOptions) -> Callable[[], TableRows]:
    """A fault is raised when the table is read, as a file's is, and so spares the other tables."""
    keys, fault = list(header), None
    names = list(map(cell_text, keys))
    lines = within_limits(name, chain([names], _lines(name, keys, rows)), options)
    try:
        next(lines)
        again = spooled(lines)
    except InputError as error:
        fault = error

    def read() -> TableRows:
        if fault:
            raise fault
        return names, again()

    return read


@dataclass(frozen=True)
class Source:
    name: str  # Names the output files.
    origin: str  # Tells tables of the same name apart: the file's full path. Empty for rows in memory.
    digest: Callable[[], str]  # Of the content, and of the options that it is read with.
    read: Callable[[], TableRows]
    notes: Callable[[], dict[str, Any]] = dict  # How it was read, for the annotations.
    known_as: tuple[str, ...] = ()  # The keys of `read_as` that reach it.
    classes: Callable[[], Iterable[str]] = tuple  # Of a SQL table, for each row: what kind of value each cell is.
    query: str = ""  # A digest of the query that gives its rows, if one does.
    reads: Callable[[], Collection[str]] = tuple  # The SQL tables that its rows come from.
    whole: "Source | None" = None  # The table that this is a sample of. Its columns are read as that one's.


def unchanging(name: str, origin: str, read: Callable[[], TableRows], notes: dict[str, Any] | None = None) -> Source:
    """A table whose rows are the same each time that they are read."""

    @functools.cache
    def digest() -> str:
        header, rows = read()
        content = hashlib.sha256(msgspec.msgpack.encode(header))
        for row in rows:
            content.update(msgspec.msgpack.encode((row, types_of([row]))))
        return content.hexdigest()

    return Source(name, origin, digest, read, lambda: notes or {})


def from_rows(name: str, header: Iterable[Any], rows: Iterable[Any], options: ReadOptions | None = None) -> Source:
    """Each row is a sequence of any values, or a mapping by header. `rows` is used up here, and so may be a cursor."""
    return unchanging(name, "", kept_rows(name, header, rows, options or ReadOptions()))


def from_file(path: Path, options: ReadOptions | None = None) -> list[Source]:
    """The tables in a file. Those of a workbook with several are named <file>_<sheet>."""
    options = options or ReadOptions()

    def content() -> str:
        with reading(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    # Taken before anything is read, so that no later content can pass for the one that was read.
    first = content()

    def digest(keys: Sequence[str]) -> str:
        if content() != first:
            raise InputError(f"{path.name} changed while it was being read; run again when it is complete")
        shared = options._replace(sheet=None, max_table_bytes=0, read_as={})
        return hashlib.sha256(msgspec.msgpack.encode((_READERS_VERSION, first, shared, options.own(keys)))).hexdigest()

    def source(sheet: str, unopened: Unopened) -> Source:
        table, origin = functools.cache(unopened.open), str(path.resolve()).encode(errors="backslashreplace").decode()
        return Source(
            f"{table_name(path)}_{sheet}" if sheet else table_name(path),
            f"{origin}#{sheet}" if sheet else origin,
            functools.partial(digest, unopened.keys),
            lambda: (table().header, table().rows()),
            lambda: table().notes,
            unopened.keys,
        )

    return [source(*each) for each in open_tables(path, options).items()]


def with_distinct_names(sources: Sequence[Source]) -> list[Source]:
    """Tables that share a name get their folder's in front or, in one folder, their format's behind."""

    def place(source: Source) -> tuple[str, Path]:
        return source.name.casefold(), Path(source.origin).parent

    distinct = list({(source.name, source.origin): source for source in sources}.values())
    neighbours = Counter(map(place, distinct))
    renamings: list[Callable[[Source], str]] = [
        lambda source: (
            f"{source.name}_{Path(source.origin).suffix[1:]}"
            if neighbours[place(source)] > 1
            else f"{Path(source.origin).parent.name}_{source.name}"
        ),
        lambda source: f"{source.name}_{hashlib.sha256(source.origin.encode()).hexdigest()[:8]}",
    ]
    for rename in renamings:
        # Without case, as some file systems see them.
        counts = Counter(source.name.casefold() for source in distinct)
        distinct = [replace(each, name=rename(each)) if counts[each.name.casefold()] > 1 else each for each in distinct]
    return distinct
