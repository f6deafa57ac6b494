"""Takes tables into the store, as slices of rows. Part of the onboard stage."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from alligator_tasks.candidates.hints import find_column, given_cells, sample_columns
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.corrections.meaning import IdCheck
from alligator_tasks.corrections.of_run import Corrected
from alligator_tasks.errors import InputError
from alligator_tasks.linking.compare.records import is_stated
from alligator_tasks.linking.corrections import Corrector
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.reading.sample import Sample, filled_cells, filling_rows
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.linking.text.forms import spread
from alligator_tasks.output.columns import earlier_results
from alligator_tasks.pipeline import DataPipeline, TableHead
from alligator_tasks.plumbing.processes import may_fork
from alligator_tasks.running.increments import carry_over
from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.workers import start_processes
from alligator_tasks.settings import TargetColumns, convert
from alligator_tasks.settings.wording import called
from alligator_tasks.store.database import now
from alligator_tasks.store.packing import digest, pack
from alligator_tasks.store.tables import StoredTable, slice_id
from alligator_tasks.tables.cells import types_of
from alligator_tasks.tables.options import in_chunks
from alligator_tasks.tables.sources import Source

_SAMPLE_ROWS = 100
LEAST_ROWS = 3 * _SAMPLE_ROWS  # In a shorter table the sample would cost about as much as it saves.
log = logging.getLogger(__name__)
HEAD_ROWS = 2000
_HEAD_CELLS = 100_000
_HEAD_CHARACTERS = 8_000_000
_SLICE_CELLS = 4096
_SLICE_CHARACTERS = 2_000_000
_WRITE_BYTES = 4_000_000


def spoken_properties(columns: Sequence[Column], rows: Sequence[list[str]], retriever: Retriever) -> tuple[int, ...]:
    """Those that agree with a cell in a sample of the rows, and those of the graph's profile."""
    sample, profile = spread(rows, _SAMPLE_ROWS), retriever.graph.profile
    findings = retriever.findings([(Table("", tuple(columns), len(sample)), Rows(0, sample))])
    agreeing = build_candidates(findings, ()).evidence.prop
    identifying = (key_of(each.property) for each in columns if each.property)
    always = (profile.instance_of, *profile.subclass_of, *profile.regions, *profile.countries)
    return tuple(sorted({*agreeing[is_stated(agreeing)].tolist(), *identifying, *always}))


@dataclass
class Arrival:
    """A table whose first rows have been seen."""

    source: Source
    table_name: str
    content: str
    fingerprint: str
    corrected: Corrected
    header: list[str]
    head_rows: int
    samples: list[Sample]
    filled: list[int]  # How many cells each column is read from.
    hints: str  # A digest of what is said about its columns, or empty.
    is_classified: bool  # Whether that names the columns to link,
    told: bool  # and whether the user has said it for this run.
    columns: list[Column] = field(default_factory=list)
    earlier: StoredTable | None = None  # Its last linked version,
    reusable: bool = False  # and whether that was linked in the same way, by its key.

    @property
    def base(self) -> StoredTable | None:
        """The version whose links its unchanged rows may keep, if it is read alike."""
        earlier = self.earlier if self.reusable else None
        return earlier if earlier and (earlier.hints, earlier.table.header) == (self.hints, self.header) else None


def batch_rows(run: Run) -> int:
    """The graph's wish counts unless the user has set a lower limit."""
    wanted = run.retriever.graph.batch_rows or run.settings.worker_batch_size
    return min(wanted, run.settings.given().get("worker_batch_size", wanted))


def _some(rows: Iterator[list[str]], width: int) -> list[list[str]]:
    return next(in_chunks(rows, min(HEAD_ROWS, _HEAD_CELLS // max(width, 1) + 1), _HEAD_CHARACTERS), [])


def read_head(source: Source) -> TableHead:
    header, rows = (source.whole or source).read()
    return TableHead(source.name, header, _some(rows, len(header)))


def rows_to_read(source: Source) -> tuple[TableHead, list[list[str]]]:
    """The head, and the rows that the columns are read from: also later ones, for columns that it hardly fills."""
    header, rows = (source.whole or source).read()
    head = _some(rows, len(header))
    later = _some(filling_rows(rows, filled_cells(head, len(header))), len(header))
    return TableHead(source.name, header, head), head + later


def _users_targets(pipeline: DataPipeline) -> TargetColumns | None:
    """They win over `classification`. The pipeline's own attribute does not, since that method may build on it."""
    given, own = pipeline.settings.target_columns, getattr(type(pipeline), "target_columns", None)
    return given if given != convert("target_columns", own) else None


def arrive(run: Run, corrected: Corrected, id_check: IdCheck, recipe: str) -> Arrival:
    source, table_name = corrected.placement.source, corrected.placement.name
    content, (head, rows) = source.digest(), rows_to_read(source)
    told = _users_targets(run.pipeline)
    targets: TargetColumns | None = told or convert("target_columns", run.pipeline.classification(head))
    samples = sample_columns(source.name, head.header, rows, targets, run.settings.column_types)
    for reference in chain(run.settings.add_columns, filter(None, [run.settings.key_column])):
        find_column(source.name, head.header, reference)
    given = given_cells(source.name, head.header, run.settings.correct_qids)
    id_check.require(
        {ids[0]: f"{called('correct_qids')} gives row {row} of {source.name}" for (row, _), ids in given.items() if ids}
    )
    if not targets:
        for index in earlier_results(head.header):
            if samples[index].column.kind != "NE":
                samples[index] = Sample(Column(head.header[index], "IGNORED"), [])
    fingerprint = digest(run.dataset, table_name, content, head.header, targets, corrected.digests, recipe)
    hints = digest(targets, run.settings.column_types) if targets or run.settings.column_types else ""
    seen = head.header, len(head.rows), samples, filled_cells(rows, len(head.header))
    said = hints, bool(targets and targets.NE), bool(told)
    return Arrival(source, table_name, content, fingerprint, corrected, *seen, *said)


def _chunks(rows: Iterator[list[str]], size: int) -> Iterator[tuple[list[list[str]], int]]:
    """At least one, even for a table without rows, each with its size in characters."""
    chunk: list[list[str]] = []
    characters = 0
    for row in rows:
        if len(chunk) == size or characters > _SLICE_CHARACTERS:
            yield chunk, characters
            chunk, characters = [], 0
        chunk.append(row)
        characters += sum(map(len, row)) + len(row)
    yield chunk, characters


def _report_unused(arrival: Arrival, corrector: Corrector) -> None:
    """One that fits nothing is no error, since its row may have been deleted; but it may be a typing mistake."""
    if arrival.source.whole:
        return
    if unused := [each for at, each in enumerate(arrival.corrected.in_force) if at not in corrector.used]:
        first, linked = unused[0], {column.name for column in arrival.columns if column.kind == "NE"}
        why = (
            ""
            if first.column in linked
            else f", which is not an entity column; {called('target_columns')} can make it one"
        )
        message = "%s: no cell fits %d of the corrections, such as that of %r in %r%s"
        log.warning(message, arrival.source.name, len(unused), first.value, first.column, why)


class Intake:
    """Buffers slices, so that many small tables cost few round trips."""

    def __init__(self, run: Run, produced_by: dict[str, Any], table_count: int) -> None:
        self._run, self._produced_by = run, produced_by
        self._shards_per_table = max(run.settings.shards // max(table_count, 1), 1)
        self._slices: list[tuple[str, bytes]] = []
        self._tables: list[StoredTable] = []
        self._buffered = 0

    def _slice_rows(self, arrival: Arrival) -> int:
        looked_up = Table("", tuple(arrival.columns), 0).looked_up_columns
        size = min(batch_rows(self._run), max(_SLICE_CELLS // looked_up, 1))
        if self._run.retriever.graph.paced:  # Shards would only wait for each other.
            return size
        # A short table is cut finer, so that every shard gets some of it.
        return min(size, max(-(-arrival.head_rows // self._shards_per_table), 64))

    def _properties(self, arrival: Arrival) -> tuple[int, ...]:
        retriever, is_long = self._run.retriever, arrival.head_rows >= LEAST_ROWS
        if not (retriever.graph.narrows and is_long and self._run.settings.target_rows is None):
            return ()
        return spoken_properties(arrival.columns, read_head(arrival.source).rows, retriever)

    def add(self, arrival: Arrival) -> StoredTable:
        run, source, settings = self._run, arrival.source, self._run.settings
        size = self._slice_rows(arrival)
        base = arrival.base if arrival.base and list(arrival.base.table.columns) == arrival.columns else None
        lineage = run.id if settings.force else base.version if base else ""
        properties = base.table.properties if base else self._properties(arrival)
        version = run.scratch + digest(arrival.fingerprint, arrival.columns, *properties, size, lineage)
        (header, rows), classes = source.read(), iter(source.classes())
        entity_columns = {index for index, column in enumerate(arrival.columns) if column.kind == "NE"}
        list_columns = {index for index in entity_columns if arrival.columns[index].role == "list"}
        given = given_cells(source.name, header, settings.correct_qids)
        if stray := [column for _, column in given if column not in entity_columns]:
            raise InputError(
                f'{called("correct_qids")} names "{header[stray[0]]}" of {source.name}, which is not an entity column'
            )
        corrector = Corrector(header, arrival.corrected.in_force, entity_columns)
        wanted = None if settings.target_rows is None else set(settings.target_rows)
        starts: list[int] = []
        # New interpreters can start while the table is read.
        warms_up = run.host is Host.PROGRAM and wanted is None and not (base or may_fork())
        total = largest = decided_rows = 0
        empty = [0] * len(header)
        try:
            for cells, characters in _chunks(rows, size):
                numbers = range(total, total + len(cells))
                decided = corrector.decisions(total, cells)
                decided |= {cell: ids[0] if ids else "" for cell, ids in given.items() if cell[0] in numbers}
                skipped = frozenset() if wanted is None else frozenset(n for n in numbers if n not in wanted)
                members = corrector.member_decisions(total, cells, list_columns)
                own = Rows(total, cells, decided, skipped, types_of(cells), members, [*islice(classes, len(cells))])
                self._buffer(slice_id(version, len(starts)), pack(own))
                decided_rows += len(own.with_decisions)
                empty = [n + own.count("") for n, own in zip(empty, zip(*cells, strict=True), strict=False)] or empty
                starts.append(total)
                total, largest = total + len(cells), max(largest, characters)
                if warms_up:
                    start_processes(run, total * len(entity_columns))
            if beyond := [row for row in chain((row for row, _ in given), wanted or ()) if row >= total]:
                raise InputError(f"{source.name} has no row {beyond[0]}: its {total} data rows count from 0")
            if source.digest() != arrival.content:
                raise InputError(f"{source.name} changed while it was being read; run again when it is complete")
        except InputError:
            self.flush()
            run.store.tables.delete([version])
            raise
        _report_unused(arrival, corrector)
        stored = StoredTable(
            version=version,
            fingerprint=arrival.fingerprint,
            dataset_name=run.scratch or run.dataset,
            table_name=arrival.table_name,
            origin=source.origin,
            table=Table(
                version, tuple(arrival.columns), total, properties, decided_rows, tuple(total - n for n in empty)
            ),
            slice_starts=starts,
            slice_bytes=largest,
            produced_by=self._produced_by | ({"read_as": notes} if (notes := source.notes()) else {}),
            created_at=now(),
            content=arrival.content,
            corrections=arrival.corrected.digests,
            applied=len(corrector.used),
            withheld=arrival.corrected.withheld,
            hints=arrival.hints,
            filled=arrival.filled,
            query=source.query,
            delivered=0,
        )
        if base:
            self.flush()
            stored = carry_over(run.store, base, stored, size)
        elif settings.key_column and arrival.earlier and not (settings.force or run.scratch):
            log.info(
                "%s: all rows are linked, as its columns, the settings, the graph or the release differ", source.name
            )
        self._tables.append(stored)
        return stored

    def _buffer(self, key: str, packed: bytes) -> None:
        self._slices.append((key, packed))
        self._buffered += len(packed)
        if self._buffered > _WRITE_BYTES:
            self.flush()

    def flush(self) -> None:
        self._run.store.tables.add_slices(self._slices)
        self._run.store.tables.add(self._tables)
        self._slices, self._tables, self._buffered = [], [], 0
