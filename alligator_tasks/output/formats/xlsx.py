"""Writes a linked table as an XLSX workbook. Cells that came from one keep their type and number format."""

import functools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openpyxl.styles.numbers import BUILTIN_FORMATS_REVERSE  # type: ignore[import-untyped]
from xlsxwriter import Workbook  # type: ignore[import-untyped]
from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

from alligator_tasks.errors import InputError
from alligator_tasks.output.columns import places_of
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.cells import CellTypes, TypedRow, with_types
from alligator_tasks.tables.number_formats import GENERAL, stored_number
from alligator_tasks.tables.spool import spooled
from alligator_tasks.tables.write import replacing

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_DEFAULT_WIDTH, _MARGIN = 8, 3  # In characters.
_DIGIT = re.compile(r"\d")


def _too_large(name: str, what: str) -> InputError:
    return InputError(f"{name} has {what} than a workbook can hold; set {called('output_format')} to csv or parquet")


def _stored_rows(table: "LinkedTable") -> Iterator[list[str]]:
    """Those that came from a workbook have the types that they had there."""
    for rows, links in table.whole_slices():
        yield from with_types(list(table.rows_in(rows, links, guard_formulas=False)), rows.types)


def _with_number_columns(table: "LinkedTable") -> tuple[Iterator[list[str]], set[int]]:
    """The rows, and the columns of text whose numbers can all be stored as such. With only some of them stored so, a
    column's sum would be wrong, and look right."""
    columns, own = set(range(len(table.header))), range(len(table.stored.table.columns))

    def surveyed() -> Iterator[list[str]]:
        for row in _stored_rows(table):
            columns.difference_update(own if isinstance(row, TypedRow) else ())
            columns.difference_update([at for at in columns if _DIGIT.search(row[at]) and not stored_number(row[at])])
            yield row

    return spooled(surveyed())(), columns


def _typed_rows(table: "LinkedTable") -> Iterator[TypedRow]:
    stored = table.stored
    scores, matches = (places_of(stored.table, suffix) for suffix in ("score", "match"))
    header_types = stored.produced_by.get("read_as", {}).get("header_types", ())
    yield TypedRow(table.header, {column: (value, style) for column, value, style in header_types})
    rows, numbers = _with_number_columns(table)
    for cells in rows:
        types: CellTypes = {at: number for at in numbers if (number := stored_number(cells[at]))}
        types |= cells.types if isinstance(cells, TypedRow) else {}
        types |= {at: (float(cells[at]), GENERAL) for at in scores if cells[at]}
        yield TypedRow(cells, types | {at: (cells[at] == "true", GENERAL) for at in matches})


def _write_text(sheet: Any, number: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(number, column, "<", "r", text[2:])
    elif text:
        sheet.write_string(number, column, text)


def _fill(book: Any, table: "LinkedTable") -> None:
    @functools.cache
    def format_of(style: str) -> Any:
        # By its number, a built-in format follows the reader's locale, as it did in the input.
        return None if style == GENERAL else book.add_format({"num_format": BUILTIN_FORMATS_REVERSE.get(style, style)})

    sheet, widths = book.add_worksheet(), dict[int, int]()
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(_typed_rows(table)):
        for column, text in enumerate(row):
            if column in row.types:
                value, style = row.types[column]
                sheet.write(number, column, value, format_of(style))
                if style != GENERAL:
                    widths[column] = max(widths.get(column, _DEFAULT_WIDTH), len(text), len(style))
            elif len(text) > _SHEET_CELL:
                raise _too_large(table.name, f"a longer cell in data row {number}")
            else:
                _write_text(sheet, number, column, text)
    for column, width in widths.items():  # In too narrow a column, a formatted number shows as ####.
        sheet.set_column(column, column, width + _MARGIN)


def write_sheet(table: "LinkedTable", path: Path) -> None:
    if table.stored.table.total_rows >= _SHEET_ROWS or len(table.header) > _SHEET_COLUMNS:
        raise _too_large(table.name, "more rows or columns")
    with replacing(path) as partial, tempfile.TemporaryDirectory() as scratch:
        try:
            with Workbook(partial, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book:
                _fill(book, table)
        except FileCreateError as error:
            raise error.args[0] from None
