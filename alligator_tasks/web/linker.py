"""Carries out one job: with the same stages as everywhere else, here or in Airflow."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from alligator_tasks.errors import AlligatorError, InputError
from alligator_tasks.local import run_stages
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.run import Run
from alligator_tasks.settings import Reach, Settings, offered
from alligator_tasks.settings.declared import READING
from alligator_tasks.stages import STAGES
from alligator_tasks.steps.working_data import drop_all
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.jobs import UPLOAD, Job, Jobs
from alligator_tasks.store.store import Store
from alligator_tasks.tables.locations import NO_OUTPUT, stored_input
from alligator_tasks.tables.sources import Source
from alligator_tasks.web.dag_runs import DAG, DagRuns
from alligator_tasks.web.state import hints_of
from alligator_tasks.web.uploads import sources_in

# What a trigger passes on. The table is stored by then, so how its file was read no longer matters.
_HINTS = [name for name, setting in offered(Reach.API).items() if setting.group is not READING]


class ServedPipeline(DataPipeline):
    """One table, uploaded or stored, whose results stay in the database."""

    pipeline_name = "serve"
    sources: Sequence[Source] = ()

    def get_objects(self, input_data_path: Path | None = None) -> Sequence[Path | Source]:
        return self.sources


def _place(job: Job) -> dict[str, Any]:
    stored = None if job.upload else stored_input(job.dataset_name, job.table_name)
    return {"input": stored, "output": NO_OUTPUT, "dataset_name": job.dataset_name, "table_name": job.table_name}


class Linker:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store, self._jobs = settings, store, Jobs(store.db)

    def __call__(self, job: Job, stop: threading.Event) -> None:
        if not self._settings.airflow_url:
            with self._run(job, stop) as run:
                run_stages(run)
            return
        if job.upload:
            # Airflow's workers share only the database with us, so the rows go there first.
            with self._run(job, stop) as run:
                self._onboard(job, run)
        self._send(job, stop)

    def _pipeline(self, job: Job, exits: ExitStack) -> DataPipeline:
        pipeline = ServedPipeline()
        pipeline.settings = self._settings.replace(**json.loads(job.hints), **_place(job))
        if job.upload:
            content = exits.enter_context(self._jobs.open_file(job.upload.file))
            source = exits.enter_context(sources_in(content, job.upload.file_name, pipeline.settings))[job.upload.part]
            pipeline.sources = [replace(source, name=job.table_name, origin=UPLOAD)]
        return pipeline

    @contextmanager
    def _run(self, job: Job, stop: threading.Event) -> Iterator[Run]:
        def progress(stage: str, done: int, total: int) -> None:
            if stop.is_set():
                raise InterruptedError

        with ExitStack() as exits:
            # One id for each table, so that a restarted job takes over the run that was cut short.
            run = Run(f"serve:{job.key}", self._pipeline(job, exits), self._store, exits, progress)
            exits.callback(run.finish)
            try:
                yield run
            except InterruptedError:
                drop_all(run)
                raise

    def _onboard(self, job: Job, run: Run) -> None:
        STAGES[0](run)
        if run.plan.failures:
            raise InputError("; ".join(run.plan.failures.values()))
        (stored,) = self._store.tables.by_version(run.plan.tables.values()).values()
        self._jobs.drop_upload(job, json.dumps(hints_of(stored)))

    def _send(self, job: Job, stop: threading.Event) -> None:
        def pause(seconds: float) -> None:
            if stop.wait(seconds):
                raise InterruptedError

        graph = self._settings.graph or ""
        hints = {name: value for name, value in json.loads(job.hints).items() if name in _HINTS}
        folder = Path(graph).expanduser()
        conf = hints | _place(job) | {"graph": str(folder.resolve()) if folder.is_dir() else graph}
        run_id = f"serve__{job.ticket}"
        with closing(DagRuns(self._settings, pause)) as runs:
            if not runs.complete(run_id, conf):
                cause = Catalog(self._store).last_error(run_id) or "see its logs, and check that it uses this database"
                raise AlligatorError(f"The run {run_id} of {DAG} failed in Airflow: {cause}")
