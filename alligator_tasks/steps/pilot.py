"""Links a sample of a large table in full, to learn which rows a glance can settle. Part of the onboard stage."""

import functools
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking import precedents
from alligator_tasks.linking.arrays import Array, ints
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.decision import Links, decide
from alligator_tasks.linking.frequencies import Frequencies
from alligator_tasks.linking.grades import Scales
from alligator_tasks.linking.lessons import Lessons, taught
from alligator_tasks.linking.precedents import Precedents, Scored
from alligator_tasks.linking.table import Batch, PickedRows
from alligator_tasks.linking.votes import Votes, count_votes
from alligator_tasks.ranking import scoring
from alligator_tasks.ranking.direct import rule_of
from alligator_tasks.retrieval.glancing import glance
from alligator_tasks.running.run import Run
from alligator_tasks.running.workers import on_cores
from alligator_tasks.steps.teaching import lessons_of
from alligator_tasks.store.tables import StoredTable, slices_per_query

_LEAST_SAMPLES = 6  # A table of fewer times its sample's rows gains too little.
_SHARE, _MOST_SAMPLES = 0.015, 6  # The size of the pilot: of the table's rows, and in times its sample's.
_PART_CELLS = 1000
_LEAST_SETTLED = 0.25  # Below this share of rows, glancing costs more than it saves.


class Pilot(msgspec.Struct):
    precedents: Precedents | None  # None if they would settle too little.
    share: float  # Of its own rows, that they settle.


class _Ranked(NamedTuple):
    part: Batch
    candidates: Candidates
    scores: Array
    votes: Votes


class Split(NamedTuple):
    links: list[Links]  # Of each slice's settled rows,
    in_doubt: Batch  # and its other rows.


def has_pilot(run: Run, stored: StoredTable) -> bool:
    settings, table = run.settings, stored.table
    wanted = settings.settle_by_precedent and settings.enrichment and settings.max_candidates_in_result > 0
    is_whole = not stored.increment and settings.target_rows is None
    is_large = table.total_rows >= _LEAST_SAMPLES * table.sample_size and bool(table.entity_columns)
    return wanted and is_whole and is_large and bool(run.retriever.graph.values)


def _parts(run: Run, stored: StoredTable) -> list[Batch]:
    """The pilot's rows, which include all that vote."""
    table = stored.table
    size = int(np.clip(table.total_rows * _SHARE, table.sample_size, table.sample_size * _MOST_SAMPLES))
    picked = PickedRows.of(
        (rows, numbers[table.sampled(numbers, rows.with_decisions, size)].tolist())
        for rows in run.store.tables.rows(stored.slice_ids, slices_per_query([stored]))
        for numbers in [ints(rows.numbers)]
    )
    count = -(-len(picked.cells) * table.looked_up_columns // _PART_CELLS)
    return [[(table, part)] for part in picked.split(count + count % 2)]  # Cores come in even numbers.


def _is_linked(batch: Batch) -> Array:
    """For each column of the batch's grid, in which every column has one beside it."""
    flags = ([each.kind == "NE" for each in table.columns] + [False] * len(table.columns) for table, _ in batch)
    return np.array([flag for own in flags for flag in own], bool)


def _rank(run: Run, part: Batch) -> _Ranked:
    candidates = run.candidates(part)
    ranked = scoring.rank(run.models["ranker"], candidates)
    return _Ranked(part, candidates, ranked, count_votes(candidates, ranked))


def _score(frequencies: Frequencies, lessons: Lessons | None, scales: Scales, run: Run, ranked: _Ranked) -> Scored:
    scores = scoring.rerank(run.models["reranker"], ranked.candidates, ranked.scores, frequencies)
    scores = taught(ranked.candidates, scores, lessons, rule_of(run.settings)) if lessons else scores
    return Scored.of(ranked.candidates, scores, glance(run.retriever, ranked.part, scales.properties))


def fly(run: Run, stored: StoredTable) -> tuple[Pilot, Votes]:
    """With the table's votes."""
    parts, rule = _parts(run, stored), rule_of(run.settings)
    ranked = on_cores(run, _rank, parts)
    frequencies = Frequencies(votes := Votes.merge([each.votes for each in ranked]))
    lessons, cells = lessons_of(run, [stored], frequencies, rule), ranked[0].candidates.cells
    scales = Scales.of(frequencies.relations, cells.column_key[cells.column_is_echo])
    scored = on_cores(run, functools.partial(_score, frequencies, lessons, scales), ranked)
    learnt = precedents.learn(scored, scales, rule)
    settled = [precedents.settle(each.glance, learnt, rule, _is_linked(parts[0])).rows for each in scored]
    share = float(np.concatenate(settled).mean())
    return Pilot(learnt if share >= _LEAST_SETTLED else None, share), votes


def split(run: Run, batch: Batch, learnt: Precedents) -> Split:
    rule, seen = rule_of(run.settings), glance(run.retriever, batch, learnt.scales.properties)
    settled, cells = precedents.settle(seen, learnt, rule, _is_linked(batch)), seen.candidates.cells
    in_doubt: Batch = [
        (table, PickedRows.of([(rows, cells.row_number[~settled.rows & (cells.row_slice == place)].tolist())]))
        for place, (table, rows) in enumerate(batch)
    ]
    return Split(decide(settled.candidates, settled.scores, rule, len(batch)), in_doubt)
