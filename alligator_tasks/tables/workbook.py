"""XLSX workbooks: each sheet that holds anything is a table."""

import functools
import re
import warnings
import zipfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import openpyxl  # type: ignore[import-untyped]
import zstandard
from openpyxl.utils.escape import unescape  # type: ignore[import-untyped]

from alligator_tasks.errors import AlligatorError, InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.layout import lay_out
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import Lines, Reading, ReadOptions, within_limits

_ZERO_PADDED = re.compile(r"00+")
_CHUNK_ROWS = 500
# About styles and extensions that it would drop on saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        style = cell.number_format
        if style.endswith("%"):
            return f"{value * 100:.15g}%"
        if _ZERO_PADDED.fullmatch(style) and value == int(value):
            return f"{int(value):0{len(style)}d}"
        if isinstance(value, float):  # A spreadsheet shows 15 digits, and so 0.1 + 0.2 as 0.3.
            value = float(f"{value:.15g}")
    return cell_text(value)


def _lines(sheet: Any) -> Lines:
    sheet.reset_dimensions()  # Some writers state them wrongly, which would cut the table short.
    for cells in sheet.iter_rows():
        end = len(cells)
        while end and cells[end - 1].value in (None, ""):
            end -= 1
        yield list(map(_text, cells[:end]))


def _kept(lines: Lines) -> Callable[[], Lines] | None:
    """Parsing a sheet is slow, so it is done once, and the rows are kept compressed. None if all are empty."""
    chunks, filled = [], False
    while rows := list(islice(lines, _CHUNK_ROWS)):
        chunks.append(zstandard.compress(msgspec.msgpack.encode(rows), 1))
        filled = filled or any("".join(row).strip() for row in rows)

    def again() -> Lines:
        return (row for chunk in chunks for row in msgspec.msgpack.decode(zstandard.decompress(chunk)))

    return again if filled else None


def open_workbook(path: Path, options: ReadOptions) -> dict[str, Callable[[], Reading]]:
    """By sheet name, which is empty if the workbook has but one table."""
    tables = {}
    with reading(path) as file:
        try:
            options.check_size(path.name, sum(each.file_size for each in zipfile.ZipFile(file).infolist()))
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
            titles = [sheet.title for sheet in sheets]
            if options.sheet is not None and options.sheet not in titles:
                raise InputError(f'{path.name} has no sheet "{options.sheet}"; its sheets are {", ".join(titles)}')
            for sheet in (each for each in sheets if options.sheet in (None, each.title)):
                name = f'{path.name}, sheet "{sheet.title}"'
                if lines := _kept(within_limits(name, _lines(sheet), options)):
                    # A sheet has no delimiters, so its cells cannot be shifted.
                    tables[sheet.title] = functools.partial(
                        lay_out, name, lines, options._replace(keep_long_rows=True), {}
                    )
        except AlligatorError:
            raise
        except Exception as error:  # A damaged workbook can fail anywhere in the XML's reader.
            raise InputError(f"{path.name} cannot be read as an XLSX workbook: {error}") from None
    if not tables:
        raise InputError(f"{path.name} is empty: no sheet has any cell")
    alone = len(titles) == 1 or (len(tables) == 1 and options.sheet is None)
    return {"" if alone else title: table for title, table in tables.items()}
