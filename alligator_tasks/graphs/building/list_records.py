"""Turns the rows of an entity list into records. Once its columns are understood, any process can do that."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from alligator_tasks.graphs.building.list_columns import FIELDS, ListColumns, names_in, split
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, OCCUPATION
from alligator_tasks.linking.entities import Literals, is_item_id, key_of, pack_link, text_key
from alligator_tasks.linking.text.values import read_angle, read_values

PLAIN_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_DECIMAL = re.compile(r"[-+]?\d+\.\d+(?:[eE][-+]?\d{1,2})?")
_LONGEST_AMOUNT = 15  # Digits. A longer number is a code.
_Stated = tuple[bytes, tuple[int, ...], bytes, str]  # By one cell: links, types, literals and their texts.


class Property(NamedTuple):
    key: int
    holds_links: bool
    holds_angles: bool


class Chunk(NamedTuple):
    rows: list[list[str]]
    ids: set[str]  # Those of the lists' ids to which these rows link.


def add_written(literals: Literals, prop: int, text: str, holds_angles: bool = False) -> None:
    """As written, and as the numbers and dates that it may mean. A latitude of 48,137 is not in the thousands."""
    number = float(text) if _DECIMAL.fullmatch(text) else read_angle(text) if holds_angles else None
    if number is not None:
        literals.written(prop, text)
        literals.number(prop, number)
        return
    values = read_values(text)
    if values.point:
        literals.written(prop, text)
        literals.coordinates(prop, *values.point)
        return
    literals.text(prop, text)
    for date in values.dates if values.is_date or values.numbers else ():
        literals.date(prop, date // 10000, date // 100 % 100, date % 100)
    for number, _ in values.numbers if len(text) <= _LONGEST_AMOUNT or not text.isdecimal() else ():
        literals.number(prop, number)


def _stated(column: Property, ids: set[str], cell: str) -> _Stated:
    literals, links, targets = Literals(), b"", []
    for value in split(cell.strip()):
        if column.holds_links and (value in ids or is_item_id(value)):
            targets.append(key := key_of(value))
            links += pack_link(column.key, key)
        else:
            add_written(literals, column.key, value, column.holds_angles)
    return links, tuple(targets) if column.key in (INSTANCE_OF, OCCUPATION) else (), literals.records, literals.texts


def _down(read: Callable[[str], _Stated], cells: list[str]) -> Iterator[_Stated]:
    """A column repeats its values, and each is read once."""
    return map({cell: read(cell) for cell in set(cells)}.__getitem__, cells)


class RecordMaker(NamedTuple):
    columns: ListColumns
    properties: dict[str, Property]
    property_ids: set[str]  # A row with such an id gives a property its label. Any other is an entity.
    numbers_are_types: bool  # Whether type 3 is the entity with the id 3.

    def _type_key(self, name: str) -> int:
        return text_key(f"type {name}") if PLAIN_NUMBER.fullmatch(name) and not self.numbers_are_types else key_of(name)

    def _typed(self, cell: str) -> _Stated:
        keys = tuple(map(self._type_key, split(cell)))
        return b"".join(pack_link(INSTANCE_OF, key) for key in keys), keys, b"", ""

    def _record(self, fields: dict[str, str], *stated: _Stated) -> Record:
        links, types, literals, texts = zip(*stated, strict=True)
        own, description, sitelinks = fields["id"], fields.get("description", ""), int(fields.get("sitelinks", 0))
        card = Card(own, names_in(fields), description, sum(types, ()), sitelinks, own not in self.property_ids)
        return key_of(own), pack_card(card), b"".join(links), b"".join(literals), "".join(texts)

    def records(self, chunk: Chunk) -> tuple[list[Record], dict[str, int]]:
        """With the keys of the types that the rows name."""
        rows, places = [row for row in chunk.rows if row[self.columns.id].strip()], self.columns.others
        only_fields = self.columns._replace(others={name: at for name, at in places.items() if name in FIELDS})
        fields = list(map(only_fields.cells, rows))
        types = [each.get("type", "") for each in fields]
        stated = [
            _down(functools.partial(_stated, each, chunk.ids), [row[places[name]] for row in rows])
            for name, each in self.properties.items()
        ]
        named = {name: self._type_key(name) for cell in set(types) for name in split(cell)}
        return list(map(self._record, fields, _down(self._typed, types), *stated)), named
