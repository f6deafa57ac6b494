"""OpenDocument spreadsheets, streamed. odfdo reads each cell, but its own loader holds the whole document in memory."""

import datetime
from collections.abc import Iterator
from itertools import repeat
from typing import Any
from zipfile import ZipFile

import msgspec
from lxml import etree  # type: ignore[import-untyped]
from odfdo import Element
from odfdo.element import ODF_NAMESPACES
from openpyxl.utils.datetime import to_excel  # type: ignore[import-untyped]

from alligator_tasks.errors import InputError
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.number_formats import GENERAL, format_showing
from alligator_tasks.tables.options import MOST_COLUMNS, MOST_ROW_BYTES, ReadOptions
from alligator_tasks.tables.sheets import Cell, Merged, Part, Unsaved, locked


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{ODF_NAMESPACES[prefix]}}}{local}"


_TABLE, _ROW, _STYLE, _LINK = map(_tag, ("table:table", "table:table-row", "style:style", "text:a"))
_NAME, _STYLE_NAME, _FORMULA = map(_tag, ("table:name", "table:style-name", "table:formula"))
_ROWS, _COLUMNS = map(_tag, ("table:number-rows-repeated", "table:number-columns-repeated"))
_SPANNED, _KIND, _TIME = map(_tag, ("table:number-columns-spanned", "office:value-type", "office:time-value"))
_IS_BOLD, _IS_HIDDEN, _SPACES = (
    etree.XPath(path, namespaces=ODF_NAMESPACES)
    for path in ("*[@fo:font-weight='bold']", "*[@table:display='false']", "sum(.//text:s/@text:c[. > 0])")
)
_FIRST_DAY = datetime.date(1900, 3, 1)  # Spreadsheets count the days before it differently, or not at all.
_DAY = datetime.timedelta(days=1)


def _day(value: datetime.date) -> tuple[str | float, str]:
    if value.toordinal() < _FIRST_DAY.toordinal() or getattr(value, "tzinfo", None):
        return cell_text(value), GENERAL
    return to_excel(value), "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime.datetime) else "yyyy-mm-dd"


def _time(text: str) -> tuple[float, str]:
    """odfdo would read 1.5 seconds as 15."""
    days = msgspec.convert(text, datetime.timedelta) / _DAY
    return days, "hh:mm:ss" if 0 <= days < 1 else "[h]:mm:ss"


def _value(element: Any) -> tuple[str | float | bool, str]:
    """With its number format, as XLSX would have them."""
    kind = element.get(_KIND)
    if kind == "time":
        return _time(element.get(_TIME))
    cell: Any = Element.from_tag(element)
    shown = "\n".join(each.inner_text for each in cell.get_elements("text:p"))
    if not (kind or shown) and (formula := element.get(_FORMULA)):
        return Unsaved(formula.removeprefix("of:")), GENERAL
    if kind in (None, "string", "void"):
        return shown or cell.string, GENERAL
    value = cell.get_value()
    if isinstance(value, datetime.date):
        return _day(value)
    if isinstance(value, bool) or (shown, value) in (("TRUE", 1), ("FALSE", 0)):  # A formula's is saved as a number.
        return bool(value), GENERAL
    is_share = kind == "percentage"
    return float(value), format_showing(float(value), shown, is_share) or ("0%" if is_share else GENERAL)


class OdsBook:
    def __init__(self, name: str, archive: ZipFile, options: ReadOptions) -> None:
        options.check_size(name, sum(each.file_size for each in archive.infolist()))
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise locked(name)
        self._archive, self._bold, hidden = archive, set[str](), set[str]()
        self.sheets: list[Part] = []
        for element in self._elements():
            if element.tag == _TABLE:
                self.sheets.append(Part(element.get(_NAME), element.get(_STYLE_NAME) in hidden))
            elif element.tag == _STYLE:
                for names, test in ((self._bold, _IS_BOLD), (hidden, _IS_HIDDEN)):
                    names.update([element.get(_tag("style:name"))] if test(element) else ())

    def _elements(self) -> Iterator[Any]:
        """Styles, rows and sheets, each once it is whole. What stands before it is then dropped."""
        with self._archive.open("content.xml") as part:
            for _, element in etree.iterparse(part, tag=(_STYLE, _ROW, _TABLE), resolve_entities=False):
                if next(element.iterancestors(_ROW), None) is None:  # A chart in a cell may have a table of its own.
                    yield element
                    del element.getparent()[: element.getparent().index(element)]

    def _cells(self, name: str, row: Any, number: int, merged: list[Merged]) -> list[Cell]:
        """Equal cells are saved once, with their count. So are spaces, and the blanks that fill a row."""
        if _SPACES(row) > MOST_ROW_BYTES:
            raise InputError(f"{name} has a row of over {MOST_ROW_BYTES:,} bytes")
        etree.strip_tags(row, _LINK)  # odfdo would add a link's address to its text.
        cells, end = list[Cell](), 0
        for element in row.iterchildren(etree.Element):
            start, end = end, end + int(element.get(_COLUMNS, 1))
            if spanned := element.get(_SPANNED):
                merged.append(Merged(number, start + int(spanned)))
            value, style = _value(element)
            if value != "":
                if end > MOST_COLUMNS:
                    raise InputError(f"{name} has {end:,} columns; the limit is {MOST_COLUMNS:,}")
                cells += [Cell(at, value, style, element.get(_STYLE_NAME) in self._bold) for at in range(start, end)]
        return cells

    def _row_elements(self, sheet: Part) -> Iterator[Any]:
        before = self.sheets.index(sheet)
        for element in self._elements():
            if element.tag == _TABLE and (before := before - 1) < 0:
                return
            if element.tag == _ROW and not before:
                yield element

    def rows(self, name: str, sheet: Part, merged: list[Merged]) -> Iterator[list[Cell]]:
        number = given = 0
        for row in self._row_elements(sheet):
            times = int(row.get(_ROWS, 1))
            if cells := self._cells(name, row, number, merged):
                yield from repeat([], number - given)
                yield from repeat(cells, times)
                given = number + times
            number += times
