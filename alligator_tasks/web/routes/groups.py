"""The groups of cells that share a new id: seeing, splitting and merging them."""

from pydantic import BaseModel, ConfigDict, Field

from alligator_tasks.review.deciding import Mentions
from alligator_tasks.review.groups import Groups
from alligator_tasks.web import review_schemas, views
from alligator_tasks.web.routes.common import TABLE, TheService, TheTable, new_router
from alligator_tasks.web.schemas import Cursor, Limit, Pagination, Term, Version
from alligator_tasks.web.views import View

router = new_router("groups")
_MOST_SPELLINGS = 500


class Spelling(BaseModel):
    idColumn: int
    text: str
    values: dict[int, str] = Field(description="Of the columns that describe the thing, by their index.")
    rows: list[int]


class Group(Term):
    cells: int
    spellings: list[Spelling] = Field(description=f"The commonest first, and {_MOST_SPELLINGS} at most.")


class GroupList(BaseModel):
    total: int
    data: list[Group]
    pagination: Pagination


class Split(BaseModel):
    model_config = ConfigDict(extra="forbid")
    id: str
    leaving: list[review_schemas.Mentions] = Field(min_length=1, description="Each with its `text`.")
    version: Version = None


class Merge(BaseModel):
    model_config = ConfigDict(extra="forbid")
    ids: list[str] = Field(min_length=2, max_length=100)
    version: Version = None


class Regrouped(review_schemas.Decided):
    id: str = Field(description="That the cells which have moved have now.")


def _view(groups: Groups, group: int) -> View:
    own = groups.spellings(group)
    spellings = [each._asdict() | {"idColumn": each.column} for each in own[:_MOST_SPELLINGS]]
    return {
        "id": groups.id_of(group),
        "name": own[0].text,
        "cells": sum(len(e.rows) for e in own),
        "spellings": spellings,
    }


@router.get(f"{TABLE}/groups", response_model=GroupList)
def list_groups(service: TheService, state: TheTable, text: str = "", limit: Limit = 10, cursor: Cursor = None) -> View:
    """The largest first. With `text`, only those that have it in a row, or for their id."""
    groups, first = Groups(service.review(state.results())), views.first_after(cursor)
    page = (found := groups.find(text))[first : first + limit]
    places = list(range(first, first + len(page)))
    return {"total": len(found), "data": [_view(groups, each) for each in page], "pagination": views.pagination(places)}


@router.post(f"{TABLE}/groups/split", status_code=201, response_model=Regrouped)
def split_group(service: TheService, state: TheTable, split: Split) -> View:
    """Gives some of a group's cells an id of their own. It is stored as corrections."""
    leaving = [Mentions(each.idColumn, each.rows, each.text or "") for each in split.leaving]
    new_id, change = Groups(service.review(state.results(split.version))).split(split.id, leaving)
    return views.undo(change) | {"id": new_id}


@router.post(f"{TABLE}/groups/merge", status_code=201, response_model=Regrouped)
def merge_groups(service: TheService, state: TheTable, merge: Merge) -> View:
    """Gives all their cells the oldest of the ids. It is stored as corrections."""
    kept, change = Groups(service.review(state.results(merge.version))).merge(merge.ids)
    return views.undo(change) | {"id": kept}
