"""Links a large table's calibration sample in full, to fit the cascade that settles its plain rows."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.cascade import precedents
from alligator_tasks.cascade.blocking import block
from alligator_tasks.cascade.levels import Scales
from alligator_tasks.cascade.precedents import Cascade, Scored
from alligator_tasks.linking.arrays import Array, ints
from alligator_tasks.linking.decide.rule import Rule, Scores, decide
from alligator_tasks.linking.links import Links, joined, moved
from alligator_tasks.linking.table import Batch, PickedRows, Rows, Table
from alligator_tasks.linking.text.forms import LONGEST_CELL
from alligator_tasks.linking.weights.votes import Votes
from alligator_tasks.running.knowledge import knowledge_of
from alligator_tasks.running.run import Run
from alligator_tasks.running.workers import on_cores
from alligator_tasks.scoring.linker import Ranked, TableKnowledge, add_names
from alligator_tasks.store.packing import pack, unpack
from alligator_tasks.store.tables import StoredTable, slices_per_query

_SHARE, _MOST_SAMPLES = 0.015, 6  # The calibration sample: of the table's rows, and in times those that vote.
_PART_CELLS = 2500
_LEAST_SETTLED = 0.4  # Below this share of rows, the cascade costs more than it saves.


class Calibration(msgspec.Struct):
    cascade: Cascade | None  # None if it would settle too little.
    share: float  # Of its own rows, that it settles.
    links: dict[int, bytes]  # Of its own rows, packed, by their slice's first row.


class Split(NamedTuple):
    links: list[Links]  # Of each slice's rows that were in the sample or are settled,
    unsettled: Batch  # and its other rows.


def uses_cascade(run: Run, stored: StoredTable) -> bool:
    settings = run.settings
    wanted = settings.settle_by_precedent and settings.enrichment and settings.max_candidates_in_result > 0
    is_whole = not stored.increment and settings.target_rows is None and bool(stored.table.entity_columns)
    return wanted and is_whole and stored.table.is_large and bool(run.retriever.graph.values)


def _in_sample(table: Table, rows: Rows) -> Array:
    """For each of those rows. It includes all that vote."""
    size = int(np.clip(table.total_rows * _SHARE, table.sample_size, table.sample_size * _MOST_SAMPLES))
    return table.voters(rows, size)


def _picked(rows: Rows, wanted: Array) -> tuple[Rows, list[int]]:
    return rows, ints(rows.numbers)[wanted].tolist()


def _clipped(rows: PickedRows) -> tuple[Rows, list[int]]:
    """Linking reads no further, and the sample's rows are all held at once."""
    return msgspec.structs.replace(
        rows, cells=[[cell[:LONGEST_CELL] for cell in row] for row in rows.cells]
    ), rows.picked


def _parts(run: Run, stored: StoredTable) -> list[Batch]:
    table, slices = stored.table, run.store.tables.rows(stored.slice_ids, slices_per_query([stored]))
    picked = PickedRows.of(_clipped(PickedRows.of([_picked(rows, _in_sample(table, rows))])) for rows in slices)
    count = -(-len(picked.cells) * table.looked_up_columns // _PART_CELLS)
    return [[(table, part)] for part in picked.split(count + count % 2)]  # Cores come in even numbers.


def _is_linked(batch: Batch) -> Array:
    """For each column of the batch's grid, in which every column has one beside it."""
    flags = ([each.kind == "NE" for each in table.columns] + [False] * len(table.columns) for table, _ in batch)
    return np.array([flag for own in flags for flag in own], bool)


def _rank(run: Run, part: Batch) -> tuple[Ranked, Votes]:
    ranked = run.linker.rank(run.candidates(part))
    return ranked, ranked.votes


def _score(
    knowledge: TableKnowledge, scales: Scales, run: Run, item: tuple[Batch, Ranked]
) -> tuple[Scored | None, Links]:
    part, ranked = item
    candidates, scores = ranked.candidates, run.linker.rerank(ranked, knowledge)
    add_names(run.retriever, links := decide(candidates, scores, run.linker.rule, 1))
    has_texts = any(each.role == "text" for each in part[0][0].columns)  # Blocking does not look into those.
    if has_texts or precedents.share_of_clear_rows(candidates, scores.values, _is_linked(part)) < _LEAST_SETTLED:
        return None, links[0]
    return Scored.of(candidates, scores, block(run.retriever, part, scales.properties)), links[0]


def _learn(
    parts: Sequence[Scored | None], scales: Scales, rule: Rule, is_linked: Array
) -> tuple[Cascade | None, float]:
    """With the share of the sample's rows that it settles."""
    if len(scored := [each for each in parts if each]) < len(parts):
        return None, 0.0
    learnt = precedents.learn(scored, scales, rule)
    settled = [precedents.settle(each.blocked, learnt, rule, is_linked).rows for each in scored]
    share = float(np.concatenate(settled).mean())
    return learnt if share >= _LEAST_SETTLED else None, share


def calibrate(run: Run, stored: StoredTable) -> tuple[Calibration, Votes]:
    """With the table's votes."""
    parts = _parts(run, stored)
    ranked, own_votes = zip(*on_cores(run, _rank, parts), strict=True)
    knowledge, cells = knowledge_of(run, [stored], votes := Votes.merge(own_votes)), ranked[0].candidates.cells
    scales = Scales.of(knowledge.frequencies.relations, cells.column_key[cells.column_is_echo])
    items = list(zip(parts, ranked, strict=True))
    scored, links = zip(*on_cores(run, functools.partial(_score, knowledge, scales), items), strict=True)
    by_slice = moved(joined(links), lambda rows: rows, np.array(stored.slice_starts))
    packed = {stored.slice_starts[number]: pack(each) for number, each in by_slice.items()}
    return Calibration(*_learn(scored, scales, run.linker.rule, _is_linked(parts[0])), packed), votes


def _settle(run: Run, batch: Batch, learnt: Cascade) -> Split:
    rule, seen = run.linker.rule, block(run.retriever, batch, learnt.scales.properties)
    settled, row_slice = precedents.settle(seen, learnt, rule, _is_linked(batch)), seen.candidates.cells.row_slice
    unsettled: Batch = [
        (table, PickedRows.of([_picked(rows, ~settled.rows[row_slice == place])]))
        for place, (table, rows) in enumerate(batch)
    ]
    return Split(decide(settled.candidates, Scores.without_vetoes(settled.scores), rule, len(batch)), unsettled)


def split(run: Run, batch: Batch, calibration: Calibration) -> Split:
    others: Batch = [(table, PickedRows.of([_picked(rows, ~_in_sample(table, rows))])) for table, rows in batch]
    settled, unsettled = (
        _settle(run, others, calibration.cascade) if calibration.cascade else ([Links() for _ in batch], others)
    )
    sampled = [unpack(own, Links) if (own := calibration.links.get(rows.first)) else Links() for _, rows in batch]
    return Split(list(map(joined, zip(settled, sampled, strict=True))), unsettled)
