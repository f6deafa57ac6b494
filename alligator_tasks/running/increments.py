"""Links only the new and changed rows of a table that has a `key_column`.

A row's links depend on the row itself, and on what its table votes for. So a row keeps its links if it is exactly
as it was, with the same decisions about it; a key alone is never trusted for that. The other, *fresh* rows are copied
into extra slices, which the stages link with the votes of the last whole run added to their own. Their links are then
moved to where the rows belong.
"""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice

import msgspec
import numpy as np
from msgspec.structs import replace

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.links import NOWHERE, Links, joined, moved, outcome_counts, pair_equal
from alligator_tasks.linking.table import Rows
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.packing import pack
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import Increment, StoredTable, slice_id, slices_per_query
from alligator_tasks.tables.options import filled_up
from alligator_tasks.tables.spool import Spool

log = logging.getLogger(__name__)
_MOST_FRESH = 0.5  # Of the rows of the last whole run. Beyond this, its votes no longer speak for the table.
_SIGNATURE_BYTES = 16
_SLICES_AT_ONCE = 20
_SLICE_CHARACTERS = 2_000_000


class _Row(msgspec.Struct, array_like=True, gc=False):
    """All that is stored of a row, but for its number and a workbook's formats."""

    cells: list[str]
    classes: str
    skipped: bool
    decided: dict[int, str]
    members: dict[int, dict[str, str]]


def _single_rows(rows: Rows) -> list[_Row]:
    classes = rows.classes or [""] * len(rows.cells)
    single = [_Row(cells, own, False, {}, {}) for cells, own in zip(rows.cells, classes, strict=True)]
    for row in rows.skipped:
        single[row - rows.first].skipped = True
    for (row, column), entity_id in sorted(rows.decided.items()):
        single[row - rows.first].decided[column] = entity_id
    for (row, column), members in sorted(rows.decided_members.items()):
        single[row - rows.first].members[column] = members
    return single


def _slice_of(first: int, rows: Sequence[_Row]) -> Rows:
    numbered = list(enumerate(rows, first))
    return Rows(
        first,
        [row.cells for row in rows],
        decided={(number, at): each for number, row in numbered for at, each in row.decided.items()},
        skipped=frozenset(number for number, row in numbered if row.skipped),
        decided_members={(number, at): each for number, row in numbered for at, each in row.members.items()},
    )


def _slices(store: Store, stored: StoredTable, numbers: Iterable[int]) -> Iterator[Rows]:
    return store.tables.rows([slice_id(stored.version, each) for each in numbers], slices_per_query([stored]))


def _links(store: Store, stored: StoredTable, numbers: Iterable[int]) -> Iterator[Links]:
    return store.tables.links([slice_id(stored.version, each) for each in numbers], slices_per_query([stored]))


def _signatures(slices: Iterable[Rows]) -> tuple[Array, Array]:
    """The number and a digest of each row."""
    numbers, digests, encode = [np.zeros(0, np.int64)], bytearray(), msgspec.msgpack.Encoder().encode
    for rows in slices:
        numbers.append(np.arange(rows.first, rows.first + len(rows.cells)))
        for row in _single_rows(rows):
            digests += hashlib.blake2b(encode(row), digest_size=_SIGNATURE_BYTES).digest()
    return np.concatenate(numbers), np.frombuffer(digests, f"S{_SIGNATURE_BYTES}")


def _slice_numbers(stored: StoredTable, rows: Array) -> Array:
    return np.searchsorted(stored.slice_starts, rows, side="right") - 1


def _regrouped(
    slices: Iterable[Links], new_rows: Callable[[Array], Array], stored: StoredTable
) -> Callable[[int], Iterator[Links]]:
    """Gives the parts that belong to a slice of `stored`. They wait on disk, since rows may come in any order."""
    places, starts = defaultdict(list), np.array(stored.slice_starts)
    parts = (each for links in slices for each in moved(links, new_rows, starts).items())

    def encoded() -> Iterator[bytes]:
        for place, (number, part) in enumerate(parts):
            places[number].append(place)
            yield msgspec.msgpack.encode(part)

    spool = Spool(encoded())
    return lambda number: (msgspec.msgpack.decode(spool[place], type=Links) for place in places[number])


def _save(store: Store, stored: StoredTable, slices: Iterator[tuple[int, Links]], unfinished: set[int]) -> None:
    columns = stored.table.entity_columns
    while part := [(slice_id(stored.version, n), n, links) for n, links in islice(slices, _SLICES_AT_ONCE)]:
        Increments(store.db).save_partial_links((key, links) for key, n, links in part if n in unfinished)
        store.tables.save_links(
            (key, each, outcome_counts(each, columns)) for key, n, each in part if n not in unfinished
        )


def _fresh_rows(store: Store, stored: StoredTable, fresh: Array) -> Iterator[_Row]:
    by_slice = groupby(zip(_slice_numbers(stored, fresh).tolist(), fresh.tolist(), strict=True), lambda each: each[0])
    wanted = {number: [row for _, row in own] for number, own in by_slice}
    for rows, numbers in zip(_slices(store, stored, wanted), wanted.values(), strict=True):
        single = _single_rows(rows)
        yield from (single[number - rows.first] for number in numbers)


def _add_extra_slices(store: Store, stored: StoredTable, fresh: Array, first: int, size: int) -> list[int]:
    """Returns where each starts. Rows are numbered from `first`, so that none is taken for a row that has voted."""
    starts: list[int] = []
    for rows in filled_up(
        _fresh_rows(store, stored, fresh), lambda row: sum(map(len, row.cells)), _SLICE_CHARACTERS, size
    ):
        key = slice_id(stored.version, len(stored.slice_starts) + len(starts))
        store.tables.add_slices([(key, pack(_slice_of(first, rows)))])
        starts.append(first)
        first += len(rows)
    return starts


def carry_over(store: Store, earlier: StoredTable, stored: StoredTable, slice_rows: int) -> StoredTable:
    """Gives a new version, whose slices are in, the links that it can keep. It is returned as it is if that is none."""
    increments = Increments(store.db)
    equal = set(increments.equal_slices(earlier, stored))
    others = [[number for number in range(len(each.slice_starts)) if number not in equal] for each in (earlier, stored)]
    old_rows, old = _signatures(_slices(store, earlier, others[0]))
    new_rows, new = _signatures(_slices(store, stored, others[1]))
    kept = (paired := pair_equal(old, new)) != NOWHERE
    fresh, before = new_rows[~kept], earlier.increment
    whole_rows = before.whole_rows if before else earlier.table.total_rows
    since = len(fresh) + (before.rows_since if before else 0)
    if since > _MOST_FRESH * whole_rows:
        message = "%s: all rows are linked, as %s have been new or changed since that was last done, for %s"
        log.info(message, stored.table_name, f"{since:,}", f"{whole_rows:,}")
        return stored

    increments.copy_links(earlier, stored, sorted(equal))
    destination = np.full(earlier.table.total_rows, NOWHERE)
    destination[old_rows[paired[kept]]] = new_rows[kept]
    parts = _regrouped(_links(store, earlier, others[0]), destination.__getitem__, stored)
    unfinished = set(_slice_numbers(stored, fresh).tolist())
    _save(store, stored, ((number, joined(parts(number))) for number in others[1]), unfinished)
    increments.begin(stored.version, earlier.version, fresh)
    starts = _add_extra_slices(store, stored, fresh, whole_rows, slice_rows)
    # Votes know their table by this version.
    table = replace(stored.table, version=earlier.table.version)
    return replace(stored, table=table, increment=Increment(earlier.version, len(fresh), starts, whole_rows, since))


def complete(store: Store, stored: StoredTable) -> None:
    """Moves the links of the extra slices to their rows."""
    assert stored.increment
    fresh, first = Increments(store.db).fresh_rows(stored.version), stored.increment.whole_rows
    linked = store.tables.links(stored.slices_to_link, slices_per_query([stored]))
    parts = _regrouped(linked, lambda rows: fresh[rows - first], stored)
    numbers = np.unique(_slice_numbers(stored, fresh)).tolist()
    # A slice that a rival task has completed already is not saved again.
    whole = (joined([kept, *parts(n)]) for n, kept in zip(numbers, _links(store, stored, numbers), strict=True))
    _save(store, stored, zip(numbers, whole, strict=True), set())
