"""Reads a CSV entity list: id, label, aliases, description, type, then a column for each property."""

import re
from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.index_format import Card, Record, pack_card
from alligator_tasks.linking.entities import INSTANCE_OF, OCCUPATION, Literals, key_of, pack_link
from alligator_tasks.linking.values import read_values
from alligator_tasks.tables.read import read_table

_FIELDS = ("id", "label", "aliases", "description", "type", "sitelinks")
_ITEM_ID = re.compile(r"Q[1-9]\d*")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,14})(?:\.\d+)?")
_CHUNK = 10_000


def _rows(path: Path) -> Iterator[dict[str, str]]:
    header, rows = read_table(path)
    header = [name.strip().lower() if name.strip().lower() in _FIELDS else name.strip() for name in header]
    if missing := [name for name in _FIELDS[:2] if name not in header]:
        raise InputError(f'{path.name} has no column "{missing[0]}"; its columns are {", ".join(header)}')
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f'{path.name} has two columns "{repeated[0]}"; put several values in one, with | between')
    for number, cells in enumerate(rows, 1):
        row = {name: text for name, cell in zip(header, cells, strict=True) if name and (text := cell.strip())}
        if row and "id" not in row:
            raise InputError(f"{path.name}: data row {number} has no id")
        if not row.get("sitelinks", "0").isdecimal():
            raise InputError(f'{path.name}: sitelinks of {row["id"]} must be a count, not "{row["sitelinks"]}"')
        if row:
            yield row


def listed_ids(path: Path) -> set[str]:
    return {row["id"] for row in _rows(path)}


def _split(text: str) -> list[str]:
    return [value for each in text.split("|") if (value := each.strip())]


def _add_literal(literals: Literals, prop: int, text: str) -> None:
    values = read_values(text)
    if values.is_date:
        for date in values.dates:
            literals.date(prop, date // 10000, date // 100 % 100, date % 100)
        if len(values.dates) != 1:  # An added column shows it as written, not as the dates that it may mean.
            literals.text(prop, text)
    if _PLAIN_NUMBER.fullmatch(text):
        literals.number(prop, float(text))
    elif not values.is_date:
        literals.text(prop, text)
        for number, _ in values.numbers:
            literals.number(prop, number)


def _record(row: dict[str, str], ids: Container[str], named: set[str]) -> Record:
    types = _split(row.get("type", ""))
    links = [(INSTANCE_OF, key_of(each)) for each in types]
    literals = Literals()
    properties = [name for name in row if name not in _FIELDS]
    named.update(types, properties)
    for name in properties:
        for value in _split(row[name]):
            linked = value in ids or _ITEM_ID.fullmatch(value)
            if linked:
                links.append((key_of(name), key_of(value)))
            # Where ids are numbers, 17 may be an entity or a count.
            if not linked or value.isdecimal():
                _add_literal(literals, key_of(name), value)
    key = key_of(row["id"])
    card = Card(
        row["id"],
        list(dict.fromkeys(filter(None, [row.get("label"), *_split(row.get("aliases", ""))]))),
        row.get("description", ""),
        tuple(target for prop, target in links if prop in (INSTANCE_OF, OCCUPATION)),
        int(row.get("sitelinks", 0)),
        searchable=key > 0,
    )
    return key, pack_card(card), b"".join(pack_link(*link) for link in links), *literals.packed()


def read_entity_list(path: Path, ids: Container[str]) -> Iterator[list[Record]]:
    """A value among `ids`, the ids of all the lists being indexed, is a link to that entity."""
    named: set[str] = set()
    rows = _rows(path)
    while chunk := [_record(row, ids, named) for row in islice(rows, _CHUNK)]:
        yield chunk
    # Types and properties without a row of their own go by the name they were given.
    stubs = [Card(name, [name], searchable=False) for name in sorted(named) if name not in ids]
    yield [(key_of(card.id), pack_card(card), b"", b"", "") for card in stubs]
