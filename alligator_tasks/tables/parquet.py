"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import Lines, Reading, ReadOptions, within_limits

_BATCH_ROWS = 1024


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with reading(path) as file:
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def _texts(column: Any) -> list[str]:
    if pa.types.is_float32(column.type):  # As a double, 0.1 would be 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return list(map(cell_text, column.to_pylist()))


def open_parquet(path: Path, options: ReadOptions) -> Reading:
    with _opened(path) as file:
        (header,) = within_limits(path.name, iter([file.schema_arrow.names]), options)
        stored = sum(file.metadata.row_group(each).total_byte_size for each in range(file.num_row_groups))
        options.check_size(path.name, max(stored, file.metadata.num_rows * len(header)))
    if not header:
        raise InputError(f"{path.name} is empty: it has no columns")

    def lines() -> Lines:
        with _opened(path) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                options.check_size(path.name, batch.nbytes)
                yield from map(list, zip(*map(_texts, batch.columns), strict=True))

    return Reading(header, lambda: within_limits(path.name, lines(), options), {})
