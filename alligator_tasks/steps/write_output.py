"""Stage 6: writes each table and its annotations, and reports on the run."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError, OutputError, TablesFailedError
from alligator_tasks.report import report
from alligator_tasks.results import LinkedTable, linked_tables
from alligator_tasks.run import Run
from alligator_tasks.stages import Summary
from alligator_tasks.steps.rerank import rerank
from alligator_tasks.steps.working_data import drop_all
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.tables.added import Additions, property_labels
from alligator_tasks.tables.export import export
from alligator_tasks.tables.linked import earlier_results
from alligator_tasks.tables.locations import failing_as, identity
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.write import remove_partials, write_bytes

log = logging.getLogger(__name__)
_MOST_NAMED_FAILURES = 5
_LONGEST_NAME_BYTES = 255 - len(".annotations.json")


class _Output:
    """The files of a run's tables."""

    def __init__(self, run: Run, folder: Path) -> None:
        self._run, self._folder, self._settings = run, folder, run.settings
        self.formats = [run.settings.output_format, *filter(None, [run.settings.rdf])]
        inputs = [run.pipeline.get_path(each) for each in run.plan.inputs]
        self._inputs = set(map(identity, inputs))
        self._among_inputs = identity(folder) in set(map(identity, {path.parent for path in inputs}))
        wanted = run.settings.add_columns
        self._labels = property_labels(run.retriever.graph, wanted) if wanted else {}

    def paths(self, name: str) -> list[Path]:
        """The table, its RDF if wanted, and its annotations."""
        if "/" in name or "\0" in name or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise InputError(f"The table name {name!r} cannot be a file name; set table_name")
        if name.casefold() in self._run.pipeline.reserved_names:
            name += "_table"
            while name in self._run.plan.tables:
                name += "_table"
        return [self._folder / f"{name}.{suffix}" for suffix in (*self.formats, "annotations.json")]

    def describe(self, name: str, stored: StoredTable) -> LinkedTable:
        """The table without its rows."""
        assert stored.outcome
        wanted = self._settings.add_columns
        additions = Additions(name, stored.table, wanted, self._labels, self._run.retriever.graph) if wanted else None
        return LinkedTable(name, stored, stored.outcome, iter(()), additions)

    def _annotations(self, table: LinkedTable) -> bytes:
        """They name all that shapes the files, so equal annotations mean equal files."""
        written = {"files": [path.name for path in self.paths(table.name)[:-1]]}
        base = {"rdf_base": self._settings.rdf_base} if self._settings.rdf and self._settings.rdf_base else {}
        return msgspec.json.format(msgspec.json.encode(table.annotations() | written | base)) + b"\n"

    def check(self, table: LinkedTable) -> None:
        paths = self.paths(table.name)
        if taken := [path for path in paths if identity(path) in self._inputs]:
            raise InputError(f"Writing {taken[0]} would replace an input; choose another output folder")
        # Beside films.xlsx, a films.csv may well be the user's own.
        if self._among_inputs and paths[0].exists():
            if paths[-1].exists() and msgspec.json.encode(paths[0].name) in paths[-1].read_bytes():
                return
            with suppress(InputError):
                if earlier_results(read_table(paths[0])[0]):
                    return
            raise InputError(f"{paths[0]} is not an earlier result, and is kept; choose another output folder")

    def is_written(self, table: LinkedTable) -> bool:
        """The annotations are written last, so if they are these and no older than the rest, all is there."""
        *files, annotations = self.paths(table.name)
        try:
            newest = max(path.stat().st_mtime for path in files)
            return newest <= annotations.stat().st_mtime and annotations.read_bytes() == self._annotations(table)
        except OSError:
            return False

    def write(self, tables: Sequence[LinkedTable]) -> dict[str, str]:
        """Returns the causes for the tables that their format cannot hold."""
        failures: dict[str, str] = {}
        named = [(table.name, table.stored) for table in tables]
        for place, format in enumerate(self.formats):
            for table, rows in zip(tables, linked_tables(self._run.store, named), strict=True):
                try:
                    if table.name not in failures:
                        paths = self.paths(table.name)
                        export(replace(table, slices=rows.slices), paths[place], format, self._settings.rdf_base)
                        if format == self.formats[-1]:
                            write_bytes(paths[-1], self._annotations(table))
                except InputError as error:
                    failures[table.name] = str(error)
        return failures


def _write_changed(run: Run, output: _Output, tables: dict[str, StoredTable], failures: dict[str, str]) -> int:
    pending, changed = set(run.plan.pending), []
    for name, stored in tables.items():
        try:
            table = output.describe(name, stored)
            output.check(table)
            if stored.version in pending or not output.is_written(table):
                changed.append(table)
        except InputError as error:
            failures[name] = str(error)
    for causes in run.each(output.write, [changed[n::4] for n in range(min(len(changed), 4))], 4):
        failures |= causes
    for name in failures:
        tables.pop(name, None)
    return sum(table.name in tables for table in changed)


def write_output(run: Run) -> Summary:
    plan, store = run.plan, run.store
    stored = store.tables.by_version(plan.tables.values())
    if any(table.status != "DONE" for table in stored.values()):
        rerank(run)
        stored = store.tables.by_version(plan.tables.values())
    tables, failures = {name: stored[version] for name, version in plan.tables.items()}, dict(plan.failures)
    folder, written, files = run.pipeline.get_output_path(), 0, []
    if folder is not None:
        remove_partials(folder)
        output = _Output(run, folder)
        with failing_as(OutputError, "write to", folder):
            written = _write_changed(run, output, tables, failures)
        files = output.paths(next(iter(tables)) if len(tables) == 1 else "<table>")
        files += run.pipeline.write_results(linked_tables(store, list(tables.items())), folder)
    drop_all(run)
    if not run.held:
        store.work.finish(run.id)
    store.tables.retire(list(stored.values()), store.work.versions_in_use())

    for line in report(tables, set(plan.pending), folder, files):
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
