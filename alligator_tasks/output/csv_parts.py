"""Lets a run's worker processes make the lines of a long CSV file. Part of the output stage."""

from pathlib import Path
from typing import NamedTuple

from alligator_tasks.output.added_columns import AddedColumns
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.running.run import Run
from alligator_tasks.running.workers import in_processes
from alligator_tasks.store.tables import slices_per_query
from alligator_tasks.tables.write import csv_bytes, replacing

_SLICES_AT_ONCE = 8


class _Lines(NamedTuple):
    rows: range
    content: bytes


def _lines(run: Run, item: tuple[str, str, list[str]]) -> list[_Lines]:
    name, version, slice_ids = item
    stored = run.store.tables.by_version([version])[version]
    assert stored.outcome
    slices = run.store.tables.linked_rows(slice_ids, slices_per_query([stored]))
    table = run.kept(AddedColumns).to(LinkedTable(name, stored, stored.outcome, slices))
    return [_Lines(rows.span, csv_bytes(table.rows_in(rows, links, guard_formulas=True))) for rows, links in slices]


def is_worth_sharing(run: Run, table: LinkedTable) -> bool:
    return bool(run.pool) and len(table.stored.slice_starts) > _SLICES_AT_ONCE


def write_csv_in_parts(run: Run, table: LinkedTable, path: Path) -> None:
    stored, ids = table.stored, table.stored.slice_ids
    step = min(slices_per_query([stored]), _SLICES_AT_ONCE)
    items = ((table.name, stored.version, ids[start : start + step]) for start in range(0, len(ids), step))
    parts = (each for own in in_processes(run, _lines, items) for each in own)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(csv_bytes([table.header]))
        file.writelines(each.content for each in table.whole(parts, lambda each: each.rows))
