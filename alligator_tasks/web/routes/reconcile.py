"""The reconciliation service over HTTP. It is an application of its own, with no route to a stored table."""

import logging
from typing import Annotated, Literal
from urllib.parse import unquote

from fastapi import FastAPI, Form, HTTPException, Query, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse

from alligator_tasks.errors import InputError, NotFoundError, SettingsError
from alligator_tasks.linking.text.mentions import LONGEST_NAME
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.reconciliation import messages, preview
from alligator_tasks.reconciliation.replies import Reply
from alligator_tasks.reconciliation.service import Reconciler
from alligator_tasks.settings import Settings
from alligator_tasks.web.middleware import add_handlers

log = logging.getLogger(__name__)
_PAGE_HEADERS = {"Content-Security-Policy": preview.POLICY}


def _batch(text: str) -> dict[str, messages.Query]:
    queries = messages.decode("queries", text, dict[str, messages.Query])
    if len(queries) > messages.MOST_QUERIES:
        raise HTTPException(413, f"A batch may have {messages.MOST_QUERIES} queries at most")
    return queries


def _answer(reconciler: Reconciler, request: Request, queries: str | None, extend: str | None) -> Reply:
    try:
        if queries is not None:
            return reconciler.reconcile(_batch(queries))
        if extend is not None:
            return reconciler.extend(messages.decode("extend", extend, messages.Extension))
        if request.method == "POST":
            raise InputError("Send a form with the field `queries` or `extend`, which holds JSON")
    except (InputError, SettingsError) as error:
        log.warning("Reconciliation: %s", printable(str(error)))  # OpenRefine does not show its user why.
        raise
    return reconciler.manifest(str(request.url.replace(query="")).rstrip("/"))


def _id_text(request: Request) -> str:
    """All that follows `id=`, since OpenRefine encodes neither an id's & nor its +."""
    return unquote(request.scope["query_string"].removeprefix(b"id="))


def _entity_page(reconciler: Reconciler, entity_id: str) -> HTMLResponse:
    try:
        return HTMLResponse(reconciler.entity_page(entity_id), headers=_PAGE_HEADERS)
    except NotFoundError as error:
        return HTMLResponse(preview.page(str(error)), 404, _PAGE_HEADERS)


def reconciliation_app(reconciler: Reconciler, settings: Settings) -> FastAPI:
    """The guard has checked the key."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)

    @app.get("/{key}")
    @app.get("/{key}/")
    def get(request: Request, queries: str | None = None, extend: str | None = None) -> Reply:
        return _answer(reconciler, request, queries, extend)

    @app.post("/{key}")
    @app.post("/{key}/")
    def post(
        request: Request, queries: Annotated[str | None, Form()] = None, extend: Annotated[str | None, Form()] = None
    ) -> Reply:
        return _answer(reconciler, request, queries, extend)

    @app.get("/{key}/suggest/{kind}")
    def suggest(
        kind: Literal["entity", "type", "property"],
        prefix: Annotated[str, Query(max_length=LONGEST_NAME)] = "",
        cursor: Annotated[int, Query(ge=0)] = 0,
    ) -> Reply:
        return reconciler.suggest(kind, prefix, cursor)

    @app.get("/{key}/properties")
    def propose(type: str = "", limit: Annotated[int | None, Query(ge=0)] = None) -> Reply:
        return reconciler.propose(type, limit)

    @app.get("/{key}/entity")
    def entity(request: Request) -> HTMLResponse:
        return _entity_page(reconciler, _id_text(request))

    @app.get("/{key}/preview")
    def entity_preview(request: Request) -> HTMLResponse:
        if (text := _id_text(request)).endswith(preview.END):
            return _entity_page(reconciler, text.removesuffix(preview.END))
        return HTMLResponse(preview.page(""), headers=_PAGE_HEADERS)

    add_handlers(app, settings)
    app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"])
    return app
