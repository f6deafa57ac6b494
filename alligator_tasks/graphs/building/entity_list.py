"""Reads entity lists: id, label, aliases, description, type, then a column for each property."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.list_columns import FIELDS, SAMPLED_ROWS, ListColumns, find_columns
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, OCCUPATION
from alligator_tasks.linking.entities import Literals, is_item_id, key_of, pack_link, text_key, wikibase_id
from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.forms import are_graph_ids, header_words
from alligator_tasks.linking.values import read_angle, read_values
from alligator_tasks.linking.vocabulary import LATITUDE_WORDS, LONGITUDE_WORDS
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table

_DECIMAL = re.compile(r"[-+]?\d+\.\d+(?:[eE][-+]?\d{1,2})?")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_LONGEST_AMOUNT = 15  # Digits. A longer number is a code.
_SAMPLED_VALUES = 1000
_CHUNK = 10_000
_ANGLE_WORDS = LATITUDE_WORDS | LONGITUDE_WORDS
_FULL_TURN = 360


class ListOptions(NamedTuple):
    encoding: str | None = None
    link_columns: tuple[str, ...] = ()  # Columns that hold ids, although these are plain numbers.
    id_column: str | None = None
    label_column: str | None = None
    reading: ReadOptions = ReadOptions()

    @property
    def read_options(self) -> ReadOptions:
        return self.reading._replace(encoding=self.encoding)


class _Property(NamedTuple):
    key: int
    holds_links: bool
    holds_angles: bool


class Row(NamedTuple):
    path: Path
    number: int
    cells: dict[str, str]  # Without the blank ones.

    def __str__(self) -> str:
        return f'"{self.cells.get("label", "")}" ({self.path.name}, data row {self.number})'

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.cells.get("label"), *_split(self.cells.get("aliases", ""))])))


def is_list(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".parquet"))


def _split(text: str) -> list[str]:
    return [value for each in text.split("|") if (value := each.strip())] if "|" in text else [text] * bool(text)


def list_columns(path: Path, options: ListOptions) -> tuple[list[str], ListColumns]:
    """The headers, and what they stand for."""
    header, rows = read_table(path, options.read_options)
    head = list(islice(rows, SAMPLED_ROWS))
    return header, find_columns(path.name, header, head, options.id_column, options.label_column)


def _rows(path: Path, options: ListOptions, columns: ListColumns) -> Iterator[Row]:
    header, rows = read_table(path, options.read_options)
    for number, cells in enumerate(rows, 1):
        row = columns.cells(cells)
        if row and "id" not in row:
            raise InputError(f'{path.name}: data row {number} has no id in "{header[columns.id]}"')
        if not row.get("sitelinks", "0").isdecimal():
            raise InputError(f'{path.name}: sitelinks of {row["id"]} must be a count, not "{row["sitelinks"]}"')
        if row:
            yield Row(path, number, row)


def _share_a_name(names: Collection[str], others: Collection[str]) -> bool:
    return not set(map(fold, names)).isdisjoint(map(fold, others))


def _clash(entity_id: str, one: object, other: object) -> InputError:
    return InputError(
        f'The id "{entity_id}" stands for both {one} and {other}. Give each thing its own id, for example with a '
        "prefix for each list; if they are one thing, give both rows the same label"
    )


def _are_different_things(one: Row, other: Row) -> bool:
    """A row without a name only adds to another."""
    types, other_types = (set(_split(row.cells.get("type", ""))) for row in (one, other))
    if one.path != other.path and types and other_types and types.isdisjoint(other_types):
        return True
    return bool(one.names and other.names) and not _share_a_name(one.names, other.names)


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


class EntityLists:
    """The lists of one index. Their ids, and which of their columns hold links, are facts about them all."""

    def __init__(self, paths: Sequence[Path], options: ListOptions) -> None:
        self._paths, self._options = paths, options
        self._columns = {path: list_columns(path, options)[1] for path in paths}
        self.ids: set[str] = set()
        self._samples: dict[Path, dict[str, list[tuple[str, str]]]] = {path: defaultdict(list) for path in paths}
        repeated, item_ids = set(), defaultdict(list)
        for row in self._all_rows():
            if (own := row.cells["id"]) in self.ids:
                repeated.add(own)
            self.ids.add(own)
            if is_item_id(own):
                item_ids[row.path].append(own)
            for name, text in row.cells.items():
                if len(sample := self._samples[row.path][name]) < _SAMPLED_VALUES:
                    sample += [(own, value) for value in _split(text)]
        self._headers = {name for columns in self._samples.values() for name in columns} - set(FIELDS)
        if unknown := [name for name in options.link_columns if name not in self._headers | {"type"}]:
            raise SettingsError(f'link_columns names "{unknown[0]}", under which no entity list has a value')
        self._own_item_ids = {each for path, ids in item_ids.items() if not self._uses_wikibase(path) for each in ids}
        self._check_repeated(repeated)

    def _all_rows(self) -> Iterator[Row]:
        return (row for path in self._paths for row in _rows(path, self._options, self._columns[path]))

    def _check_repeated(self, ids: set[str]) -> None:
        rows: dict[str, list[Row]] = defaultdict(list)
        for row in self._all_rows() if ids else ():
            if row.cells["id"] in ids:
                rows[row.cells["id"]].append(row)
        for entity_id, own in rows.items():
            for one, other in combinations(own[:_SAMPLED_VALUES], 2):
                in_wikibase = one.path != other.path and is_item_id(entity_id) and entity_id not in self._own_item_ids
                if not in_wikibase and _are_different_things(one, other):
                    raise _clash(entity_id, one, other)

    def _uses_wikibase(self, path: Path) -> bool:
        """Whether its Q-ids are evidently Wikidata's, since it uses Wikidata's properties or types."""
        columns = self._samples[path]
        return any(wikibase_id(key_of(each)) for each in [*columns, *(value for _, value in columns.get("type", ()))])

    def check_merged(self, one: Card, other: Card) -> None:
        """Refuses to fuse a dump's entity with a row that merely has the same id."""
        if one.id not in self._own_item_ids or not (one.names and other.names and one.searchable and other.searchable):
            return
        if not _share_a_name(one.names, other.names):
            row = next(row for row in self._all_rows() if row.cells["id"] == one.id and row.names)
            dumped = other if _share_a_name(row.names, one.names) else one
            raise _clash(one.id, f'"{dumped.names[0]}" (the dump)', row)

    def _holds_links(self, path: Path, name: str) -> bool:
        """Most of its values are the ids of other rows, or Wikidata's. Plain numbers are no ids unless it is said."""
        if name in self._options.link_columns:
            return True
        sample = self._samples[path][name]
        kinds = Counter(
            "own" if value in self.ids else "wikibase" if is_item_id(value) else ""
            for own, value in sample
            if value != own and not _PLAIN_NUMBER.fullmatch(value)
        )
        wikibase = bool(wikibase_id(key_of(name))) or are_graph_ids(name, [v for _, v in sample if is_item_id(v)])
        return (kinds["own"] + kinds["wikibase"] * wikibase) * 2 > len(sample)

    def _holds_angles(self, path: Path, name: str) -> bool:
        """By its header, which for a length may be the same, and by values that are degrees with a fraction."""
        if _ANGLE_WORDS.isdisjoint(header_words(name)):
            return False
        angles = [read_angle(value) or 0 for _, value in self._samples[path][name]]
        return sum(abs(each) <= _FULL_TURN and each % 1 > 0 for each in angles) * 2 > len(angles)

    def _type_key(self, name: str) -> int:
        """Type 3 is not the entity with the id 3."""
        return (
            text_key(f"type {name}")
            if _PLAIN_NUMBER.fullmatch(name) and "type" not in self._options.link_columns
            else key_of(name)
        )

    def _record(self, row: Row, properties: dict[str, _Property], types: dict[str, int]) -> Record:
        cells, literals = row.cells, Literals()
        links = [
            (INSTANCE_OF, types.get(each) or types.setdefault(each, self._type_key(each)))
            for each in _split(cells.get("type", ""))
        ]
        for name, column in properties.items():
            for value in _split(cells.get(name, "")):
                if column.holds_links and (value in self.ids or is_item_id(value)):
                    links.append((column.key, key_of(value)))
                else:
                    add_written(literals, column.key, value, column.holds_angles)
        key, stated_types = (
            key_of(cells["id"]),
            tuple(target for prop, target in links if prop in (INSTANCE_OF, OCCUPATION)),
        )
        # A row whose id heads a column gives that property its label. Any other is an entity, whatever its id.
        is_property = key < 0 and (
            cells["id"] in self._headers or (key == INSTANCE_OF and self._uses_wikibase(row.path))
        )
        card = Card(
            cells["id"],
            row.names,
            cells.get("description", ""),
            stated_types,
            int(cells.get("sitelinks", 0)),
            not is_property,
        )
        return key, pack_card(card), b"".join(pack_link(*link) for link in links), *literals.packed()

    def records(self, path: Path) -> Iterator[list[Record]]:
        names = [name for name in self._samples[path] if name not in FIELDS]
        properties = {
            name: _Property(key_of(name), self._holds_links(path, name), self._holds_angles(path, name))
            for name in names
        }
        types: dict[str, int] = {}
        rows = _rows(path, self._options, self._columns[path])
        while chunk := [self._record(row, properties, types) for row in islice(rows, _CHUNK)]:
            yield chunk
        # Types and properties without a row of their own go by the name they were given.
        named = sorted((types | {name: key_of(name) for name in names}).items())
        stubs = [(key, name) for name, key in named if name not in self.ids or key != key_of(name)]
        yield [(key, pack_card(Card(name, [name], searchable=False)), b"", b"", "") for key, name in stubs]
