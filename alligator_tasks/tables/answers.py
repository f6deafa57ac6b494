"""Answered tables: a folder with table.csv, gold.csv and, if it has a graph of its own, an entity list graph.*"""

from collections import defaultdict
from collections.abc import Callable, Container
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.tables.read import read_table

TABLE, GOLD = "table.csv", "gold.csv"


class Answer(NamedTuple):
    members: list[list[str]]  # For each name in the cell, the ids that are right. None if the graph lacks it.
    sure: bool  # Whether a careful person would be sure, so that only a match will do.

    @property
    def ids(self) -> list[str]:
        return [each for member in self.members for each in member]


def answered_sets(root: Path, taken: Container[str]) -> dict[str, list[Path]]:
    """By a name that is not `taken`. The tables under one of the root's folders are one set."""
    sets = defaultdict(list)
    for folder in sorted(gold.parent for gold in root.glob(f"**/{GOLD}")):
        sets[next(iter(folder.relative_to(root).parts), root.resolve().name)].append(folder)
    return {f"{name} ({GOLD})" if name in taken else name: folders for name, folders in sets.items()}


def entity_list_of(folder: Path) -> Path | None:
    return min(folder.glob("graph.*"), default=None)


def read_gold(folder: Path, column_of: Callable[[str], int]) -> dict[tuple[int, int], Answer]:
    """By data row and column."""
    names, lines = read_table(folder / GOLD)
    if missing := [name for name in ("row", "column", "id") if name not in names]:
        raise InputError(f'{folder / GOLD} has no column "{missing[0]}"; it takes row, column and id')
    answers = {}
    for line in (dict(zip(names, cells, strict=True)) for cells in lines):
        if not (row := line["row"].strip()).isdecimal():
            raise InputError(f'{folder / GOLD}: a row is a number from 0, not "{row}"')
        if (cell := (int(row), column_of(line["column"]))) in answers:
            raise InputError(f'{folder / GOLD} has a second answer for row {row} of "{line["column"]}"')
        members = [ids for member in line["id"].split("|") if (ids := member.split())]
        answers[cell] = Answer(members, line.get("match", "").strip().lower() == "true")
    return answers
