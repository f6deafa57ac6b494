"""A step's failure, recorded in `error_logs` and on the tables that it leaves unfinished."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from alligator_tasks.errors import AlligatorError, StoreError, TablesFailedError
from alligator_tasks.running.run import Run
from alligator_tasks.store.database import across_restarts

T = TypeVar("T")


def perform(run: Run, task: str, step: Callable[[], T]) -> T:
    try:
        return across_restarts(step)
    except (InterruptedError, TablesFailedError, StoreError):  # If the database failed, there is nowhere to write.
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, AlligatorError) else f"{type(error).__name__}: {error}"
        with suppress(AlligatorError):
            run.store.names.release(run.id)
            run.store.work.log_error(run.id, task, cause)
            run.store.tables.set_failure(run.plan.pending, cause)
        raise
