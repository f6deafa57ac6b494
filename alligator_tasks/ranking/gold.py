"""Tables with known answers, turned into examples by the production code. The answers only label them:
they are never searched for, or put among the candidates."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.table import Batch, Rows, Table
from alligator_tasks.retrieval.classification import classify, given_cells, sample_columns
from alligator_tasks.retrieval.retriever import Retriever
from alligator_tasks.settings import Ids, TargetColumns
from alligator_tasks.tables import semtab
from alligator_tasks.tables.read import read_table, table_name


@dataclass
class GoldTable:
    name: str
    header: list[str]
    rows: list[list[str]]
    entity_columns: list[int]
    answers: dict[tuple[int, int], list[str]]  # By data row and column. No id means "not in the graph".
    weight: float = 1.0


@dataclass
class Example:
    """A batch, labelled."""

    tables: Sequence[GoldTable]
    candidates: Candidates
    right: Array  # For each pair.
    weight: Array  # For each cell; zero where the answer is not known.


def _read(path: Path, entity_columns: list[int], answers: dict[tuple[int, int], list[str]]) -> GoldTable:
    header, rows = read_table(path)
    return GoldTable(table_name(path), header, list(rows), entity_columns, answers)


def semtab_sets(folder: Path) -> list[list[GoldTable]]:
    """Each set in or below the folder."""
    sets = []
    for truth in sorted(folder.glob("**/gt/cea_gt.csv")):
        root = truth.parents[1]
        targets = semtab.read_targets(root)
        sets.append(
            [
                _read(
                    root / "tables" / f"{name}.csv",
                    semtab.entity_columns(targets, name),
                    {(row - 1, column): ids for (row, column), ids in cells.items()},
                )
                for name, cells in sorted(semtab.read_answers(truth, "cea").items())
            ]
        )
    if not sets:
        raise InputError(f"There is no gt/cea_gt.csv in or below {folder}; a table needs --correct-qids")
    return sets


def corrected_table(path: Path, correct_qids: Mapping[str, Ids]) -> GoldTable:
    answers = given_cells(path.name, read_table(path)[0], correct_qids)
    return _read(path, sorted({column for _, column in answers}), answers)


def balance(sets: Sequence[Sequence[GoldTable]]) -> list[GoldTable]:
    """Weighs a set by the root of its size, so that one large set does not decide everything."""
    for tables in sets:
        cells = sum(len(table.answers) for table in tables)
        for table in tables:
            table.weight = max(cells, 1) ** -0.5
    return [table for tables in sets for table in tables]


def batches(tables: Sequence[GoldTable], size: int = 1500) -> Iterator[list[GoldTable]]:
    batch: list[GoldTable] = []
    cells = 0
    for table in tables:
        batch.append(table)
        cells += len(table.rows) * len(table.entity_columns)
        if cells >= size:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _batch(tables: Sequence[GoldTable], retriever: Retriever) -> Batch:
    targets = [TargetColumns(NE={str(index): "OTHER" for index in each.entity_columns}, rest="LIT") for each in tables]
    samples = [sample_columns(t.name, t.header, t.rows, given, {}) for t, given in zip(tables, targets, strict=True)]
    columns = iter(classify([sample for each in samples for sample in each], retriever.lookup))
    return [
        (Table(str(place), tuple(next(columns) for _ in table.header), len(table.rows)), Rows(0, table.rows))
        for place, table in enumerate(tables)
    ]


def example(tables: Sequence[GoldTable], retriever: Retriever) -> Example:
    candidates = retriever.candidates(_batch(tables, retriever))
    cells = candidates.cells
    fields = cells.row_slice[cells.row], cells.row_number[cells.row], cells.column_number[cells.column]
    places = list(zip(*(field.tolist() for field in fields), strict=True))
    answers = [tables[table].answers.get((row, column)) for table, row, column in places]
    pairs = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    right = np.array([candidates.entities[hit].id in (answers[cell] or ()) for cell, hit in pairs], bool)
    # A value that fills its column is one lesson, not two hundred.
    values = [(table, column, tables[table].rows[row][column]) for table, row, column in places]
    repeats = Counter(values)
    weight = [
        0 if ids is None else tables[value[0]].weight / repeats[value] ** 0.5
        for ids, value in zip(answers, values, strict=True)
    ]
    return Example(tables, candidates, right, np.array(weight) * ~cells.decided)
