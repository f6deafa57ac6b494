"""Tests the relations between columns against chance. Part of the rerank stage."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice

import numpy as np

from alligator_tasks.linking.chance import Tested, by_chance
from alligator_tasks.linking.column_annotations import LEAST_RELATION, ColumnRelation, ColumnTally
from alligator_tasks.linking.table import PickedRows
from alligator_tasks.running.run import Run
from alligator_tasks.store.tables import StoredTable, slices_per_query
from alligator_tasks.tables.options import filled_up

_CELLS_AT_ONCE = 2000  # That name something.


def _rows_by_slice(stored: StoredTable, tally: ColumnTally) -> dict[str, list[int]]:
    numbers = sorted({each.row for each in tally.named})
    places = (np.searchsorted(stored.slice_starts, numbers, "right") - 1).tolist()
    grouped = groupby(zip(places, numbers, strict=True), lambda each: each[0])
    ids = stored.slice_ids
    return {ids[place]: [number for _, number in own] for place, own in grouped}


def _picked_rows(run: Run, tables: Sequence[StoredTable], tallies: Mapping[str, ColumnTally]) -> Iterator[PickedRows]:
    wanted = [_rows_by_slice(each, tallies[each.version]) for each in tables]
    slices = run.store.tables.rows([each for own in wanted for each in own], slices_per_query(tables))
    return (PickedRows.of(zip(islice(slices, len(own)), own.values(), strict=True)) for own in wanted)


def chance_relations(
    run: Run,
    tables: Sequence[StoredTable],
    tallies: Mapping[str, ColumnTally],
    relations: Mapping[str, Sequence[ColumnRelation]],
) -> dict[str, list[tuple[int, int]]]:
    """By version, the subject and object of each relation that would hold but for this test."""
    likely = {version: [each for each in own if each.score >= LEAST_RELATION] for version, own in relations.items()}
    tables = [each for each in tables if likely[each.version]]
    tested = (
        Tested(each.table, rows, tallies[each.version].named, likely[each.version])
        for each, rows in zip(tables, _picked_rows(run, tables, tallies) if tables else (), strict=True)
    )
    found = {}
    # With the table's own properties, a remote graph's answers are those that it has cached.
    for properties, alike in groupby(tested, lambda each: each.table.properties):
        for part in filled_up(alike, lambda each: len(each.named), _CELLS_AT_ONCE):
            explained = by_chance(part, partial(run.retriever.retrieve, properties=properties))
            for each, own in zip(part, explained, strict=True):
                found[each.table.version] = [(relation.subject, relation.object) for relation in own]
    return found
