"""Reads entity lists: id, label, aliases, description, type, then a column for each property."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.list_columns import (
    FIELDS,
    SAMPLED_ROWS,
    ListColumns,
    find_columns,
    names_of,
    split,
)
from alligator_tasks.graphs.building.list_records import PLAIN_NUMBER, Chunk, Property, RecordMaker
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF
from alligator_tasks.linking.entities import is_item_id, key_of, wikibase_id
from alligator_tasks.linking.profile import EntityList
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import are_graph_ids, header_words
from alligator_tasks.linking.text.values import read_angle
from alligator_tasks.linking.text.vocabulary import LATITUDE_WORDS, LONGITUDE_WORDS
from alligator_tasks.plumbing.processes import streamed_map
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import OpenedTable, ReadOptions
from alligator_tasks.tables.read import WORKBOOKS, open_table

log = logging.getLogger(__name__)
_SAMPLED_VALUES = 1000
_CHUNK = 10_000
_ANGLE_WORDS = LATITUDE_WORDS | LONGITUDE_WORDS
_FULL_TURN = 360
_unpack_records = msgspec.msgpack.Decoder(list[Record]).decode
_Numbered = list[tuple[int, list[str]]]  # Data rows, counted from 1.
_Samples = dict[str, list[tuple[str, str]]]  # By column: its first values, each with the id of its row.


class ListOptions(NamedTuple):
    encoding: str | None = None
    link_columns: tuple[str, ...] = ()  # Columns that hold ids, although these are plain numbers.
    id_column: str | None = None
    label_column: str | None = None
    reading: ReadOptions = ReadOptions()
    is_announced: bool = False  # Whether to say which columns are taken, as for an index that nobody asked for.

    @property
    def read_options(self) -> ReadOptions:
        return self.reading._replace(encoding=self.encoding)


class Row(NamedTuple):
    path: Path
    number: int
    cells: dict[str, str]  # Without the blank ones.

    def __str__(self) -> str:
        return f'"{self.cells.get("label", "")}" ({self.path.name}, data row {self.number})'

    @property
    def names(self) -> list[str]:
        return names_of(self.cells.get("label", ""), self.cells.get("aliases", ""))


def is_list(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab", *WORKBOOKS, ".parquet"))


def _columns_of(file: str, table: OpenedTable, options: ListOptions) -> ListColumns:
    head = list(islice(table.rows(), SAMPLED_ROWS))
    columns = find_columns(file, table.header, head, options.id_column, options.label_column)
    if options.is_announced:
        ids, labels = table.header[columns.id], " and ".join(f'"{table.header[at]}"' for at in columns.label)
        log.info("%s", printable(f'Indexing {file}: its ids are in "{ids}", its labels in {labels}'))
    return columns


def _checked_ids(file: str, header: Sequence[str], columns: ListColumns, rows: _Numbered) -> list[str]:
    """Of all but the blank rows."""
    for _, row in rows if "sitelinks" in columns.others else ():
        if not (count := row[columns.others["sitelinks"]].strip() or "0").isdecimal() and row[columns.id].strip():
            raise InputError(f'{file}: sitelinks of {row[columns.id].strip()} must be a count, not "{count}"')
    ids = [row[columns.id].strip() for _, row in rows]
    for (number, row), own in zip(rows, ids, strict=True):
        if not own and columns.cells(row):
            raise InputError(f'{file}: data row {number} has no id in "{header[columns.id]}"')
    return list(filter(None, ids))


def _add_samples(samples: _Samples, columns: ListColumns, rows: _Numbered) -> None:
    for name, at in columns.others.items():
        wanted = _SAMPLED_VALUES - len(samples.get(name, ()))
        values = ((row[columns.id].strip(), each) for _, row in rows if row[at] for each in split(row[at].strip()))
        if found := list(islice(values, wanted)):
            samples.setdefault(name, []).extend(found)


def _share_a_name(names: Collection[str], others: Collection[str]) -> bool:
    return not set(map(fold, names)).isdisjoint(map(fold, others))


def _clash(entity_id: str, one: object, other: object) -> InputError:
    return InputError(
        f'The id "{entity_id}" stands for both {one} and {other}. Give each thing its own id, for example with a '
        "prefix for each list; if they are one thing, give both rows the same label"
    )


def _are_different_things(one: Row, other: Row) -> bool:
    """A row without a name only adds to another."""
    types, other_types = (set(split(row.cells.get("type", ""))) for row in (one, other))
    if one.path != other.path and types and other_types and types.isdisjoint(other_types):
        return True
    return bool(one.names and other.names) and not _share_a_name(one.names, other.names)


class EntityLists:
    """The lists of one index. Their ids, and which of their columns hold links, are facts about them all."""

    def __init__(self, paths: Sequence[Path], options: ListOptions) -> None:
        self._options = options
        self._tables = {path: open_table(path, options.read_options) for path in paths}
        self._columns = {path: _columns_of(path.name, table, options) for path, table in self._tables.items()}
        self.ids: set[str] = set()
        self._samples: dict[Path, _Samples] = {path: {} for path in paths}
        self._repeated: set[str] = set()
        item_ids = {path: self._survey(path) for path in paths}
        self._headers = {name for columns in self._samples.values() for name in columns} - set(FIELDS)
        if unknown := [name for name in options.link_columns if name not in self._headers | {"type"}]:
            raise SettingsError(
                f'{called("link_columns")} names "{unknown[0]}", under which no entity list has a value'
            )
        self._own_item_ids = {each for path, ids in item_ids.items() if not self._uses_wikibase(path) for each in ids}
        self._check_repeated(self._repeated)

    def _survey(self, path: Path) -> list[str]:
        """Collects the list's ids and samples. Returns those of its ids that look like Wikidata's."""
        table, columns, item_ids = self._tables[path], self._columns[path], list[str]()
        numbered = enumerate(table.rows(), 1)
        while chunk := list(islice(numbered, _CHUNK)):
            ids = _checked_ids(path.name, table.header, columns, chunk)
            self._repeated.update(each for each, count in Counter(ids).items() if count > 1 or each in self.ids)
            self.ids.update(ids)
            item_ids += filter(is_item_id, ids)
            _add_samples(self._samples[path], columns, chunk)
        return item_ids

    def described(self, path: Path) -> EntityList:
        with reading(path) as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        columns = self._columns[path]
        return EntityList(path.name, checksum, self._tables[path].header, columns.id, columns.label, columns.aliases)

    def _rows_with(self, ids: Container[str]) -> Iterator[Row]:
        for path, table in self._tables.items():
            columns, rows = self._columns[path], enumerate(table.rows(), 1)
            yield from (Row(path, number, columns.cells(row)) for number, row in rows if row[columns.id].strip() in ids)

    def _check_repeated(self, ids: set[str]) -> None:
        rows: dict[str, list[Row]] = defaultdict(list)
        for row in self._rows_with(ids) if ids else ():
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
            row = next(row for row in self._rows_with({one.id}) if row.names)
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
            if value != own and not PLAIN_NUMBER.fullmatch(value)
        )
        wikibase = bool(wikibase_id(key_of(name))) or are_graph_ids(name, [v for _, v in sample if is_item_id(v)])
        return (kinds["own"] + kinds["wikibase"] * wikibase) * 2 > len(sample)

    def _holds_angles(self, path: Path, name: str) -> bool:
        """By its header, which for a length may be the same, and by values that are degrees with a fraction."""
        if _ANGLE_WORDS.isdisjoint(header_words(name)):
            return False
        angles = [read_angle(value) or 0 for _, value in self._samples[path][name]]
        return sum(abs(each) <= _FULL_TURN and each % 1 > 0 for each in angles) * 2 > len(angles)

    def _maker(self, path: Path) -> RecordMaker:
        names = [name for name in self._columns[path].others if name in self._samples[path] and name not in FIELDS]
        properties = {
            name: Property(key_of(name), self._holds_links(path, name), self._holds_angles(path, name))
            for name in names
        }
        heading = self._headers | ({wikibase_id(INSTANCE_OF)} if self._uses_wikibase(path) else set())
        property_ids = {each for each in heading if key_of(each) < 0}
        return RecordMaker(self._columns[path], properties, property_ids, "type" in self._options.link_columns)

    def _chunks(self, path: Path, maker: RecordMaker) -> Iterator[Chunk]:
        rows = self._tables[path].rows()
        linking = [maker.columns.others[name] for name, each in maker.properties.items() if each.holds_links]
        while chunk := list(islice(rows, _CHUNK)):
            cells = {row[at].strip() for at in linking for row in chunk}
            linked = {value for cell in cells for value in split(cell) if value in self.ids}
            yield Chunk(msgspec.msgpack.encode(chunk), linked)

    def records(self, path: Path) -> Iterator[list[Record]]:
        maker, types = self._maker(path), dict[str, int]()
        for records, own in streamed_map(maker.records, self._chunks(path, maker)):
            types |= own
            yield _unpack_records(records)
        # Types and properties without a row of their own go by the name they were given.
        named = sorted((types | {name: each.key for name, each in maker.properties.items()}).items())
        stubs = [(key, name) for name, key in named if name not in self.ids or key != key_of(name)]
        yield [(key, pack_card(Card(name, [name], searchable=False)), b"", b"", "") for key, name in stubs]
