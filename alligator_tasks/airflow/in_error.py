"""The DAG of a pipeline that has a mistake in it.

Airflow stops every DAG of a file that has an import error, and all link DAGs come from one file. So whatever
Airflow would refuse is found here first, and becomes a DAG of the same id that fails and says why.
"""

import logging
from typing import Any

from airflow.executors.executor_loader import ExecutorLoader
from airflow.sdk import DAG, conf, get_parsing_context, task
from airflow.sdk.exceptions import AirflowFailException
from airflow.serialization.serialized_objects import DagSerialization

from alligator_tasks.discovery import IN_ERROR

log = logging.getLogger(__name__)
_LONGEST_DESCRIPTION = 1000


def is_needed(dag_id: str) -> bool:
    """Each task parses its DAG's file again, and has no use for the other DAGs."""
    context = get_parsing_context()
    return not context.task_id or context.dag_id == dag_id


def _is_known_to_serialize(dag: DAG) -> bool:
    """Trying would take most of a short task's time, and Airflow starts a task only from a DAG that it has stored."""
    return not is_needed(dag.dag_id) or get_parsing_context().task_id in dag.task_ids


def accepted(dag: DAG) -> DAG:
    """Raises what Airflow would. Otherwise it registers the DAG, which was made with `auto_register=False`."""
    dag.validate()
    if IN_ERROR in dag.tags or not _is_known_to_serialize(dag):  # One in error may have its pipeline's faulty schedule.
        DagSerialization.to_dict(dag)
    if not conf.getboolean("core", "multi_team", fallback=False):  # A team may have executors of its own.
        for name in {each.executor for each in dag.tasks if each.executor}:
            ExecutorLoader.lookup_executor_name_by_str(name)
    dag.auto_register = True
    with dag:
        return dag


def dag_in_error(dag_id: str, message: str, **schedule: Any) -> DAG:
    @task(retries=0)
    def report_mistake() -> None:
        log.error("%s", message)
        raise AirflowFailException(message)

    with DAG(
        dag_id,
        dag_display_name=f"{dag_id} ({IN_ERROR})",
        description=message[:_LONGEST_DESCRIPTION],
        doc_md="Every run fails until this is mended:\n\n" + "".join(f"    {line}\n" for line in message.splitlines()),
        tags={"alligator", IN_ERROR},
        auto_register=False,
        **schedule,
    ) as dag:
        report_mistake()
    return accepted(dag)
