"""Writes the tables' files. Part of the output stage."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tenacity import RetryError, Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from alligator_tasks.errors import InputError, OutputError
from alligator_tasks.output.added import AddedColumns
from alligator_tasks.output.columns import CHANGES_FORMAT
from alligator_tasks.output.folder import ANNOTATIONS, OutputFolder, Place, Receipt, edition_of, sealed
from alligator_tasks.output.formats.export import export
from alligator_tasks.output.staging import InterferenceError, Staging, sha256_of, stamp_of
from alligator_tasks.output.table import LinkedTable, linked_tables
from alligator_tasks.running.run import Run
from alligator_tasks.running.workers import in_processes, on_threads
from alligator_tasks.store.outputs import Owned
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable, slices_per_query
from alligator_tasks.tables.write import csv_bytes, replacing, write_bytes

_SLICES_AT_ONCE = 8
_ATTEMPTS = 8
_PAUSE_SECONDS = 0.05
_THREADS = 4
# Staged together, so that many small tables cost few queries.
_BATCH_TABLES, _BATCH_ROWS = 100, 20_000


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


def _batches(tables: Sequence[LinkedTable]) -> Iterator[list[LinkedTable]]:
    batch: list[LinkedTable] = []
    for table in tables:
        batch.append(table)
        if len(batch) == _BATCH_TABLES or sum(each.stored.table.total_rows for each in batch) >= _BATCH_ROWS:
            yield batch
            batch = []
    yield batch


class TableFiles:
    def __init__(self, run: Run, folder: OutputFolder) -> None:
        self._run, self._folder, self._settings = run, folder, run.settings
        self._turn, self._location = folder.record.turn_of(run.id), ascii(str(folder.path.resolve()))
        self._due = set(run.plan.pending)  # Versions that are written even if their files are there.
        self._added = AddedColumns(run)
        self.written: set[str] = set()
        self.failures: dict[str, str] = {}
        self.overtaken = False  # Whether a later run has written here.

    @contextmanager
    def _set_aside(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures[name] = str(error)

    def _sound(self, tables: Sequence[LinkedTable]) -> list[LinkedTable]:
        return [table for table in tables if table.name not in self.failures]

    def _describe(self, name: str, stored: StoredTable) -> LinkedTable:
        """The table without its rows."""
        assert stored.outcome
        return self._added.to(LinkedTable(name, stored, stored.outcome, iter(())))

    def _extras(self, table: LinkedTable) -> list[str]:
        """That nothing has changed is said only where a result is replaced, or where a file says something else."""
        folder, is_new = self._folder, table.stored.version in self._due
        if table.stored.changes is None or table.stored.changes:
            return table.extras
        annotations = folder.paths(table.name)[-1]
        changes = annotations.with_name(annotations.name.removesuffix(ANNOTATIONS) + CHANGES_FORMAT)
        is_replaced = stamp_of(changes) or (is_new and stamp_of(annotations))
        return [each for each in table.extras if each != CHANGES_FORMAT or is_replaced]

    def _annotations(self, table: LinkedTable) -> dict[str, Any]:
        """They name all that shapes the files, so equal annotations mean equal files."""
        written = {"files": [path.name for path in self._folder.paths(table.name)[:-1]]}
        base = {"rdf_base": self._settings.rdf_base} if self._settings.rdf and self._settings.rdf_base else {}
        return table.annotations() | written | base

    def _sealed(self, table: LinkedTable, place: Place, checksums: dict[str, str]) -> bytes:
        return sealed(self._annotations(table), Receipt(place.source, self._folder.ownership.options, checksums))

    def _places(self, tables: Sequence[LinkedTable]) -> dict[str, Place]:
        """Sets aside the tables that have something in their way, which may have come since they were onboarded."""
        owner = self._folder.ownership.owner
        places = self._folder.places(
            {each.name: owner(each.name, each.stored.origin, each.stored.query) for each in tables}
        )
        for name, place in places.items():
            if place.in_the_way and not self._settings.overwrite:
                self.failures[name] = str(place.refusal(place.in_the_way[0]))
        return places

    def _is_written(self, table: LinkedTable, place: Place) -> bool:
        if not (place.annotations and all(map(place.on_receipt, place.files))):
            return False
        expected = self._sealed(table, place, place.annotations.receipt.sha256)
        return place.files[place.annotations_path].sha256 == hashlib.sha256(expected).hexdigest()

    def _other_formats(self, place: Place) -> dict[str, str]:
        """The checksums of the table's earlier results that this run leaves where they are."""
        if not (place.annotations_path in place.own and place.annotations):
            return {}
        earlier = {self._folder.path / name: each for name, each in place.annotations.receipt.sha256.items()}
        return {
            path.name: checksum
            for path, checksum in earlier.items()
            if path not in place.files and self._folder.file(path).stamp
        }

    def _export(self, table: LinkedTable, path: Path, format: str) -> None:
        if format == "csv" and is_worth_sharing(self._run, table):
            write_csv_in_parts(self._run, table, path)
        else:
            export(table, path, format, self._settings.rdf_base)

    def _stage(self, staging: Staging, tables: Sequence[LinkedTable], places: Mapping[str, Place]) -> list[Owned]:
        checksums = {table.name: self._other_formats(places[table.name]) for table in tables}
        formats, staged = {table.name: self._folder.formats(table.name) for table in tables}, []
        for format in dict.fromkeys(each for own in formats.values() for each in own):
            due = [table for table in tables if format in formats[table.name]]
            for table, rows in zip(due, linked_tables(self._run.store, [(e.name, e.stored) for e in due]), strict=True):
                if table.name not in self.failures:
                    path = self._folder.paths(table.name)[formats[table.name].index(format)]
                    with self._set_aside(table.name), staging.file(path) as file:
                        self._export(replace(table, slices=rows.slices, changes=rows.changes), file, format)
                        checksums[table.name][path.name] = sha256_of(file)
        for table in self._sound(tables):
            place = places[table.name]
            with staging.file(place.annotations_path) as file:
                write_bytes(file, self._sealed(table, place, checksums[table.name]))
            staged += [(place.source, checksum) for checksum in checksums[table.name].values()]
        return staged

    def _give_way(self, tables: Sequence[LinkedTable]) -> set[str]:
        """The tables that a run that began later writes here too. They are set aside unless it writes the same."""
        paths = {table.name: self._folder.paths(table.name)[0] for table in tables}
        names = {digest(self._location, path.stem): name for name, path in paths.items()}
        editions = {table.name: edition_of(self._annotations(table)) for table in tables}
        later = self._folder.record.overtaken(self._turn, {key: editions[name] for key, name in names.items()})
        for name in (names[key] for key, edition in later.items() if edition != editions[names[key]]):
            self.failures[name] = f"A later run writes {paths[name]}; to replace it, run again from the onboard stage"
            self.overtaken = True
        return {names[key] for key in later}

    def _attempt(self, tables: Sequence[LinkedTable]) -> None:
        """The order matters. A rival that has staged its files by the time of `cancel_others` loses them, and one
        that stages them later finds this run's entry in the database, and then this run's files."""
        places = self._places(tables)
        stale = [
            table
            for table in self._sound(tables)
            if table.stored.version in self._due or not self._is_written(table, places[table.name])
        ]
        self._due.difference_update(table.stored.version for table in stale)
        staged = {table.name for table in stale}
        self.written |= staged
        with Staging(self._folder.path) as staging:
            # Before any is in place, so that a retry knows the files of a writer that was killed half-way.
            self._folder.record.remember(self._stage(staging, stale, places))
            late = self._give_way(self._sound(tables))
            staging.cancel_others(path for table in self._sound(tables) for path in places[table.name].files)
            places = self._places(self._sound(tables))
            for table in self._sound(tables):
                place = places[table.name]
                if table.name in late and place.holds(edition_of(self._annotations(table))):
                    continue
                if table.name not in staged and self._is_written(table, place):
                    continue
                if table.name not in staged:
                    raise InterferenceError
                for path, file in place.files.items():
                    staging.place(path, file.stamp)

    def _write_batch(self, tables: Sequence[LinkedTable]) -> None:
        again, wait = retry_if_exception_type(InterferenceError), wait_random_exponential(_PAUSE_SECONDS)
        try:
            Retrying(retry=again, stop=stop_after_attempt(_ATTEMPTS), wait=wait)(
                lambda: self._attempt(self._sound(tables))
            )
        except RetryError:
            cause = "something else keeps changing the same files"
            raise OutputError(f"Cannot write to {self._folder.path}: {cause}") from None

    def write(self, tables: Mapping[str, StoredTable]) -> None:
        """Those whose files are missing or stale. The outcome is in `written` and `failures`."""
        described = []
        for name, stored in tables.items():
            with self._set_aside(name):
                self._folder.check_name(name)
                self._folder.extras[name] = self._extras(table := self._describe(name, stored))
                self._folder.check_name(name)
                described.append(table)
        batches = [batch for n in range(_THREADS) for batch in _batches(described[n::_THREADS]) if batch]
        on_threads(self._run, self._write_batch, batches, _THREADS)
        self.written -= self.failures.keys()
