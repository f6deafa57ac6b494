"""Where a table comes from."""

import functools
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.tables.locations import failing_as
from alligator_tasks.tables.read import TableRows, read_table, table_name


@dataclass(frozen=True)
class Source:
    name: str  # Names the output files.
    origin: str  # Tells tables of the same name apart: the file's full path. Empty for rows in memory.
    digest: Callable[[], str]  # Of the content.
    read: Callable[[], TableRows]


def unchanging(name: str, origin: str, read: Callable[[], TableRows]) -> Source:
    """A table whose rows are the same each time that they are read."""

    @functools.cache
    def digest() -> str:
        header, rows = read()
        content = hashlib.sha256(msgspec.msgpack.encode(header))
        while chunk := list(islice(rows, 1000)):
            content.update(msgspec.msgpack.encode(chunk))
        return content.hexdigest()

    return Source(name, origin, digest, read)


def from_rows(name: str, header: list[str], rows: list[list[str]]) -> Source:
    return unchanging(name, "", lambda: (header, iter(rows)))


def from_file(path: Path) -> list[Source]:
    """The tables in a file."""

    def digest() -> str:
        with failing_as(InputError, "read", path), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return [Source(table_name(path), str(path.resolve()), digest, lambda: read_table(path))]


def with_distinct_names(sources: Sequence[Source]) -> list[Source]:
    """Tables that share a name get their folder's in front or, if that is not enough, a digest behind."""
    renamings: list[Callable[[Source], str]] = [
        lambda source: f"{Path(source.origin).parent.name}_{source.name}",
        lambda source: f"{source.name}_{hashlib.sha256(source.origin.encode()).hexdigest()[:8]}",
    ]
    distinct = list({(source.name, source.origin): source for source in sources}.values())
    for rename in renamings:
        # Without case, as some file systems see them.
        counts = Counter(source.name.casefold() for source in distinct)
        distinct = [replace(each, name=rename(each)) if counts[each.name.casefold()] > 1 else each for each in distinct]
    return distinct
