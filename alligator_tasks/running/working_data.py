"""Each stage's product: read from the store or, if it was never made or has been dropped, made again.

That is why any task can be cleared and rerun, and why missing candidates never pass for "not found".
"""

import zlib
from collections.abc import Sequence

import msgspec
import numpy as np

from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.links import Links, not_found
from alligator_tasks.linking.table import PickedRows
from alligator_tasks.linking.weights.votes import Votes
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.running.calibration import Calibration, Split, calibrate, split, uses_cascade
from alligator_tasks.running.run import Run
from alligator_tasks.scoring.linker import Ranked
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.tables import StoredTable, version_of
from alligator_tasks.store.work import group_key, key

SliceIds = Sequence[str]


class Scores(msgspec.Struct):
    values: np.ndarray
    of: int  # A checksum of the candidates: a remote graph may give others if they are fetched again.


def unlinked_groups(run: Run) -> list[tuple[list[list[str]], list[list[str]]]]:
    """Each group of batches that has work left, with those of its batches that are not linked yet."""
    unlinked = run.store.tables.unlinked([each for batch in run.plan.batches for each in batch])
    groups = [(group, [batch for batch in group if not unlinked.isdisjoint(batch)]) for group in run.plan.groups]
    return [(group, batches) for group, batches in groups if batches]


def _calibrate(run: Run, stored: StoredTable) -> tuple[Calibration, Votes]:
    calibration, votes = calibrate(run, stored)
    votes = _with_kept_votes(run, stored, votes)
    run.store.work.put(group_key([stored.slice_ids]), votes)
    run.store.work.put(group_key([stored.slice_ids], "calibration"), calibration)
    return calibration, votes


def _calibrations(run: Run) -> Memo[str, Calibration]:
    def load(stored: StoredTable) -> Calibration:
        return (
            run.store.work.get(group_key([stored.slice_ids], "calibration"), Calibration) or _calibrate(run, stored)[0]
        )

    return Memo(lambda versions: [load(run.pending[each]) for each in versions], 2)


def calibration_of(run: Run, batch: SliceIds) -> Calibration | None:
    """Only a table that has batches to itself has one."""
    version = version_of(batch[0])
    return run.kept(_calibrations)([version])[version] if uses_cascade(run, run.pending[version]) else None


def _has_nothing_to_find(run: Run, batch: SliceIds) -> bool:
    """Only the linker splits lists."""
    columns = (column for each in batch for column in run.pending[version_of(each)].table.columns)
    return run.retriever.graph.profile.is_empty and all(each.role != "list" for each in columns)


def _settle(run: Run, batch: SliceIds) -> Split:
    tables = [run.pending[version_of(each)].table for each in batch]
    rows = list(zip(tables, run.store.tables.rows(batch), strict=True))
    if _has_nothing_to_find(run, batch):
        found = Split([not_found(*each) for each in rows], [(table, PickedRows(0, [])) for table in tables])
    elif calibration := calibration_of(run, batch):
        found = split(run, rows, calibration)
    else:
        return Split([], rows)
    run.store.work.put(key("settled", batch), found.links)
    return found


def settled_of(run: Run, batch: SliceIds) -> list[Links]:
    """The links of each slice's rows that have no candidates stored; no slices if the table has no cascade."""
    if not (uses_cascade(run, run.pending[version_of(batch[0])]) or _has_nothing_to_find(run, batch)):
        return []
    return run.store.work.get(key("settled", batch), list[Links]) or _settle(run, batch).links


def fetch(run: Run, batch: SliceIds) -> Candidates:
    """Of the rows that are not settled."""
    candidates = run.candidates(_settle(run, batch).unsettled)
    run.store.work.put(key("candidates", batch), candidates)
    return candidates


def candidates_of(run: Run, batch: SliceIds) -> Candidates:
    return run.store.work.get(key("candidates", batch), Candidates) or fetch(run, batch)


def _checksum(candidates: Candidates) -> int:
    return zlib.crc32((candidates.entity_keys + candidates.pair_cell).tobytes())


def rank_batch(run: Run, batch: SliceIds, candidates: Candidates) -> Ranked:
    ranked = run.linker.rank(candidates)
    run.store.work.put(key("scores", batch), Scores(ranked.scores, _checksum(candidates)))
    run.store.work.put(key("votes", batch), ranked.votes)
    return ranked


def ranked_of(run: Run, batch: SliceIds) -> Ranked:
    candidates, stored = candidates_of(run, batch), run.store.work.get(key("scores", batch), Scores)
    if stored and stored.of == _checksum(candidates):
        return Ranked(candidates, stored.values)
    return rank_batch(run, batch, candidates)


def _with_kept_votes(run: Run, stored: StoredTable, own: Votes) -> Votes:
    """A table with a key keeps the votes of a run over all its rows, for the runs over only some."""
    increments = Increments(run.store.db)
    if stored.increment:
        return Votes.merge([increments.votes(stored.version), own])
    if run.settings.key_column:
        increments.keep_votes(stored.version, own)
    return own


def votes_of(run: Run, group: Sequence[SliceIds]) -> Votes:
    """The votes of all the batches of a group."""
    work, stored = run.store.work, run.pending[version_of(group[0][0])]
    if votes := work.get(group_key(group), Votes):
        return votes
    if uses_cascade(run, stored):
        return _calibrate(run, stored)[1]
    each = [work.get(key("votes", b), Votes) or rank_batch(run, b, candidates_of(run, b)).votes for b in group]
    work.put(group_key(group), votes := _with_kept_votes(run, stored, Votes.merge(each)))
    return votes
