"""Blocking for tables: which few of many stored ones are worth comparing with an input."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alligator_tasks.review.stored_table import Known
from alligator_tasks.tables.likeness import Content

MOST_COMPARED = 8


class Lookalikes:
    """An inverted index of the tables' cells and rows. It is made when it is first needed."""

    def __init__(self, tables: Sequence[Known]) -> None:
        self.tables = tables

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint32], NDArray[np.intp], NDArray[np.intp]]:
        """All hashes in order, the table that each is from, and how many each table has."""
        own = [np.fromiter(each.content.hashes(), np.uint32) for each in self.tables]
        hashes, sizes = np.concatenate(own), np.array(list(map(len, own)), np.intp)
        order = np.argsort(hashes)
        return hashes[order], np.repeat(np.arange(len(own)), sizes)[order], sizes

    def of(self, content: Content) -> Sequence[Known]:
        """Those that have the largest share of their cells and rows in common with it."""
        if len(self.tables) <= MOST_COMPARED:
            return self.tables
        (hashes, owners, sizes), wanted = self._index, np.fromiter(content.hashes(), np.uint32)
        starts, ends = (np.searchsorted(hashes, wanted, side) for side in ("left", "right"))
        found = [owners[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True) if start < end]
        shared = np.bincount(np.concatenate([owners[:0], *found]), minlength=len(sizes))
        shares = shared / np.maximum(sizes, max(len(wanted), 1))
        return [self.tables[at] for at in np.argsort(-shares, kind="stable")[:MOST_COMPARED]]
