"""What the readers of XLSX, XLS and ODS workbooks have in common."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from alligator_tasks.errors import InputError

ZIP_START = b"PK\x03\x04"  # Of XLSX and ODS files.
XLS_START = b"\xd0\xcf\x11\xe0"


class Unsaved(str):
    """A formula with no saved value, which is all that the file has of its cell."""


class Cell(NamedTuple):
    column: int  # From 0.
    value: str | float | bool
    style: str
    bold: bool


class Part(NamedTuple):
    """A worksheet."""

    title: str
    hidden: bool
    path: str = ""  # In an XLSX file.


class Merged(NamedTuple):
    """Cells that are shown as one."""

    top: int  # Their first row, from 0.
    end: int  # The number of columns up to their right edge.


class Book(Protocol):
    sheets: list[Part]

    def rows(self, name: str, sheet: Part, merged: list[Merged]) -> Iterator[list[Cell]]:
        """Every row from the first, without its empty cells. At the end, `merged` has been filled."""


def locked(name: str) -> InputError:
    return InputError(f"{name} is locked by a password; save it without one")
