"""What all readers share: their options, their limits and their result."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.settings import ReadAs, Settings
from alligator_tasks.settings.wording import called

T = TypeVar("T")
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
                f"{name} expands to over {self.max_table_bytes:,} bytes; split it, or raise {called('max_table_bytes')}"
            )


def keys_of(file: str, sheet: str | None = None) -> tuple[str, ...]:
    """The keys of `read_as` that reach a table, from the widest to the narrowest."""
    return (file,) if sheet is None else (file, sheet, f"{file}#{sheet}")


def for_one(key: str, **options: Any) -> str:
    """Advice that leaves the run's other tables alone."""
    return f"read_as {json.dumps({key: options}, ensure_ascii=False)}"


class OpenedTable(NamedTuple):
    """An opened table."""

    header: list[str]
    rows: Callable[[], Lines]  # From the start, each time.
    notes: dict[str, Any]  # Whatever sets the file apart from a plain UTF-8 CSV file.


def remarks(notes: Mapping[str, Any]) -> Iterator[str]:
    """What a run says about the notes of a `Reading`."""
    if not (encoding := notes.get("encoding", "utf")).lower().startswith("utf"):
        yield f"read as {encoding}"
    if notes.get("header_row") == 0:
        yield f"the first row is data, so the columns are numbered; set {called('header_row')} to 1 if it is a header"
    elif "header_row" in notes:
        yield f"the header is row {notes['header_row']}; what stands above it is kept in the annotations"
    if formulas := notes.get("unsaved_formulas"):
        count, first = formulas["count"], formulas["first"]
        which = f"the formula in {first} has" if count == 1 else f"{count:,} formulas, the first in {first}, have"
        yield f"{which} no saved value, only the formula's text; open the workbook in a spreadsheet and save it"


class Unopened(NamedTuple):
    """A table of a file. A fault of its own is raised when it is opened, and so spares the others."""

    open: Callable[[], OpenedTable]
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


def filled_up(items: Iterable[T], size_of: Callable[[T], int], size: int, most_items: int = 0) -> Iterator[list[T]]:
    """Lists that each end with the item that brings them to that size, or to `most_items`."""
    chunk: list[T] = []
    total = 0
    for item in items:
        chunk.append(item)
        total += size_of(item)
        if total >= size or len(chunk) == most_items:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def in_chunks(rows: Iterable[list[str]], most_rows: int, most_characters: int) -> Iterator[list[list[str]]]:
    """A chunk ends at either limit, so that long cells cost no more memory than short ones."""
    return filled_up(rows, lambda row: sum(map(len, row)), most_characters, max(most_rows, 1))
