"""Making, listing and withdrawing decisions."""

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.jobs.service import Service
from alligator_tasks.jobs.state import TableState
from alligator_tasks.review.deciding import Change, Decider, Mentions, Seen
from alligator_tasks.review.mention_index import Filter
from alligator_tasks.review.snapshot import DecidedGroup
from alligator_tasks.web import review_schemas, views
from alligator_tasks.web.routes.common import TABLE, TheService, TheTable, new_router
from alligator_tasks.web.schemas import Cursor, Limit
from alligator_tasks.web.views import View

router = new_router("review")
_Place = tuple[str, int, str, str]  # Of a group in the list: it keeps its meaning when others come and go.


def _decider(service: Service, state: TableState, version: str | None) -> Decider:
    return Decider(service.review(state.results(version)))


def _mentions(given: review_schemas.Mentions) -> Mentions:
    return Mentions(given.idColumn, given.rows, given.text)


def _store(service: Service, state: TableState, given: review_schemas.Withdrawal, entity_id: str | None) -> View:
    seen = Seen((given.seen.id or "") if given.seen.decided else None) if given.seen else None
    return views.undo(_decider(service, state, given.version).decide(_mentions(given), entity_id, seen))


@router.post(f"{TABLE}/decisions", status_code=201, response_model=review_schemas.Decided)
def decide(service: TheService, state: TheTable, decision: review_schemas.Decision) -> View:
    """Says what some cells are, or one member of their lists. It is stored as corrections that name them by content."""
    return _store(service, state, decision, decision.id or "")


@router.post(f"{TABLE}/decisions/withdraw", response_model=review_schemas.Decided)
def withdraw(service: TheService, state: TheTable, withdrawal: review_schemas.Withdrawal) -> View:
    """Leaves these cells to the linker again. Other cells keep their decisions."""
    return _store(service, state, withdrawal, None)


@router.post(f"{TABLE}/decisions/all", status_code=201, response_model=review_schemas.AllDecided)
def decide_all(service: TheService, state: TheTable, bulk: review_schemas.BulkDecision) -> View:
    """Accepts the links of the undecided cells that fit a filter, or says that they are none."""
    wanted = Filter(**bulk.filter.model_dump())
    count, change = _decider(service, state, bulk.version).decide_all(wanted, bulk.action == "accept", bulk.revision)
    return views.undo(change) | {"cells": count}


@router.get(f"{TABLE}/decisions/all", response_model=review_schemas.Batches)
def list_batches(service: TheService, state: TheTable) -> View:
    """Each time that all of a filter's cells were decided, the latest first, with the way to take that back."""
    data = [
        views.undo(Change(each.corrections, []))
        | {"time": each.time, "action": "accept" if each.accepted else "reject", "corrections": len(each.corrections)}
        for each in _decider(service, state, None).batches()
    ]
    return {"data": data}


@router.post(f"{TABLE}/decisions/lookup", response_model=review_schemas.Standings)
def look_up_decisions(service: TheService, state: TheTable, question: review_schemas.StandingsQuestion) -> View:
    """Changes nothing. For each group of cells, its rows in parts that have the same decision, or none."""
    decider = _decider(service, state, question.version)
    parts = (decider.standing(_mentions(each), question.by_row) for each in question.groups)
    return {"data": [[{"rows": rows, "answer": views.answer(answer)} for rows, answer in own] for own in parts]}


def _place(group: DecidedGroup) -> _Place:
    return group.time.isoformat(timespec="microseconds"), *group.value, group.answer.id


@router.get(f"{TABLE}/decisions", response_model=review_schemas.DecidedGroups)
def list_decisions(
    service: TheService, state: TheTable, limit: Limit = 10, cursor: Cursor = None, column: int | None = None
) -> View:
    """Equal cells with the same answer form a group. The latest come first."""
    try:
        last = msgspec.json.decode(views.name_after(cursor), type=_Place) if cursor else None
    except msgspec.MsgspecError:
        raise InputError(views.MALFORMED) from None
    groups = [each for each in service.review(state.results()).snapshot().groups if column in (None, each.value.column)]
    page = [each for each in groups if not last or _place(each) < last][:limit]
    data = [
        {"idColumn": column, "text": text, "rows": rows, "answer": views.answer(answer), "time": time}
        for time, (column, text), answer, rows in page
    ]
    cursors = [msgspec.json.encode(_place(each)).hex() for each in page[-1:]]
    return {"total": len(groups), "data": data, "pagination": views.pagination(cursors)}
