"""Cuts a part out of a dump that can be read only once, in any order, and does not fit into memory.

Whether an entity belongs to a type is known only when all classes have been seen, so the records wait in
compressed scratch files. What the chosen entities refer to stays as a stub, which no search finds: its
label, to show, and its superclasses.
"""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
import numpy as np
import zstandard

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.index.layout import Card, Record, pack_card, unpack_card
from alligator_tasks.graphs.wikibase.profile import SUBCLASS_OF
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.entities import STATEMENT, Kind, key_of

_decode = msgspec.msgpack.Decoder(list[Record]).decode
_MERGED_EVERY = 2_000_000


class Selection(NamedTuple):
    types: tuple[str, ...] = ()  # With their subclasses.
    min_sitelinks: int = 0

    @property
    def is_all(self) -> bool:
        return self == Selection()


def stub(record: Record) -> Record:
    card, links = unpack_card(record[1]), np.frombuffer(record[2], STATEMENT)
    slim = Card(card.id, card.names[:1], sitelinks=card.sitelinks, searchable=False)
    return record[0], pack_card(slim), links[links["property"] == SUBCLASS_OF].tobytes(), b"", ""


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, records: list[Record]) -> None:
        packed = zstandard.compress(msgspec.msgpack.encode(records))
        self._file.write(len(packed).to_bytes(8) + packed)

    def __iter__(self) -> Iterator[list[Record]]:
        self._file.seek(0)
        while size := int.from_bytes(self._file.read(8)):
            yield _decode(zstandard.decompress(self._file.read(size)))


class _Keys:
    """A set of many millions, at eight bytes each."""

    def __init__(self) -> None:
        self._parts = [np.empty(0, np.int64)]
        self._new = 0

    def add(self, keys: Array) -> None:
        self._parts.append(np.unique(keys))
        self._new += len(self._parts[-1])
        if self._new > max(_MERGED_EVERY, len(self._parts[0])):
            self.sorted()

    def sorted(self) -> Array:
        self._parts, self._new = [np.unique(np.concatenate(self._parts))], 0
        return self._parts[0]


def _links(records: list[Record], field: int) -> tuple[Array, Array]:
    """Each statement's entity, and the statements."""
    packed: list[bytes] = [record[field] for record in records]  # type: ignore[misc]
    counts = np.array([len(each) // STATEMENT.itemsize for each in packed], np.int64)
    keys = np.array([record[0] for record in records], np.int64)
    return np.repeat(keys, counts), np.frombuffer(b"".join(packed), STATEMENT)


def _reached(start: Array, sources: Array, targets: Array) -> Array:
    """`start`, and all that edges lead to from it, sorted."""
    found = edge = np.unique(start)
    while len(edge := np.setdiff1d(targets[np.isin(sources, edge)], found)):
        found = np.union1d(found, edge)
    return found


def _among(records: list[Record], keys: Array) -> list[Record]:
    own = np.array([record[0] for record in records], np.int64)
    found = np.searchsorted(keys, own, "right") > np.searchsorted(keys, own)
    return [records[place] for place in np.flatnonzero(found)]


def select(batches: Iterable[list[Record]], selection: Selection, scratch: Path) -> Iterator[list[Record]]:
    with tempfile.TemporaryFile(dir=scratch) as first, tempfile.TemporaryFile(dir=scratch) as second:
        full, stubs, edges = _Spool(first), _Spool(second), [np.empty((2, 0), np.int64)]
        for records in batches:
            owners, links = _links(records, 2)
            edges.append(np.stack([owners, links["key"]])[:, links["property"] == SUBCLASS_OF])
            cards = [unpack_card(record[1]) for record in records]
            fit = [
                card.id[0] == "P" or (card.searchable and card.sitelinks >= selection.min_sitelinks) for card in cards
            ]
            full.add([record for record, fits in zip(records, fit, strict=True) if fits])
            stubs.add([stub(record) for record in records])
        below, above = np.concatenate(edges, axis=1)
        types = set(_reached(np.array(list(map(key_of, selection.types)), np.int64), above, below).tolist())
        chosen, referred = _Keys(), _Keys()
        for records in full:
            if types:
                records = [each for each in records if each[0] < 0 or not types.isdisjoint(unpack_card(each[1]).types)]
            literals = _links(records, 3)[1]
            chosen.add(np.array([record[0] for record in records], np.int64))
            referred.add(np.append(_links(records, 2)[1]["key"], literals["key"][literals["kind"] == Kind.NUMBER]))
            yield records
        if not (chosen.sorted() > 0).any():
            raise InputError("No entity of the dump passes the filters")
        wanted = np.setdiff1d(_reached(referred.sorted(), below, above), chosen.sorted())
        yield from (_among(records, wanted) for records in stubs)
