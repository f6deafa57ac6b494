"""What a run knows of a table as a whole: its frequencies, and how its decisions adapt the reranker.

For that, some decided rows are scored as if nobody had decided them, beside a sample of the others.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.decide.adaptation import Adaptation, learn
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL
from alligator_tasks.linking.table import Batch, PickedRows, Rows, Table
from alligator_tasks.linking.weights.frequencies import Frequencies
from alligator_tasks.linking.weights.votes import Votes
from alligator_tasks.running.run import Run
from alligator_tasks.scoring.linker import TableKnowledge
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable, slices_per_query

_MOST_EXAMPLES = 300  # Of a table: decided cells, and as many other rows.
_MOST_WHERE_PACED = 30  # There, a name that the cache has dropped costs seconds.


class _Example(NamedTuple):
    row: Rows  # Of one row, without its decisions.
    column: int
    member: str
    answer: str


def _decided(rows: Rows) -> Iterator[_Example]:
    for (row, column), answers in (rows.decided_members | {k: {ALL: v} for k, v in rows.decided.items()}).items():
        alone = Rows(row, [rows.cells[row - rows.first]])
        yield from (_Example(alone, column, *each) for each in answers.items() if row not in rows.skipped)


def _undecided(table: Table, rows: Rows, most: int) -> PickedRows:
    numbers = ints(rows.numbers)
    return PickedRows.of([(rows, sorted(set(numbers[table.sampled(numbers, most)].tolist()) - rows.with_decisions))])


def _examples(run: Run, stored: StoredTable) -> tuple[list[_Example], PickedRows]:
    """With the other rows. Equal mentions with one answer count once. Which are taken depends only on the table."""
    most = _MOST_WHERE_PACED if run.retriever.graph.paced else _MOST_EXAMPLES
    distinct, others = dict[str, _Example](), list[PickedRows]()
    for rows in run.store.tables.rows(stored.slice_ids, slices_per_query([stored])):
        others.append(_undecided(stored.table, rows, most))
        for each in sorted(_decided(rows), key=lambda each: each.row.first):
            text = each.member or cell_text(stored.table, each.column, each.row.cells[0])
            distinct.setdefault(digest(each.column, text, each.answer), each)
    return [distinct[key] for key in sorted(distinct)[:most]], PickedRows.of((e, e.picked) for e in others)


def _answers(candidates: Candidates, examples: Sequence[_Example]) -> dict[int, str]:
    """By cell. Each example is one of the batch's first rows."""
    cells = candidates.cells
    columns = ints(each.column for each in examples)
    asked = np.append(columns, -1)[np.minimum(cells.row, len(columns))] == cells.column_number[cells.column]
    return {
        cell: example.answer
        for cell in np.flatnonzero(asked & ~cells.column_is_side[cells.column]).tolist()
        if plain(candidates.member_texts.get(cell, ALL)) == (example := examples[cells.row[cell]]).member
    }


def _adaptation(run: Run, stored: StoredTable, frequencies: Frequencies) -> Adaptation:
    examples, others = _examples(run, stored)
    if not examples:
        return {}
    batch: Batch = [(stored.table, rows) for rows in (*(each.row for each in examples), others) if rows.cells]
    ranked = run.linker.rank(run.candidates(batch))
    pairs = run.linker.reranked(ranked.in_columns(frequencies, ranked.in_the_running()))
    return learn(pairs, _answers(ranked.candidates, examples))


def knowledge_of(run: Run, tables: Sequence[StoredTable], votes: Votes) -> TableKnowledge:
    frequencies = Frequencies(votes)
    adapted = (_adaptation(run, stored, frequencies) for stored in tables if stored.applied)
    return TableKnowledge(frequencies, {column: fit for each in adapted for column, fit in each.items()})
