"""Gold tables, turned into examples by the production code. The answers only label them: they are never searched
for, or put among the candidates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from alligator_tasks.linking.arrays import Array, max_by
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.table import Batch, Rows, Table
from alligator_tasks.ranking.gold import GoldTable
from alligator_tasks.retrieval.hints import sample_columns
from alligator_tasks.retrieval.probing import read_tables
from alligator_tasks.retrieval.retriever import Retriever
from alligator_tasks.settings import TargetColumns
from alligator_tasks.tables.options import filled_up


@dataclass
class Example:
    """A batch, labelled."""

    gold: Sequence[GoldTable]
    tables: Sequence[Table]
    candidates: Candidates
    right: Array  # For each pair.
    weight: Array  # For each cell; zero where the answer is not known.
    retriever: Retriever | None = None  # Kept where the columns' types are to be learnt.


def batches(tables: Sequence[GoldTable], size: int = 1500) -> Iterator[list[GoldTable]]:
    return filled_up(tables, lambda table: len(table.rows) * len(table.entity_columns), size)


def _batch(tables: Sequence[GoldTable], retriever: Retriever) -> Batch:
    targets = [
        TargetColumns(NE=dict.fromkeys(map(str, t.entity_columns), "OTHER")) if t.entity_columns else None
        for t in tables
    ]
    samples = [sample_columns(t.name, t.header, t.rows, given, {}) for t, given in zip(tables, targets, strict=True)]
    return [
        (Table(str(place), table.reading or tuple(columns), len(table.rows)), Rows(0, table.rows))
        for place, (table, columns) in enumerate(zip(tables, read_tables(samples, retriever), strict=True))
    ]


def example(tables: Sequence[GoldTable], retriever: Retriever) -> Example:
    batch = _batch(tables, retriever)
    candidates = retriever.candidates(batch)
    cells = candidates.cells
    fields = cells.row_slice[cells.row], cells.row_number[cells.row], cells.column_number[cells.column]
    places = list(zip(*(field.tolist() for field in fields), strict=True))
    answers = [tables[table].answers.get((row, column)) for table, row, column in places]
    pairs = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    right = np.array([candidates.entities[hit].id in (answers[cell] or ()) for cell, hit in pairs], bool)
    # A value that fills its column is one lesson, not two hundred.
    values = list(zip(cells.column.tolist(), candidates.cell_text.tolist(), strict=True))
    repeats = Counter(values)
    weight = np.array(
        [tables[table].weight / repeats[value] ** 0.5 for (table, _, _), value in zip(places, values, strict=True)]
    )
    # Some gold gives only one member of a list, which says nothing against the others.
    told = (cells.member < 0) | (max_by(candidates.pair_cell, right, len(cells)) > 0)
    known = np.array([ids is not None for ids in answers], bool) & told & ~cells.column_is_side[cells.column]
    return Example(tables, [table for table, _ in batch], candidates, right, weight * (known & ~cells.decided))
