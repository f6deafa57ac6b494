"""What every request passes: the token or key, the size limit, the headers, and failures as HTTP answers."""

import secrets
from urllib.parse import unquote

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alligator_tasks.errors import AlligatorError, GraphError, InputError, NotFoundError, SettingsError
from alligator_tasks.jobs.workers import cause_of
from alligator_tasks.settings import Settings

PAGE, DOCS, RECONCILE = "/review", "/docs", "/reconcile"
_OPEN = (PAGE, DOCS, "/openapi.json")  # The same for everybody, and without data.
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_RECONCILE_BYTES = 2_000_000
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def _routable(raw_path: bytes) -> str:
    """The path with an encoded slash still encoded, so that it stays part of its name."""
    return "/".join(unquote(each).replace("%", "%25").replace("/", "%2F") for each in raw_path.split(b"/"))


def _is_under(path: str, start: str) -> bool:
    return path == start or path.startswith(f"{start}/")


def _confine(headers: MutableHeaders, path: str) -> None:
    headers.setdefault("Content-Security-Policy", _DOCS_POLICY if path == DOCS else _POLICY)
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Cache-Control"] = "private, no-cache"
    if _is_under(path, RECONCILE):
        headers["Access-Control-Allow-Origin"] = "*"  # On a refusal too, so that a client's page can tell why.
        headers["Referrer-Policy"] = "no-referrer"  # The key is in the URL.


class Guard:
    """It runs before a body is read, so that a stranger cannot make the server store one.

    The token opens the API. The key opens the reconciliation service, and nothing else.
    """

    def __init__(self, app: ASGIApp, token: str, key: str, max_bytes: int) -> None:
        self._app, self._token, self._key, self._max_bytes = app, token.encode(), key.encode(), max_bytes

    def _limit(self, path: str) -> tuple[int, str]:
        """The most bytes, and what is said of more."""
        if _is_under(path, RECONCILE):
            return _RECONCILE_BYTES, f"The request is over the limit of {_RECONCILE_BYTES:,} bytes"
        return (
            self._max_bytes,
            f"The request is over the limit of {self._max_bytes:,} bytes (ALLIGATOR_MAX_UPLOAD_BYTES)",
        )

    def _without_key(self, path: str) -> ASGIApp | None:
        key = path.removeprefix(RECONCILE)[1:].partition("/")[0]
        if secrets.compare_digest(key.encode(), self._key):
            return None
        return JSONResponse({"detail": f"Use the URL that the server printed at its start: {RECONCILE}/<key>"}, 401)

    def _without_token(self, path: str, headers: Headers) -> ASGIApp | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode("latin-1"), self._token):
            return None
        if path == "/" and "text/html" in headers.get("accept", ""):
            return RedirectResponse(f"{PAGE[1:]}/")
        detail = "Send the server's token as the header `Authorization: Bearer <token>`"
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        path, headers = scope["path"], Headers(scope=scope)
        if any(_is_under(path, each) for each in _OPEN):
            return None
        if refusal := self._without_key(path) if _is_under(path, RECONCILE) else self._without_token(path, headers):
            return refusal
        most, too_large = self._limit(path)
        return JSONResponse({"detail": too_large}, 413) if int(headers.get("content-length", 0)) > most else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, received = _routable(scope["raw_path"]), 0
        scope, (most, too_large) = {**scope, "path": path}, self._limit(path)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, too_large)
            return message

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                _confine(MutableHeaders(scope=message), path)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, counted, confined)


def _status(error: AlligatorError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, InputError | SettingsError):
        return 400
    # What remains without a cause outside is a table that another run replaced meanwhile.
    return 503 if error.transient else 502 if isinstance(error, GraphError) else 409


def add_handlers(app: FastAPI, settings: Settings) -> None:
    @app.exception_handler(AlligatorError)
    def known(_: Request, error: AlligatorError) -> JSONResponse:
        return JSONResponse({"detail": cause_of(error, settings)}, _status(error))

    @app.exception_handler(RequestValidationError)
    def misshapen(_: Request, error: RequestValidationError) -> JSONResponse:
        # Without FastAPI's echo of the input, which may be a whole table.
        faults = [{name: each[name] for name in ("loc", "msg", "type")} for each in error.errors()[:20]]
        return JSONResponse({"detail": faults}, 422)
