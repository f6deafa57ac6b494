"""Uploading a table, following its run, and reading its results."""

import io
import json
from collections.abc import Collection, Iterator
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pydantic
from fastapi import Depends, Form, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.registry import graph_name
from alligator_tasks.jobs.graphs import LIST
from alligator_tasks.jobs.relinking import reading_of
from alligator_tasks.jobs.service import Service
from alligator_tasks.jobs.state import TableState
from alligator_tasks.jobs.uploads import packed_rows, safe_file_name, scratch_folder
from alligator_tasks.output.formats.export import MEDIA_TYPES, export, write_for_spreadsheet
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.review.mention_index import Filter
from alligator_tasks.review.properties import offered
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.running.changes import changes_of
from alligator_tasks.settings import EMPTY_GRAPH
from alligator_tasks.store.choices import Setup
from alligator_tasks.web import schemas, views
from alligator_tasks.web.routes.common import (
    TABLE,
    ForExcel,
    TheFilter,
    TheService,
    TheTable,
    attachment,
    new_router,
    strict_json,
)
from alligator_tasks.web.schemas import ColumnClasses, Cursor, Limit, NewPathName
from alligator_tasks.web.views import View

router = new_router("tables")
_RELINK_HINTS = {"adopt_corrections", "confirm_corrections", "column_types", "new_ids", "keep_matches"}
_SETUP = {"graph", "synonyms"}
_DOWNLOADS: dict[str, Any] = {media_type: {} for media_type in (*MEDIA_TYPES.values(), "application/json")}


def _accepted(dataset: str, names: list[str], message: str = "The table is stored, and will be linked") -> View:
    return {"message": message, "datasetName": dataset, "tableName": names[0], "tableNames": names}


def _hints(settings: dict[str, Any], classes: ColumnClasses | None) -> dict[str, Any]:
    return settings | ({"target_columns": given} if classes and (given := classes.given()) else {})


async def _body(request: Request) -> bytes:
    return await request.body()


def _field(name: str, text: str | None, shape: Any) -> Any:
    """A form field that holds JSON."""
    try:
        return pydantic.TypeAdapter(shape).validate_python(strict_json(text or "{}"))
    except json.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON: {error.msg}") from None
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, (name, *fault['loc'])))}: {fault['msg']}") from None


@router.post("/dataset/{dataset}/table/json", status_code=201, response_model=schemas.Accepted)
def upload_rows(
    service: TheService, dataset: NewPathName, table: schemas.JsonTable, body: Annotated[bytes, Depends(_body)]
) -> View:
    """Stores the table, and links it in the background."""
    content = packed_rows(table.header, body)
    hints = _hints(table.settings, table.classified_columns)
    return _accepted(dataset, service.upload(dataset, table.table_name, io.BytesIO(content), None, hints, table.graph))


@router.post("/dataset/{dataset}/table/csv", status_code=201, response_model=schemas.Accepted)
def upload_file(
    service: TheService,
    dataset: NewPathName,
    table_name: Annotated[schemas.Name, Query()],
    file: UploadFile,
    column_classification: Annotated[str | None, Form(description="JSON, as `classified_columns`.")] = None,
    settings: Annotated[str | None, Form(description='JSON, such as `{"delimiter": ";"}`.')] = None,
    graph: Annotated[str | None, Form(description="`list:NAME`, or `none`. Without it, the server's own.")] = None,
) -> View:
    """Stores the file, and links it in the background. It may have any format that `alligator link` reads."""
    classes = _field("column_classification", column_classification, ColumnClasses | None)
    hints = _hints(_field("settings", settings, dict[str, Any]), classes)
    return _accepted(
        dataset, service.upload(dataset, table_name, file.file, safe_file_name(file.filename), hints, graph)
    )


def _rows(review: TableReview, wanted: Collection[int]) -> list[View]:
    slices = review.corrected(review.version.slices_with(wanted))
    return [row for own, links in slices for row in views.rows(review.stored.table, own, links, wanted)]


def _filtered(review: TableReview, wanted: Filter, first: int, limit: int) -> View:
    index, standings = review.version.index, review.snapshot().standings
    numbers, places = index.find(wanted, standings)
    start = int(np.searchsorted(numbers, first))
    page = numbers[start : start + limit]
    rows: dict[int, View] = {int(row["idRow"]): row | {"fitting": []} for row in _rows(review, set(page.tolist()))}
    for row, column, member in map(index.spot, places[np.isin(standings.mentions["row"][places], page)].tolist()):
        rows[row]["fitting"].append({"idColumn": column, "member": member or None})
    before = int(numbers[start - limit - 1]) if start > limit else None
    return {"rows": list(rows.values()), "fitting": {"rows": len(numbers), "before": start, "previous_cursor": before}}


@router.get(TABLE, response_model=schemas.Rows, response_model_exclude_unset=True)
def read_rows(
    service: TheService, state: TheTable, wanted: TheFilter, limit: Limit = 10, cursor: Cursor = None
) -> View:
    """Rows in order, each with its entity cells' candidates. They have none until the table is linked."""
    first, found = views.first_after(cursor), dict[str, Any](rows=[])
    if (stored := state.shown) and wanted != Filter():
        found = _filtered(service.review(stored), wanted, first, limit)
    elif stored:
        found["rows"] = _rows(service.review(stored), range(first, min(first + limit, stored.table.total_rows)))
    data = {"datasetName": state.dataset, "tableName": state.name, "header": state.header, "status": state.status}
    return {
        "data": data | views.annotations(state.linked) | found,
        "pagination": views.pagination([row["idRow"] for row in found["rows"]]),
    }


@router.get(f"{TABLE}/status", response_model=schemas.Table)
def read_status(service: TheService, state: TheTable) -> View:
    """Its progress or the cause of its failure, and its column classes, types (CTA) and relations (CPA)."""
    return views.table(state, service.catalog, service.counts(state))


def _graph_name(service: Service, state: TableState, setup: Setup) -> str | None:
    if setup.graph:
        return None if setup.graph == EMPTY_GRAPH else setup.graph.removeprefix(LIST)
    entity_list = state.linked.produced_by.get("list") if state.linked else None
    return entity_list["name"] if entity_list else graph_name(service.settings)


@router.get(f"{TABLE}/reading", response_model=schemas.Reading)
def read_reading(service: TheService, state: TheTable) -> View:
    """How its file was read, what it is linked to, and how. A relink can change these."""
    setup = service.setup_of(state.dataset, state.name, state.linked)
    switches = {name: bool(state.hints.get(name)) for name in ("new_ids", "keep_matches")}
    return (
        reading_of(state, service.jobs)
        | msgspec.to_builtins(setup)
        | switches
        | {"graph_name": _graph_name(service, state, setup)}
    )


@router.get(f"{TABLE}/properties", response_model=schemas.OfferedProperties)
def read_properties(service: TheService, state: TheTable, column: schemas.Index) -> View:
    """Those that the column's matches have, with some of their values."""
    review = service.review(state.results())
    with review.search.retriever() as retriever:
        examples, found = offered(review, column, retriever.graph)
    return {"examples": examples, "data": [each._asdict() for each in found]}


@router.put(f"{TABLE}/added-columns", status_code=204)
def choose_added_columns(service: TheService, state: TheTable, chosen: schemas.AddedColumns) -> None:
    """Properties of the matches, which every download of the table then has as columns."""
    service.add_columns(state.results(), {str(column): ids for column, ids in chosen.add_columns.items() if ids})


@router.get(f"{TABLE}/download", response_class=Response, responses={200: {"content": _DOWNLOADS}})
def download(
    service: TheService,
    state: TheTable,
    format: Literal["csv", "xlsx", "parquet", "ttl", "nt", "json", "new-entities.csv", "changes.csv"] = "csv",
    excel: ForExcel = False,
) -> Response:
    """The table as `alligator link` writes it, with every correction so far; `json` gives its annotations."""
    stored = state.results()
    review = service.review(stored)
    assert stored.outcome
    table = LinkedTable(state.name, stored, stored.outcome, review.corrected(review.all_slices()))
    table.changes = partial(changes_of, service.store, stored)
    if format == "json":
        content = msgspec.json.format(msgspec.json.encode(table.annotations()))
        return Response(content, headers=attachment(f"{state.name}.annotations.json"), media_type="application/json")
    # Written first, so that a failure is an error rather than half a file. Once open, it needs no name.
    with scratch_folder() as folder, service.additions(stored) as table.additions:
        path = folder / f"table.{format}"
        if excel and format == "csv":
            write_for_spreadsheet(table, path)
        else:
            export(table, path, format, service.settings.rdf_base)
        headers = attachment(f"{state.name}.{format}") | {"Content-Length": str(path.stat().st_size)}
        file = path.open("rb")

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(1 << 20), b"")

    return StreamingResponse(chunks(), headers=headers, media_type=MEDIA_TYPES[format.rpartition(".")[2]])


@router.post(f"{TABLE}/relink", status_code=202, response_model=schemas.Accepted)
def relink(service: TheService, state: TheTable, options: schemas.Relink | None = None) -> View:
    """Links the table again, so that its corrections also inform their rows and columns. Also retries a failure."""
    options = options or schemas.Relink.model_validate({})
    asked = options.model_dump(include=_RELINK_HINTS, exclude_defaults=True)
    file_options = options.file.model_dump() if options.file else None
    hints, chosen = _hints(asked, options.classified_columns), options.model_dump(include=_SETUP, exclude_unset=True)
    service.relink(state, hints, options.change_graph, options.version, file_options, chosen)
    return _accepted(state.dataset, [state.name], "The table will be linked again")


@router.delete(TABLE, status_code=204)
def delete_table(service: TheService, state: TheTable) -> None:
    """With its rows, links and corrections. A run that is under way is stopped."""
    service.delete(state.dataset, state.name)
