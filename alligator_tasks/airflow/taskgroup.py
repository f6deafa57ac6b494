"""The stages as an Airflow task group, and the DAG around it."""

import inspect
import itertools
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Param, TaskGroup, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from alligator_tasks.errors import AlligatorError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.settings import NAMES, Settings
from alligator_tasks.stages import STAGES, Stage, Summary

Config = Settings | Mapping[str, Any] | None


def _operator(stage: Stage, pipeline_class: type[DataPipeline], config: Config, kwargs: dict[str, Any]) -> Any:
    def execute(shard: dict[str, Any] | None = None) -> Summary:
        from alligator_tasks.run import open_run

        context = get_current_context()
        params = {name: value for name, value in context["params"].items() if name in NAMES and value is not None}
        run_id = f"{context['dag'].dag_id}:{context['run_id']}:{pipeline_class.pipeline_name}"
        try:
            with open_run(run_id, pipeline_class(config, **kwargs | params)) as run:
                return stage(run, shard["index"]) if shard else stage(run)
        except AlligatorError as error:
            if error.transient:
                raise
            raise AirflowFailException(str(error)) from None

    name = f"{stage.function}_{pipeline_class.pipeline_name}"
    if stage is STAGES[0]:
        return task(task_id=name)(lambda: execute()["shards"])
    return task(task_id=name, multiple_outputs=False)(execute)


def create_pipeline_taskgroup(
    dag: DAG, pipeline_class: type[DataPipeline], configparam: Config = None, **kwargs: Any
) -> TaskGroup:
    """The six stages of a pipeline. `configparam` and `kwargs` go to its constructor, inside each task."""
    name = pipeline_class.pipeline_name
    with dag, TaskGroup(f"{name}_dataset_pipeline_task_group") as group:
        tasks: list[Any] = []
        for stage in STAGES:
            with TaskGroup(stage.name):
                operator = _operator(stage, pipeline_class, configparam, kwargs)
                tasks.append(operator.expand(shard=tasks[0]) if stage.per_shard else operator())
        tasks.append(EmptyOperator(task_id=f"complete_{name}"))
        for earlier, later in itertools.pairwise(tasks):
            earlier >> later
    return group


def create_link_dag(pipeline_class: type[DataPipeline]) -> DAG:
    params = {name: Param(None, type=["null", "string"]) for name in ("input", "output", "graph")}
    params["shards"] = Param(None, type=["null", "integer"])
    with DAG(
        f"link_{pipeline_class.pipeline_name}",
        schedule=None,
        catchup=False,
        params=params,
        doc_md=inspect.getdoc(pipeline_class),
        default_args={"retries": 2, "retry_delay": timedelta(seconds=30)},
    ) as dag:
        (
            EmptyOperator(task_id="init")
            >> create_pipeline_taskgroup(dag, pipeline_class)
            >> EmptyOperator(task_id="finish")
        )
    return dag
