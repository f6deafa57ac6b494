"""Blocking on the rest of a row: candidates that are found by its identifier, or by its rarer values together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from rapidfuzz import fuzz, process

from alligator_tasks.candidates.identifiers import Identifiers
from alligator_tasks.graphs.protocol import Graph, ValueIndex
from alligator_tasks.linking.arrays import Array, Ragged, ints, join, mix
from alligator_tasks.linking.compare.findings import CellHits, RowHit
from alligator_tasks.linking.compare.parsed import ParsedCells, sought_keys
from alligator_tasks.linking.compare.shortlist import Hit, Shortlist, closest
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Cells, Grid
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Mention

_RECORDS = 3
_LINKED_NAMESAKES = 3
_MOST_VALUES = 60
_LEAST_SIMILARITY = 0.55  # In a graph of everything, a row's values fit many things by chance.


def _closest(mention: Mention, entity: Entity, names: Sequence[str]) -> Hit:
    """The entity under the name that is closest to the mention."""
    tried = names or [entity.label or entity.name]
    if len(tried) > 1:
        nearest = process.extract(mention.text, tried, scorer=fuzz.ratio, processor=str.lower, limit=2)
        tried = list(dict.fromkeys([tried[0], *(name for name, _, _ in nearest)]))
    return closest(mention, [msgspec.structs.replace(entity, name=name) for name in tried])


def closest_hits(graph: Graph, wanted: Sequence[tuple[Mention, Entity]]) -> list[Hit]:
    """Of entities that were not found by name."""
    named = graph.values.named(list({entity.key for _, entity in wanted})) if graph.values and wanted else {}
    return [_closest(mention, entity, named.get(entity.key, (None, ()))[1]) for mention, entity in wanted]


class Identified(NamedTuple):
    cell: int
    code: int  # The cell with the identifier.
    entity: Entity
    share: float  # One over the number of entities that have it.


def identified(grid: Grid, identifiers: Identifiers) -> Iterator[Identified]:
    """What the identifiers that stand beside names lead to."""
    cells = grid.cells
    for index, column in enumerate(grid.columns):
        if column.role != "identifier" or column.of is None:
            continue
        codes, named = (
            np.flatnonzero(each) for each in (cells.column == index, (cells.column == column.of) & ~cells.decided)
        )
        left, right = join(mix(cells.row[codes]), mix(cells.row[named]))
        entities = identifiers.identified(column, [grid.texts[cell] for cell in codes[left].tolist()])
        rows = zip(codes[left].tolist(), named[right].tolist(), entities, strict=True)
        yield from (Identified(cell, code, entity, 1 / len(own)) for code, cell, own in rows for entity in own)


def by_identifier(grid: Grid, found: CellHits, graph: Graph, identifiers: Identifiers) -> Iterator[RowHit]:
    wanted = list(identified(grid, identifiers))
    hits = closest_hits(graph, [(found.of(each.cell).mention, each.entity) for each in wanted])
    return (RowHit(each.cell, hit, each.code, each.share) for each, hit in zip(wanted, hits, strict=True))


def row_values(cells: Cells, parsed: ParsedCells, namesakes: Ragged, asked: Array) -> Ragged:
    """For each of the asked cells, the value keys of the rest of its row: of what that says, and of some of the
    `namesakes`, which are for each cell."""
    cell, keys = sought_keys(parsed.parses)
    linked = namesakes.where(namesakes.place < _LINKED_NAMESAKES)
    cell, keys = np.append(cell, linked.owner), np.append(keys, linked.values)
    at, value = Ragged.group(cells.row[cell], np.arange(len(cell)), len(cells.row_number)).take(cells.row[asked])
    other = cells.column[cell[value]] != cells.column[asked][at]
    found = Ragged(np.bincount(at[other], minlength=len(asked)), keys[value[other]])
    return found.where(found.place < _MOST_VALUES)


def _namesakes(found: CellHits) -> Ragged:
    """For each cell."""
    keys = [[entity.key for entity in each.namesakes] for each in found.shortlists]
    return Ragged.of([*keys, []]).select(found.cell_shortlist)


def _is_open(shortlist: Shortlist, is_list: bool) -> bool:
    """In a list the row is as good a guide as the name. Elsewhere it helps where the name finds too few or too many."""
    return not shortlist.decided and (is_list or shortlist.crowded or not shortlist.namesakes)


def _by_values(
    grid: Grid, parsed: ParsedCells, found: CellHits, index: ValueIndex, asked: Array
) -> list[tuple[int, int]]:
    """Each cell with the key of each entity that its row leads to."""
    values = row_values(grid.cells, parsed, _namesakes(found), asked)
    asked, values = asked[values.counts > 0], values.select(np.flatnonzero(values.counts))
    shortlists = map(found.of, asked.tolist())
    names = [fold(each.hits[0].name if each.crowded else each.mention.text) for each in shortlists]
    keys = index.records(names, values, _RECORDS)
    return list(zip(asked[keys.owner].tolist(), keys.values.tolist(), strict=True))


def by_record(grid: Grid, parsed: ParsedCells, found: CellHits, graph: Graph, index: ValueIndex) -> Iterator[RowHit]:
    cells, is_list = grid.cells, graph.profile.is_list
    named = np.array([each.kind == "NE" and each.role == "name" for each in grid.columns], bool)[cells.column]
    asked = ints(cell for cell in np.flatnonzero(named).tolist() if _is_open(found.of(cell), is_list))
    wanted = _by_values(grid, parsed, found, index, asked) if len(asked) else []
    listed = {cell: {hit.entity.key: hit for hit in found.of(cell).hits} for cell in dict(wanted)}
    yield from (RowHit(cell, listed[cell][key]) for cell, key in wanted if key in listed[cell])
    wanted = [(cell, key) for cell, key in wanted if key not in listed[cell]]
    entities = index.named(list({key for _, key in wanted}))
    hits = ((cell, _closest(found.of(cell).mention, *entities[key])) for cell, key in wanted if key in entities)
    yield from (RowHit(cell, hit) for cell, hit in hits if is_list or hit.similarity >= _LEAST_SIMILARITY)
