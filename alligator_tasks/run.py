"""What a task has at hand. Everything that tasks share is in the store, under the run's id."""

import ctypes
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import Any, TypeVar

from alligator_tasks import __version__
from alligator_tasks.code_digest import code_digest
from alligator_tasks.errors import AlligatorError, StoreError, TablesFailedError
from alligator_tasks.graphs import open_graph
from alligator_tasks.graphs.cached import CachedGraph
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.ranking.model import STAGES, Model, configured_model
from alligator_tasks.retrieval.retriever import Retriever
from alligator_tasks.store.database import across_restarts
from alligator_tasks.store.packing import digest
from alligator_tasks.store.scratch import is_scratch
from alligator_tasks.store.store import Store, open_store
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.store.work import Plan

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]  # Stage, batches done, batches in all.
_FORKING_CELLS = 2500
_MOST_THREADS = 4  # Beyond this they only queue for the interpreter.


def log_progress(stage: str, done: int, total: int) -> None:
    if done == total or done % max(total // 10, 1) == 0:
        log.info("%s: %d of %d batches", stage, done, total)


class Run:
    def __init__(
        self, run_id: str, pipeline: DataPipeline, store: Store, exits: ExitStack, progress: Progress = log_progress
    ) -> None:
        self.id, self.pipeline, self.settings, self.store = run_id, pipeline, pipeline.settings, store
        self.dataset = self.settings.dataset_name or pipeline.pipeline_name
        self.scratch = run_id if is_scratch(run_id) else ""  # Where its tables go, if it is to leave nothing behind.
        self.held = False  # Whether the caller will read the results, and finish the run itself.
        self.has_all_shards = False  # Whether they all run in this process, and so share one count of progress.
        self.may_fork = False  # Whether the process is ours alone, with no caller's threads in it.
        self._exits, self._progress = exits, progress
        self._made: dict[str, Any] = {}
        self._done: dict[str, Any] = defaultdict(ctypes.c_int)
        self._lock = threading.RLock()
        self._counting: AbstractContextManager[Any] = threading.Lock()
        self._stopping = threading.Event()

    def _once(self, name: str, make: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._made:
                self._made[name] = make()
            made: T = self._made[name]
            return made

    @property
    def has_plan(self) -> bool:
        return "plan" in self._made

    @property
    def plan(self) -> Plan:
        return self._once("plan", self._load_plan)

    def _load_plan(self) -> Plan:
        if not (plan := self.store.work.plan(self.id)):
            shared = "" if self.settings.mongo_uri else ". Workers on several machines need one MongoDB between them"
            raise AlligatorError(f"The database has no record of this run; run it again from its onboard stage{shared}")
        self.store.work.keep_active(self.id)
        return plan

    def adopt(self, plan: Plan) -> None:
        self.store.work.save_plan(self.id, plan)
        self.store.tables.mark_used(plan.tables.values())
        self.store.names.release(self.id)
        self._made["plan"] = plan
        self._made.pop("pending", None)

    @property
    def pending(self) -> dict[str, StoredTable]:
        """The tables that this run has to link, by version."""
        return self._once("pending", lambda: self.store.tables.by_version(self.plan.pending))

    def connect(self, location: str | None) -> Retriever:
        def make() -> Retriever:
            # The token is for the graph that is set now, which a run's later tasks may find changed.
            same = (location or "").rstrip("/") == (self.settings.graph or "").rstrip("/")
            settings = self.settings if same else self.settings.replace(lamapi_token=None)
            graph = self._exits.enter_context(closing(open_graph(location, settings)))
            if graph.remote:
                graph = CachedGraph(graph, self.store.caches)
            return Retriever(graph, self.settings.candidate_retrieval_limit, self.settings.enrichment)

        return self._once("retriever", make)

    @property
    def retriever(self) -> Retriever:
        """On the graph that the run began with."""
        return self._made.get("retriever") or self.connect(self.plan.graph)

    def model(self, name: str) -> Model:
        return self._once(name, lambda: configured_model(self.settings, name))

    def produced_by(self, graph_identity: str) -> dict[str, Any]:
        return {
            "alligator_tasks": __version__,
            "pipeline": self.pipeline.pipeline_name,
            "graph": graph_identity,
            "models": {name: self.model(name).digest for name in STAGES},
            "code": code_digest(),
            "settings": self.settings.answer_settings(),
        }

    def check_recipe(self) -> None:
        """Workers of one run must agree on what they compute."""
        if self._once("recipe", lambda: digest(self.produced_by(self.plan.graph_identity))) != self.plan.recipe:
            raise AlligatorError(
                "This task's settings, models or version differ from those that the run began with; "
                "make them the same on every worker, and run it again from its onboard stage"
            )

    def advance(self, stage: str, total: int) -> None:
        with self._counting:
            done = self._done[stage]
            done.value = min(done.value + 1, total)  # A step may be repeated.
            self._progress(stage, done.value, total)
        if self._stopping.is_set():
            raise InterruptedError

    def each(self, work: Callable[[T], R], items: Sequence[T], threads: int = 0, may_fork: bool = True) -> list[R]:
        """`work` on every item, on several threads or processes. The first failure stops the others."""
        if len(items) > 1 and may_fork and self._worth_forking():
            return self._forked(work, items)
        threads = min(threads or min(os.cpu_count() or 1, _MOST_THREADS), len(items))
        if threads <= 1:
            return [work(item) for item in items]
        failures: list[BaseException] = []

        def guarded(item: T) -> R:
            try:
                return work(item)
            except BaseException as error:
                failures.append(error)
                self._stopping.set()
                raise

        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(guarded, items))
        except BaseException as error:
            self._stopping.set()
            raise (failures[0] if failures and isinstance(error, Exception) else error) from error.__cause__
        finally:
            pool.shutdown(cancel_futures=True)
            self._stopping.clear()

    def _worth_forking(self) -> bool:
        cells = sum(each.table.total_rows * len(each.table.entity_columns) for each in self.pending.values())
        return self.may_fork and cells >= _FORKING_CELLS and not self.retriever.graph.paced

    def _forked(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        from multiprocessing import RawValue, RLock

        from alligator_tasks.forking import forked_map, process_count

        lock, done = RLock(), RawValue(ctypes.c_int)

        def prepare() -> None:
            # Connections are not to be shared, so each process opens its own.
            self.store = self._exits.enter_context(open_store(self.settings))
            self._made.pop("retriever")
            self.settings = self.settings.replace(
                http_session_limit=max(self.settings.http_session_limit // min(process_count(), len(items)), 1)
            )
            self._counting, self._done, self.may_fork = lock, defaultdict(lambda: done), False

        return forked_map(work, items, prepare)

    def perform(self, task: str, step: Callable[[], T]) -> T:
        """Runs a step, and records its failure in `error_logs` and on the tables that it leaves unfinished."""
        try:
            return across_restarts(step)
        except (InterruptedError, TablesFailedError):
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, AlligatorError) else f"{type(error).__name__}: {error}"
            # If the database is what failed, there is nowhere to write.
            if not isinstance(error, StoreError):
                with suppress(AlligatorError):
                    self.store.names.release(self.id)
                    self.store.work.log_error(self.id, task, cause)
                    self.store.tables.set_failure(self.plan.pending, cause)
            raise

    def finish(self) -> None:
        across_restarts(lambda: self.store.work.finish(self.id))

    def is_news(self) -> bool:
        """Whether the output differs from the last one that was asked about in this place.

        Counting written files would miss those that a failed run wrote, and so never announced.
        """
        place = digest(self.pipeline.pipeline_name, self.dataset, str(self.pipeline.get_output_path()))
        tables = self.plan.tables
        return bool(tables) and across_restarts(lambda: self.store.work.announce(self.id, place, digest(tables)))


@contextmanager
def open_run(run_id: str, pipeline: DataPipeline, progress: Progress = log_progress) -> Iterator[Run]:
    with open_store(pipeline.settings) as store, ExitStack() as exits:
        yield Run(run_id, pipeline, store, exits, progress)
