"""The application, and the server that runs it."""

import ipaddress
import logging
import re
import secrets
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from alligator_tasks import __version__
from alligator_tasks.candidates.probing import ner_model
from alligator_tasks.errors import SettingsError
from alligator_tasks.jobs.service import Service
from alligator_tasks.jobs.uploads import remove_leftovers
from alligator_tasks.reconciliation.service import Reconciler
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import Interface, speaking_to
from alligator_tasks.store.store import open_store
from alligator_tasks.web.middleware import DOCS, PAGE, RECONCILE, Guard, add_handlers
from alligator_tasks.web.routes import audit, datasets, decisions, groups, lists, review, tables
from alligator_tasks.web.routes.reconcile import reconciliation_app

log = logging.getLogger(__name__)
_KEY = re.compile(r"[A-Za-z0-9_-]+")


def _reconcile_key(settings: Settings) -> str:
    if not (key := settings.reconcile_key):
        return secrets.token_urlsafe(24)
    if key == settings.api_token:
        raise SettingsError("ALLIGATOR_RECONCILE_KEY is the same as ALLIGATOR_API_TOKEN, and so would open every table")
    if not _KEY.fullmatch(key):
        raise SettingsError("ALLIGATOR_RECONCILE_KEY is part of a URL, so it may hold only letters, digits, _ and -")
    return key


def create_app(service: Service, token: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        remove_leftovers()
        service.workers.start()
        yield
        service.workers.close()

    app = FastAPIOffline(
        title="alligator-tasks",
        summary="Links the cells of tables to a knowledge graph.",
        description=f"A request may have {service.settings.max_upload_bytes:,} bytes at most.",
        version=__version__,
        lifespan=lifespan,
        docs_url=DOCS,
        redoc_url=None,
        static_url=f"{DOCS}/static",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.reconcile_key = service, _reconcile_key(service.settings)
    for module in (datasets, lists, tables, review, decisions, groups, audit):
        app.include_router(module.router)
    app.mount(PAGE, StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.mount(RECONCILE, reconciliation_app(Reconciler(service.settings, service.store), service.settings))
    add_handlers(app, service.settings)
    app.add_middleware(Guard, token=token, key=app.state.reconcile_key, max_bytes=service.settings.max_upload_bytes)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise SettingsError(f"Cannot listen on {host}, port {port}: {cause}; --port 0 takes any free port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(settings: Settings, listener: socket.socket, takes_uploads: bool = True) -> None:
    """Until the process is told to end."""
    host, port = listener.getsockname()[:2]
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    token = settings.api_token or secrets.token_urlsafe(24)
    with open_store(settings) as store, speaking_to(Interface.SERVER):
        service = Service(settings, store, takes_uploads)
        app = create_app(service, token)
        if service.upload_refusal:
            log.warning("Uploads are off. %s", service.upload_refusal)
        else:
            service.search.identity_if_any()  # A wrong graph should stop the start, not each upload.
            threading.Thread(target=ner_model, daemon=True).start()
        if not ipaddress.ip_address(host).is_loopback:
            log.warning("Other machines can reach this server. It speaks plain HTTP, so put a TLS proxy in front")
        # The token is in the fragment, which a browser sends to no server.
        page = f"{url}{PAGE}/" if settings.api_token else f"{url}{PAGE}/#token={token}"
        log.info("Review tables at %s\nThe API is described at %s%s", page, url, DOCS)
        if settings.graph:
            key = "$ALLIGATOR_RECONCILE_KEY" if settings.reconcile_key else app.state.reconcile_key
            log.info("In OpenRefine, add the reconciliation service %s%s/%s", url, RECONCILE, key)
        log.info("Ctrl-C ends it.")
        # A request takes turns with the linking threads several times, and would wait 5 ms for each.
        sys.setswitchinterval(0.001)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=10)
        uvicorn.Server(config).run([listener])
