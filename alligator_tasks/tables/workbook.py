"""XLSX, XLS and ODS workbooks: each visible sheet that holds anything is a table."""

import functools
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from openpyxl.utils import get_column_letter  # type: ignore[import-untyped]

from alligator_tasks.errors import AlligatorError, InputError
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.cells import TypedRow
from alligator_tasks.tables.headers import Sheet
from alligator_tasks.tables.layout import TOP_ROWS, lay_out
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.number_formats import number_text
from alligator_tasks.tables.options import Lines, OpenedTable, ReadOptions, Unopened, keys_of, within_limits
from alligator_tasks.tables.sheets import ZIP_START, Book, Cell, Merged, Part, Unsaved
from alligator_tasks.tables.spool import spooled
from alligator_tasks.tables.xlsx import XlsxBook

log = logging.getLogger(__name__)
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"
# About styles and extensions that it would drop on saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except (AlligatorError, InterruptedError):
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in its reader.
        raise InputError(f"{name} cannot be read as an XLSX, XLS or ODS workbook: {error}") from None


def _typed_row(cells: list[Cell]) -> TypedRow:
    row = TypedRow([""] * (max((cell.column for cell in cells), default=-1) + 1), {})
    for column, value, style, _ in cells:
        if isinstance(value, Unsaved):  # In a result it would refer to other cells, so it must not run.
            row[column] = f"'{value}"
        elif isinstance(value, str):
            row[column] = value
        elif isinstance(value, bool):
            row[column], row.types[column] = str(value).upper(), (value, "General")
        else:
            row[column], row.types[column] = number_text(value, style), (float(value), style)
    return row


class _Scan:
    """One sheet. Parsing is slow, so it is done once, and the rows are kept."""

    def __init__(self, file: str, book: Book, part: Part, options: ReadOptions) -> None:
        self.keys, self._title = keys_of(file, part.title), part.title
        self._name, self._options = f'{file}, sheet "{part.title}"', options
        self._merged: list[Merged] = []
        self._bold: set[int] = set()
        self._notes: dict[str, dict[str, object]] = {}
        self._width = self._unsaved = 0
        self._fault: InputError | None = None
        try:
            with _parsing(self._name):
                lines = self._lines(book.rows(self._name, part, self._merged))
                self._rows = spooled(within_limits(self._name, lines, options))
        except InputError as error:
            self._fault = error

    @property
    def is_empty(self) -> bool:
        return not (self._width or self._fault)

    def _lines(self, rows: Iterator[list[Cell]]) -> Lines:
        for place, cells in enumerate(rows):
            row = _typed_row(cells)
            if "".join(row).strip():
                self._width = max(self._width, len(row))
            if place < TOP_ROWS and cells and all(cell.bold for cell in cells):
                self._bold.add(place)
            for cell in (cell for cell in cells if isinstance(cell.value, Unsaved)):
                self._unsaved += 1
                here = f"{get_column_letter(cell.column + 1)}{place + 1}"
                self._notes.setdefault("unsaved_formulas", {"first": here})["count"] = self._unsaved
            yield row

    def open(self, one_of_several: bool) -> OpenedTable:
        if self._fault:
            raise self._fault
        own = self._options.own(self.keys)
        banners = {each.top for each in self._merged if each.end >= self._width}
        shared = one_of_several and "header_row" not in self._options.own(self.keys[1:])
        # A sheet has no delimiters, so its cells cannot be shifted.
        options = self._options._replace(**own)._replace(keep_long_rows=True)
        sheet = Sheet(self._title, one_of_several, shared, banners, self._bold)
        return lay_out(self._name, self._rows, options, self._notes, sheet)


def _is_wanted(file: str, part: Part, options: ReadOptions) -> bool:
    if options.sheet is not None:
        return part.title == options.sheet
    return not part.hidden or any(key in options.read_as for key in keys_of(file, part.title)[1:])


def _has_cells(book: Book, part: Part) -> bool:
    return any(str(cell.value).strip() for row in book.rows(part.title, part, []) for cell in row)


def _book(name: str, file: IO[bytes], options: ReadOptions) -> Book:
    """By its content. The rarer formats' libraries are imported when they are met."""
    is_zip = file.read(len(ZIP_START)) == ZIP_START
    file.seek(0)
    if not is_zip:
        from alligator_tasks.tables.xls import XlsBook

        return XlsBook(name, file, options)
    archive = ZipFile(file)
    if "mimetype" in archive.namelist() and archive.open("mimetype").read(len(_ODS)) == _ODS:
        from alligator_tasks.tables.ods import OdsBook

        return OdsBook(name, archive, options)
    return XlsxBook(name, file, options)


def open_workbook(path: Path, options: ReadOptions) -> dict[str, Unopened]:
    """By sheet name, which is empty if the workbook has but one table. Hiding a sheet renames no other."""
    with reading(path) as file, _parsing(path.name):
        book = _book(path.name, file, options)
        titles = [part.title for part in book.sheets]
        if options.sheet is not None and options.sheet not in titles:
            raise InputError(f'{path.name} has no sheet "{options.sheet}"; its sheets are {", ".join(titles)}')
        wanted = [part for part in book.sheets if _is_wanted(path.name, part, options)]
        scans = {part.title: _Scan(path.name, book, part, options) for part in wanted}
        left_out = [] if options.sheet is not None else [part for part in book.sheets if part not in wanted]
        hidden = [part.title for part in left_out if _has_cells(book, part)]
    scans = {title: scan for title, scan in scans.items() if not scan.is_empty}
    advice = (
        f"hidden sheets are left out, unless sheet or {called('read_as')} names them: {', '.join(map(repr, hidden))}"
    )
    if not scans:
        raise InputError(f"{path.name}: {advice}" if hidden else f"{path.name} is empty: no sheet has any cell")
    if hidden:
        log.info("%s: %s", path.name, advice)
    alone = len(titles) == 1 or (len(scans) + len(hidden) == 1 and options.sheet is None)
    return {
        "" if alone else title: Unopened(functools.partial(scan.open, len(scans) > 1), scan.keys)
        for title, scan in scans.items()
    }
