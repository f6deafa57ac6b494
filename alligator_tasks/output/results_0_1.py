"""Whether a result of release 0.1.0, which kept no checksums, is as it was written."""

import csv
import zipfile
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from alligator_tasks.output.columns import SUFFIXES, as_text
from alligator_tasks.output.folder import Annotations
from alligator_tasks.output.table import linked_tables
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable

# Whatever saves a workbook again adds parts, or puts them in another order.
_WORKBOOK_PARTS = [
    "[Content_Types].xml",
    "_rels/.rels",
    "xl/_rels/workbook.xml.rels",
    "xl/worksheets/sheet1.xml",
    "xl/workbook.xml",
    "xl/styles.xml",
    "xl/theme/theme1.xml",
    "docProps/core.xml",
    "docProps/app.xml",
]


def _lines(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file)


def _has_stored_rows(store: Store, path: Path, stored: StoredTable, width: int) -> bool:
    table = next(linked_tables(store, [("", stored)]))
    pairs = zip_longest(_lines(path), chain([table.header], table.rows()), fillvalue=list[str]())
    # That release put an apostrophe before more ids than this one does.
    return all(
        row and len(line) == width and list(map(as_text, line[: len(row)])) == list(map(as_text, row))
        for line, row in pairs
    )


def _fits(path: Path, annotations: Annotations) -> bool:
    """Whether it has the header, and as many rows, links and matches, as the annotations say."""
    lines, header = _lines(path), annotations.linked_header
    if next(lines, None) != header:
        return False
    groups = range(len(annotations.columns), len(header) - len(annotations.added_columns), len(SUFFIXES))
    rows = links = matches = 0
    for line in lines:
        if len(line) != len(header):
            return False
        rows += 1
        links += sum(bool(line[start]) for start in groups)
        matches += sum(line[start + SUFFIXES.index("match")] == "true" for start in groups)
    cells = annotations.cells
    return (rows, matches, links - matches) == (annotations.rows, cells.get("matched"), cells.get("suggested"))


def is_unedited(
    store: Store, path: Path, annotations_path: Path, annotations: Annotations, stored: StoredTable | None
) -> bool:
    """By its content where that decides, since copying changes a file's time. The annotations were written last."""
    listed = path.name in annotations.files
    older = listed and path.stat().st_mtime <= annotations_path.stat().st_mtime
    try:
        if path.suffix == ".xlsx":
            with path.open("rb") as file:
                return listed and zipfile.ZipFile(file).namelist() == _WORKBOOK_PARTS
        if path.suffix != ".csv":
            return older
        if stored and stored.outcome:
            whole = _has_stored_rows(store, path, stored, len(annotations.linked_header))
            return whole and (older or not annotations.added_columns)
        return older and _fits(path, annotations)
    except (UnicodeDecodeError, csv.Error, zipfile.BadZipFile):
        return False
