"""How a table's file was read, and the job that reads an uploaded one again in another way."""

import json
from collections.abc import Mapping
from typing import Any

from alligator_tasks.errors import ConflictError
from alligator_tasks.retrieval.hints import find_column
from alligator_tasks.settings import Reach, offered
from alligator_tasks.settings.declared import READING
from alligator_tasks.store.jobs import Job, Jobs
from alligator_tasks.web.state import TableState

FILE_OPTIONS = ("header_row", "encoding", "delimiter")
_OF_FILES = [name for name, setting in offered(Reach.API).items() if setting.group is READING and name != "read_as"]
# Another header makes other columns and rows of the file.
_OF_CELLS = ("target_columns", "column_types", "correct_qids", "target_rows")


def _upload_job(state: TableState, jobs: Jobs) -> Job | None:
    """None for a table that did not come as a file."""
    job = state.job if state.job and state.job.upload else jobs.kept_upload(state.dataset, state.name)
    return job if job and job.upload and job.upload.file_name else None


def reading_of(state: TableState, jobs: Jobs) -> dict[str, Any]:
    job, notes = _upload_job(state, jobs), state.shown.produced_by.get("read_as", {}) if state.shown else {}
    given = json.loads(job.hints) if job else {}
    types = state.hints.get("column_types", {}) if state.header else {}
    return {
        "file_name": job.upload.file_name if job and job.upload else None,
        "given": {name: given.get(name) for name in FILE_OPTIONS},
        "found": {name: notes.get(name) for name in FILE_OPTIONS},
        "column_types": {
            find_column(state.name, state.header, column): [ids] if isinstance(ids, str) else ids
            for column, ids in types.items()
        },
    }


def rereading(state: TableState, jobs: Jobs, options: Mapping[str, Any]) -> Job:
    if not (job := _upload_job(state, jobs)):
        raise ConflictError(f'The server does not have the file of "{state.name}"; set these options where it is read')
    of_file = {name: value for name, value in json.loads(job.hints).items() if name in _OF_FILES}
    others = {name: value for name, value in state.hints.items() if name not in (*_OF_CELLS, "read_as")}
    # `encoding` alone passes over a file that is valid UTF-8.
    forced = {job.upload.file_name: {"encoding": options["encoding"]}} if job.upload and options["encoding"] else {}
    hints = json.dumps(others | of_file | dict(options) | {"read_as": forced})
    return Job(dataset_name=state.dataset, table_name=state.name, hints=hints, upload=job.upload)
