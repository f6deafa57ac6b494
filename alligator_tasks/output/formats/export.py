"""Writes a linked table in each of the output formats."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from alligator_tasks.errors import SettingsError
from alligator_tasks.output.columns import HEADER_COLUMNS, HEADERS_FORMAT, as_id, as_inert_text, as_text
from alligator_tasks.output.explanations import CANDIDATE_COLUMNS, CANDIDATES_FORMAT, candidate_rows, mentions_in
from alligator_tasks.output.extras import EXTRAS
from alligator_tasks.store.tables import HeaderAnnotation
from alligator_tasks.tables.options import filled_up
from alligator_tasks.tables.write import SPREADSHEET_ENCODING, replacing, write_csv

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable

# Each format is also its file's suffix.
MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "nt": "application/n-triples",
    "ttl": "text/turtle",
}
_GROUP_BYTES = 16_000_000


def _write_parquet(table: "LinkedTable", path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from alligator_tasks.output.formats.arrow import record_batches, schema_of

    with replacing(path) as partial, pq.ParquetWriter(partial, schema_of(table), compression="zstd") as writer:
        for group in filled_up(record_batches(table), lambda batch: batch.nbytes, _GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group))


def write_for_spreadsheet(table: "LinkedTable", path: Path) -> None:
    """CSV for opening in Excel, and not for loading elsewhere: the user's own cells are guarded as well."""
    rows = chain([table.header], table.rows(guard_formulas=False))
    write_csv(path, (list(map(as_inert_text, row)) for row in rows), SPREADSHEET_ENCODING)


def _cell(name: str, value: object) -> str:
    if isinstance(value, str):
        return as_id(value) if name == "id" else as_text(value)
    return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value).lower()


def _header_lines(table: "LinkedTable") -> Iterator[list[str]]:
    yield list(HEADER_COLUMNS)
    for each in table.outcome.headers:
        yield list(map(_cell, HeaderAnnotation.__struct_fields__, msgspec.structs.astuple(each)))


def _candidate_lines(table: "LinkedTable") -> Iterator[list[str]]:
    yield list(CANDIDATE_COLUMNS)
    for rows, links in table.whole_slices():
        for row in candidate_rows(table.stored.table, rows.first, mentions_in(table.stored.table, rows), links):
            yield list(map(_cell, CANDIDATE_COLUMNS, row))


def export(table: "LinkedTable", path: Path, format: str, rdf_base: str | None = None) -> None:
    """The file appears whole or not at all. This uses up the table's slices."""
    if format == "csv":
        write_csv(path, chain([table.header], table.rows()))
    elif format == CANDIDATES_FORMAT:
        write_csv(path, _candidate_lines(table))
    elif format == HEADERS_FORMAT:
        write_csv(path, _header_lines(table))
    elif format in EXTRAS:
        write_csv(path, (list(map(as_id, row)) for row in EXTRAS[format](table)))
    elif format == "parquet":
        _write_parquet(table, path)
    elif format == "xlsx":
        from alligator_tasks.output.formats.xlsx import write_sheet

        write_sheet(table, path)
    elif format in MEDIA_TYPES:
        from alligator_tasks.output.formats.rdf import write_rdf

        write_rdf(table, path, format, rdf_base)
    else:
        raise SettingsError(f'"{format}" is not an output format; choose one of {", ".join(MEDIA_TYPES)}')
