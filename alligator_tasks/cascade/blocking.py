"""Blocking: the few entities that share a name, an identifier or values with each cell, from joins on a local index.

Unlike a search, it makes no object for a hit, and it computes no feature that a network needs.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.candidates import by_row
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.cascade.pairs import Blocked, Blocks, Form, compare_blocks
from alligator_tasks.graphs.protocol import ValueIndex
from alligator_tasks.linking.arrays import Array, Ragged, distinct_texts, factorize, index_in, ints, mix, pick
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.table import GRAPH_IDS, Batch
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import LONGEST_NAME, Derivation, is_bare, read_mention

_BEARERS = 4  # Of a name, the best known.
_NEAR_NAMES = 2
_RECORDS = 2


class _Found(NamedTuple):
    """As the fields of Blocks."""

    cell: Array
    key: Array
    sought: list[str]
    derivation: Array
    identifier: Array

    @classmethod
    def of(
        cls, cell: Array, key: Array, sought: list[str], derivation: Array | int = 0, identifier: Array | int = -1
    ) -> "_Found":
        return cls(
            cell, key, sought, np.full(len(cell), derivation, np.int64), np.full(len(cell), identifier, np.int64)
        )


class _Joins:
    def __init__(self, retriever: Retriever, index: ValueIndex, grid: Grid, parsed: ParsedCells) -> None:
        self._retriever, self._index, self._grid, self._parsed, self._cells = retriever, index, grid, parsed, grid.cells
        self._is_list = retriever.graph.profile.is_list
        cells, columns = grid.cells, grid.columns
        asked = cells.looked_up & ~cells.decided & ~cells.column_is_side[cells.column]
        self._coded = asked & self._in_columns([bool(each.property) and each.of is None for each in columns])
        self._named = asked & ~self._coded
        self._thorough = self._named & self._in_columns([each.kind == "NE" for each in columns])
        self.bearers = np.zeros(len(cells), np.int64)  # How many each cell's name has.

    def _in_columns(self, flags: Sequence[bool]) -> Array:
        return np.array(flags, bool)[self._cells.column]

    def _as_written(self, cells: Array, keys: Ragged) -> _Found:
        return _Found.of(cells[keys.owner], keys.values, pick(self._parsed.folded, cells[keys.owner]))

    def _bearing(self, cells: Array, names: Sequence[str]) -> Ragged:
        place, distinct = distinct_texts(names)
        keys, counts = self._index.bearers(distinct, _BEARERS)
        np.maximum.at(self.bearers, cells, counts[place])
        return keys.select(place)

    def _by_name(self) -> _Found:
        cells = np.flatnonzero(self._named)
        return self._as_written(cells, self._bearing(cells, pick(self._parsed.folded, cells)))

    def _by_other_spellings(self) -> _Found:
        """Where the cell as written is no name, or is a place's code."""
        texts, codes = self._grid.texts, pick([each.codes for each in self._grid.columns], self._cells.column)
        unknown = (self.bearers == 0) | self._in_columns([bool(each.codes) for each in self._grid.columns])
        others = [
            (cell, fold(each.text), each.derivation)
            for cell in np.flatnonzero(self._named & unknown).tolist()
            for each in self._retriever.lookup.mention(Request(texts[cell], codes=codes[cell])).spellings[1:]
            if each.derivation < Derivation.LATER_PART
        ]
        cells, names = ints(cell for cell, _, _ in others), [name for _, name, _ in others]
        keys = self._bearing(cells, names)
        at = keys.owner
        return _Found.of(cells[at], keys.values, pick(names, at), ints(derivation for _, _, derivation in others)[at])

    def _by_record(self, named: _Found) -> _Found:
        is_open = self._is_list | (self.bearers == 0) | (self.bearers > _BEARERS)
        cells = np.flatnonzero(self._thorough & is_open)
        namesakes = Ragged.group(named.cell, named.key, len(self._cells))
        values = by_row.row_values(self._cells, self._parsed, namesakes, cells)
        return self._as_written(cells, self._index.records(pick(self._parsed.folded, cells), values, _RECORDS, True))

    def _by_near_name(self, is_open: Array) -> _Found:
        cells = np.flatnonzero(self._thorough & (self.bearers == 0) & is_open)
        place, names = distinct_texts([each[:LONGEST_NAME] for each in pick(self._parsed.folded, cells)])
        return self._as_written(cells, self._index.near_names(names, _NEAR_NAMES).select(place))

    def _by_code(self, column: int) -> _Found:
        cells = np.flatnonzero(self._coded & (self._cells.column == column))
        found = self._retriever.identifiers.identified(self._grid.columns[column], pick(self._grid.texts, cells))
        keys = Ragged.of([[entity.key for entity in own] for own in found])
        return self._as_written(cells, keys)._replace(identifier=cells[keys.owner])

    def _by_identifier(self) -> _Found:
        found = list(by_row.identified(self._grid, self._retriever.identifiers))
        cells, codes = ints(each.cell for each in found), ints(each.code for each in found)
        return _Found.of(cells, ints(each.entity.key for each in found), pick(self._parsed.folded, cells), 0, codes)

    def _by_name_and_record(self) -> list[_Found]:
        """Where the row singles out one entity of a list from a crowd, the crowd is not looked at. A few namesakes
        always are, since one may be a near duplicate."""
        named, respelt = self._by_name(), self._by_other_spellings()
        recorded = self._by_record(named)
        singled = self._is_list & (np.bincount(recorded.cell, minlength=len(self._cells)) == 1)
        at = np.flatnonzero(~(singled & (self.bearers > _BEARERS))[named.cell])
        named = _Found.of(named.cell[at], named.key[at], pick(named.sought, at))
        return [named, respelt, recorded, self._by_near_name(~singled)]

    def blocks(self) -> Blocks:
        """Each entity once for a cell, as it was first found."""
        parts = [self._by_identifier(), *map(self._by_code, np.unique(self._cells.column[self._coded]).tolist())]
        parts += self._by_name_and_record()
        cell, key, derivation, identifier = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("cell", "key", "derivation", "identifier")
        )
        first = factorize(mix(cell, key))[1]
        first = first[np.argsort(cell[first], kind="stable")]
        sought = pick([text for part in parts for text in part.sought], first)
        return Blocks(cell[first], key[first], sought, derivation[first], identifier[first])


def _form(text: str, codes: str) -> Form:
    if codes == GRAPH_IDS:
        return Form.NO_NAME
    if is_bare(text):
        return Form.PLAIN
    if "://" in text or (mention := read_mention(text, codes)).entity_id or not mention.text:
        return Form.NO_NAME
    return Form.PLAIN if len(mention.spellings) == 1 else Form.SEVERAL_SPELLINGS


def _forms(grid: Grid) -> Array:
    asked, forms = np.flatnonzero(grid.cells.looked_up & ~grid.cells.decided), np.full(len(grid.cells), Form.NO_NAME)
    codes = pick([each.codes for each in grid.columns], grid.cells.column[asked])
    forms[asked] = ints(map(_form, pick(grid.texts, asked), codes))
    return forms


def _admitted(retriever: Retriever, grid: Grid, blocks: Blocks, entities: Sequence[Entity]) -> Array:
    """For each member of a block. `entities` are theirs."""
    answers = ints([each.key for each in retriever.graph.profile.answers(entities)])
    kept, admits = index_in(blocks.key, answers) >= 0, retriever.type_filter(grid, entities)
    if admits:
        kept &= np.array(list(map(admits, blocks.cell.tolist(), entities)), bool)
    return kept


def block(retriever: Retriever, batch: Batch, implied: Collection[int]) -> Blocked:
    """`implied` are the implied properties by which the table's cells agree."""
    index, grid = retriever.graph.values, retriever.grid(batch)
    assert index
    joins = _Joins(retriever, index, grid, parsed := ParsedCells(grid))
    blocks = joins.blocks()
    cards = index.named(np.unique(blocks.key).tolist())
    blocks = blocks.where(_admitted(retriever, grid, blocks, [cards[key][0] for key in blocks.key.tolist()]))
    retrieved = retriever.retrieve([entity for entity, _ in cards.values()], ())
    return compare_blocks(grid, parsed, blocks, cards, retrieved, implied, joins.bearers > _BEARERS, _forms(grid))
