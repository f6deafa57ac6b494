"""The options of a build, and cutting a part out of a graph whose records come in any order."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.index.layout import Card, Record, pack_card, unpack_card
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.entities import STATEMENT, Kind, is_wikibase_id, key_of, pack_link
from alligator_tasks.linking.profile import Profile

_MERGED_EVERY = 2_000_000
Progress = Callable[[str, int], None]  # What is counted, and how many so far.


class Selection(NamedTuple):
    types: tuple[str, ...] = ()  # With their subclasses.
    min_sitelinks: int = 0

    @property
    def is_all(self) -> bool:
        return not (self.types or self.min_sitelinks)

    def may_keep(self, card: Card) -> bool:
        """As far as the entity alone tells. A Wikibase's properties are all kept."""
        is_property = card.id.startswith("P") and is_wikibase_id(card.id)
        return is_property or self.is_all or (card.searchable and card.sitelinks >= self.min_sitelinks)


def stub(record: Record, profile: Profile) -> Record:
    card, links = unpack_card(record[1]), np.frombuffer(record[2], STATEMENT).tolist()
    slim = Card(card.id, card.names[:1], sitelinks=card.sitelinks, searchable=False)
    above = b"".join(pack_link(prop, target) for prop, _, target, _ in links if prop in profile.subclass_of)
    return record[0], pack_card(slim), above, b"", ""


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


def _subclass_edges(batches: Iterator[list[Record]], profile: Profile) -> Array:
    edges = [np.empty((2, 0), np.int64)]
    for records in batches:
        owners, links = _links(records, 2)
        edges.append(np.stack([owners, links["key"]])[:, np.isin(links["property"], profile.subclass_of)])
    return np.concatenate(edges, axis=1)


def referred_to(records: list[Record]) -> Array:
    """The targets, units and properties of their statements."""
    links, literals = _links(records, 2)[1], _links(records, 3)[1]
    units = literals["key"][(literals["kind"] == Kind.NUMBER) & (literals["key"] != 0)]
    return np.unique(np.concatenate([links["key"], units, links["property"], literals["property"]]))


def select(
    batches: Callable[[], Iterator[list[Record]]], selection: Selection, profile: Profile
) -> Iterator[list[Record]]:
    below, above = _subclass_edges(batches(), profile)
    types = set(_reached(np.array(list(map(key_of, selection.types)), np.int64), above, below).tolist())

    def is_chosen(record: Record) -> bool:
        card = unpack_card(record[1])
        return selection.may_keep(card) and (record[0] < 0 or not types or not types.isdisjoint(card.types))

    chosen, referred = _Keys(), _Keys()
    for records in batches():
        records = list(filter(is_chosen, records))
        chosen.add(np.array([record[0] for record in records], np.int64))
        referred.add(referred_to(records))
        yield records
    if not (chosen.sorted() > 0).any():
        raise InputError("No entity of the sources passes the filters")
    wanted = np.setdiff1d(_reached(referred.sorted(), below, above), chosen.sorted())
    yield from ([stub(record, profile) for record in _among(records, wanted)] for records in batches())


class SourceOptions(NamedTuple):
    languages: tuple[str, ...] = ("en", "mul")
    selection: Selection = Selection()
    profile: Profile = WIKIDATA_PROFILE  # Of the Wikibase that a source may come from.
    label_properties: tuple[str, ...] = ()  # Of RDF, where its vocabulary does not tell.
