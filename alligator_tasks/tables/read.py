"""Reads a table as text, row by row, every cell as written. A format's library is imported when it is met."""

import functools
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.tables.delimited import open_delimited
from alligator_tasks.tables.json_lines import open_json_lines
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import OpenedTable, ReadOptions, TableRows, Unopened, keys_of
from alligator_tasks.tables.sheets import XLS_START, ZIP_START

__all__ = ["SUFFIXES", "WORKBOOKS", "TableRows", "open_tables", "read_table", "table_name"]

_JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".tab", *_JSON_LINES)
SUFFIXES = (*_TEXT, *(f"{each}.gz" for each in _TEXT), *WORKBOOKS, ".parquet")
_NO_TABLES = {
    (b"%PDF-", b"{\\rtf"): "a document",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): "a picture",
}  # By their starts.
_DEFAULTS = ReadOptions()


def _unpacked(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name)


def table_name(path: Path) -> str:
    # A file's name need not be valid text.
    return _unpacked(path).stem.encode(errors="replace").decode()


def open_tables(path: Path, options: ReadOptions = _DEFAULTS) -> dict[str, Unopened]:
    """A file's tables, by sheet name. That is empty for a file of one table."""
    with reading(path) as file:
        start = file.read(8)
    suffix = _unpacked(path).suffix.lower()
    if suffix in (".numbers", ".xlsb"):
        raise InputError(f"{path.name} is a kind of workbook that is not read; save it as XLSX or CSV")
    if kind := next((name for own, name in _NO_TABLES.items() if start.startswith(own)), None):
        raise InputError(f"{path.name} is {kind}, not a table; save its table as CSV or XLSX")
    if start.startswith((ZIP_START, XLS_START)):
        from alligator_tasks.tables.workbook import open_workbook

        return open_workbook(path, options)
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        from alligator_tasks.tables.parquet import open_parquet

        opener = open_parquet
    else:
        opener = open_json_lines if suffix in (*_JSON_LINES, ".json") else open_delimited
    keys = keys_of(path.name)
    return {"": Unopened(functools.partial(opener, path, options._replace(**options.own(keys))), keys)}


def open_table(path: Path, options: ReadOptions = _DEFAULTS) -> OpenedTable:
    """Of a workbook, the first sheet that is neither hidden nor empty."""
    return next(iter(open_tables(path, options).values())).open()


def read_table(path: Path, options: ReadOptions = _DEFAULTS) -> TableRows:
    table = open_table(path, options)
    return table.header, table.rows()
