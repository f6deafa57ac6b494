"""What all readers share: their options, their limits and their result."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.settings import ReadAs, Settings

MOST_COLUMNS = 5_000
MOST_CELL_CHARACTERS = 1_000_000
MOST_ROW_BYTES = 8_000_000  # A row has to fit into a database document.
Lines = Iterator[list[str]]
TableRows = tuple[list[str], Lines]  # The header, and rows of the same width.


class ReadOptions(NamedTuple):
    """The settings of these names."""

    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    keep_long_rows: bool = False
    max_table_bytes: int = Settings().max_table_bytes
    read_as: Mapping[str, ReadAs] = {}

    @classmethod
    def of(cls, settings: Settings) -> "ReadOptions":
        return cls(*(getattr(settings, name) for name in cls._fields))

    def own(self, keys: Iterable[str]) -> dict[str, Any]:
        """What `read_as` sets under these keys. Later ones win."""
        given = (msgspec.to_builtins(self.read_as[key]) for key in keys if key in self.read_as)
        return {name: value for each in given for name, value in each.items() if value is not None}

    def check_size(self, name: str, size: int) -> None:
        if size > self.max_table_bytes:
            raise InputError(
                f"{name} expands to over {self.max_table_bytes:,} bytes; split it, or raise max_table_bytes"
            )


def keys_of(file: str, sheet: str | None = None) -> tuple[str, ...]:
    """The keys of `read_as` that reach a table, from the widest to the narrowest."""
    return (file,) if sheet is None else (file, sheet, f"{file}#{sheet}")


def for_one(key: str, **options: Any) -> str:
    """Advice that leaves the run's other tables alone."""
    return f"read_as {json.dumps({key: options}, ensure_ascii=False)}"


class Reading(NamedTuple):
    """An opened table."""

    header: list[str]
    rows: Callable[[], Lines]  # From the start, each time.
    notes: dict[str, Any]  # Whatever sets the file apart from a plain UTF-8 CSV file.


class Unopened(NamedTuple):
    """A table of a file. A fault of its own is raised when it is opened, and so spares the others."""

    open: Callable[[], Reading]
    keys: tuple[str, ...]


def within_limits(name: str, lines: Lines, options: ReadOptions) -> Lines:
    size = width = 0
    for number, cells in enumerate(lines, 1):
        try:
            length = len("".join(cells).encode())
        except UnicodeEncodeError:
            raise InputError(f"{name}: row {number} holds half of a Unicode character") from None
        if len(cells) > width and (width := len(cells)) > MOST_COLUMNS:
            raise InputError(f"{name} has {width:,} columns; the limit is {MOST_COLUMNS:,}")
        if length > MOST_CELL_CHARACTERS:
            if max(map(len, cells)) > MOST_CELL_CHARACTERS:
                raise InputError(f"{name}: row {number} has a cell of over {MOST_CELL_CHARACTERS:,} characters")
            if length > MOST_ROW_BYTES:
                raise InputError(f"{name}: row {number} has over {MOST_ROW_BYTES:,} bytes")
        size += length
        if size + number * width > options.max_table_bytes:
            options.check_size(name, size + number * width)
        yield cells


def in_chunks(rows: Iterable[list[str]], most_rows: int, most_characters: int) -> Iterator[list[list[str]]]:
    """A chunk ends at either limit, so that long cells cost no more memory than short ones."""
    chunk: list[list[str]] = []
    characters = 0
    for row in rows:
        chunk.append(row)
        characters += sum(map(len, row))
        if len(chunk) >= most_rows or characters >= most_characters:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
