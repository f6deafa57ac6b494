"""Stage 6: writes each table and its annotations, and reports on the run."""

import logging
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from alligator_tasks.errors import InputError, OutputError, TablesFailedError
from alligator_tasks.output.added import AddedColumns
from alligator_tasks.output.check import sql_output
from alligator_tasks.output.dataset_files import DatasetFiles
from alligator_tasks.output.folder import OutputFolder
from alligator_tasks.output.report import report, unit_of, why_little
from alligator_tasks.output.table import LinkedTable, linked_tables
from alligator_tasks.output.table_files import TableFiles
from alligator_tasks.running.changes import Delivery
from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.steps.rerank import rerank
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.tables.locations import failing_as, is_local
from alligator_tasks.tables.write import remove_partials

if TYPE_CHECKING:
    from alligator_tasks.output.sql_table import SqlTable

log = logging.getLogger(__name__)
_MOST_NAMED_FAILURES, _MOST_ADVICE = 5, 3


def _linked(run: Run, tables: dict[str, StoredTable]) -> Iterator[LinkedTable]:
    yield from map(AddedColumns(run).to, linked_tables(run.store, list(tables.items())))


def _write_results(run: Run, tables: dict[str, StoredTable], folder: Path) -> list[Path]:
    return run.pipeline.write_results(_linked(run, tables), folder)


def _write_sql(run: Run, output: "SqlTable", tables: dict[str, StoredTable], failures: dict[str, str]) -> int:
    """Of one table at most. Returns how many it wrote. One that fails moves to `failures`."""
    try:
        return int(bool(tables) and output.write(next(_linked(run, tables))))
    except InputError as error:
        failures |= dict.fromkeys(tables, str(error))
        tables.clear()
        return 0


def _write_files(
    run: Run, path: Path, tables: dict[str, StoredTable], failures: dict[str, str]
) -> tuple[int, list[Path]]:
    """Returns how many tables it wrote, and the files to report. Tables that fail move to `failures`."""
    remove_partials(path)
    folder = OutputFolder(run, path, run.plan.inputs, {*tables, *failures})
    output = TableFiles(run, folder)
    with failing_as(OutputError, "write to", path):
        output.write(tables)
    for name in [name for name in tables if name in output.failures]:
        failures[name] = output.failures[name]
        del tables[name]
    files = [file for name in tables for file in folder.paths(name)]
    # What is written about no table at all, or by a run that came too late, would replace something better.
    if not output.overtaken and (tables or not failures):
        with DatasetFiles(run, folder).writing():
            files[:0] = _write_results(run, tables, path)
    return len(output.written), files


def _summary(run: Run, tables: dict[str, StoredTable], delivery: Delivery) -> Summary:
    outcomes = [table.outcome for table in tables.values() if table.outcome]
    changes = [each.changes for each in tables.values() if each.changes is not None and delivery.is_news(each)]
    return {
        "tables": len(tables),
        "linked": len(run.plan.pending),
        "rows": sum(table.table.total_rows for table in tables.values()),
        "rows_linked": sum(table.rows_to_link for table in tables.values() if table.version in run.plan.pending),
        **{name: sum(getattr(each, name) for each in outcomes) for name in ("matched", "suggested", "not_found")},
        "counted": unit_of(each.table for each in tables.values()),
        "new_ids": sum(each.ids for outcome in outcomes for each in outcome.new_ids),
        "cells_changed": sum(each.changed for each in changes) if changes else None,
        "matches_kept": sum(each.kept for each in changes),
        "advice": list(islice(why_little(tables), _MOST_ADVICE)),
    }


def write_output(run: Run) -> Summary:
    plan, store = run.plan, run.store
    stored = store.tables.by_version(plan.tables.values())
    if any(table.status != "DONE" for table in stored.values()):
        rerank(run)
        stored = store.tables.by_version(plan.tables.values())
    delivery, failures = Delivery(run, stored.values()), dict(plan.failures)
    tables = {name: delivery.with_changes(stored[version]) for name, version in plan.tables.items()}
    folder, written, files = run.pipeline.get_output_path(), 0, list[Path]()
    place = None if folder is None else str(folder.absolute() if is_local(folder) else folder)
    if output := sql_output(run):
        place, written = str(output.address), _write_sql(run, output, tables, failures)
    if folder is not None:
        written, files = _write_files(run, folder, tables, failures)
    elif tables or not (output and failures):
        with tempfile.TemporaryDirectory() as scratch:
            _write_results(run, tables, Path(scratch))
    run.store.work.drop_all(run.plan)
    if run.host is Host.TASK:
        store.work.finish(run.id)
    store.tables.retire(list(stored.values()), delivery.finish(tables) | store.work.versions_in_use())

    for line in report(tables, set(plan.pending), place, files):
        log.info("%s", line)
    summary = _summary(run, tables, delivery) | {"written": written, "failed": list(failures), "output": place}
    summary["file"] = f"{place}/{files[0].name}" if files and len(tables) == 1 else None
    if failures:
        causes = "; ".join(list(failures.values())[:_MOST_NAMED_FAILURES])
        count = f"{len(failures)} of {len(tables) + len(failures)} tables failed: "
        raise TablesFailedError(f"{count}{causes}" if len(tables) + len(failures) > 1 else causes, summary)
    return summary
