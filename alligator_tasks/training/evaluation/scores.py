"""SemTab's precision, recall and F1, the scores of a table with a gold.csv, and how well scores are calibrated."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.linking.links import Link, Links
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.tables.semtab import TASKS, Answers, read_answers, type_credits
from alligator_tasks.training.gold import GOLD, GoldAnswer

BINS = 10
Score = dict[str, float]


class Judged(NamedTuple):
    """A target cell, with its best candidate even if that is not good enough to link."""

    table: str
    row: int  # As its gold counts: the first data row is 1 in SemTab, and 0 in a gold.csv.
    column: int
    text: str
    truth: list[str]
    best: str = ""
    name: str = ""
    score: float = 0.0
    linked: bool = False
    match: bool = False

    @property
    def right(self) -> bool:
        return self.best in self.truth

    @property
    def error(self) -> str | None:
        if self.linked:
            return None if self.right else "wrong entity" if self.truth else "linked, but not in the graph"
        return "missed" if self.truth else None


def rates(earned: float, answered: int, answerable: int) -> Score:
    precision, recall = earned / max(answered, 1), earned / max(answerable, 1)
    f1 = 2 * precision * recall / (precision + recall) if earned else 0.0
    return {"f1": round(f1, 3), "precision": round(precision, 3), "recall": round(recall, 3)}


def _credit(truths: Sequence[str], answer: str, related: Mapping[str, Mapping[str, float]]) -> float:
    """A class above or below the true one earns a part."""
    return max((1.0 if truth == answer else related.get(truth, {}).get(answer, 0.0) for truth in truths), default=0)


def _flat(answers: Answers) -> dict[tuple[object, ...], list[str]]:
    return {(name, *at): [each.upper() for each in ids] for name, own in answers.items() for at, ids in own.items()}


def score_submission(table_set: Path, submission: Path) -> dict[str, Score]:
    """NIL is an abstention. Linking a cell whose truth is NIL costs precision; recall counts only the others."""
    scores = {}
    for task in TASKS:
        if gold := _flat(read_answers(table_set / "gt" / f"{task}_gt.csv", task)):
            related = type_credits(table_set / "gt") if task == "cta" else {}
            submitted = _flat(read_answers(submission / f"{task}.csv", task))
            given = {target: ids[0] for target, ids in submitted.items() if ids and target in gold}
            earned = sum(_credit(gold[target], answer, related) for target, answer in given.items())
            scores[task] = rates(earned, len(given), sum(map(bool, gold.values())))
    if not scores:
        raise InputError(f"{table_set} has no ground truth: gt/cea_gt.csv is missing or empty")
    return scores


def judged_link(cell: Judged, link: Link | None, links: Links) -> Judged:
    if not link or not link.choices:
        return cell
    best, score = links.best(link), link.choices[0].score
    return cell._replace(best=best.id, name=best.label or best.name, score=score, linked=link.linked, match=link.match)


def judge(tables: Iterable[LinkedTable], gold: Answers) -> list[Judged]:
    judged = []
    for table in tables:
        targets = gold.get(table.name, {})
        for rows, links in table.slices:
            found = {(link.row, link.column): link for link in links.leading()}
            for (row, column), truth in targets.items():
                if 0 <= row - 1 - rows.first < len(rows.cells):
                    cell = Judged(table.name, row, column, rows.cells[row - 1 - rows.first][column], truth)
                    judged.append(judged_link(cell, found.get((row - 1, column)), links))
    return judged


def match_score(cells: Sequence[Judged]) -> Score:
    matches = [cell for cell in cells if cell.match]
    return rates(sum(cell.right for cell in matches), len(matches), sum(bool(cell.truth) for cell in cells))


def reliability(cells: Sequence[Judged]) -> list[tuple[float, float, int]]:
    """For each tenth of the score range that has best candidates: mean score, share right, and count."""
    scores = np.array([cell.score for cell in cells if cell.best])
    right = np.array([cell.right for cell in cells if cell.best])
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return [(scores[bins == n].mean(), right[bins == n].mean(), int((bins == n).sum())) for n in np.unique(bins)]


def calibration_error(cells: Sequence[Judged]) -> float:
    bins = reliability(cells)
    gap = sum(abs(score - right) * count for score, right, count in bins)
    return round(float(gap) / max(sum(count for _, _, count in bins), 1), 3)


class Verdict(NamedTuple):
    """One table's."""

    counts: Counter[str]
    cells: list[Judged]  # A list has one for each member.


def _counted(answer: GoldAnswer, cells: Sequence[Judged]) -> Counter[str]:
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


def _judged(name: str, table: LinkedTable, answers: Mapping[tuple[int, int], GoldAnswer]) -> Iterator[list[Judged]]:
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


def verdict_of(
    gold: Path, rows: int, judged: Iterable[list[Judged]], answers: Mapping[tuple[int, int], GoldAnswer]
) -> Verdict:
    if beyond := [row for row, _ in answers if row >= rows]:
        raise InputError(f"{gold} names row {beyond[0]}, but the table has {rows} rows, counted from 0")
    verdict = Verdict(Counter(), [])
    for cells in judged:
        verdict.counts.update(_counted(answers[cells[0].row, cells[0].column], cells))
        verdict.cells.extend(cells)
    return verdict


def judge_answered(folder: Path, table: LinkedTable, answers: Mapping[tuple[int, int], GoldAnswer]) -> Verdict:
    judged = _judged(folder.resolve().name, table, answers)
    return verdict_of(folder / GOLD, table.stored.table.total_rows, judged, answers)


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
