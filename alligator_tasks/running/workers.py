"""Spreads a stage's batches over threads or processes. The first failure stops the others."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import NamedTuple, TypeVar

from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.processes import Pool, may_fork, process_count
from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import Interface, interface, speaking_to
from alligator_tasks.store.store import open_store

T = TypeVar("T")
R = TypeVar("R")
# From how many cells to link processes pay. A new interpreter has to import everything first.
_LEAST_CELLS_TO_FORK, _LEAST_CELLS = 2500, 8000
_LEAST_BATCHES_OF_TASK = 50  # A scheduler's task has only one stage to use them for.
_MOST_THREADS = 4  # Beyond this they only queue for the interpreter.


class Brief(NamedTuple):
    run_id: str
    pipeline_name: str
    settings: Settings
    plans: int  # How many the run has adopted.
    interface: Interface

    @classmethod
    def of(cls, run: Run) -> "Brief":
        return cls(run.id, run.pipeline.pipeline_name, run.pipeline.settings, run.plans, interface())


_runs: dict[str, Run] = {}  # A pool serves one run, which stays open until the process ends.
_open_stores = ExitStack()


def import_steps() -> None:
    for stage in STAGES[1:-1]:
        import_module(f"alligator_tasks.steps.{stage.function}")


def _open(brief: Brief) -> Run:
    """The stages that run here call none of a pipeline's methods, so its own class need not be importable."""
    pipeline: DataPipeline = object.__new__(type("InWorker", (DataPipeline,), {"pipeline_name": brief.pipeline_name}))
    connections = max(brief.settings.http_session_limit // process_count(), 1)
    pipeline.settings = brief.settings.replace(http_session_limit=connections)
    return Run(brief.run_id, pipeline, _open_stores.enter_context(open_store(pipeline.settings)), Host.WORKER)


def perform(brief: Brief, work: Callable[[Run, T], R], item: T) -> R:
    run = _runs.get(brief.run_id) or _runs.setdefault(brief.run_id, _open(brief))
    if run.plans != brief.plans:
        run.plans = brief.plans
        run.forget_plan()
    with speaking_to(brief.interface):
        return work(run, item)


def on_threads(run: Run, work: Callable[[T], R], items: Sequence[T], threads: int = 0) -> list[R]:
    threads = min(threads or min(os.cpu_count() or 1, _MOST_THREADS), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    failures, stopping = list[BaseException](), run.progress.stopping

    def guarded(item: T) -> R:
        try:
            return work(item)
        except BaseException as error:
            failures.append(error)
            stopping.set()
            raise

    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(guarded, items))
    except BaseException as error:
        stopping.set()
        raise (failures[0] if failures and isinstance(error, Exception) else error) from error.__cause__
    finally:
        pool.shutdown(cancel_futures=True)
        stopping.clear()


def start_processes(run: Run, cells: int) -> None:
    """If there are enough cells to link. They get ready while the caller goes on."""
    least = _LEAST_CELLS_TO_FORK if may_fork() else _LEAST_CELLS
    if not run.pool and cells >= least and process_count() > 1 and not run.retriever.graph.paced:
        if may_fork():
            import_steps()  # Once for them all.
        with suppress(OSError, NotImplementedError):  # Some sandboxes have no semaphores. Threads will do there.
            run.pool = Pool(import_steps)


def start_processes_for(run: Run, batches: int) -> None:
    """For a stage with so many."""
    if batches >= (_LEAST_BATCHES_OF_TASK if run.host is Host.TASK else 2) and run.host is not Host.WORKER:
        start_processes(run, sum(each.rows_to_link * len(each.table.entity_columns) for each in run.pending.values()))


def in_processes(run: Run, work: Callable[[Run, T], R], items: Iterable[T]) -> Iterator[R]:
    """In order, for a run that has started them."""
    assert run.pool
    return run.pool.map(functools.partial(perform, Brief.of(run), work), items, run.progress.stopping)


def on_cores(
    run: Run,
    work: Callable[[Run, T], R],
    items: Sequence[T],
    done: Callable[[], None] = lambda: None,
    of_shard: bool = False,
) -> list[R]:
    """In processes where that pays, and otherwise on threads. `done` is called here, after each item.

    Shards run side by side already, so the items `of_shard` start neither.
    """

    def counted(result: R) -> R:
        done()
        return result

    if not of_shard:
        start_processes_for(run, len(items))
    if run.pool:
        return list(map(counted, in_processes(run, work, items)))
    return on_threads(run, lambda item: counted(work(run, item)), items, int(of_shard))
