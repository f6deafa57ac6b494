"""Reads a table as text, row by row, every cell as written."""

import csv
import gzip
import io
from collections.abc import Iterator
from pathlib import Path

from alligator_tasks.errors import InputError

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
TableRows = tuple[list[str], Iterator[list[str]]]  # The header, and rows of the same width.


def table_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _lines(path: Path) -> Iterator[list[str]]:
    try:
        with path.open("rb") as raw:
            file = io.TextIOWrapper(
                gzip.GzipFile(fileobj=raw) if path.suffix == ".gz" else raw, "utf-8-sig", newline=""
            )
            yield from csv.reader(file, delimiter="\t" if ".tsv" in path.suffixes else ",", strict=True)
    except (OSError, EOFError, UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None


def read_table(path: Path) -> TableRows:
    lines = _lines(path)
    header = next(lines, None)
    if not header:
        raise InputError(f"{path.name} is empty: it has no header line")

    def rows() -> Iterator[list[str]]:
        for number, cells in enumerate(lines, 1):
            if len(cells) > len(header):
                raise InputError(f"{path.name}: data row {number} has {len(cells)} cells for {len(header)} headers")
            yield cells + [""] * (len(header) - len(cells))

    return header, rows()
