"""A linked table's columns and rows as a database takes them: all, or only the new and changed ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from alligator_tasks.candidates.hints import find_column
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.output.added import Additions
from alligator_tasks.output.columns import is_missing, linked_header, places_of
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.running.run import Run
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.tables import StoredTable, slice_id, slices_per_query
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE
from alligator_tasks.tables.sql.session import Columns, Name, Session
from alligator_tasks.tables.sql.values import BOOLEAN, NOTE, NULL, REAL, TEXT, ColumnType, Row

_TYPES = {REAL: {SQLITE: "REAL", POSTGRESQL: "double precision"}, BOOLEAN: {SQLITE: "BOOLEAN", POSTGRESQL: "boolean"}}
_KEPT_ENDING = 16  # Characters. The end of a long name tells `…_id` from `…_name`.


def _shortened(name: str, longest: int) -> str:
    if len(name.encode()) <= longest:
        return name
    ending = name.encode()[-_KEPT_ENDING:].decode(errors="ignore")
    return name.encode()[: longest - _KEPT_ENDING - 1].decode(errors="ignore") + "_" + ending


def column_names(header: Sequence[str], longest: int, reserved: Sequence[str]) -> list[str]:
    """Names that are empty, reserved, too long, or repeated in any case are mended. The others stay as they are."""
    wanted = [_shortened(name.replace("\0", ""), longest) for name in header]
    taken, spoken_for, names = {"", *reserved}, {name.casefold() for name in wanted}, []
    for index, name in enumerate(wanted):
        if name.casefold() in taken:
            numbered = (_shortened(f"{name or 'column'}_{number}", longest) for number in count(index))
            name = next(each for each in numbered if each.casefold() not in taken | spoken_for)
        taken.add(name.casefold())
        names.append(name)
    return names


def _added_classes(table: Table, width: int) -> list[str]:
    classes = dict.fromkeys(places_of(table, "score"), REAL) | dict.fromkeys(places_of(table, "match"), BOOLEAN)
    return [classes.get(at, TEXT) for at in range(len(table.columns), width)]


def columns_of(table: Table, additions: Additions | None, notes: Mapping[str, Any], opened: Session) -> Columns:
    """`notes` say how the input was read. The columns of one that is no SQL table are text."""
    header = [*linked_header(table), *(each.name for each in (additions.columns if additions else ()))]
    as_text: list[ColumnType] = [{}] * len(table.columns)
    types = chain(notes.get(NOTE, as_text), (_TYPES.get(each, {}) for each in _added_classes(table, len(header))))
    names = column_names(header, opened.longest_name, opened.reserved_columns)
    return list(zip(names, map(opened.type_name, types), strict=True))


def rows_of(table: LinkedTable, slices: Iterable[tuple[Rows, Links]]) -> Iterator[tuple[int, Row]]:
    """With their numbers. A file cannot tell a blank from a null, so its blanks become nulls, as added ones do."""
    width, added = len(table.stored.table.columns), _added_classes(table.stored.table, len(table.header))
    for rows, links in slices:
        for offset, cells in enumerate(table.rows_in(rows, links, guard_formulas=False)):
            own = rows.classes[offset] if rows.classes else "".join([TEXT if each else NULL for each in cells[:width]])
            others = [NULL if is_missing(text) else each for text, each in zip(cells[width:], added, strict=True)]
            yield rows.first + offset, (cells, own + "".join(others))


class Patch:
    """Brings the table from the earlier version to this one, by writing again all the rows of each key that differs.

    A key differs if one of its rows is fresh, or if the table has it too often or too seldom. So keys may be repeated
    or null.
    """

    def __init__(self, run: Run, opened: Session, name: Name, table: LinkedTable, columns: Sequence[str]) -> None:
        self._store, self._opened, self._name, self._table, self._columns = run.store, opened, name, table, columns
        self._key = find_column(table.name, table.stored.table.header, run.settings.key_column or "")

    def _keys(self, stored: StoredTable) -> list[str]:
        slices = self._store.tables.rows(stored.slice_ids, slices_per_query([stored]))
        return [cells[self._key] for rows in slices for cells in rows.cells]

    def _slices_with(self, wanted: set[int]) -> Iterator[tuple[Rows, Links]]:
        """With only those rows' links, so that the graph is asked for no other row's added columns."""
        stored = self._table.stored
        numbers = np.unique(np.searchsorted(stored.slice_starts, list(wanted), side="right") - 1).tolist()
        ids = [slice_id(stored.version, number) for number in numbers]
        for rows, links in self._store.tables.linked_rows(ids, slices_per_query([stored])):
            links.cells = [link for link in links.cells if link.row in wanted]
            yield rows, links

    def apply(self) -> None:
        stored, key = self._table.stored, self._columns[self._key]
        keys, there = self._keys(stored), Counter(each for (each,) in self._opened.texts(self._name, [key]))
        differing = {each for each, _ in Counter(keys).items() ^ there.items()}
        differing.update(keys[row] for row in Increments(self._store.db).fresh_rows(stored.version).tolist())
        if not differing.isdisjoint(there):
            located = self._opened.texts(self._name, [self._opened.reserved_columns[0], key])
            self._opened.delete(self._name, [row_id for row_id, each in located if each in differing])
        wanted = {row for row, each in enumerate(keys) if each in differing}
        rows = rows_of(self._table, self._slices_with(wanted))
        self._opened.insert(self._name, self._columns, (row for number, row in rows if number in wanted))
