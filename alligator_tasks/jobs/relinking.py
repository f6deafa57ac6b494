"""The hints with which a table is linked again: after its columns get other classes, or its file other options."""

import json
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from alligator_tasks.candidates.hints import find_column, given_cells
from alligator_tasks.errors import ConflictError
from alligator_tasks.jobs.state import TableState
from alligator_tasks.linking.reading.wording import as_target_columns, column_classes
from alligator_tasks.linking.table import Table
from alligator_tasks.settings import Reach, offered
from alligator_tasks.settings.declared import READING
from alligator_tasks.store.jobs import Job, Jobs

_CLASSES = ("NE", "LIT", "IGNORED")
Identify = Callable[[int], Mapping[str, str]]  # What the graph says of a column's identifiers.
FILE_OPTIONS = ("header_row", "encoding", "delimiter")
_OF_FILES = [name for name, setting in offered(Reach.API).items() if setting.group is READING and name != "read_as"]
# Another header makes other columns and rows of the file.
_OF_CELLS = ("target_columns", "column_types", "correct_qids", "target_rows")


def _kept_roles(table: Table, kinds: Sequence[str], given: Container[int]) -> dict[str, Any]:
    """A column without one is read afresh."""
    columns, roles = table.columns, as_target_columns(table)["roles"]
    changed = {at for at, each in enumerate(columns) if each.kind != kinds[at]}
    newly_linked = [at for at in changed if kinds[at] == "NE"]

    def keeps(at: int) -> bool:
        column = columns[at]
        if column.role in ("latitude", "longitude"):
            pair = [at, *table.belonging_to(at, "longitude"), column.of]
            return not any(each in changed or each in given for each in pair if each is not None)
        # A plain value may turn out to be a part, an identifier or the kind of the new entities.
        return changed.isdisjoint((at, column.of)) and not (column.role == "value" and newly_linked)

    kept = {key: role for key, role in roles.items() if keeps(int(key))}
    for at in (at for at in newly_linked if columns[at].role == "identifier"):  # It no longer serves another column.
        role = "identifier" if columns[at].property else "name"
        kept[str(at)] = {"role": role, "property": columns[at].property, "codes": columns[at].codes}
    return kept


def _completed(role: Mapping[str, Any], column: int, identify: Identify) -> Mapping[str, Any]:
    """A person can say that a column holds identifiers without knowing their property."""
    is_open = role["role"] == "identifier" and not (role.get("property") or role.get("codes"))
    return {**role, **identify(column)} if is_open else role


def reclassified(name: str, table: Table, hints: Mapping[str, Any], identify: Identify) -> dict[str, Any]:
    """The hints that change with `target_columns`. Those about a column that is no longer linked would be refused."""

    def index(reference: str | int) -> int:
        return find_column(name, table.header, reference)

    targets = hints["target_columns"]
    if not any(targets[kind] for kind in _CLASSES):  # Roles alone leave the classes as they are.
        targets = targets | column_classes(table)
    named = {index(reference): kind for kind in _CLASSES for reference in targets[kind]}
    kinds = [named.get(at, targets["rest"]) for at in range(len(table.columns))]
    given = {index(reference): role for reference, role in targets["roles"].items()}
    roles = _kept_roles(table, kinds, given) | {str(at): _completed(role, at, identify) for at, role in given.items()}
    types = {key: ids for key, ids in hints.get("column_types", {}).items() if kinds[index(key)] == "NE"}
    answers = {
        key: ids
        for key, ids in hints.get("correct_qids", {}).items()
        if all(kinds[column] == "NE" for _, column in given_cells(name, table.header, {key: ids}))
    }
    return {"target_columns": targets | {"roles": roles}, "column_types": types, "correct_qids": answers}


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
