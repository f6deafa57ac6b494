"""Reads tables with known answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.retrieval.hints import find_column, given_cells
from alligator_tasks.settings import Ids
from alligator_tasks.tables import semtab
from alligator_tasks.tables.read import read_table, table_name

Answers = dict[tuple[int, int], list[str]]  # By data row and column. No id means "not in the graph".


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


def _read(path: Path, answers: Answers, entity_columns: Sequence[int] = ()) -> GoldTable:
    header, rows = read_table(path)
    columns = list(entity_columns) or sorted({column for _, column in answers})
    return GoldTable(table_name(path), header, list(rows), columns, answers)


def _semtab_set(root: Path) -> Iterator[GoldTable]:
    targets, credit = semtab.read_targets(root), semtab.type_credits(root / "gt")
    types = semtab.read_answers(root / "gt" / "cta_gt.csv", "cta")
    for name, cells in sorted(semtab.read_answers(root / "gt" / "cea_gt.csv", "cea").items()):
        answers = {(row - 1, column): ids for (row, column), ids in cells.items()}
        table = _read(root / "tables" / f"{name}.csv", answers, semtab.entity_columns(targets, name))
        for (column,), ids in types.get(name, {}).items():
            table.types[column] = {
                key: worth for each in ids for key, worth in credit.get(each, {}).items()
            } | dict.fromkeys(ids, 1.0)
        yield table


def answered_table(folder: Path) -> GoldTable:
    """table.csv, gold.csv with the columns row, column and id, and perhaps an entity list named graph.*"""
    header = read_table(folder / "table.csv")[0]
    names, lines = read_table(folder / "gold.csv")
    if missing := [name for name in ("row", "column", "id") if name not in names]:
        raise InputError(f'{folder / "gold.csv"} has no column "{missing[0]}"; it takes row, column and id')
    answers: Answers = {}
    for line in (dict(zip(names, cells, strict=True)) for cells in lines):
        if not line["row"].isdecimal():
            raise InputError(f'{folder / "gold.csv"}: a row is a number from 0, not "{line["row"]}"')
        column = (
            header.index(line["column"])
            if line["column"] in header
            else find_column(folder.name, header, line["column"])
        )
        answers[int(line["row"]), column] = line["id"].replace("|", " ").split()
    table = _read(folder / "table.csv", answers)
    table.name, table.entity_list = folder.name, next(folder.glob("graph.*"), None)
    return table


def gold_sets(folder: Path) -> list[list[GoldTable]]:
    """Each set in or below the folder: one in SemTab layout, or the answered tables under one of its folders."""
    sets = [list(_semtab_set(truth.parents[1])) for truth in sorted(folder.glob("**/gt/cea_gt.csv"))]
    answered = defaultdict(list)
    for gold in sorted(folder.glob("**/gold.csv")):
        answered[gold.relative_to(folder).parts[0]].append(answered_table(gold.parent))
    if not sets and not answered:
        raise InputError(f"There is no gt/cea_gt.csv or gold.csv in or below {folder}; a table needs --correct-qids")
    return [*sets, *answered.values()]


def corrected_table(path: Path, correct_qids: Mapping[str, Ids]) -> GoldTable:
    return _read(path, given_cells(path.name, read_table(path)[0], correct_qids))


def balance(sets: Sequence[Sequence[GoldTable]]) -> list[GoldTable]:
    """Weighs a set by the root of its size, so that one large set does not decide everything."""
    for tables in sets:
        cells = sum(len(table.answers) for table in tables)
        for table in tables:
            table.weight = max(cells, 1) ** -0.5
    return [table for tables in sets for table in tables]
