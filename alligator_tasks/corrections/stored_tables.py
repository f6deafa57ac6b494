"""The store's tables as what an input may turn out to be, and which few are worth comparing with it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from alligator_tasks.corrections.meaning import LANDMARKS, IdCheck, as_shown, name_of
from alligator_tasks.linking.entities import Entity
from alligator_tasks.store.catalog import Catalog, rows_of
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import Latest, StoredTable, slices_per_query
from alligator_tasks.tables.likeness import Content
from alligator_tasks.tables.read import table_name

_SHEET = re.compile(r"(.*\.(?:xls[xm]?|ods))#.*", re.IGNORECASE | re.DOTALL)
_TOLD_APART = re.compile(r"-[0-9a-f]{6}\Z")
MOST_COMPARED = 8


def file_of(origin: str) -> str:
    """Without the sheet. Empty for an upload, and for rows in memory."""
    return (sheet[1] if (sheet := _SHEET.fullmatch(origin)) else origin) if "/" in origin else ""


class Known:
    def __init__(self, store: Store, dataset: str, name: str, latest: Latest, kept: list[Kept]) -> None:
        self._store, self._dataset, self._version = store, dataset, latest.version
        self.name, self.origin, self.digest, self.kept = name, latest.origin, latest.content, kept
        self.file, self.had_doubts = file_of(self.origin), latest.had_doubts
        self.names = {name, _TOLD_APART.sub("", name)}  # With the one that it would have had, had that been free.

    @property
    def is_named_after_its_file(self) -> bool:
        return bool(self.file) and table_name(Path(self.file)) in self.name

    @cached_property
    def is_missing(self) -> bool:
        """Whether it came from a local file, and that is no longer there."""
        return self.file.startswith("/") and not os.access(self.file, os.F_OK)

    @cached_property
    def stored(self) -> StoredTable:
        return self._store.tables.by_version([self._version])[self._version]

    @cached_property
    def content(self) -> Content:
        return Content(lambda: rows_of(self._store, self.stored))

    def with_meanings(self, id_check: IdCheck) -> list[Kept]:
        """Release 0.1.0 stored ids alone. They are about the graph that the table was last linked to."""
        if not (bare := [each for each in self.kept if each.meaning is None]):
            return self.kept
        versions = Catalog(self._store).versions(self._dataset, [self.name])
        last = next((each for each in reversed(versions) if each.status == "DONE"), self.stored)
        if (graph := last.produced_by["graph"]) == id_check.identity:
            meanings = id_check.meanings([each.correction for each in bare])
        else:
            given, others = self._linked_entities(last, {each.correction.id for each in bare})
            meanings = [as_shown(graph, given.get(each.correction.id), others) for each in bare]
        found = {each.key: replace(each, meaning=meaning) for each, meaning in zip(bare, meanings, strict=True)}
        return [found.get(each.key, each) for each in self.kept]

    def _linked_entities(self, stored: StoredTable, ids: set[str]) -> tuple[dict[str, Entity], list[Entity]]:
        """Those with these ids, and the first few of all."""
        slices = self._store.tables.links(stored.slice_ids * (stored.status == "DONE"), slices_per_query([stored]))
        given, first = {}, list[Entity]()
        for entity in filter(name_of, chain.from_iterable(links.entities for links in slices)):
            if entity.id in ids:
                given[entity.id] = entity
            if len(first) < LANDMARKS:
                first.append(entity)
        return given, first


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
