"""Parquet files. A few bytes of one can stand for gigabytes of cells, so its size is worked out before it is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import (
    MOST_CELL_CHARACTERS,
    MOST_ROW_BYTES,
    Lines,
    OpenedTable,
    ReadOptions,
    within_limits,
)

_BATCH_ROWS, _BATCH_BYTES = 1024, 16_000_000
_PAGE_VALUES = 1024  # Writers look at a page's size only after so many values, and a page is unpacked whole.
_MOST_PAGE_BYTES = 256_000_000
_MOST_DICTIONARY_BYTES = 32_000_000
_VALUE_BYTES = 8


class _Size(NamedTuple):
    """In bytes, unpacked."""

    total: int
    row: int  # Of the longest, as far as that can be told.


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[Any]:
    with reading(path) as file:
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, **options)
        except (pa.ArrowException, ValueError, OverflowError, MemoryError) as error:
            raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def _values_per_row(group: Any, index: int) -> int:
    """More than one in a column of lists."""
    return max(int(group.column(index).num_values / group.num_rows + 0.5), 1)


def _page_bytes(chunk: Any) -> int:
    return int(chunk.total_uncompressed_size * min(_PAGE_VALUES / max(chunk.num_values, 1), 1))


def _repeats_text(chunk: Any) -> bool:
    """Whether its values refer to a dictionary, which is small enough to be read as one."""
    in_dictionary = chunk.has_dictionary_page and not any(each.startswith("DELTA") for each in chunk.encodings)
    small = chunk.total_uncompressed_size <= _MOST_DICTIONARY_BYTES
    return bool(chunk.physical_type == "BYTE_ARRAY" and in_dictionary and small)


def _text_lengths(array: Any) -> Iterator[Any]:
    """Of the values in each dictionary column within it."""
    if pa.types.is_dictionary(array.type):
        yield pc.binary_length(array.dictionary).cast(pa.int64()).take(array.indices)
    elif pa.types.is_struct(array.type):
        for field in array.flatten():
            yield from _text_lengths(field)
    elif pa.types.is_nested(array.type):
        yield from _text_lengths(array.values)


def _measured(file: Any, number: int, index: int) -> _Size:
    """From the lengths of the dictionary's entries, none of which is copied."""
    group = file.metadata.row_group(number)
    per_row, total, longest = _values_per_row(group, index), 0, 0
    rows = max(_BATCH_BYTES // (per_row * _VALUE_BYTES), 1)
    for batch in file.reader.iter_batches(rows, [number], column_indices=[index], use_threads=False):
        for lengths in _text_lengths(batch.column(0)):
            total, longest = total + (pc.sum(lengths).as_py() or 0), max(longest, pc.max(lengths).as_py() or 0)
    return _Size(total, min(longest * per_row, total) + per_row * _VALUE_BYTES)


def _stated(metadata: Any, number: int, index: int) -> _Size:
    """From the file's footer."""
    group = metadata.row_group(number)
    chunk = group.column(index)
    total = max(chunk.total_uncompressed_size, chunk.num_values * max(metadata.schema.column(index).length or 1, 1))
    row = max(total // group.num_rows, _values_per_row(group, index) * _VALUE_BYTES)
    if "DELTA_BYTE_ARRAY" in chunk.encodings:  # Each value may repeat the one before it, at no cost.
        row = max(row, min(total, MOST_CELL_CHARACTERS))
    return _Size(total, row)


def _size(path: Path, metadata: Any, number: int) -> _Size:
    """Of a row group."""
    group = metadata.row_group(number)
    chunks = [group.column(index) for index in range(group.num_columns)]
    sizes = [_stated(metadata, number, index) for index in range(len(chunks))]
    if max(sum(map(_page_bytes, chunks)), sum(each.row for each in sizes)) > _MOST_PAGE_BYTES:
        raise InputError(f"{path.name} has cells too long to unpack; save it with smaller row groups, or as CSV")
    repeating = [index for index, chunk in enumerate(chunks) if _repeats_text(chunk)]
    with _opened(path, metadata=metadata, read_dictionary=repeating) as file:
        for index in repeating:
            sizes[index] = _measured(file, number, index)
    return _Size(*map(sum, zip(*sizes, strict=True)))


def _batch_rows(path: Path, metadata: Any, options: ReadOptions) -> dict[int, int]:
    """How many rows of each row group can be unpacked at once. Refuses a file that is over a limit."""
    groups = {number: metadata.row_group(number) for number in range(metadata.num_row_groups)}
    stored = sum(group.total_byte_size for group in groups.values())
    options.check_size(path.name, max(stored, metadata.num_rows * metadata.num_columns))
    batch_rows, total = {}, 0
    for number in (number for number, group in groups.items() if group.num_rows):
        size = _size(path, metadata, number)
        options.check_size(path.name, total := total + size.total)
        if size.row > _MOST_PAGE_BYTES or size.total > MOST_ROW_BYTES * groups[number].num_rows:
            raise InputError(f"{path.name} has a row of over {MOST_ROW_BYTES:,} bytes")
        batch_rows[number] = max(min(_BATCH_BYTES // size.row, _BATCH_ROWS), 1)
    return batch_rows


def _texts(column: Any) -> list[str]:
    if pa.types.is_float32(column.type):  # As a double, 0.1 would be 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return list(map(cell_text, column.to_pylist()))


def open_parquet(path: Path, options: ReadOptions) -> OpenedTable:
    with _opened(path) as file:
        (header,) = within_limits(path.name, iter([file.schema_arrow.names]), options)
        metadata = file.metadata
    if not header:
        raise InputError(f"{path.name} is empty: it has no columns")
    batch_rows = _batch_rows(path, metadata, options)

    def lines() -> Lines:
        with _opened(path) as file:
            for number, rows in batch_rows.items():
                for batch in file.iter_batches(rows, [number], use_threads=False):
                    yield from map(list, zip(*map(_texts, batch.columns), strict=True))

    return OpenedTable(header, lambda: within_limits(path.name, lines(), options), {})
