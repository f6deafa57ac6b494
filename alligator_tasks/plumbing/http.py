"""Many HTTP requests at once, for callers on any thread, under one limit and one retry policy."""

import asyncio
import functools
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, TypeVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type
from yarl import URL

from alligator_tasks.errors import GraphError, GraphUnavailableError
from alligator_tasks.settings import Settings

ATTEMPTS = 5
_LONGEST_WAIT = 120.0
_FLAKY_ROUNDS = 3
R = TypeVar("R")
T = TypeVar("T")


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class PassingFaultError(Exception):
    """Worth another attempt, after at least `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.wait = wait


class BrokenOffError(PassingFaultError):
    """The server was reached, but its answer came too late or not whole."""


def retry_after(headers: Mapping[str, str]) -> float:
    """Seconds, from a number or an HTTP date. Zero if it is neither."""
    if (text := headers.get("Retry-After", "")).strip().isdecimal():
        return float(text)
    with suppress(ValueError):
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0.0)
    return 0.0


_FAULTS = (PassingFaultError, msgspec.DecodeError)


def _proxy(origin: URL) -> str | None:
    """As the usual variables say. A proxy elsewhere cannot reach this machine's loopback."""
    host = origin.host or ""
    is_loopback = host in ("localhost", "::1") or host.startswith("127.")
    return None if is_loopback or proxy_bypass(f"{host}:{origin.port}") else getproxies().get(origin.scheme)


class HttpClient:
    """Errors name the service and the kind of fault, never a URL or a reply: those may hold a token."""

    def __init__(self, service: str, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._recoveries = 0
        self._proxy = functools.cache(_proxy)  # It reads the whole environment, which is too much for each request.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()
        self._slots = asyncio.Semaphore(settings.http_session_limit)
        self._session = self.wait(self._open())

    async def _open(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._settings.http_session_ssl_verify),
            timeout=aiohttp.ClientTimeout(total=self._settings.http_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def send(self, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        """One attempt: a GET, or a POST if there is a body. `url` is already encoded."""
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                target := URL(url, encoded=True),
                proxy=self._proxy(target.origin()) if target.absolute else None,
                data=body,
                headers=headers,
                allow_redirects=False,  # A redirect could carry the token to another host.
            ) as response:
                return Reply(response.status, response.headers, await response.read())
        except aiohttp.ClientConnectorCertificateError:
            raise GraphError(f"The TLS certificate of {self._service} is not trusted") from None
        except TimeoutError:
            raise BrokenOffError("no answer in time") from None
        except aiohttp.ClientPayloadError:
            raise BrokenOffError("an answer that broke off") from None
        except aiohttp.ClientConnectorError:
            raise PassingFaultError("cannot connect") from None
        except aiohttp.ClientError as error:
            raise PassingFaultError(type(error).__name__) from None

    def each(self, requests: Sequence[R], attempt: Callable[[R], Awaitable[T]]) -> list[T]:
        """The result of `attempt` for each request. The first lasting failure ends them all."""
        return self.wait(self._each(requests, attempt)) if requests else []

    async def _each(self, requests: Sequence[R], attempt: Callable[[R], Awaitable[T]]) -> list[T]:
        results: dict[int, T] = {}
        queue = enumerate(requests)

        async def work() -> None:
            for place, request in queue:
                # The slot is held through the back-off, so a struggling server gets less load.
                async with self._slots:
                    results[place] = await self._persist(request, attempt)

        workers = [asyncio.create_task(work()) for _ in range(min(len(requests), self._settings.http_session_limit))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return [results[place] for place in range(len(requests))]

    def _gives_up(self, state: RetryCallState) -> bool:
        # Of thousands of requests to a flaky server, a few fail five times by chance alone. So once
        # other requests have recovered from faults, one that has used its attempts gets them again.
        return state.attempt_number >= ATTEMPTS * (_FLAKY_ROUNDS if self._recoveries > 1 else 1)

    def _backoff(self, state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "wait", 0.0)
        return min(
            max(asked, self._settings.http_backoff * 2 ** ((state.attempt_number - 1) % ATTEMPTS)), _LONGEST_WAIT
        )

    async def _persist(self, request: R, attempt: Callable[[R], Awaitable[T]]) -> T:
        """Setting up retries takes a third as long as a request, so that waits for the first fault."""
        try:
            return await attempt(request)
        except _FAULTS as fault:
            faults = [fault]

        async def again() -> T:
            if faults:
                raise faults.pop()
            return await attempt(request)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_FAULTS), stop=self._gives_up, wait=self._backoff, reraise=True
        )
        try:
            result: T = await retrying(again)
        except _FAULTS as fault:
            cause = fault if isinstance(fault, PassingFaultError) else "a reply that is not the expected JSON"
            attempts = retrying.statistics["attempt_number"]
            raise GraphUnavailableError(f"{self._service} failed {attempts} times in a row: {cause}") from None
        self._recoveries += 1
        return result

    async def _close(self) -> None:
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await self._session.close()

    def close(self) -> None:
        self.wait(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
