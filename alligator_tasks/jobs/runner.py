"""Carries out one job: with the same stages as everywhere else, here or in Airflow."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from alligator_tasks.airflow.rest import AirflowApi
from alligator_tasks.errors import AlligatorError, InputError
from alligator_tasks.graphs.list_index import list_file
from alligator_tasks.jobs.state import hints_of
from alligator_tasks.jobs.uploads import sources_in
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.http import PassingFaultError
from alligator_tasks.running.local import run_stages
from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.settings import Reach, Settings, offered
from alligator_tasks.settings.declared import READING
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.jobs import UPLOAD, Job, Jobs
from alligator_tasks.store.store import Store
from alligator_tasks.tables.locations import NO_OUTPUT, stored_input
from alligator_tasks.tables.sources import Source

_OF_THE_TABLE = ("id_column", "label_column", "synonyms")
SERVED = "serve"  # As a pipeline's name.
_DAG = "link_tables"
_POLL_SECONDS = 1.0
_PATIENCE_SECONDS = 120.0  # For an Airflow that is restarting.
# What a trigger passes on. The table is stored by then, so how its file was read no longer matters.
_HINTS = [name for name, setting in offered(Reach.API).items() if setting.group is not READING]


class ServedPipeline(DataPipeline):
    """One table, uploaded or stored, whose results stay in the database."""

    pipeline_name = SERVED
    keeps_reading = False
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

    @contextmanager
    def _run(self, job: Job, stop: threading.Event) -> Iterator[Run]:
        def progress(stage: str, done: int, total: int) -> None:
            if stop.is_set():
                raise InterruptedError

        pipeline = ServedPipeline()
        pipeline.settings = self._settings.replace(**json.loads(job.hints), **_place(job))
        with ExitStack() as exits:
            if job.upload:
                content = exits.enter_context(self._jobs.open_file(job.upload.file))
                sources = exits.enter_context(sources_in(content, job.upload.file_name, pipeline.settings))
                pipeline.sources = [replace(sources[job.upload.part], name=job.table_name, origin=UPLOAD)]
            # One id for each table, so that a restarted job takes over the run that was cut short.
            run = exits.enter_context(Run(f"serve:{job.key}", pipeline, self._store, Host.PROGRAM, progress))
            exits.callback(run.finish)
            try:
                yield run
            except InterruptedError:
                run.store.work.drop_all(run.plan)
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
        path, columns = Path(graph).expanduser(), {name: getattr(self._settings, name) for name in _OF_THE_TABLE}
        conf = hints | _place(job) | {"graph": str(path.resolve()) if path.is_dir() or list_file(graph) else graph}
        conf |= {name: header for name, header in columns.items() if header}
        run_id = f"serve__{job.ticket}"
        with closing(AirflowApi(self._settings)) as api:
            if not _completes(api, run_id, conf, pause):
                cause = Catalog(self._store).last_error(run_id) or "see its logs, and check that it uses this database"
                raise AlligatorError(f"The run {run_id} of {_DAG} failed in Airflow: {cause}")


def _completes(api: AirflowApi, run_id: str, conf: dict[str, Any], pause: Callable[[float], None]) -> bool:
    """Triggers the run unless it exists, waits for its end, and tells whether it succeeded."""
    again, stop = retry_if_exception_type(PassingFaultError), stop_after_delay(_PATIENCE_SECONDS)
    call = Retrying(pause, stop, wait_fixed(_POLL_SECONDS), again, reraise=True).wraps(api.call)
    try:
        if call(f"dags/{_DAG}")["is_paused"]:
            raise AlligatorError(f"The DAG {_DAG} is paused; unpause it in Airflow, and link the table again")
        # A conflict is our own run, triggered before this server restarted.
        call(f"dags/{_DAG}/dagRuns", {"dag_run_id": run_id, "logical_date": None, "conf": conf}, allowed=409)
        while (state := call(f"dags/{_DAG}/dagRuns/{run_id}")["state"]) not in ("success", "failed"):
            pause(_POLL_SECONDS)
    except PassingFaultError as fault:
        raise AlligatorError(f"{api.name} does not answer ({fault})") from None
    return bool(state == "success")
