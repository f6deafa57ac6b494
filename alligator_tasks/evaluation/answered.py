"""Scores of a table whose answers are in a gold.csv beside it, as its owner would see the output."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.evaluation.scores import Judged, calibration_error, judged_link, rates
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.tables.answers import GOLD, Answer


class Verdict(NamedTuple):
    """One table's."""

    counts: Counter[str]
    cells: list[Judged]  # A list has one for each member.


def _counted(answer: Answer, cells: Sequence[Judged]) -> Counter[str]:
    """As in the output, a list is a match only if all of its members are."""
    given = {cell.best for cell in cells if cell.linked}
    matched = given if all(cell.match for cell in cells) else set()
    right = given.intersection(answer.ids)
    found = right & matched if answer.sure else right
    return Counter(
        wanted=len(answer.members),
        given=len(given),
        right=len(right),
        matched=len(matched),
        sound=len(right & matched),
        failed=int(bool(matched - right) or len(found) < len(answer.members)),
    )


def _judged(name: str, table: LinkedTable, answers: Mapping[tuple[int, int], Answer]) -> Iterator[list[Judged]]:
    """For each answer that the table has a cell for."""
    linked = table.stored.table.entity_columns
    for rows, links in table.whole_slices():
        found = links.by_cell()
        for row, texts in enumerate(rows.cells, rows.first):
            for column, text in enumerate(texts):
                if answer := answers.get((row, column)):
                    cell = Judged(name, row, column, text, answer.ids)
                    members = found.get((row, column), ()) if column in linked else ()
                    yield [judged_link(cell, link, links) for link in members] or [cell]


def judge_answered(folder: Path, table: LinkedTable, answers: Mapping[tuple[int, int], Answer]) -> Verdict:
    rows = table.stored.table.total_rows
    if beyond := [row for row, _ in answers if row >= rows]:
        raise InputError(f"{folder / GOLD} names row {beyond[0]}, but the table has {rows} rows, counted from 0")
    verdict = Verdict(Counter(), [])
    for cells in _judged(folder.resolve().name, table, answers):
        verdict.counts.update(_counted(answers[cells[0].row, cells[0].column], cells))
        verdict.cells.extend(cells)
    return verdict


def _mean(scores: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: round(mean(each[name] for each in scores), 3) for name in scores[0]}


def score_answered(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """Each table weighs the same. One without matches has no wrong match, and so a precision of 1."""
    counts = [each.counts for each in verdicts]
    matches = [
        rates(n["sound"], n["matched"], n["wanted"]) | ({} if n["matched"] else {"precision": 1}) for n in counts
    ]
    return {
        "id": _mean([rates(n["right"], n["given"], n["wanted"]) for n in counts]),
        "match": _mean(matches),
        "wrong_matches": sum(n["matched"] - n["sound"] for n in counts),
        "failed": sum(n["failed"] for n in counts),
        "calibration_error": calibration_error([cell for each in verdicts for cell in each.cells]),
    }
