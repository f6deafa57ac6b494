"""Runs the stages in order, in this process, without Airflow."""

import functools
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from alligator_tasks.errors import AlligatorError, StoreError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.processes import process_count
from alligator_tasks.running.progress import Show, log_progress
from alligator_tasks.running.run import Host, Run, open_run
from alligator_tasks.running.stages import STAGES, Stage, Summary
from alligator_tasks.running.workers import on_threads, start_processes_for
from alligator_tasks.store.database import across_restarts
from alligator_tasks.store.scratch import clear_scratch, scratch_name

_MOST_SHARDS_AT_ONCE = 4


def _run_shards(run: Run, stage: Stage) -> None:
    start_processes_for(run, len(run.plan.batches))
    # While one shard waits for the graph, or for the processes, another goes on.
    threads = process_count() if run.pool else 0
    threads = max(threads, _MOST_SHARDS_AT_ONCE) if run.retriever.graph.remote else threads
    on_threads(run, functools.partial(stage, run), range(len(run.plan.shards)), threads)


def run_stages(run: Run, stages: Sequence[Stage] = STAGES) -> Summary:
    """Returns the last stage's summary. Work is stored under keys of its content, so a new run resumes an old one."""
    summary: Summary = {}
    try:
        for stage in stages:
            if stage.per_shard:
                _run_shards(run, stage)
            else:
                summary = stage(run)
    finally:
        run.stop_processes()  # Before anything is cleared up after them.
    return summary


def _clear(run: Run) -> None:
    if plan := run.store.work.plan(run.id):
        run.store.work.drop_all(plan)
    clear_scratch(run.store.db, run.scratch)


@contextmanager
def scratch_run(pipeline: DataPipeline, show: Show = log_progress) -> Iterator[Run]:
    """A run that reads its dataset's corrections, and however it ends leaves no table in the database."""
    with open_run(scratch_name(), pipeline, Host.PROGRAM, show) as run:
        try:
            yield run
        finally:
            # If the database is what failed, a later run clears up.
            if not isinstance(sys.exception(), StoreError):
                across_restarts(lambda: _clear(run))


@contextmanager
def local_run(pipeline: DataPipeline, show: Show = log_progress) -> Iterator[Run]:
    with open_run(f"local:{uuid.uuid4().hex}", pipeline, Host.PROGRAM, show) as run:
        try:
            yield run
        except AlligatorError as error:
            if not isinstance(error, StoreError):
                run.finish()
            raise
        run.finish()
