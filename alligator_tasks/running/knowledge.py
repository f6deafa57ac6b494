"""What a run knows of a table as a whole: its frequencies, and the feedback of its corrections.

For feedback, some decided rows are scored as if nobody had decided them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.decide.feedback import learn
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import ALL
from alligator_tasks.linking.table import Rows
from alligator_tasks.linking.weights.frequencies import Frequencies
from alligator_tasks.linking.weights.votes import Votes
from alligator_tasks.running.run import Run
from alligator_tasks.scoring.linker import TableKnowledge
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable, slices_per_query

_MOST_EXAMPLES = 300  # Of a table.
_MOST_WHERE_PACED = 30  # There, a name that the cache has dropped costs seconds.


class _Example(NamedTuple):
    row: Rows  # Of one row, without its decisions.
    column: int
    member: str
    answer: str


def _decided(run: Run, stored: StoredTable) -> Iterator[_Example]:
    for rows in run.store.tables.rows(stored.slice_ids, slices_per_query([stored])):
        for (row, column), answers in (rows.decided_members | {k: {ALL: v} for k, v in rows.decided.items()}).items():
            alone = Rows(row, [rows.cells[row - rows.first]])
            yield from (_Example(alone, column, *each) for each in answers.items() if row not in rows.skipped)


def _examples(run: Run, stored: StoredTable) -> list[_Example]:
    """Equal mentions with one answer count once. Which are taken depends on nothing but the table."""
    distinct: dict[str, _Example] = {}
    for each in _decided(run, stored):
        text = each.member or cell_text(stored.table, each.column, each.row.cells[0])
        if (key := digest(each.column, text, each.answer)) not in distinct or each.row.first < distinct[key].row.first:
            distinct[key] = each
    most = _MOST_WHERE_PACED if run.retriever.graph.paced else _MOST_EXAMPLES
    return [distinct[key] for key in sorted(distinct)[:most]]


def _answers(candidates: Candidates, examples: Sequence[_Example]) -> dict[int, str]:
    """By cell. Each example is one row of the batch."""
    cells = candidates.cells
    asked = np.array([each.column for each in examples])[cells.row] == cells.column_number[cells.column]
    return {
        cell: example.answer
        for cell in np.flatnonzero(asked & ~cells.column_is_side[cells.column]).tolist()
        if plain(candidates.member_texts.get(cell, ALL)) == (example := examples[cells.row[cell]]).member
    }


def knowledge_of(run: Run, tables: Sequence[StoredTable], votes: Votes) -> TableKnowledge:
    """With feedback if any correction fits these tables."""
    linker, knowledge = run.linker, TableKnowledge(Frequencies(votes))
    found = [(stored.table, each) for stored in tables if stored.applied for each in _examples(run, stored)]
    if not found:
        return knowledge
    candidates = run.candidates([(table, each.row) for table, each in found])
    scores, answers = linker.rerank(linker.rank(candidates), knowledge), _answers(candidates, [e for _, e in found])
    return knowledge._replace(feedback=learn(candidates, scores, answers, linker.rule))
