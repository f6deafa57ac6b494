"""The base of the tests' HTTP servers."""

import asyncio
import threading

from aiohttp import web


class LoopbackServer:
    """Serves `routes` from a thread of its own."""

    def serve(self, routes, middlewares=(), ssl_context=None):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        port = asyncio.run_coroutine_threadsafe(self._start(routes, middlewares, ssl_context), self._loop).result()
        return f"http{'s' if ssl_context else ''}://127.0.0.1:{port}"

    async def _start(self, routes, middlewares, ssl_context):
        app = web.Application(client_max_size=20_000_000, middlewares=middlewares)
        app.add_routes(routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=ssl_context).start()
        return self._runner.addresses[0][1]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
