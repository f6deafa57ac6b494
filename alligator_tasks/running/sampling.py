"""A first look: some rows of each table are linked, in a run that leaves nothing behind."""

import functools
import operator
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.errors import SettingsError, TablesFailedError
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.running.local import run_stages, scratch_run
from alligator_tasks.running.progress import Show, log_progress
from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.tables.locations import NO_OUTPUT
from alligator_tasks.tables.options import TableRows
from alligator_tasks.tables.sources import Source

_TIMED_ROWS = 500


def spread_numbers(total: int, size: int) -> list[int]:
    """The middles of `size` equal parts, or every number if there are no more than that."""
    size = min(size, total)
    return [(2 * part + 1) * total // (2 * size) for part in range(size)]


def in_words(seconds: float) -> str:
    """To one significant digit or so, which is all that an estimate is good for."""
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {round(seconds, -1):.0f} seconds" if seconds >= 10 else "a few seconds"


class _SampledTable:
    """Its file is read only when the run asks, so that a fault in it spares the other tables."""

    def __init__(self, whole: Source, size: int, wanted: Sequence[int] | None) -> None:
        self._whole, self._size, self._wanted = whole, size, wanted
        self.source = replace(whole, read=self._read, whole=whole)

    @functools.cached_property
    def to_link(self) -> Sequence[int]:
        """The numbers of the rows that a run of the whole would link."""
        everything = range(sum(1 for _ in self._whole.read()[1]))
        return everything if self._wanted is None else sorted({row for row in self._wanted if row in everything})

    def numbers(self, size: int = 0) -> list[int]:
        return [self.to_link[at] for at in spread_numbers(len(self.to_link), size or self._size)]

    def rows(self, numbers: Sequence[int]) -> Iterator[list[str]]:
        wanted = set(numbers)
        rows = islice(self._whole.read()[1], max(numbers, default=0) + 1)
        return (row for number, row in enumerate(rows) if number in wanted)

    @functools.cached_property
    def _sample(self) -> list[list[str]]:
        return list(self.rows(self.numbers()))

    def _read(self) -> TableRows:
        return self._whole.read()[0], iter(self._sample)

    def names(self, table: Table, numbers: Sequence[int]) -> set[int]:
        """A hash of each text of those rows that is looked up."""
        columns = [at for at, column in enumerate(table.columns) if column.looked_up]
        return {hash(text) for row in self.rows(numbers) for at in columns if (text := row[at].strip())}


class Sampler:
    def __init__(self, size: int, example: str) -> None:
        """`example` shows a right size in the caller's own terms."""
        if isinstance(size, bool) or not hasattr(size, "__index__") or size < 1:
            raise SettingsError(f"sample cannot be {size!r}; give a number of rows, as in {example}")
        self._size, self._seconds = operator.index(size), 0.0
        self._tables: dict[str, _SampledTable] = {}

    def _choose(self, run: Run, sources: Sequence[Source]) -> list[Source]:
        """The settings that count rows then count those of the sample."""
        settings = run.pipeline.settings
        self._tables = {each.name: _SampledTable(each, self._size, settings.target_rows) for each in sources}
        answers = {}
        for table in self._tables.values() if settings.correct_qids else ():
            places = {str(number): place for place, number in enumerate(table.numbers())}
            cells = ((*key.partition("-")[::2], ids) for key, ids in settings.correct_qids.items())
            answers = {f"{places[row]}-{column}": ids for row, column, ids in cells if row in places}
        run.settings = settings.replace(target_rows=None, correct_qids=answers)
        return [table.source for table in self._tables.values()]

    @contextmanager
    def linked(self, pipeline: DataPipeline, show: Show = log_progress) -> Iterator[Run]:
        """A run that has done all but its output stage. A table that failed is raised once the others are seen."""
        pipeline.settings = pipeline.settings.replace(output=NO_OUTPUT, key_column=None)
        with scratch_run(pipeline, show) as run:
            run.choose_rows = functools.partial(self._choose, run)
            started = time.monotonic()
            run_stages(run, STAGES[:-1])
            self._seconds = time.monotonic() - started
            yield run
            if run.plan.failures:
                raise TablesFailedError("; ".join(run.plan.failures.values()))

    def numbers(self, name: str) -> list[int]:
        """Of that table's sampled rows."""
        return self._tables[name].numbers()

    def total(self, name: str) -> int:
        return len(self._tables[name].to_link)

    def _local_seconds(self, run: Run, tables: Sequence[tuple[_SampledTable, Table]]) -> float:
        """A few rows take far longer each than many do, so a batch of the usual size is timed."""
        sampled, table = max(tables, key=lambda each: len(each[0].to_link))
        if len(sampled.to_link) <= _TIMED_ROWS and len(tables) == 1:
            return self._seconds
        rows = list(sampled.rows(sampled.numbers(_TIMED_ROWS)))
        fresh = Retriever(run.retriever.graph, run.settings.candidate_retrieval_limit, run.settings.enrichment)
        started = time.monotonic()
        run.linker.link(fresh, [(Table("", table.columns, len(rows)), Rows(0, rows))])
        return (time.monotonic() - started) * sum(len(each.to_link) for each, _ in tables) / max(len(rows), 1)

    def forecast(self, run: Run) -> str:
        """What a run of the whole input would take."""
        stored, graph = run.store.tables.by_version(run.plan.tables.values()), run.retriever.graph
        tables = [(self._tables[name], stored[version].table) for name, version in run.plan.tables.items()]
        rows = sum(len(each.to_link) for each, _ in tables)
        if rows == sum(table.total_rows for _, table in tables):
            return "The sample is all of the input."
        if not graph.remote:
            less = ", or less if most are plain" * any(Table("", t.columns, len(e.to_link)).is_large for e, t in tables)
            return f"All {rows:,} rows would take {in_words(self._local_seconds(run, tables))}{less}."
        names = len(set().union(*(each.names(table, each.to_link) for each, table in tables)))
        if forecast := graph.forecast(names):
            return f"For all {rows:,} rows: {forecast}."
        sampled = len(set().union(*(each.names(table, each.numbers()) for each, table in tables)))
        seconds = self._seconds * names / max(sampled, 1)
        return f"All {rows:,} rows have {names:,} names to look up, and at this pace would take {in_words(seconds)}."
