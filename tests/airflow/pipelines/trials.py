"""Pipelines for the tests that use a real scheduler."""

import signal
from typing import ClassVar

from alligator_tasks import DataPipeline


class Inbox(DataPipeline):
    """Whatever arrives in the inbox."""

    pipeline_name = "inbox"
    schedule = "* * * * *"


class Follower(DataPipeline):
    pipeline_name = "follower"
    files_dir = "inbox"
    schedule = "asset:linked_inbox"
    output = "none"


class Fragile(DataPipeline):
    """The first try of every stage dies by kill -9 after it has begun to write."""

    pipeline_name = "fragile"
    default_args: ClassVar = {"retry_delay": 1, "retry_exponential_backoff": 0}

    def __init__(self, *arguments, **options):
        from airflow.sdk import get_current_context

        from tests.faults.trap import signal_at

        super().__init__(*arguments, **options)
        instance = get_current_context()["ti"]
        if instance.try_number == 1 and instance.map_index < 1:
            signal_at(2 if "count_frequencies" in instance.task_id else 3, signal.SIGKILL)
