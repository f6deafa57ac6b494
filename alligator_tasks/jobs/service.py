"""What the routes can do with datasets and tables."""

import functools
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from msgspec.structs import replace

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.corrections import changes as corrections
from alligator_tasks.errors import AlligatorError, ConflictError, InputError, NotFoundError, SettingsError
from alligator_tasks.intake.slices import HEAD_ROWS, read_head
from alligator_tasks.jobs.graphs import Graphs
from alligator_tasks.jobs.relinking import reclassified, rereading
from alligator_tasks.jobs.runner import SERVED, Linker
from alligator_tasks.jobs.state import TableState, hints_of
from alligator_tasks.jobs.uploads import sources_in
from alligator_tasks.jobs.workers import Workers
from alligator_tasks.linking.corrections import Correction, column_named, condition_columns, plain
from alligator_tasks.linking.links import OUTCOMES, Outcome
from alligator_tasks.linking.text.forms import distinct_values, spread
from alligator_tasks.output.added import Additions
from alligator_tasks.pipeline import TableHead
from alligator_tasks.review.deciding import Change, Decider
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.settings import EMPTY_GRAPH, Reach, Settings, offered
from alligator_tasks.store.catalog import Catalog, rows_of
from alligator_tasks.store.choices import Setup, Setups
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.jobs import Job, Jobs, Upload, job_key
from alligator_tasks.store.packing import digest
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.tables.read import table_name
from alligator_tasks.tables.sources import Source

_SETTABLE = offered(Reach.API)
_ONLY_EXAMPLES = "This server only shows the examples; start it without --examples to link your own tables"
_OPEN_REVIEWS = 4
_LARGE_TABLE = 10_000  # Rows.
# Two, so that a large table does not hold up the small ones. More would only queue for the interpreter.
_LOCAL_JOBS, _AIRFLOW_JOBS = 2, 8


class Service:
    def __init__(self, settings: Settings, store: Store, takes_uploads: bool = True) -> None:
        self.settings, self.store = settings, store
        self.upload_refusal = None if takes_uploads else _ONLY_EXAMPLES
        self.catalog, self.jobs, self.search = Catalog(store), Jobs(store.db), EntitySearch(settings, store)
        self.graphs, self.setups = Graphs(settings, store), Setups(store.db)
        count = _AIRFLOW_JOBS if settings.airflow_url else _LOCAL_JOBS
        self.workers = Workers(self.jobs, settings, self._link, count, self._can_link)
        self._reviews: dict[object, TableReview] = {}
        self._reviews_lock = threading.Lock()
        self._counts: dict[tuple[str, str], tuple[object, dict[Outcome, int]]] = {}

    def _can_link(self, job: Job) -> bool:
        """A job for the server's own graph waits for a server that has one."""
        needs_none = json.loads(job.hints).get("new_ids")
        return bool(self.settings.graph or needs_none or self.setups.get(job.dataset_name, job.table_name).graph)

    def setup_of(self, dataset: str, table: str, linked: StoredTable | None) -> Setup:
        """A table that another program has grouped without a graph stays without one."""
        setup = self.setups.get(dataset, table)
        had_none = linked and linked.produced_by["graph"] == EMPTY_GRAPH and linked.produced_by["pipeline"] != SERVED
        return replace(setup, graph=EMPTY_GRAPH) if had_none and setup.graph is None else setup

    def _graph_settings(self, stored: StoredTable) -> Settings:
        """A table whose list is gone can still be reviewed, without a graph."""
        try:
            return self.graphs.settings(self.setup_of(stored.dataset_name, stored.table_name, stored).graph)
        except (NotFoundError, ConflictError):
            return self.settings.replace(graph=None)

    def search_for(self, stored: StoredTable) -> EntitySearch:
        return self.review(stored).search

    def _link(self, job: Job, stop: threading.Event) -> None:
        """A large table is also indexed before it counts as done, so that not even its first filter has to wait."""
        settings = self.graphs.for_linking(self.setups.get(job.dataset_name, job.table_name), new_ids=True)
        Linker(settings, self.store)(job, stop)
        with suppress(AlligatorError):  # The table is linked all the same.
            stored = self.state(job.dataset_name, job.table_name).results()
            if stored.table.total_rows >= _LARGE_TABLE:
                _ = self.review(stored).snapshot().standings

    def states(self, dataset: str, names: Sequence[str]) -> list[TableState]:
        """Of those that exist."""
        states = {name: TableState(dataset, name) for name in names}
        # Jobs first: one that is gone has left its finished version behind.
        for job in self.jobs.find(dataset, names[0] if len(names) == 1 else None):
            if job.table_name in states:
                states[job.table_name].job = job
        for version in self.catalog.versions(dataset, names):
            states[version.table_name].versions.append(version)
        return [state for state in states.values() if state.job or state.versions]

    def state(self, dataset: str, table: str) -> TableState:
        if not (found := self.states(dataset, [table])):
            raise NotFoundError(f'There is no table "{table}" in the dataset "{dataset}"')
        return found[0]

    def review(self, stored: StoredTable) -> TableReview:
        settings = self._graph_settings(stored)
        graph = settings.graph, settings.id_column, settings.label_column
        key = stored.version, stored.table_name, stored.status, stored.created_at, graph
        search = self.search if settings is self.settings else EntitySearch(settings, self.store)
        with self._reviews_lock:
            review = self._reviews.pop(key) if key in self._reviews else TableReview(stored, self.store, search)
            self._reviews[key] = review
            if len(self._reviews) > _OPEN_REVIEWS:
                del self._reviews[next(iter(self._reviews))]
        return review

    def counts(self, state: TableState) -> dict[Outcome, int] | None:
        """With every decision so far. They are remembered, as a list has more tables than we keep reviews."""
        if not ((stored := state.linked) and stored.outcome):
            return None
        if not (stored.revision or stored.corrections):
            return {name: getattr(stored.outcome, name) for name in OUTCOMES}
        mark, known = (stored.version, stored.revision), self._counts.get(names := (state.dataset, state.name))
        if not known or known[0] != mark:
            known = self._counts[names] = mark, self.review(stored).counts()
        return known[1]

    def upload(
        self,
        dataset: str,
        table: str,
        content: BinaryIO,
        file_name: str | None,
        hints: Mapping[str, Any],
        graph: str | None = None,
    ) -> list[str]:
        """Checks the start of each table in the content, and queues them. Returns their names."""
        if self.upload_refusal:
            raise ConflictError(self.upload_refusal)
        if unknown := [name for name in hints if name not in _SETTABLE]:
            raise SettingsError(f"An upload cannot set {unknown[0]}; it takes {', '.join(_SETTABLE)}")
        hints = {**hints, "new_ids": True} if graph == EMPTY_GRAPH else hints
        settings = self.settings.replace(**hints)
        self.graphs.for_linking(setup := Setup(graph), settings.new_ids)
        heads = _heads_in(content, file_name, settings)
        if not heads:
            raise InputError(f"There is no table in {file_name}")
        for head in (each for each in heads if each.header):
            sample_columns(head.name, head.header, head.rows, settings.target_columns, settings.column_types)
        # The sheets of a workbook keep their names, behind the table's rather than the file's.
        stem = table_name(Path(file_name or ""))
        names = [table] if len(heads) == 1 else [table + head.name.removeprefix(stem) for head in heads]
        with self.workers.holding((job_key(dataset, name) for name in names), interrupt=False):
            earlier = self.states(dataset, names)
            # An upload that could not even be read leaves its name free.
            if taken := [each.name for each in earlier if each.versions or each.queued]:
                raise InputError(f'The dataset "{dataset}" has a table "{taken[0]}" already')
            for job in (each.job for each in earlier if each.job):
                self.jobs.remove(job)
                self.jobs.forget_upload(dataset, job.table_name)
            self.catalog.add_dataset(dataset, {})
            content.seek(0)
            file = self.jobs.put_file(content)
            for part, (name, head) in enumerate(zip(names, heads, strict=True)):
                upload = Upload(file, file_name, part, head.header)
                job = Job(dataset_name=dataset, table_name=name, hints=json.dumps(hints), upload=upload)
                self.setups.put(dataset, name, setup)
                if not self.jobs.add(job):
                    self.jobs.release_file(file)
                    raise InputError(f'The dataset "{dataset}" has a table "{name}" already')
                if file_name:
                    self.jobs.keep_upload(job)
        return names

    def _check_graph(self, stored: StoredTable) -> None:
        if (theirs := stored.produced_by["graph"]) != (ours := self.search.identity_if_any() or EMPTY_GRAPH):
            raise ConflictError(
                f'"{stored.table_name}" was linked to another graph ({theirs}) than this server has ({ours}); '
                "to link it to this one, set change_graph"
            )

    def _rereading(self, state: TableState, options: Mapping[str, Any]) -> Job:
        """The start of the file is read at once, so that a wrong choice is refused and changes nothing."""
        job = rereading(state, self.jobs, options)
        assert job.upload
        upload, settings = job.upload, self.settings.replace(**json.loads(job.hints))
        with self.jobs.open_file(upload.file) as content:
            (head,) = _heads_in(content, upload.file_name, settings, slice(upload.part, upload.part + 1))
        job.upload = Upload(upload.file, upload.file_name, upload.part, head.header)
        return job

    def _identify(self, stored: StoredTable, column: int) -> dict[str, str]:
        rows = islice(rows_of(self.store, stored)[1], HEAD_ROWS)
        return self.search_for(stored).how_identified(spread(distinct_values([row[column] for row in rows])))

    def _checked_hints(self, state: TableState, changes: dict[str, Any], new_graph: Settings | None) -> dict[str, Any]:
        if state.linked and new_graph and new_graph.graph and (answers := hints_of(state.linked).get("correct_qids")):
            with EntitySearch(new_graph, self.store).id_check() as id_check:
                changes = changes | {"correct_qids": self.review(state.linked).answers_that_hold(answers, id_check)}
        if state.shown and "target_columns" in changes:
            identify = functools.partial(self._identify, state.shown)
            changes = changes | reclassified(state.name, state.shown.table, state.hints | changes, identify)
        settings = self.settings.replace(**state.hints | changes)
        sample_columns(state.name, state.header, [], settings.target_columns, settings.column_types)
        return changes

    def relink(
        self,
        state: TableState,
        changes: dict[str, Any],
        change_graph: bool,
        version: str | None = None,
        file_options: Mapping[str, Any] | None = None,
        chosen: Mapping[str, Any] | None = None,
    ) -> None:
        """With the table's corrections and its earlier hints. A run that is under way starts over.

        A change that was chosen with a `version` in view is refused if another has come before it. `chosen` are
        changes to its Setup.
        """
        dataset, table = state.dataset, state.name
        before = self.setup_of(dataset, table, state.linked)
        setup = replace(before, **chosen or {})
        if setup.graph != before.graph:  # Its properties and types are another graph's.
            setup, changes = replace(setup, add_columns={}), {"column_types": {}} | changes
        changes = changes | {"new_ids": True} if setup.graph == EMPTY_GRAPH else changes
        settings = self.graphs.for_linking(setup, (state.hints | changes).get("new_ids", False))
        change_graph = change_graph or setup.graph is not None or before.graph is not None
        if state.linked and not change_graph:
            self._check_graph(state.linked)
        reread = self._rereading(state, file_options) if file_options else None
        changes = changes if reread else self._checked_hints(state, changes, settings if change_graph else None)
        with self.workers.holding([job_key(dataset, table)], interrupt=version is None):
            state = self.state(dataset, table)
            if version is not None and state.results(version) and state.queued:
                raise ConflictError(f'"{table}" is being linked again since you saw it')
            upload = state.job.upload if state.job else None
            hints = json.dumps(state.hints | changes)
            self.setups.put(dataset, table, replace(setup, add_columns={}) if reread else setup)
            self.jobs.replace(reread or Job(dataset_name=dataset, table_name=table, hints=hints, upload=upload))
            if reread:
                self.jobs.keep_upload(reread)

    def add_columns(self, stored: StoredTable, wanted: dict[str, list[str]]) -> None:
        """To the table's downloads. What could not be added is refused."""
        with self.additions(stored, wanted):
            names = stored.dataset_name, stored.table_name
            self.setups.put(*names, replace(self.setups.get(*names), add_columns=wanted))

    @contextmanager
    def additions(self, stored: StoredTable, wanted: dict[str, list[str]] | None = None) -> Iterator[Additions | None]:
        """Without `wanted`, those that have been chosen, of the columns that are still linked."""
        if wanted is None:
            chosen = self.setups.get(stored.dataset_name, stored.table_name).add_columns
            wanted = {column: ids for column, ids in chosen.items() if int(column) in stored.table.entity_columns}
        if not wanted:
            yield None
            return
        with self.search_for(stored).retriever() as retriever:
            if not self.review(stored).validity.is_at_hand():
                raise ConflictError(f'"{stored.table_name}" was linked to another graph; link it again to add columns')
            by_index = {int(column): ids for column, ids in wanted.items()}
            yield Additions(stored.table_name, stored.table, by_index, retriever.graph)

    def change_corrections(self, state: TableState, change: Change, unless_changed: bool) -> None:
        add, remove = change
        named = condition_columns(state.header)
        for each in add:
            lacking = [each.column] * (column_named(state.header, each.column, each.occurrence) is None)
            if lacking := lacking or [name for name in each.where if plain(name) not in named]:
                raise InputError(
                    f'{state.name} has no column "{lacking[0]}"; its columns are {", ".join(state.header)}'
                )
        if state.linked:
            Decider(self.review(state.linked)).change(change, unless_changed)
            return
        search = EntitySearch(self.graphs.settings(self.setups.get(state.dataset, state.name).graph), self.store)
        kept = self.store.corrections.of_table(state.dataset, state.name)
        after = corrections.with_decisions(kept, kept, remove, list(map(Kept, add, search.meanings(add))))
        self.store.corrections.change(state.dataset, state.name, kept, after)

    def corrections(self, state: TableState) -> tuple[list[Correction], list[Correction]]:
        """Those that hold in the graph that the table is linked to, and the others."""
        kept = self.store.corrections.of_table(state.dataset, state.name)
        held = self.review(state.linked).corrections() if state.linked else corrections.in_force(kept)
        shown = set(map(digest, held))
        return held, [each.correction for each in kept if digest(each.correction) not in shown]

    def delete(self, dataset: str, table: str | None = None) -> None:
        names = list(self.catalog.row_counts(dataset)) if table is None else [table]
        with self.workers.holding(job_key(dataset, name) for name in names):
            self.catalog.delete(dataset, table)
        with self._reviews_lock:
            self._reviews.clear()
        self._counts.clear()


def _heads_in(
    content: BinaryIO, file_name: str | None, settings: Settings, parts: slice = slice(None)
) -> list[TableHead]:
    try:
        with sources_in(content, file_name, settings) as sources:
            return _heads(sources[parts])
    except (ValueError, LookupError) as error:  # A parser's own complaint is still about the client's input.
        raise InputError(f"{file_name} cannot be read: {error}") from None


def _heads(sources: Sequence[Source]) -> list[TableHead]:
    """A sheet that cannot be read is queued with the others, without a header, and fails as a table of its own."""
    heads, faults = [], []
    for source in sources:
        try:
            heads.append(read_head(source))
        except InputError as error:
            heads.append(TableHead(source.name, [], []))
            faults.append(error)
    if faults and len(faults) == len(sources):
        raise faults[0]
    return heads
