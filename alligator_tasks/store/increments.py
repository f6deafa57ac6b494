"""What lets a table's next version keep its links."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from alligator_tasks.errors import ReplacedError
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.weights.votes import Votes
from alligator_tasks.store.attachments import Attachments
from alligator_tasks.store.database import Database, Document, among
from alligator_tasks.store.packing import pack, unpack
from alligator_tasks.store.tables import StoredTable, slice_id, slices_per_query

_VOTES, _FRESH = "votes", "fresh"
_LINKED = ("cea", "counts", "status")


class Increments:
    def __init__(self, db: Database) -> None:
        self._slices, self._attached = db.input_data, Attachments(db)

    def keep_votes(self, version: str, votes: Votes) -> None:
        self._attached.put(version, _VOTES, pack(votes))

    def has_votes(self, version: str) -> bool:
        return self._attached.has(version, _VOTES)

    def votes(self, version: str) -> Votes:
        """Those of the last run that linked all of the table's rows."""
        return unpack(self._attached.get(version, _VOTES), Votes)

    def begin(self, version: str, earlier: str, fresh: np.ndarray) -> None:
        self._attached.put(version, _VOTES, self._attached.get(earlier, _VOTES))
        self._attached.put(version, _FRESH, pack(fresh))

    def fresh_rows(self, version: str) -> np.ndarray:
        """The numbers of the rows that did not keep their links, in order."""
        return unpack(self._attached.get(version, _FRESH), np.ndarray)

    def _fields(
        self, tables: Sequence[StoredTable], numbers: Sequence[int], fields: Sequence[str]
    ) -> Iterator[dict[int, list[Document]]]:
        """For some slices at a time, by their number: those fields in each table."""
        step = slices_per_query(tables)
        for part in (numbers[at : at + step] for at in range(0, len(numbers), step)):
            ids = [slice_id(each.version, number) for each in tables for number in part]
            found = {each["_id"]: each for each in self._slices.find({"_id": among(ids)}, fields)}
            if len(found) < len(ids):
                raise ReplacedError
            yield {number: [found[slice_id(each.version, number)] for each in tables] for number in part}

    def equal_slices(self, earlier: StoredTable, stored: StoredTable) -> list[int]:
        """The numbers of those whose rows are the same byte for byte, as they are where rows were only appended."""
        numbers = range(min(len(earlier.slice_starts), len(stored.slice_starts)))
        parts = self._fields([earlier, stored], numbers, ["rows"])
        return [number for part in parts for number, (old, new) in part.items() if old["rows"] == new["rows"]]

    def copy_links(self, earlier: StoredTable, stored: StoredTable, numbers: Sequence[int]) -> None:
        for part in self._fields([earlier], numbers, _LINKED):
            self._slices.update_each(
                ({"_id": slice_id(stored.version, number)}, {name: old[name] for name in _LINKED})
                for number, (old,) in part.items()
            )

    def save_partial_links(self, slices: Iterable[tuple[str, Links]]) -> None:
        """Without counts, a slice still counts as unlinked."""
        self._slices.update_each(({"_id": key, "counts": None}, {"cea": pack(links)}) for key, links in slices)
