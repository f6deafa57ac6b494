"""Writes only the new and changed rows of a SQL output."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.table import Rows
from alligator_tasks.output.sql_columns import rows_of
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.retrieval.hints import find_column
from alligator_tasks.running.run import Run
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.tables import StoredTable, slice_id, slices_per_query
from alligator_tasks.tables.sql.session import Name, Session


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
