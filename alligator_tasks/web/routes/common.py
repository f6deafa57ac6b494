"""What all routes share."""

import json
from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from alligator_tasks.jobs.service import Service
from alligator_tasks.jobs.state import TableState
from alligator_tasks.review.mention_index import Filter
from alligator_tasks.web.schemas import Fault, FilterOutcome, Index, PathName, Score

TABLE = "/datasets/{dataset}/tables/{table}"
ForExcel = Annotated[bool, Query(description="CSV that Excel opens with its accents, and with no cell as a formula.")]
_FAULTS = {
    400: "The input or the cursor is wrong, or the name is taken.",
    401: "The token is missing or wrong.",
    404: "There is no such dataset, table or cell.",
    409: "The table or the server is not in a state for this.",
    413: "The request is over the size limit.",
    422: "The request has the wrong shape.",
    502: "The graph refuses the server.",
    503: "The database or the graph cannot be reached.",
}


def strict_json(text: bytes | str) -> Any:
    """Unlike the standard library, this refuses NaN and half characters, which no answer could carry."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise json.JSONDecodeError(str(error), "", 0) from None


class _Request(Request):
    async def json(self) -> Any:
        return strict_json(await self.body())


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return handler


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag],
        route_class=_Route,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the OpenAPI page: the guard does the checking.
        responses={status: {"model": Fault, "description": text} for status, text in _FAULTS.items()},
    )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


def _state(service: TheService, dataset: PathName, table: PathName) -> TableState:
    return service.state(dataset, table)


TheTable = Annotated[TableState, Depends(_state)]


async def _filter(
    outcome: Annotated[FilterOutcome | None, Query(description="Only rows with such a cell.")] = None,
    text: Annotated[str, Query(description="Only rows with this in a cell, or in the name or id of a link.")] = "",
    column: Annotated[Index | None, Query(description="Only the cells of this column count.")] = None,
    min_score: Annotated[Score | None, Query(description="Only undecided links with this score or more.")] = None,
) -> Filter:
    return Filter(outcome, text, column, min_score)


TheFilter = Annotated[Filter, Depends(_filter)]


def attachment(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"}
