"""Entity lists that people upload, to link their tables to."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from alligator_tasks.errors import ConflictError
from alligator_tasks.jobs.uploads import safe_file_name
from alligator_tasks.store.choices import UploadedList
from alligator_tasks.web.routes.common import TheService, new_router
from alligator_tasks.web.schemas import Name, PathName
from alligator_tasks.web.views import View

router = new_router("lists")


class ListColumns(BaseModel):
    model_config = ConfigDict(extra="forbid")
    id_column: str | None = Field(None, description="The header of its ids. Null has it detected.")
    label_column: str | None = Field(None, description="That of its names, or several: `First+Last`.")


class EntityList(ListColumns):
    name: str
    file_name: str
    header: list[str]
    created_at: datetime
    error: str | None = Field(description="Why it cannot be used yet, as when its columns have to be chosen.")


class EntityLists(BaseModel):
    data: list[EntityList]


def _view(of: UploadedList) -> View:
    return {name: getattr(of, name) for name in EntityList.model_fields}


@router.post("/lists", status_code=201, response_model=EntityList)
def upload_list(service: TheService, file: UploadFile, name: Annotated[Name | None, Query()] = None) -> View:
    """A table is linked to it with the graph `list:NAME`. A list of the same name is replaced."""
    if service.upload_refusal:
        raise ConflictError(service.upload_refusal)
    return _view(service.graphs.add(file.file, safe_file_name(file.filename), name))


@router.get("/lists", response_model=EntityLists)
def list_lists(service: TheService) -> View:
    """In the order of their names."""
    return {"data": list(map(_view, service.graphs.lists.every()))}


@router.patch("/lists/{name}", response_model=EntityList)
def choose_list_columns(service: TheService, name: PathName, columns: ListColumns) -> View:
    """Says which of its columns hold the ids and the names."""
    return _view(service.graphs.choose_columns(name, columns.id_column, columns.label_column))


@router.delete("/lists/{name}", status_code=204)
def delete_list(service: TheService, name: PathName) -> None:
    """The tables that are linked to it keep their links."""
    service.graphs.delete(name)
    service.store.db.erase()
