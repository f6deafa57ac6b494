"""What happens inside an Airflow task: the pipeline is built, and one stage runs."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import conf, get_current_context
from airflow.sdk.exceptions import AirflowFailException

from alligator_tasks.airflow import NOTE_KEY
from alligator_tasks.airflow.connections import (
    refuse_copies,
    refuse_other_databases,
    sql_database,
    storage_options,
    with_credentials,
)
from alligator_tasks.airflow.form import triggered_settings
from alligator_tasks.airflow.pages import plain, result_label, result_lines
from alligator_tasks.errors import AlligatorError, InputError, SettingsError, TablesFailedError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.processes import tune_process
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.running.stages import STAGES, Stage, Summary
from alligator_tasks.settings import NAMES, Settings
from alligator_tasks.settings.wording import Interface, called, speaking_to
from alligator_tasks.tables.locations import is_local

if TYPE_CHECKING:
    from alligator_tasks.running.run import Run

_WITH_EXAMPLES = ("alligator_tasks.pipelines.tables", "alligator_tasks.pipelines.films")
_INPUT = 'an "Input", such as /srv/films.csv or a folder'
_GRAPH = 'a "Graph": a file of your own entities, a folder that build_graph has built, a LamAPI URL, or wikidata'
log = logging.getLogger(__name__)
Config = Settings | Mapping[str, Any] | None
LABEL = "{{ told | default('') | truncate(240, true) }}"  # Cut to the width of Airflow's column.


def has_examples(pipeline_class: type[DataPipeline]) -> bool:
    return pipeline_class.__module__ in _WITH_EXAMPLES


def _absent_folder(pipeline: DataPipeline) -> Path | None:
    """The folder that is read for want of an input, if it is not there."""
    paths = [] if pipeline.settings.inputs else pipeline.get_input_paths()
    return next((path for path in paths if is_local(path) and not os.access(path, os.F_OK)), None)


def use_examples(pipeline: DataPipeline) -> bool:
    """If it has neither an input nor a graph. They get a dataset and a folder of their own."""
    settings = pipeline.settings
    if settings.graph or not has_examples(type(pipeline)) or not _absent_folder(pipeline):
        return False
    examples = Path(str(resources.files("alligator_tasks.examples")))
    name = "examples" if pipeline.pipeline_name == "tables" else f"examples-{pipeline.pipeline_name}"
    pipeline.settings = settings.replace(
        input=examples / "tables",
        graph=examples / "graph.csv",
        output=settings.output or settings.home_path / "output" / name,
        dataset_name=settings.dataset_name or name,
    )
    return True


@contextmanager
def asking_for_what_is_missing(pipeline: DataPipeline, manual: bool) -> Iterator[None]:
    """For both at once. A pipeline may have tables of its own making, so a missing folder alone is no fault."""
    folder = _absent_folder(pipeline)
    where = "Trigger the DAG again with" if manual else "A scheduled run has no form, so give the pipeline"
    if not pipeline.settings.graph_to_link:
        raise SettingsError(f"{where} {_INPUT}, and {_GRAPH}" if folder else f"{where} {_GRAPH}")
    try:
        yield
    except InputError as error:
        if not (folder and str(folder) in str(error)):
            raise
        raise SettingsError(
            f"{where} {_INPUT}; or make the folder {folder}, which is read when there is none"
        ) from None


@dataclass(frozen=True)
class PipelineSpec:
    """A pipeline and its constructor's arguments. A constructor may be dear, so only tasks call it."""

    pipeline_class: type[DataPipeline]
    config: Config
    options: Mapping[str, Any]

    @cached_property
    def settings(self) -> Settings:
        """As they are before a trigger has its say."""
        given = {name: value for name, value in self.options.items() if name in NAMES and value is not None}
        return DataPipeline(self.config, **self.pipeline_class.class_settings() | given).settings

    @property
    def parallel_shards(self) -> int:
        """Each needs at least one of the run's connections to the graph."""
        return min(self.settings.max_parallel_shards, self.settings.http_session_limit)

    def build(self, triggered: Mapping[str, Any], shard_count: int) -> DataPipeline:
        refuse_other_databases(triggered, self.settings)
        pipeline = self.pipeline_class(self.config, **{**self.options, **triggered})
        pipeline.connections = sql_database
        configured_graph = self.settings.graph if "graph" in triggered else pipeline.settings.graph
        settings = with_credentials(pipeline.settings, configured_graph)
        # Shards that run side by side divide the limit between them.
        share = max(settings.http_session_limit // min(shard_count, self.parallel_shards), 1)
        pipeline.settings = settings.replace(http_session_limit=share)
        pipeline.storage_options = pipeline.storage_options | storage_options(settings)
        return pipeline


def tell(label: str, note: Iterable[str] = ()) -> None:
    """On the run's page. The label appears at once in the task's row, if the task has LABEL as its template.

    The note's lines are Markdown. A task cannot write them itself, so our plugin does when the run ends.
    """
    context: Any = get_current_context()
    context["told"] = printable(label)
    if lines := list(note):
        context["ti"].xcom_push(NOTE_KEY, lines)


@contextmanager
def failing_clearly() -> Iterator[None]:
    """Puts our one line above Airflow's traceback and on the run's page, and ends the retries if they cannot help."""
    try:
        with speaking_to(Interface.AIRFLOW):
            yield
    except AlligatorError as error:
        log.error("%s", message := str(error))
        tell(message, [f"**Failed:** {plain(message)}", *getattr(error, "__notes__", ())])
        if error.transient:
            raise
        raise AirflowFailException(message) from None


def _remote_executors() -> list[str]:
    executors = [each.strip().rpartition(".")[2].rpartition(":")[2] for each in conf.getlist("core", "executor") or []]
    # A Kubernetes pod is told that its own executor is the local one.
    if os.environ.get("AIRFLOW_IS_K8S_EXECUTOR_POD"):
        executors.append("KubernetesExecutor")
    return [each for each in executors if each != "LocalExecutor"]


def _require_shared_database(settings: Settings) -> None:
    if not settings.mongo_uri and (remote := _remote_executors()):
        raise SettingsError(
            f"Under {remote[0]}, each worker would keep a database of its own. Give them one MongoDB: "
            f'add the Airflow Connection "{settings.mongo_conn_id}", or set ALLIGATOR_MONGO_URI on every worker'
        )


def _require_writable_output(pipeline: DataPipeline) -> None:
    """Otherwise a mistyped folder would show only after all the work, and after every retry."""
    folder = pipeline.get_output_path()
    if folder is not None and is_local(folder):
        nearest = next(each for each in (folder.absolute(), *folder.absolute().parents) if os.access(each, os.F_OK))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SettingsError(
                f"{called('output')} cannot be {folder}: {nearest} is not a folder that this worker may write to"
            )


def _shards(run: "Run", stage: Stage, manual: bool) -> list[Summary]:
    _require_writable_output(run.pipeline)
    with asking_for_what_is_missing(run.pipeline, manual):
        summary = stage(run)
    if not summary["tables"]:
        if failures := list(run.plan.failures.values()):
            others = f" (and {len(failures) - 1} more; no table could be read)" if len(failures) > 1 else ""
            raise InputError(failures[0] + others)
        if manual:  # An empty inbox is normal for a schedule.
            raise InputError(f"There is no table in {', '.join(map(str, run.pipeline.get_input_paths()))}")
    return [each | {"of": len(summary["shards"])} for each in summary["shards"]]


def _note(run: "Run", summary: Summary) -> Iterator[str]:
    versions = (version for name, version in run.plan.tables.items() if name not in summary["failed"])
    names = sorted(each.table_name for each in run.store.tables.by_version(list(versions)).values())
    return result_lines(summary, run.dataset, names, run.settings.review_url)


def _conclude(run: "Run", stage: Stage) -> Summary:
    """`edition` tells this output from another that the same run may write after its tasks are cleared."""
    from alligator_tasks.store.packing import digest

    try:
        summary = stage(run)
    except TablesFailedError as error:
        for line in _note(run, error.summary) if error.summary["tables"] else ():
            error.add_note(line)
        raise
    tell(result_label(summary), _note(run, summary))
    return summary | {"changed": run.is_news(bool(summary["written"])), "edition": digest(run.plan.tables)}


def run_stage(spec: PipelineSpec, stage: Stage, shard: Mapping[str, Any] | None) -> Summary | list[Summary]:
    """The first stage gives the shards to map over; the others give their summaries."""
    tune_process()
    from alligator_tasks.running.run import open_run

    context = get_current_context()
    dag, group = context["dag"], context["ti"].task_id.rpartition(f".{stage.name}.")[0]
    manual = context["dag_run"].run_type == "manual"
    with failing_clearly():
        triggered = triggered_settings(context["params"], [*dag.params, *context["task"].params])
        pipeline = spec.build(triggered, shard["of"] if shard else 1)
        _require_shared_database(pipeline.settings)
        # The examples' index is built on one worker's disk.
        if manual and not _remote_executors() and use_examples(pipeline):
            log.info('With no "Input" and no "Graph", this run links the bundled examples')
        with open_run(f"{dag.dag_id}:{context['run_id']}:{group}", pipeline) as run:
            if stage is STAGES[0]:
                refuse_copies(run.settings, spec.settings, run.store.tables.origins)
                return _shards(run, stage, manual)
            if stage is STAGES[-1]:
                return _conclude(run, stage)
            return stage(run, shard["index"]) if shard else stage(run)
