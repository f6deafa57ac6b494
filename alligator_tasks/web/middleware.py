"""What every request passes first: the token, the size limit, and the headers that confine the page."""

import secrets
from urllib.parse import unquote

from fastapi import HTTPException
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAGE, DOCS = "/review", "/docs"
_OPEN = (PAGE, DOCS, "/openapi.json")  # The same for everybody, and without data.
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def _routable(raw_path: bytes) -> str:
    """The path with an encoded slash still encoded, so that it stays part of its name."""
    return "/".join(unquote(each).replace("%", "%25").replace("/", "%2F") for each in raw_path.split(b"/"))


class Guard:
    """It runs before a body is read, so that a stranger cannot make the server store one."""

    def __init__(self, app: ASGIApp, token: str, max_bytes: int) -> None:
        self._app, self._token, self._max_bytes = app, token.encode(), max_bytes
        self._too_large = f"The request is over the limit of {max_bytes:,} bytes (ALLIGATOR_MAX_UPLOAD_BYTES)"

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        path, headers = scope["path"], Headers(scope=scope)
        if any(path == each or path.startswith(f"{each}/") for each in _OPEN):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode("latin-1"), self._token):
            if path == "/" and "text/html" in headers.get("accept", ""):
                return RedirectResponse(f"{PAGE[1:]}/")
            detail = "Send the server's token as the header `Authorization: Bearer <token>`"
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self._max_bytes:
            return JSONResponse({"detail": self._too_large}, 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope, received = {**scope, "path": _routable(scope["raw_path"])}, 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._max_bytes:
                raise HTTPException(413, self._too_large)
            return message

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _DOCS_POLICY if scope["path"] == DOCS else _POLICY
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "private, no-cache"
            await send(message)

        await (self._refusal(scope) or self._app)(scope, counted, confined)
