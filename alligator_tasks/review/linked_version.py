"""One version of a table, whose rows and links never change, and the indexes that a review needs of it."""

import bisect
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from alligator_tasks.candidates.hints import given_cells
from alligator_tasks.errors import NotFoundError
from alligator_tasks.linking.brief_links import BriefLinks
from alligator_tasks.linking.links import Links, Spot
from alligator_tasks.linking.table import Rows
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.review.mention_index import MentionIndex, reopened_briefly
from alligator_tasks.review.queue import Queue, Value, applied_in
from alligator_tasks.review.reopening import reopened, stored_slices
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable, slices_per_query

_OPEN_SLICES = 8


class Slice(NamedTuple):
    rows: Rows
    links: Links
    undecided: Links  # What its decided cells had before.


class LinkedVersion:
    def __init__(self, stored: StoredTable, store: Store) -> None:
        self.stored, self._store = stored, store
        self._slices: Memo[int, Slice] = Memo(lambda numbers: list(self._read(numbers)), _OPEN_SLICES)
        self._index: MentionIndex | None = None
        self._queue: Queue | None = None
        self._building_index, self._building_queue = threading.Lock(), threading.Lock()

    @cached_property
    def fixed(self) -> set[tuple[int, int]]:
        """The cells that `correct_qids` sets, which outranks corrections."""
        given = self.stored.produced_by["settings"].get("correct_qids", {})
        return set(given_cells(self.stored.table_name, self.stored.table.header, given))

    def _read(self, numbers: Iterable[int]) -> Iterator[Slice]:
        ids = self.stored.slice_ids
        wanted = [ids[number] for number in numbers]
        if self.stored.status == "DONE":
            return map(Slice._make, stored_slices(self._store, self.stored, wanted, Links))
        unlinked = self._store.tables.rows(wanted, slices_per_query([self.stored]))
        return (Slice(rows, Links(), Links()) for rows in unlinked)

    def all_slices(self) -> Iterator[Slice]:
        return self._read(range(len(self.stored.slice_starts)))

    def slices_with(self, rows: Iterable[int]) -> Iterator[Slice]:
        for number in sorted({bisect.bisect(self.stored.slice_starts, row) - 1 for row in rows}):
            yield self._slices([number])[number]

    def check_cell(self, row: int, column: int) -> None:
        if row >= self.stored.table.total_rows or column not in self.stored.table.entity_columns:
            raise NotFoundError(f'"{self.stored.table_name}" has no entity cell in row {row}, column {column}')

    def slice_with(self, row: int, column: int) -> Slice:
        self.check_cell(row, column)
        return next(self.slices_with([row]))

    def corrected_spots(self, own: Slice) -> dict[Spot, str]:
        """The corrections that a slice was linked with."""
        return {spot: each for spot, each in applied_in(own.rows, own.links).items() if spot[:2] not in self.fixed}

    def uncorrected(self, own: Slice) -> Links:
        """As the linker had them before anybody decided."""
        return reopened(own.links, own.undecided, self.corrected_spots(own))

    def _brief_slices(self) -> Iterator[tuple[Rows, BriefLinks, dict[Spot, str]]]:
        """As the linker had them before anybody decided, each with the corrections that it was linked with."""
        if self.stored.status != "DONE":
            yield from ((each.rows, BriefLinks(), {}) for each in self.all_slices())
            return
        for rows, links, undecided in stored_slices(self._store, self.stored, self.stored.slice_ids, BriefLinks):
            spots = self.corrected_spots(Slice(rows, links.decided(), undecided))
            yield rows, reopened_briefly(links, undecided, spots) if spots else links, spots

    @property
    def index(self) -> MentionIndex:
        with self._building_index:
            if not self._index:
                self._index = MentionIndex(self.stored.table, self._brief_slices())
            return self._index

    @property
    def queue(self) -> Queue:
        _ = self.index  # First, or a filter would wait for it while the two share the interpreter.
        with self._building_queue:
            if not self._queue:
                slices = ((each.rows, self.uncorrected(each)) for each in self.all_slices())
                self._queue = Queue(self.stored.table, slices)
            return self._queue

    def rows_with(self, value: Value) -> dict[int, list[str]]:
        """As a cell, or as a member of a list."""
        index = self.index
        return {row: index.row(row) for row, _, _ in index.spots_of(value)}
