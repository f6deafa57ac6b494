"""The review queue, decisions, and the corrections that they become."""

import codecs
from collections.abc import Iterable
from typing import Annotated

import msgspec
from fastapi import Path, Query, Response

from alligator_tasks.errors import ConflictError
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.mentions import LONGEST_NAME
from alligator_tasks.tables.corrections import corrections_csv
from alligator_tasks.web import schemas, views
from alligator_tasks.web.routes.common import TABLE, ForExcel, TheService, TheTable, attachment, new_router
from alligator_tasks.web.schemas import Cursor, Limit
from alligator_tasks.web.views import View

router = new_router("review")
Place = Annotated[int, Path(ge=0)]


def _corrections(given: Iterable[schemas.Correction]) -> list[Correction]:
    return [Correction(**each.model_dump()) for each in given]


@router.get(f"{TABLE}/queue", response_model=schemas.Queue)
def read_queue(
    service: TheService, state: TheTable, limit: Limit = 10, cursor: Cursor = None, column: int | None = None
) -> View:
    """Cells and members without a decision, the least certain first. Equal ones with one answer form a group."""
    first, review = views.first_after(cursor), service.review(state.results())
    decided, remaining, doubt = review.decisions(), 0, 0.0
    page: dict[int, View] = {}
    for place, group in review.queue.open_groups(decided):
        at, text = group.value
        if column in (None, at):
            remaining, doubt = remaining + 1, doubt + group.doubt
            if place >= first and len(page) < limit:
                page[place] = {"idColumn": at, "text": text, "rows": group.rows, "doubt": round(group.doubt, 4)}
    return {
        "version": review.stored.version,
        "remaining": remaining,
        "doubt": round(doubt, 1),
        "pending": len({spot for spot, _ in decided.items() ^ review.queue.applied.items()}),
        "data": list(page.values()),
        "pagination": views.pagination(list(page)),
    }


@router.get(f"{TABLE}/cells/{{row}}/{{column}}", response_model=schemas.CellReview)
def read_cell(service: TheService, state: TheTable, row: Place, column: Place) -> View:
    """A cell's candidates with their evidence, and its row as it stands."""
    review = service.review(state.results())
    rows, links = review.slice_with(row, column)
    table, own = review.stored.table, links.by_cell().get((row, column))
    cell = own and views.cell(table, rows.cells[row - rows.first], own, links, review.next_member(own))
    (corrected,) = review.corrected([(rows, links)])
    return next(views.rows(table, *corrected, [row])) | {"cell": cell}


@router.post(f"{TABLE}/decisions", status_code=201, response_model=schemas.Decided)
def decide(service: TheService, state: TheTable, decision: schemas.Decision) -> View:
    """Says what some cells are, or one member of their lists. It is stored as corrections that name them by content."""
    stored = state.results()
    if decision.version not in (None, stored.version):
        raise ConflictError(f'"{state.name}" has been linked again since; load its queue afresh')
    added, replaced = service.review(stored).decide(decision.idColumn, decision.rows, decision.id or "", decision.text)
    return {"undo": msgspec.to_builtins({"remove": added, "add": replaced})}


@router.get(f"{TABLE}/corrections", response_model=schemas.Corrections)
def read_corrections(service: TheService, state: TheTable) -> View:
    """Oldest first. Every later run of this table on this graph applies them, from wherever it is started."""
    held, others = service.corrections(state)
    return {"data": msgspec.to_builtins(held), "withheld": msgspec.to_builtins(others)}


@router.get(f"{TABLE}/corrections.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def download_corrections(service: TheService, state: TheTable, excel: ForExcel = False) -> Response:
    """As a file for `alligator link --corrections`."""
    content = codecs.BOM_UTF8 * excel + corrections_csv(state.name, service.corrections(state)[0])
    return Response(content, headers=attachment(f"{state.name}.corrections.csv"), media_type="text/csv")


@router.patch(f"{TABLE}/corrections", status_code=204)
def change_corrections(service: TheService, state: TheTable, change: schemas.Change) -> None:
    """Removes some corrections, and then adds some."""
    service.change_corrections(state, _corrections(change.remove), _corrections(change.add))


@router.get("/search", response_model=schemas.Entities)
def search(service: TheService, text: Annotated[str, Query(max_length=LONGEST_NAME)], limit: Limit = 10) -> View:
    """Entities of the server's graph by name, allowing for typos, by identifier or by id."""
    found = service.search.search(text, limit)
    return {"data": [views.entity(each.entity, iter(each.types.values())) for each in found]}
