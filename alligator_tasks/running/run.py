"""What a task has at hand. Everything that tasks share is in the store, under the run's id."""

import functools
import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from alligator_tasks import __version__
from alligator_tasks.candidates.retriever import Retriever, open_retriever
from alligator_tasks.candidates.synonyms import read_synonyms
from alligator_tasks.errors import AlligatorError, StoreError, TablesFailedError
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.graphs.registry import source_of
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.table import Batch
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.processes import Pool
from alligator_tasks.running.progress import Progress, Show, log_progress
from alligator_tasks.scoring.linker import Linker
from alligator_tasks.store.database import across_restarts
from alligator_tasks.store.packing import digest
from alligator_tasks.store.scratch import is_scratch
from alligator_tasks.store.store import Store, open_store
from alligator_tasks.store.tables import StoredTable
from alligator_tasks.store.work import Plan
from alligator_tasks.tables.sources import Source

_PACKAGE = Path(__file__).parents[1]
_DECIDING = ("candidates", "cascade", "graphs", "intake", "linking", "running", "scoring", "steps")
T = TypeVar("T")


@functools.cache
def code_digest(package: Path = _PACKAGE) -> str:
    """So that an edit to the code never returns a stored result."""
    digest = hashlib.sha256()
    paths = (path for folder in _DECIDING for path in (package / folder).rglob("*"))
    for path in sorted(path for path in paths if path.suffix in (".py", ".toml")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Recipe:
    """All that decides a run's links apart from its tables: the graph, the models, the settings and the code."""

    def __init__(self, pipeline: DataPipeline) -> None:
        self._pipeline = pipeline
        self.linker = Linker.of(pipeline.settings)
        self.synonyms = read_synonyms(pipeline.get_synonyms_path())

    def produced_by(self, graph: type[Graph], identity: str) -> dict[str, Any]:
        return {
            "alligator_tasks": __version__,
            "pipeline": self._pipeline.pipeline_name,
            "graph": identity,
            "models": {name: model.digest for name, model in self.linker.models.items()},
            "code": code_digest(),
            "settings": self._pipeline.settings.answer_settings(graph.own_settings),
        } | ({"synonyms": digest(self.synonyms.others)} if self.synonyms.others else {})


class Host(Enum):
    """Whose process the stages run in."""

    TASK = auto()  # A scheduler's, with one stage or shard. The last stage finishes the run.
    PROGRAM = auto()  # A caller's or our command's, with every stage. It finishes the run when it has read the results.
    WORKER = auto()  # One that either has started, for single batches.


class Run(ExitStack):
    def __init__(
        self, run_id: str, pipeline: DataPipeline, store: Store, host: Host = Host.TASK, show: Show = log_progress
    ) -> None:
        super().__init__()
        self.id, self.pipeline, self.settings, self.store = run_id, pipeline, pipeline.settings, store
        self.host, self.progress = host, Progress(show)
        self.dataset = self.settings.dataset_name or pipeline.pipeline_name
        self.scratch = run_id if is_scratch(run_id) else ""  # Where its tables go, if it is to leave nothing behind.
        self.choose_rows: Callable[[Sequence[Source]], list[Source]] = list  # A sample puts its own tables in place.
        self.plans = 0  # How many it has adopted.
        self.pool: Pool | None = None
        self._kept: dict[object, object] = {}
        self._keeping = threading.Lock()
        self.callback(self.stop_processes)

    @cached_property
    def plan(self) -> Plan:
        if not (plan := self.store.work.plan(self.id)):
            shared = "" if self.settings.mongo_uri else ". Workers on several machines need one MongoDB between them"
            raise AlligatorError(f"The database has no record of this run; run it again from its onboard stage{shared}")
        self.store.work.keep_active(self.id)
        return plan

    def adopt(self, plan: Plan) -> None:
        self.store.work.save_plan(self.id, plan)
        self.store.tables.mark_used(plan.tables.values())
        self.store.names.release(self.id)
        self.forget_plan()
        self.plan, self.plans = plan, self.plans + 1

    def forget_plan(self) -> None:
        for name in ("plan", "pending"):
            vars(self).pop(name, None)
        self._kept.clear()

    @cached_property
    def pending(self) -> dict[str, StoredTable]:
        """The tables that this run has to link, by version."""
        return self.store.tables.by_version(self.plan.pending)

    def connect(self, location: str | None) -> Retriever:
        self.retriever = self.enter_context(open_retriever(location, self.settings, self.store, self.recipe.synonyms))
        return self.retriever

    @cached_property
    def retriever(self) -> Retriever:
        """On the graph that the run began with."""
        return self.connect(self.plan.graph)

    def stop_processes(self) -> None:
        if self.pool:
            self.pool.close()
        self.pool = None

    def kept(self, make: Callable[["Run"], T]) -> T:
        """What `make` gives, made once for each plan, for the batches of a stage to share."""
        with self._keeping:
            if make not in self._kept:
                self._kept[make] = make(self)
            return cast(T, self._kept[make])

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(self.pipeline)

    @cached_property
    def linker(self) -> Linker:
        """Only once it is clear that this worker computes what the run's others do."""
        if digest(self.recipe.produced_by(source_of(self.plan.graph), self.plan.graph_identity)) != self.plan.recipe:
            raise AlligatorError(
                "This task's settings, synonyms, models or version differ from those that the run began with; "
                "make them the same on every worker, and run it again from its onboard stage"
            )
        return self.recipe.linker

    def candidates(self, batch: Batch) -> Candidates:
        return self.linker.candidates(self.retriever, batch)

    def finish(self) -> None:
        across_restarts(lambda: self.store.work.finish(self.id))

    def is_news(self, has_written: bool = False) -> bool:
        """Whether the output differs from the last one that was announced in this place, or has been put back since.

        Counting written files alone would miss those that a failed run wrote, and announce those of two runs twice.
        """
        output = self.pipeline.get_sql_output() or self.pipeline.get_output_path()
        place, tables = digest(self.pipeline.pipeline_name, self.dataset, str(output)), self.plan.tables
        announce = functools.partial(self.store.work.announce, self.id, place, digest(tables), has_written)
        return bool(tables) and across_restarts(announce)


@contextmanager
def open_run(run_id: str, pipeline: DataPipeline, host: Host = Host.TASK, show: Show = log_progress) -> Iterator[Run]:
    with open_store(pipeline.settings) as store, Run(run_id, pipeline, store, host, show) as run:
        yield run


def perform(run: Run, task: str, step: Callable[[], T]) -> T:
    try:
        return across_restarts(step)
    except (InterruptedError, TablesFailedError, StoreError):  # If the database failed, there is nowhere to write.
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, AlligatorError) else f"{type(error).__name__}: {error}"
        with suppress(AlligatorError):
            run.store.names.release(run.id)
            run.store.work.log_error(run.id, task, cause)
            run.store.tables.set_failure(run.plan.pending, cause)
        raise
