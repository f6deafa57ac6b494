"""Writes a linked table in each of the output formats."""

import re
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.tables.linked import places_of
from alligator_tasks.tables.write import replacing, write_csv

if TYPE_CHECKING:
    from alligator_tasks.results import LinkedTable

# Each format is also its file's suffix.
MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "nt": "application/n-triples",
    "ttl": "text/turtle",
}
_GROUP_CELLS = 500_000
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
# Only what a spreadsheet gives back digit for digit, which leaves 007, 1.50 and 1e5 as text.
_SAFE_NUMBER = re.compile(r"0|(?=.{1,15}\Z)-?(?:[1-9][0-9]*(?:\.[0-9]*[1-9])?|0\.(?!0000)[0-9]*[1-9])")


def _distinct(header: list[str]) -> list[str]:
    """Parquet's readers find columns by name, so repeated and empty names are numbered."""
    taken, names = set(header), {}
    for index, name in enumerate(header):
        if not name or name in names:
            name = f"{name or 'column'}_{index}"
            while name in taken:
                name += "_"
            taken.add(name)
        names[name] = index
    return list(names)


def _write_parquet(table: "LinkedTable", path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds = dict.fromkeys(places_of(table.stored.table, "score"), pa.float64())
    kinds |= dict.fromkeys(places_of(table.stored.table, "match"), pa.bool_())
    schema = pa.schema([(name, kinds.get(index, pa.string())) for index, name in enumerate(_distinct(table.header))])
    rows = table.rows(guard_formulas=False)
    with replacing(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        while group := list(islice(rows, _GROUP_CELLS // len(schema))):
            columns = [
                pa.array([text or None for text in cells] if index in kinds else cells, pa.string())
                for index, cells in enumerate(zip(*group, strict=True))
            ]
            writer.write_table(pa.table(columns, schema.names).cast(schema))


def _sheet_rows(table: "LinkedTable") -> Iterator[list[Any]]:
    scores, matches = (places_of(table.stored.table, suffix) for suffix in ("score", "match"))
    yield table.header
    for cells in table.rows(guard_formulas=False):
        row: list[Any] = [float(text) if _SAFE_NUMBER.fullmatch(text) else text for text in cells]
        for score, match in zip(scores, matches, strict=True):
            row[score], row[match] = cells[score] and float(cells[score]), cells[match] == "true"
        yield row


def _write_xlsx(table: "LinkedTable", path: Path) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]
    from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

    def too_large(what: str) -> InputError:
        return InputError(f"{table.name} has {what} than a workbook can hold; set output_format to csv or parquet")

    if table.stored.table.total_rows >= _SHEET_ROWS or len(table.header) > _SHEET_COLUMNS:
        raise too_large("more rows or columns")
    with replacing(path) as partial, tempfile.TemporaryDirectory() as scratch:
        try:
            with Workbook(partial, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book:
                sheet = book.add_worksheet()
                sheet.freeze_panes(1, 0)
                for number, row in enumerate(_sheet_rows(table)):
                    for column, value in enumerate(row):
                        if not isinstance(value, str):
                            sheet.write(number, column, value)
                        elif len(value) > _SHEET_CELL:
                            raise too_large(f"a longer cell in data row {number}")
                        elif value.startswith("<r>") and value.endswith("</r>"):
                            # XlsxWriter would take this for its own markup, and write it unescaped.
                            sheet.write_rich_string(number, column, "<", "r", value[2:])
                        elif value:
                            sheet.write_string(number, column, value)
        except FileCreateError as error:
            raise error.args[0] from None


def export(table: "LinkedTable", path: Path, format: str, rdf_base: str | None = None) -> None:
    """`format` is a key of MEDIA_TYPES. The file appears whole or not at all. This uses up the table's slices."""
    if format == "csv":
        write_csv(path, chain([table.header], table.rows()))
    elif format == "parquet":
        _write_parquet(table, path)
    elif format == "xlsx":
        _write_xlsx(table, path)
    elif format in MEDIA_TYPES:
        from alligator_tasks.tables.rdf import write_rdf

        write_rdf(table, path, format, rdf_base)
    else:
        raise SettingsError(f'"{format}" is not an output format; choose one of {", ".join(MEDIA_TYPES)}')
