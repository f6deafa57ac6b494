"""Stage 6: writes each table and its annotations, and reports on the run."""

import logging
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError, TablesFailedError
from alligator_tasks.report import report
from alligator_tasks.results import LinkedTable, linked_tables
from alligator_tasks.run import Run
from alligator_tasks.stages import Summary
from alligator_tasks.steps.rerank import rerank
from alligator_tasks.steps.working_data import drop_all
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.tables.linked import linked_header
from alligator_tasks.tables.write import write_bytes, write_csv

log = logging.getLogger(__name__)
_MOST_NAMED_FAILURES = 5


def _paths(folder: Path, name: str) -> tuple[Path, Path]:
    if "/" in name or "\0" in name:
        raise InputError(f"The table name {name!r} cannot be a file name")
    return folder / f"{name}.csv", folder / f"{name}.annotations.json"


def _annotations(table: LinkedTable) -> bytes:
    return msgspec.json.format(msgspec.json.encode(table.annotations())) + b"\n"


def _is_written(folder: Path, name: str, stored: StoredTable) -> bool:
    """The annotations are written last, so if they are these and no older than the table, all is there."""
    table, annotations = _paths(folder, name)
    if not (stored.outcome and table.exists() and annotations.exists()):
        return False
    expected = _annotations(LinkedTable(name, stored, stored.outcome, iter(())))
    return table.stat().st_mtime <= annotations.stat().st_mtime and annotations.read_bytes() == expected


def _write(run: Run, folder: Path, tables: Sequence[tuple[str, StoredTable]]) -> None:
    for table in linked_tables(run.store, tables):
        path, annotations = _paths(folder, table.name)
        write_csv(path, chain([linked_header(table.stored.table)], table.rows()))
        write_bytes(annotations, _annotations(table))


def _write_changed(run: Run, folder: Path, tables: dict[str, StoredTable], failures: dict[str, str]) -> int:
    inputs, pending, changed = set(run.plan.inputs), set(run.plan.pending), []
    for name, stored in list(tables.items()):
        try:
            if taken := [path for path in _paths(folder, name) if str(path.resolve()) in inputs]:
                raise InputError(f"Writing {taken[0]} would replace an input; choose another output folder")
            if stored.version in pending or not _is_written(folder, name, stored):
                changed.append((name, stored))
        except InputError as error:
            failures[name] = str(error)
            del tables[name]
    run.each(lambda part: _write(run, folder, part), [changed[n::4] for n in range(min(len(changed), 4))], 4)
    return len(changed)


def write_output(run: Run) -> Summary:
    plan, store = run.plan, run.store
    stored = store.tables.by_version(plan.tables.values())
    if any(table.status != "DONE" for table in stored.values()):
        rerank(run)
        stored = store.tables.by_version(plan.tables.values())
    tables, failures = {name: stored[version] for name, version in plan.tables.items()}, dict(plan.failures)
    folder, written, extra = run.pipeline.get_output_path(), 0, []
    if folder is not None:
        written = _write_changed(run, folder, tables, failures)
        extra = run.pipeline.write_results(linked_tables(store, list(tables.items())), folder)
    drop_all(run)
    if not run.held:
        store.work.finish(run.id)
    store.tables.retire(list(stored.values()), store.work.versions_in_use())

    for line in report(tables, set(plan.pending), folder, extra):
        log.info("%s", line)
    if failures:
        causes = "; ".join(list(failures.values())[:_MOST_NAMED_FAILURES])
        count = f"{len(failures)} of {len(tables) + len(failures)} tables failed: "
        raise TablesFailedError(f"{count}{causes}" if len(tables) + len(failures) > 1 else causes)
    outcomes = [table.outcome for table in tables.values() if table.outcome]
    return {
        "tables": len(tables),
        "linked": len(plan.pending),
        "written": written,
        "rows": sum(table.table.total_rows for table in tables.values()),
        **{name: sum(getattr(each, name) for each in outcomes) for name in ("matched", "suggested", "not_found")},
        "output": None if folder is None else str(folder),
    }
