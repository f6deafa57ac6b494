"""Failures as HTTP answers: always `{"detail": ...}`, and never with a secret."""

from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from alligator_tasks.errors import AlligatorError, GraphError, InputError, NotFoundError, SettingsError
from alligator_tasks.settings import SECRETS, Settings


def _status(error: AlligatorError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, InputError | SettingsError):
        return 400
    # What remains without a cause outside is a table that another run replaced meanwhile.
    return 503 if error.transient else 502 if isinstance(error, GraphError) else 409


def cause_of(error: Exception, settings: Settings) -> str:
    """One line for a client. Other people's exceptions may quote anything, so the secrets are taken out."""
    if isinstance(error, AlligatorError):
        return " ".join(str(error).splitlines())
    cause = " ".join(f"{type(error).__name__}: {error}".splitlines())
    for secret in (*(getattr(settings, name) for name in SECRETS), urlsplit(settings.mongo_uri or "").password):
        cause = cause.replace(secret, "***") if secret else cause
    return cause


def add_handlers(app: FastAPI, settings: Settings) -> None:
    @app.exception_handler(AlligatorError)
    def known(_: Request, error: AlligatorError) -> JSONResponse:
        return JSONResponse({"detail": cause_of(error, settings)}, _status(error))

    @app.exception_handler(RequestValidationError)
    def misshapen(_: Request, error: RequestValidationError) -> JSONResponse:
        # Without FastAPI's echo of the input, which may be a whole table.
        faults = [{name: each[name] for name in ("loc", "msg", "type")} for each in error.errors()[:20]]
        return JSONResponse({"detail": faults}, 422)
