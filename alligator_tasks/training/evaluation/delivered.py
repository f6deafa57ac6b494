"""Scores a result file as it was delivered, without linking again."""

from pathlib import Path
from typing import Any

from alligator_tasks.candidates.hints import find_header
from alligator_tasks.errors import InputError
from alligator_tasks.linking.entities import is_new_id
from alligator_tasks.output.columns import SUFFIXES, as_id
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table
from alligator_tasks.training.evaluation.scores import Judged, Verdict, score_answered, verdict_of
from alligator_tasks.training.gold import GoldAnswer, read_gold


def _group_of(path: Path, header: list[str], column: int) -> dict[str, int]:
    """The places of a column's added ones, by suffix. If their headers were taken, they have a number."""
    base = header[column].strip() or f"column{column}"
    for name in (f"{base}_{number}" if number > 1 else base for number in range(len(header), 0, -1)):
        if {f"{name}_id", f"{name}_match"} <= set(header):
            return {each: header.index(f"{name}_{each}") for each in SUFFIXES if f"{name}_{each}" in header}
    if not any(each.endswith("_match") for each in header):
        raise InputError(f'{path} is no result: it has no columns "{base}_id" and "{base}_match"')
    return {}  # It was not linked, and so all of its cells are missed.


def _judged(cell: Judged, added: dict[str, str], answer: GoldAnswer) -> list[Judged]:
    """A new id is no link, unless the list has been given it."""
    is_match, score = added.get("match", "").lower() in ("true", "1"), added.get("score", "")
    unguarded = {as_id(each): each for each in answer.ids}
    ids = [unguarded.get(each, each) for each in added.get("id", "").split("|")]
    return [
        cell._replace(best=each, linked=True, match=is_match)
        if each and (is_match or score or not is_new_id(each))
        else cell
        for each in ids
    ]


def _verdict(gold: Path, result: Path) -> Verdict:
    header, rows = read_table(result, ReadOptions(header_row=1))
    answers = read_gold(gold, lambda name: find_header(str(result), header, name))
    groups, cells, count = {column: _group_of(result, header, column) for _, column in answers}, [], 0
    for count, row in enumerate(rows, 1):
        for column, places in groups.items():
            if answer := answers.get((count - 1, column)):
                cell = Judged(result.name, count - 1, column, row[column], answer.ids)
                cells.append(_judged(cell, {name: row[at] for name, at in places.items()}, answer))
    return verdict_of(gold, count, cells, answers)


def score_delivered(gold: Path, result: Path) -> dict[str, Any]:
    """A result has no score for what was not found, so there is no calibration."""
    return {
        name: value for name, value in score_answered([_verdict(gold, result)]).items() if name != "calibration_error"
    }
