"""The review queue, what a reviewer is shown of a cell, and the corrections."""

import codecs
from collections.abc import Iterable
from typing import Annotated

import msgspec
from fastapi import Path, Query, Response

from alligator_tasks.corrections.file import corrections_csv
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.text.mentions import LONGEST_NAME
from alligator_tasks.review.deciding import Change
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.web import review_schemas, views
from alligator_tasks.web.routes.common import TABLE, ForExcel, TheFilter, TheService, TheTable, attachment, new_router
from alligator_tasks.web.schemas import Cursor, Limit
from alligator_tasks.web.views import View

router = new_router("review")
_MOST_COMPARED = 50
SearchText = Annotated[str, Query(max_length=LONGEST_NAME)]
Place = Annotated[int, Path(ge=0)]


def _corrections(given: Iterable[review_schemas.Correction]) -> list[Correction]:
    return [Correction(**each.model_dump()) for each in given]


@router.get(f"{TABLE}/queue", response_model=review_schemas.Queue)
def read_queue(
    service: TheService, state: TheTable, limit: Limit = 10, cursor: Cursor = None, column: int | None = None
) -> View:
    """Cells and members without a decision, the least certain first. Equal ones with one answer form a group."""
    review = service.review(state.results())
    snapshot = review.snapshot()
    page = review.version.queue.page(snapshot.decisions, column, views.first_after(cursor), limit)
    return {
        "version": review.stored.version,
        "remaining": page.remaining,
        "doubt": round(page.doubt, 1),
        "pending": snapshot.pending,
        "data": list(map(views.group, page.groups.values())),
        "pagination": views.pagination(list(page.groups)),
    }


@router.get(f"{TABLE}/cells/{{row}}/{{column}}", response_model=review_schemas.CellReview)
def read_cell(service: TheService, state: TheTable, row: Place, column: Place) -> View:
    """A cell's candidates with their evidence, and its row as it stands."""
    review = service.review(state.results())
    table, links = review.stored.table, review.offered_in_full(row, column)
    ((rows, corrected),) = review.corrected([review.version.slice_with(row, column)])
    cells, own = rows.cells[row - rows.first], links.cells
    cell = views.cell(table, cells, own, links, review.next_member(own)) if own else None
    return next(views.rows(table, rows, corrected, [row])) | {"cell": cell}


@router.get(f"{TABLE}/cells/{{row}}/{{column}}/facts", response_model=review_schemas.Facts)
def read_facts(
    service: TheService,
    state: TheTable,
    row: Place,
    column: Place,
    ids: Annotated[list[str], Query(alias="id", max_length=_MOST_COMPARED)],
) -> View:
    """What the graph says of some entities, compared with the cell's row. It takes as long as the graph does."""
    found = service.review(state.results()).facts(row, column, ids)
    return {"data": {key: [each._asdict() | {"idColumn": each.column} for each in own] for key, own in found.items()}}


@router.get(f"{TABLE}/scores", response_model=review_schemas.Scores)
def read_scores(service: TheService, state: TheTable, wanted: TheFilter) -> View:
    """How many undecided cells fit a filter, and how the scores of their links are spread."""
    review = service.review(state.results())
    snapshot = review.snapshot()
    spread = review.version.index.spread(wanted, snapshot.standings)._asdict()
    return {"version": review.stored.version, "revision": snapshot.revision, "pending": snapshot.pending} | spread


@router.get(f"{TABLE}/corrections", response_model=review_schemas.Corrections)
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
def change_corrections(service: TheService, state: TheTable, change: review_schemas.Change) -> None:
    """Removes some corrections, and then adds some."""
    service.change_corrections(
        state, Change(_corrections(change.add), _corrections(change.remove)), change.unless_changed
    )


def _found(search: EntitySearch, text: str, limit: int) -> View:
    return {"data": [views.entity(each.entity, iter(each.types.values())) for each in search.search(text, limit)]}


@router.get("/search", response_model=review_schemas.Entities)
def search(service: TheService, text: SearchText, limit: Limit = 10) -> View:
    """Entities of the server's graph by name, allowing for typos, by identifier or by id."""
    return _found(service.search, text, limit)


@router.get(f"{TABLE}/search", response_model=review_schemas.Entities)
def search_tables_graph(service: TheService, state: TheTable, text: SearchText, limit: Limit = 10) -> View:
    """The same, in the graph that is chosen for the table."""
    return _found(service.search_for(state.results()), text, limit)
