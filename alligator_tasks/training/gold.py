"""Reads tables with known answers."""

import functools
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.candidates.hints import find_header
from alligator_tasks.errors import InputError
from alligator_tasks.linking.table import Column
from alligator_tasks.tables import semtab
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table, table_name

TABLE, GOLD = "table.csv", "gold.csv"
Answers = dict[tuple[int, int], list[str]]  # By data row and column. No id means "not in the graph".


class GoldAnswer(NamedTuple):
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


def read_gold(path: Path, column_of: Callable[[str], int]) -> dict[tuple[int, int], GoldAnswer]:
    """By data row and column."""
    names, lines = read_table(path)
    if missing := [name for name in ("row", "column", "id") if name not in names]:
        raise InputError(f'{path} has no column "{missing[0]}"; it takes row, column and id')
    answers = {}
    for line in (dict(zip(names, cells, strict=True)) for cells in lines):
        if not (row := line["row"].strip()).isdecimal():
            raise InputError(f'{path}: a row is a number from 0, not "{row}"')
        if (cell := (int(row), column_of(line["column"]))) in answers:
            raise InputError(f'{path} has a second answer for row {row} of "{line["column"]}"')
        members = [ids for member in line["id"].split("|") if (ids := member.split())]
        answers[cell] = GoldAnswer(members, line.get("match", "").strip().lower() == "true")
    return answers


@dataclass
class GoldTable:
    name: str
    header: list[str]
    rows: list[list[str]]
    entity_columns: list[int]
    answers: Answers
    weight: float = 1.0
    types: dict[int, dict[str, float]] = field(default_factory=dict)  # By column: the credit for each type.
    entity_list: Path | None = None  # Its own graph, if it has one.
    reading: tuple[Column, ...] = ()  # As a run with its hints has it. Without one, it is read for its entity columns.
    are_texts: bool = False  # Whether those are known to hold texts with a name in them.


def _read(path: Path, answers: Answers, entity_columns: Sequence[int] = (), header_row: int | None = None) -> GoldTable:
    header, rows = read_table(path, ReadOptions(header_row=header_row))
    columns = list(entity_columns) or sorted({column for _, column in answers})
    return GoldTable(table_name(path), header, list(rows), columns, answers)


def _semtab_set(root: Path) -> Iterator[GoldTable]:
    targets, credit = semtab.read_targets(root), semtab.type_credits(root / "gt")
    types = semtab.read_answers(root / "gt" / "cta_gt.csv", "cta")
    for name, cells in sorted(semtab.read_answers(root / "gt" / "cea_gt.csv", "cea").items()):
        answers = {(row - 1, column): ids for (row, column), ids in cells.items()}
        table = _read(root / "tables" / f"{name}.csv", answers, semtab.entity_columns(targets, name), header_row=1)
        for (column,), ids in types.get(name, {}).items():
            table.types[column] = {
                key: worth for each in ids for key, worth in credit.get(each, {}).items()
            } | dict.fromkeys(ids, 1.0)
        yield table


def _answered_table(folder: Path) -> GoldTable:
    column_of = functools.partial(find_header, folder.name, read_table(folder / TABLE)[0])
    table = _read(folder / TABLE, {cell: answer.ids for cell, answer in read_gold(folder / GOLD, column_of).items()})
    table.name, table.entity_list = folder.name, entity_list_of(folder)
    return table


def gold_sets(folder: Path) -> dict[str, list[GoldTable]]:
    """By name, those in or below the folder: in SemTab layout, or the answered tables under one of its folders."""
    sets = {name: list(_semtab_set(root)) for name, root in semtab.sets_in(folder).items()}
    for name, folders in answered_sets(folder, taken=sets).items():
        sets[name] = list(map(_answered_table, folders))
    return sets


def balance(sets: Iterable[Sequence[GoldTable]]) -> None:
    """Weighs a set by the root of its size, so that one large set does not decide everything."""
    for tables in sets:
        cells = sum(len(table.answers) for table in tables)
        for table in tables:
            table.weight = max(cells, 1) ** -0.5
