"""The groups of cells that share a new id, with every decision so far."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.errors import ConflictError, InputError
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.entities import new_id
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.review.deciding import Change, Decider, Mentions
from alligator_tasks.review.mention_index import NO_ENTITY, Filter
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.store.new_ids import NewIds
from alligator_tasks.store.packing import digest


class Spelling(NamedTuple):
    """Cells of a group that have the same text, and the same values in the columns that describe it."""

    column: int
    text: str
    values: dict[int, str]
    rows: list[int]


class Groups:
    def __init__(self, review: TableReview) -> None:
        self._review, self._index, self._table = review, review.version.index, review.stored.table
        self._standings = standings = review.snapshot().standings
        self._group = np.where(standings.present, standings.mentions["group"], NO_ENTITY)
        self._sizes = np.bincount(self._group[self._group != NO_ENTITY], minlength=len(standings.new_ids))
        annotations = review.stored.outcome.new_ids if review.stored.outcome else []
        self._describing = {each.column: each.described_by for each in annotations}

    def find(self, text: str) -> list[int]:
        """Those that have the text in a row, or for their id, the largest first."""
        found = np.flatnonzero(self._sizes)
        if text.strip():
            found = np.intersect1d(found, self._group[self._index.find(Filter(text=text), self._standings)[1]])
        return list(found[np.argsort(-self._sizes[found], kind="stable")].tolist())

    def spellings(self, group: int) -> list[Spelling]:
        """The commonest first."""
        found = defaultdict(list)
        for row, column, member in map(self._index.spot, np.flatnonzero(self._group == group).tolist()):
            cells = self._index.row(row)
            values = tuple((at, plain(cells[at])) for at in self._describing.get(column, ()))
            found[column, member or cell_text(self._table, column, cells), values].append(row)
        own = [Spelling(column, text, dict(values), rows) for (column, text, values), rows in found.items()]
        return sorted(own, key=lambda each: -len(each.rows))

    def id_of(self, group: int) -> str:
        return self._standings.new_ids[group]

    def _mentions(self, group_id: str) -> list[Mentions]:
        ids = self._standings.new_ids
        if group_id not in ids or not (own := self.spellings(ids.index(group_id))):
            raise ConflictError(f"The table has no group {group_id} any more")
        return [Mentions(each.column, each.rows, each.text) for each in own]

    def split(self, group_id: str, leaving: Sequence[Mentions]) -> tuple[str, Change]:
        """Those cells get an id of their own, which is returned."""
        cells, wanted = (
            {(e.column, e.text, r) for e in own for r in e.rows} for own in (self._mentions(group_id), leaving)
        )
        if not wanted <= cells:
            raise ConflictError(f"Some of these cells are no longer in the group {group_id}")
        if wanted == cells:
            raise InputError("That is the whole group; some of its cells have to stay")
        fresh = new_id(digest(group_id, sorted(wanted), self._review.snapshot().revision))
        return fresh, Decider(self._review).decide_together(leaving, fresh)

    def merge(self, ids: Sequence[str]) -> tuple[str, Change]:
        """The oldest id stays, and is returned. One that has come of a split since the last run is the youngest."""
        parts = NewIds(self._review.store.db, self._review.stored.dataset_name).read().parts.values()
        entries = [known.entries for part in parts for known in part.known.values()]
        mentions = {each: self._mentions(each) for each in ids}
        kept = min(ids, key=lambda own: min((each.birth_of(own) for each in entries), default=np.inf))
        moved = [each for own in mentions if own != kept for each in mentions[own]]
        return kept, Decider(self._review).decide_together(moved, kept)
