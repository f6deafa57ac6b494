"""The workbooks of Excel 97 to 2003, through xlrd. A sheet has 65,536 rows at most, and is held in memory."""

import io
from collections.abc import Iterator
from typing import IO, Any

import xlrd  # type: ignore[import-untyped]

from alligator_tasks.tables.number_formats import BUILT_IN, GENERAL, since_1904
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sheets import Cell, Merged, Part, locked

# A locked XLSX workbook comes in the same container, under this name.
_LOCKED_XLSX = "EncryptedPackage".encode("utf-16-le")
_BOLD = 700  # The weight of a font.


class XlsBook:
    def __init__(self, name: str, file: IO[bytes], options: ReadOptions) -> None:
        options.check_size(name, len(content := file.read()))
        try:
            self._book = xlrd.open_workbook(
                file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
            )
        except xlrd.XLRDError as error:
            if "encrypted" in str(error) or _LOCKED_XLSX in content:
                raise locked(name) from None
            raise
        self._styles = list(map(self._style, self._book.xf_list))
        self.sheets = [Part(each.name, bool(each.visibility)) for each in self._book.sheets()]

    def _style(self, style: Any) -> tuple[str, bool]:
        text = self._book.format_map[style.format_key].format_str or BUILT_IN.get(style.format_key, GENERAL)
        font = self._book.font_list[style.font_index]
        return GENERAL if text.capitalize() == GENERAL else text, font.weight >= _BOLD

    def _cell(self, column: int, cell: Any) -> Cell:
        value, (style, bold) = cell.value, self._styles[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif self._book.datemode and cell.ctype != xlrd.XL_CELL_TEXT:
            value = since_1904(value, style)
        return Cell(column, value, style, bold)

    def rows(self, name: str, sheet: Part, merged: list[Merged]) -> Iterator[list[Cell]]:
        own = self._book.sheet_by_name(sheet.title)
        merged += [Merged(top, end) for top, _, _, end in own.merged_cells]
        for row in own.get_rows():
            yield [self._cell(column, cell) for column, cell in enumerate(row) if cell.value != ""]
