"""The stages as an Airflow task group, and the DAG around it."""

import itertools
from contextlib import suppress
from datetime import timedelta
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, TaskGroup, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from alligator_tasks.airflow.form import link_params
from alligator_tasks.airflow.in_error import accepted, dag_in_error
from alligator_tasks.airflow.pages import dag_page, introduction
from alligator_tasks.airflow.tasks import LABEL, Config, PipelineSpec, has_examples, run_stage, tell
from alligator_tasks.discovery import FALLBACK_SCHEDULE, dag_id_of
from alligator_tasks.errors import PipelineError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.running.stages import STAGES, Stage, Summary

RETRIES = {"retries": 3, "retry_delay": timedelta(seconds=15), "retry_exponential_backoff": 2.0}
_ASSET_PREFIX = "asset:"
# Cut to the width of Airflow's column.
_SHARD_LABEL = "{{ task.op_kwargs.shard.label | truncate(240, true) }}"


def _stage_task(spec: PipelineSpec, stage: Stage) -> Any:
    def execute(shard: dict[str, Any] | None = None) -> Any:
        return run_stage(spec, stage, shard)

    options: dict[str, Any] = {
        "task_id": f"{stage.function}_{spec.pipeline_class.pipeline_name}",
        "map_index_template": LABEL,
    }
    if stage.per_shard:
        options |= {"map_index_template": _SHARD_LABEL, "max_active_tis_per_dagrun": spec.parallel_shards}
        if spec.settings.pool:
            options["pool"] = spec.settings.pool
    return task(show_return_value_in_logs=False, **options)(execute)


def _why_not_to_publish(asset: Asset, summary: Summary) -> str | None:
    """Airflow's own record says what this run has announced before, if its tasks have been cleared."""
    if not summary["changed"]:
        return "the output is as it was"
    context = get_current_context()
    events = context["inlet_events"][asset].after(context["dag_run"].run_after.isoformat())
    run = context["dag"].dag_id, context["run_id"]
    own = [each.extra or {} for each in events if (each.source_dag_id, each.source_run_id) == run]
    return (
        "this run has announced its output already"
        if own and own[-1].get("edition") == summary.get("edition")
        else None
    )


def _publish_task(name: str) -> Any:
    asset = Asset(f"linked_{name}")

    # A task of its own, because one that succeeds always announces its outlets.
    @task(task_id=f"publish_{name}", inlets=[asset], outlets=[asset], map_index_template=LABEL)
    def publish(summary: Summary) -> None:
        """Updates the Asset. It is skipped if the output is as it was, or if this run has announced it already."""
        if reason := _why_not_to_publish(asset, summary):
            tell(message := f"Nothing to announce: {reason}")
            raise AirflowSkipException(message)
        get_current_context()["outlet_events"][asset].extra = {
            key: value for key, value in summary.items() if key != "changed"
        }

    return publish


def create_pipeline_taskgroup(
    dag: DAG, pipeline_class: type[DataPipeline], configparam: Config = None, **kwargs: Any
) -> TaskGroup:
    """The six stages of a pipeline, which publish the Asset `linked_<pipeline>` when its output changes.

    `configparam` holds settings that the class may override, and `kwargs` override the class. Both go to its
    constructor, inside each task.
    """
    pipeline_class.check_definition()
    spec, name = PipelineSpec(pipeline_class, configparam, kwargs), pipeline_class.pipeline_name
    retries = {key: value for key, value in RETRIES.items() if key not in dag.default_args}
    default_args: Any = retries | dict(pipeline_class.default_args)
    with dag, TaskGroup(f"{name}_dataset_pipeline_task_group", default_args=default_args) as group:
        tasks: list[Any] = []
        for stage in STAGES:
            with TaskGroup(stage.name):
                operator = _stage_task(spec, stage)
                tasks.append(operator.expand(shard=tasks[0]) if stage.per_shard else operator())
        tasks.append(_publish_task(name)(tasks[-1]))
        tasks.append(EmptyOperator(task_id=f"complete_{name}", trigger_rule="none_failed_min_one_success"))
        for earlier, later in itertools.pairwise(tasks):
            earlier >> later
        # The group succeeds with its output, whether or not there was anything to publish.
        tasks[-3] >> tasks[-1]
    return group


def schedule_options(schedule: Any) -> dict[str, Any]:
    """A DAG's arguments. "asset:NAME" stands for that Asset, so that a pipeline need not import Airflow."""
    if schedule is None:
        # Pausing would only leave its triggers waiting.
        return {"schedule": None, "is_paused_upon_creation": False}
    if isinstance(schedule, str) and schedule.startswith(_ASSET_PREFIX):
        schedule = [Asset.ref(name=schedule.removeprefix(_ASSET_PREFIX))]
    return {"schedule": schedule, "catchup": False, "max_active_runs": 1}


def _link_dag(pipeline_class: type[DataPipeline], configparam: Config, kwargs: dict[str, Any]) -> DAG:
    pipeline_class.check_definition()
    settings = PipelineSpec(pipeline_class, configparam, kwargs).settings
    with_examples = has_examples(pipeline_class) and not (settings.input or settings.graph)
    with DAG(
        dag_id_of(pipeline_class),
        description=" ".join(introduction(pipeline_class).partition("\n\n")[0].split()),
        doc_md=dag_page(pipeline_class, settings, with_examples),
        params=link_params(settings, with_examples),
        tags={"alligator"},
        auto_register=False,
        **schedule_options(pipeline_class.schedule),
    ) as dag:
        start = EmptyOperator(task_id="init")
        (
            start
            >> create_pipeline_taskgroup(dag, pipeline_class, configparam, **kwargs)
            >> EmptyOperator(task_id="finish")
        )
    return accepted(dag)


def create_link_dag(pipeline_class: type[DataPipeline], configparam: Config = None, **kwargs: Any) -> DAG:
    """The DAG `link_<pipeline>`, with its trigger form and the pipeline's schedule.

    If the pipeline has a mistake in it, it is a DAG that fails and names the mistake.
    """
    try:
        return _link_dag(pipeline_class, configparam, kwargs)
    except PipelineError as error:
        message = str(error)
    except Exception as error:
        message = str(PipelineError.of(pipeline_class.pipeline_name, f"{type(error).__name__}: {error}"))
    dag_id, schedule = dag_id_of(pipeline_class), pipeline_class.schedule
    with suppress(Exception):
        return dag_in_error(dag_id, message, **schedule_options(schedule))
    return dag_in_error(dag_id, message, **schedule_options(FALLBACK_SCHEDULE))
