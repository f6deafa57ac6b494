"""Candidates that a row leads to, and not a name: by its identifier, or by its rarer values together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from rapidfuzz import fuzz, process

from alligator_tasks.graphs.protocol import Graph, RecordSearch, ValueIndex
from alligator_tasks.linking.arrays import join, mix
from alligator_tasks.linking.candidates import Found, Reached
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.mentions import Mention
from alligator_tasks.linking.said import Said, sought_keys
from alligator_tasks.linking.shortlist import Hit, Shortlist, closest
from alligator_tasks.retrieval.identifiers import Identifiers

_RECORDS = 3
_LINKED_NAMESAKES = 3
_MOST_VALUES = 60
_LEAST_SIMILARITY = 0.55  # In a graph of everything, a row's values fit many things by chance.


def _hits(graph: Graph, wanted: Sequence[tuple[Mention, Entity]]) -> list[Hit]:
    """Each entity under the name that is closest to its mention."""
    names = graph.values.names(list({entity.key for _, entity in wanted})) if graph.values else {}

    def named(mention: Mention, entity: Entity) -> list[Entity]:
        own = names.get(entity.key) or [entity.label or entity.name]
        nearest = process.extract(mention.text, own, scorer=fuzz.ratio, processor=str.lower, limit=2)
        return [
            msgspec.structs.replace(entity, name=name) for name in dict.fromkeys([own[0], *(n for n, _, _ in nearest)])
        ]

    return [closest(mention, named(mention, entity)) for mention, entity in wanted]


def by_identifier(grid: Grid, found: Found, graph: Graph, identifiers: Identifiers) -> Iterator[Reached]:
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
        wanted = [(code, cell, entity, 1 / len(own)) for code, cell, own in rows for entity in own]
        hits = _hits(graph, [(found.of(cell).mention, entity) for _, cell, entity, _ in wanted])
        yield from (Reached(cell, hit, code, share) for (code, cell, _, share), hit in zip(wanted, hits, strict=True))


def _row_values(grid: Grid, said: Said, found: Found) -> dict[int, list[tuple[int, int]]]:
    """For each row: the value keys of what it says, and of the entities that it names, each with its column."""
    values, cells = defaultdict(list), grid.cells
    row, column = cells.row.tolist(), cells.column.tolist()
    for cell, key in zip(*(each.tolist() for each in sought_keys(said.readings)), strict=True):
        values[row[cell]].append((column[cell], key))
    for cell in np.flatnonzero(found.cell_shortlist >= 0).tolist():
        values[row[cell]] += [(column[cell], each.key) for each in found.of(cell).namesakes[:_LINKED_NAMESAKES]]
    return values


def _is_open(shortlist: Shortlist, is_list: bool) -> bool:
    """In a list the row is as good a guide as the name. Elsewhere it helps where the name finds too few or too many."""
    return not shortlist.decided and (is_list or shortlist.crowded or not shortlist.namesakes)


def by_record(grid: Grid, said: Said, found: Found, graph: Graph, index: ValueIndex) -> Iterator[Reached]:
    cells, is_list = grid.cells, graph.profile.is_list
    named = np.array([each.kind == "NE" and each.role == "name" for each in grid.columns], bool)[cells.column]
    asked = [cell for cell in np.flatnonzero(named).tolist() if _is_open(found.of(cell), is_list)]
    values, searches = _row_values(grid, said, found) if asked else {}, {}
    for cell, row, column in zip(asked, cells.row[asked].tolist(), cells.column[asked].tolist(), strict=True):
        if own := [key for at, key in values[row] if at != column][:_MOST_VALUES]:
            shortlist = found.of(cell)
            searches[cell] = RecordSearch(
                shortlist.hits[0].name if shortlist.crowded else shortlist.mention.text, own, _RECORDS
            )
    wanted = [
        (cell, key) for cell, keys in zip(searches, index.records(list(searches.values())), strict=True) for key in keys
    ]
    listed = {cell: {hit.entity.key: hit for hit in found.of(cell).hits} for cell in dict(wanted)}
    yield from (Reached(cell, listed[cell][key]) for cell, key in wanted if key in listed[cell])
    entities = graph.entities(list({key for cell, key in wanted if key not in listed[cell]}))
    wanted = [(cell, key) for cell, key in wanted if key not in listed[cell] and key in entities]
    hits = _hits(graph, [(found.of(cell).mention, entities[key]) for cell, key in wanted])
    yield from (
        Reached(cell, hit)
        for (cell, _), hit in zip(wanted, hits, strict=True)
        if is_list or hit.similarity >= _LEAST_SIMILARITY
    )
