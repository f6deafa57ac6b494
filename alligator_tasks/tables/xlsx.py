"""The parts of an XLSX file, streamed. openpyxl parses them, but its own loader holds all shared strings in memory,
and tells either a cell's formula or its value."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import IO, Any
from xml.etree.ElementTree import Element, XMLPullParser

from openpyxl.reader.excel import ExcelReader  # type: ignore[import-untyped]
from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE  # type: ignore[import-untyped]
from openpyxl.styles.stylesheet import apply_stylesheet  # type: ignore[import-untyped]
from openpyxl.utils import range_boundaries  # type: ignore[import-untyped]
from openpyxl.utils.datetime import WINDOWS_EPOCH, to_excel  # type: ignore[import-untyped]
from openpyxl.utils.escape import unescape  # type: ignore[import-untyped]
from openpyxl.worksheet._reader import WorkSheetParser  # type: ignore[import-untyped]
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS  # type: ignore[import-untyped]

from alligator_tasks.errors import InputError
from alligator_tasks.tables.number_formats import BUILT_IN, is_date, since_1904
from alligator_tasks.tables.options import MOST_ROW_BYTES, ReadOptions
from alligator_tasks.tables.sheets import Cell, Merged, Part, Unsaved
from alligator_tasks.tables.spool import Spool

_ROW, _MERGED, _FORMULA, _STRING, _RUN, _TEXT = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "mergeCell", "f", "si", "r", "t")
)
_BLOCK = 1 << 16
_MOST_ELEMENT_BYTES = 5 * MOST_ROW_BYTES  # Markup takes more room than the text in it.
_RECALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def _elements(name: str, part: IO[bytes], tags: Collection[str]) -> Iterator[Element]:
    """Each is dropped from the tree once it has been seen, and so is everything between them."""
    parser: Any = XMLPullParser(("start", "end"))
    parents: list[Element] = []
    inside = held = 0
    while block := part.read(_BLOCK):
        parser.feed(block)
        if (held := held + len(block)) > _MOST_ELEMENT_BYTES:
            raise InputError(f"{name} has a row or cell of over {MOST_ROW_BYTES:,} bytes")
        for event, element in parser.read_events():
            wanted = element.tag in tags
            if event == "start":
                parents.append(element)
                inside += wanted
                continue
            parents.pop()
            if wanted:
                inside -= 1
                yield element
            if parents and not inside:
                parents[-1].remove(element)
                held = 0
    parser.close()


def _string(element: Element) -> bytes:
    """Without the phonetic guides that may follow the text."""
    return "".join(each.findtext(_TEXT) or "" for each in (element, *element.iterfind(_RUN))).encode()


class _Strings(Spool):
    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(index).decode()


class XlsxBook:
    def __init__(self, name: str, file: IO[bytes], options: ReadOptions) -> None:
        reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        self._archive = reader.archive
        options.check_size(name, sum(each.file_size for each in self._archive.infolist()))
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(self._archive, reader.wb)
        self._book = reader.wb
        self._styles = list(map(self._style, self._book._cell_styles))
        # Programs that cannot calculate save 0 for each formula, and ask the spreadsheet to do so on opening.
        self._uncalculated = bool(_RECALCULATED.search(self._archive.read(reader.parser.workbook_part_name)))
        self.sheets = [
            Part(sheet.name, sheet.state != "visible", relation.target)
            for sheet, relation in reader.parser.find_sheets()
            if relation.Type.endswith("/worksheet")
        ]
        self._strings = _Strings(())
        if strings := reader.package.find(SHARED_STRINGS):
            with self._archive.open(strings.PartName[1:]) as part:
                self._strings = _Strings(map(_string, _elements(name, part, [_STRING])))

    def _style(self, style: Any) -> tuple[str, bool]:
        own, fonts = style.numFmtId - BUILTIN_FORMATS_MAX_SIZE, self._book._fonts
        text = BUILT_IN.get(style.numFmtId, "General") if own < 0 else self._book._number_formats[own]
        return text, style.fontId < len(fonts) and bool(fonts[style.fontId].b)

    def _cell(self, parser: Any, parsed: dict[str, Any], element: Element) -> Cell | None:
        value, index = parsed["value"], parsed["style_id"] or 0
        style, bold = self._styles[index] if index < len(self._styles) else ("General", False)
        unsaved = (value is None and element.get("t") != "str") or (self._uncalculated and value == 0)
        if unsaved and value is not False and element.find(_FORMULA) is not None:
            formula = parser.parse_formula(element)
            value = Unsaved(formula if isinstance(formula, str) else getattr(formula, "text", "="))
        elif value is None or value == "":
            return None
        elif isinstance(value, str):
            value = unescape(value) if "_x" in value else value
        elif parsed["data_type"] == "d":
            value, style = to_excel(value), style if is_date(style) else "yyyy-mm-dd"
        elif self._book.epoch != WINDOWS_EPOCH and not isinstance(value, bool):
            value = since_1904(value, style)
        return Cell(parsed["column"] - 1, value, style, bold)

    def rows(self, name: str, sheet: Part, merged: list[Merged]) -> Iterator[list[Cell]]:
        parser, count = WorkSheetParser(None, self._strings, data_only=True), 0
        with self._archive.open(sheet.path) as part:
            for element in _elements(name, part, (_ROW, _MERGED)):
                if element.tag == _MERGED:
                    _, top, right, _ = range_boundaries(element.attrib["ref"])
                    merged.append(Merged(top - 1, right))
                    continue
                number, cells = parser.parse_row(element)
                parser.row_dimensions.clear()
                yield from ([] for _ in range(count + 1, number))
                count = number
                yield list(filter(None, map(partial(self._cell, parser), cells, element)))
