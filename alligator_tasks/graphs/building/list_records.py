"""Turns the rows of an entity list into records. Once its columns are understood, any process can do that."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, repeat
from typing import NamedTuple, TypeVar

import msgspec

from alligator_tasks.graphs.building.list_columns import ListColumns, names_of, split
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, OCCUPATION
from alligator_tasks.linking.entities import (
    NO_STATEMENTS,
    Literals,
    Statements,
    is_item_id,
    key_of,
    pack_link,
    text_key,
    written_number,
)
from alligator_tasks.linking.text.values import read_angle, read_values

T = TypeVar("T")
PLAIN_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_DECIMAL = re.compile(r"[-+]?\d+\.\d+(?:[eE][-+]?\d{1,2})?")
_LONGEST_AMOUNT = 15  # Digits. A longer number is a code.
_Links = tuple[bytes, tuple[int, ...]]  # Packed, and those of them that are types.


class Property(NamedTuple):
    key: int
    holds_links: bool
    holds_angles: bool


class Chunk(NamedTuple):
    rows: bytes  # Packed, which is several times as fast as pickling them for a worker.
    ids: set[str]  # Those of the lists' ids to which these rows link.


def as_written(prop: int, text: str, holds_angles: bool = False) -> Statements:
    """The text, and the numbers and dates that it may mean. A latitude of 48,137 is not in the thousands."""
    number = float(text) if _DECIMAL.fullmatch(text) else read_angle(text) if holds_angles else None
    if number is not None:
        return written_number(prop, text, number)
    literals, values = Literals(), read_values(text)
    if values.point:
        literals.written(prop, text)
        literals.coordinates(prop, *values.point)
        return literals.packed()
    literals.text(prop, text)
    for date in values.dates if values.is_date or values.numbers else ():
        literals.date(prop, date // 10000, date // 100 % 100, date % 100)
    for number, _ in values.numbers if len(text) <= _LONGEST_AMOUNT or not text.isdecimal() else ():
        literals.number(prop, number)
    return literals.packed()


def _is_link(ids: set[str], value: str) -> bool:
    return value in ids or is_item_id(value)


def _literals(column: Property, ids: set[str], cell: str) -> Statements:
    if "|" in cell:
        parts = [NO_STATEMENTS, *(_literals(column, ids, value) for value in split(cell))]
        return b"".join([records for records, _ in parts]), "".join([texts for _, texts in parts])
    if not cell or (column.holds_links and _is_link(ids, cell)):
        return NO_STATEMENTS
    return as_written(column.key, cell, column.holds_angles)


def _links(prop: int, targets: Iterable[int]) -> _Links:
    keys = tuple(targets)
    return b"".join([pack_link(prop, key) for key in keys]), keys if prop in (INSTANCE_OF, OCCUPATION) else ()


def _linked(column: Property, ids: set[str], cell: str) -> _Links:
    return _links(column.key, (key_of(value) for value in split(cell) if _is_link(ids, value)))


def _down(read: Callable[[str], tuple[bytes, T]], cells: Sequence[str]) -> tuple[Sequence[bytes], Sequence[T]]:
    """A column repeats its values, and each is read once."""
    distinct = set(cells)
    first, second = zip(*map(dict(zip(distinct, map(read, distinct), strict=True)).__getitem__, cells), strict=True)
    return first, second


def _across(join: Callable[[tuple[T, ...]], T], columns: Sequence[Sequence[T]], size: int) -> Iterable[T]:
    """For each row, its parts from all those columns."""
    return map(join, zip(*columns, strict=True) if columns else repeat((), size))


class RecordMaker(NamedTuple):
    columns: ListColumns
    properties: dict[str, Property]
    property_ids: set[str]  # A row with such an id gives a property its label. Any other is an entity.
    numbers_are_types: bool  # Whether type 3 is the entity with the id 3.

    def _type_key(self, name: str) -> int:
        return text_key(f"type {name}") if PLAIN_NUMBER.fullmatch(name) and not self.numbers_are_types else key_of(name)

    def _typed(self, cell: str) -> _Links:
        return _links(INSTANCE_OF, map(self._type_key, split(cell)))

    def _cards(self, cells: dict[str, list[str]], types: Iterable[tuple[int, ...]]) -> Iterable[bytes]:
        ids, names = cells["id"], map(names_of, cells["label"], cells["aliases"])
        sitelinks = [int(each or 0) for each in cells["sitelinks"]]
        searchable = [each not in self.property_ids for each in ids]
        return map(pack_card, map(Card, ids, names, cells["description"], types, sitelinks, searchable))

    def _records(self, cells: dict[str, list[str]], ids: set[str]) -> Iterable[Record]:
        size, properties = len(cells["id"]), [(each, cells[name]) for name, each in self.properties.items()]
        stated = [_down(functools.partial(_literals, each, ids), own) for each, own in properties]
        linked = [_down(self._typed, cells["type"])]
        linked += [_down(functools.partial(_linked, each, ids), own) for each, own in properties if each.holds_links]
        types = _across(lambda parts: sum(parts, ()), [keys for _, keys in linked], size)
        links, literals = (_across(b"".join, [packed for packed, _ in each], size) for each in (linked, stated))
        texts = _across("".join, [texts for _, texts in stated], size)
        return zip(map(key_of, cells["id"]), self._cards(cells, types), links, literals, texts, strict=True)

    def records(self, chunk: Chunk) -> tuple[bytes, dict[str, int]]:
        """Packed, with the keys of the types that the rows name."""
        rows = msgspec.msgpack.decode(chunk.rows)
        cells = self.columns.by_column(list(compress(rows, [row[self.columns.id].strip() for row in rows])))
        named = {name: self._type_key(name) for cell in set(cells["type"]) for name in split(cell)}
        return msgspec.msgpack.encode(list(self._records(cells, chunk.ids)) if cells["id"] else []), named
