"""Real SPARQL engines on loopback: oxigraph, and Virtuoso for a second opinion."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pyoxigraph
import pytest
from aiohttp import web

from tests.support.loopback import LoopbackServer

JSON = "application/sparql-results+json"


def oxigraph(store):
    """An engine is a function from a query to a response."""

    def answer(query):
        try:
            body = store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        except SyntaxError as error:
            return web.Response(status=400, text=str(error))
        return web.Response(body=body, content_type=JSON)

    return answer


def loaded(*files):
    store = pyoxigraph.Store()
    for path in files:
        store.bulk_load(path=path)
    return store


def behind(url):
    """The engine at another loopback server."""

    def answer(query):
        request = urllib.request.Request(url, urllib.parse.urlencode({"query": query}).encode(), {"Accept": JSON})
        try:
            reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            own = {name: value for name, value in reply.headers.items() if name.startswith("X-S")}
            return web.Response(status=reply.status, body=reply.read(), headers=own, content_type=JSON)

    return answer


class SparqlServer(LoopbackServer):
    """If `fault(query)` returns a response, that is the answer."""

    def __init__(self, engine):
        self.engine, self.fault, self.queries = engine, None, []
        self.url = self.serve([web.post("/sparql", self._query)]) + "/sparql"

    async def _query(self, request):
        self.queries.append(query := (await request.post())["query"])
        response = self.fault(query) if self.fault else None
        return await asyncio.to_thread(self.engine, query) if response is None else response


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def virtuoso(folder, files=(), most_rows=1_000_000, buffers=20_000):
    """Yields the URL of a server with these RDF files. What an earlier one has loaded into `folder` is still there."""
    if not shutil.which("virtuoso-t") and not os.environ.get("CI"):
        pytest.skip("Virtuoso is not installed; scripts/test-services.sh installs it")
    (folder := Path(folder).resolve()).mkdir(parents=True, exist_ok=True)
    sql, http, files = f"127.0.0.1:{_free_port()}", f"127.0.0.1:{_free_port()}", [Path(f).resolve() for f in files]
    (folder / "virtuoso.ini").write_text(
        "[Database]\nDatabaseFile = v.db\nErrorLogFile = v.log\nTransactionFile = v.trx\nxa_persistent_file = v.pxa\n"
        f"[Parameters]\nServerPort = {sql}\nDisableUnixSocket = 1\nNumberOfBuffers = {buffers}\n"
        f"MaxDirtyBuffers = {buffers * 3 // 4}\nDirsAllowed = {', '.join({'.', *(str(f.parent) for f in files)})}\n"
        f"[HTTPServer]\nServerPort = {http}\nServerThreads = 4\n"
        f"[SPARQL]\nResultSetMaxRows = {most_rows}\nMaxQueryExecutionTime = 60\n"
    )
    with (folder / "out.log").open("w") as log:
        server = subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, stdout=log, stderr=log)
    try:
        while "Server online" not in (said := (folder / "out.log").read_text()):
            assert server.poll() is None, said
            time.sleep(0.1)
        if files:
            loads = "".join(f"ld_add('{path}', 'urn:graph'); " for path in files)
            script = (
                f"{loads}rdf_loader_run(); checkpoint; select 'failed', ll_error from load_list where ll_error <> '';"
            )
            said = subprocess.run(["isql-vt", sql, "dba", "dba", f"exec={script}"], capture_output=True, text=True)
            assert "\n0 Rows." in said.stdout and "*** Error" not in said.stderr, said
        yield f"http://{http}/sparql"
    finally:
        server.kill()
        server.wait()
