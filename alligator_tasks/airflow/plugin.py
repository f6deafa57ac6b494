"""An Airflow plugin. When a run ends, the scheduler puts what our tasks have left into the run's note."""

import sys
from collections.abc import Iterable
from typing import Any, ClassVar

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

from alligator_tasks.airflow import NOTE_KEY

_LONGEST_NOTE = 1000  # The width of Airflow's column.
_TASK_KEY = ("dag_id", "run_id", "task_id", "map_index")
_OURS = " \N{ZERO WIDTH SPACE}"  # Ends each of our lines, so that they can be replaced when a run is cleared.


def note_with(note: str, lines: Iterable[str]) -> str:
    """The user's own text, and as many whole lines as there is room for."""
    if _OURS in note:
        note = "\n".join(line for line in note.split("\n") if not line.endswith(_OURS)).rstrip()
    for line in dict.fromkeys(lines):
        if len(longer := f"{note}\n\n" * bool(note) + line + _OURS) <= _LONGEST_NOTE:
            note = longer
    return note


def _write_note(dag_run: Any) -> None:
    import sqlalchemy as sa
    from airflow.models.dagrun import DagRunNote
    from airflow.models.taskinstance import TaskInstance
    from airflow.models.xcom import XComModel

    # Not the run's session: it forbids a savepoint, without which an error here would stop the scheduler.
    if not (session := sa.inspect(dag_run).session):
        return
    connection = session.connection()
    with connection.begin_nested():
        asked = sa.select(XComModel.value).where(XComModel.dag_run_id == dag_run.id, XComModel.key == NOTE_KEY)
        # A task that was cleared, and has not run since, still has what it left before.
        same_task = (getattr(TaskInstance, each) == getattr(XComModel, each) for each in _TASK_KEY)
        asked = asked.join(TaskInstance, sa.and_(*same_task)).where(
            TaskInstance.state.in_(["success", "failed", "skipped"])
        )
        left = connection.scalars(asked.order_by(XComModel.timestamp)).all()
        own = DagRunNote.dag_run_id == dag_run.id
        found = connection.execute(sa.select(DagRunNote.content).where(own)).first()
        old = (found and found.content) or ""
        new = note_with(old, (line for each in left if isinstance(each, list) for line in each))
        if new != old:
            change = sa.update(DagRunNote).where(own) if found else sa.insert(DagRunNote).values(dag_run_id=dag_run.id)
            connection.execute(change.values(content=new))


@hookimpl
def on_dag_run_success(dag_run: Any, msg: str) -> None:
    _write_note(dag_run)


@hookimpl
def on_dag_run_failed(dag_run: Any, msg: str) -> None:
    _write_note(dag_run)


class AlligatorPlugin(AirflowPlugin):
    name = "alligator"
    listeners: ClassVar[list[Any]] = [sys.modules[__name__]]  # type: ignore[misc]
