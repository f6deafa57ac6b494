"""What a worker process does. Like a scheduler's task, it knows a run by its id and settings, and by the store."""

from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import NamedTuple, TypeVar

from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.processes import process_count
from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import open_store

T = TypeVar("T")
R = TypeVar("R")


class Brief(NamedTuple):
    run_id: str
    pipeline_name: str
    settings: Settings
    plans: int  # How many the run has adopted.

    @classmethod
    def of(cls, run: Run) -> "Brief":
        return cls(run.id, run.pipeline.pipeline_name, run.pipeline.settings, run.plans)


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
    return work(run, item)
