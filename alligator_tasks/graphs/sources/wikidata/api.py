"""The Action API of Wikidata or another Wikibase, called with the manners that Wikimedia asks for."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import quote, urlencode, urlsplit

import aiohttp
import msgspec

from alligator_tasks import __version__
from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity
from alligator_tasks.plumbing.http import HttpClient, PassingFaultError, Reply
from alligator_tasks.settings import Settings
from alligator_tasks.store.budget import Budget, Lease
from alligator_tasks.store.store import Store

log = logging.getLogger(__name__)
R = TypeVar("R")
T = TypeVar("T")
IN_FLIGHT = 3
PACE = 0.95  # Of the limit, since requests do not arrive as evenly as they are sent.
_MAXLAG = 5
_NOTABLE_WAIT = 10.0
_THROTTLES = ("maxlag", "ratelimited", "readonly", "cirrussearch-too-busy-error")
_FAULTS = ("internal_api_error", "cirrussearch-backend-error", "search-error")
_CONTACT = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+\.\S+|User:\S")


class _Error(msgspec.Struct):
    code: str
    info: str = ""
    id: str = ""


class _Match(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Hit(msgspec.Struct):
    id: str
    match: _Match | None = None


class _Page(msgspec.Struct):
    title: str


class _Query(msgspec.Struct):
    search: list[_Page]


class ApiEntity(WikibaseEntity):
    id: str = ""  # For a redirect, the target's.
    missing: str | bool | None = None


class Answer(msgspec.Struct):
    """The fields of every reply that we ask for."""

    error: _Error | None = None
    search: list[_Hit] | None = None
    query: _Query | None = None
    entities: dict[str, ApiEntity] | None = None


read_answer = msgspec.json.Decoder(Answer).decode


def user_agent(contact: str | None) -> str:
    if not contact or not _CONTACT.search(contact) or not contact.isprintable():
        raise SettingsError(
            "Wikidata asks its clients for a way to reach whoever runs them: "
            "give your e-mail address or URL as --wikidata-contact (or ALLIGATOR_WIKIDATA_CONTACT)"
        )
    text = quote(contact.strip(), safe=" !#$%&'*+,-./:;<=>?@[]^_~")
    return f"alligator-tasks/{__version__} ({text}) aiohttp/{aiohttp.__version__}"


def retry_after(text: str) -> float:
    """Seconds, from a number or an HTTP date. Zero if it is neither."""
    if text.strip().isdecimal():
        return float(text)
    with suppress(ValueError):
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0.0)
    return 0.0


class WikidataApi:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._url, self._settings = settings.wikidata_url, settings
        parts = urlsplit(self._url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or "@" in parts.netloc:
            raise SettingsError("wikidata_url must be the plain URL of an api.php, with no query or password")
        self._headers = {"User-Agent": user_agent(settings.wikidata_contact), "Accept-Encoding": "gzip"}
        self._service = f"Wikidata at {parts.netloc}"
        interval = 60 / (settings.wikidata_requests_per_minute * PACE)
        self._budget = Budget(store.db, parts.netloc, interval, IN_FLIGHT, settings.http_timeout + 5)
        self._http = HttpClient(self._service, settings.replace(http_session_limit=IN_FLIGHT))
        self._asking = asyncio.Lock()  # Only one of our requests at a time watches the budget.

    def each(self, requests: Sequence[R], attempt: Callable[[R], Awaitable[T]]) -> list[T]:
        return self._http.each(requests, attempt)

    async def _lease(self) -> Lease:
        async with self._asking:
            # Not on a thread: cancelled there, it could take a lease that nobody gives back.
            while not isinstance(granted := self._budget.take(), Lease):
                if granted > max(self._settings.wikidata_patience, 60 / PACE):
                    raise GraphUnavailableError(f"{self._service} has asked us to stay away for {granted:.0f} s more")
                await asyncio.sleep(granted + random.random() / 500)
            return granted

    def _read(self, reply: Reply) -> Answer | str:
        """The answer or, if the service is only putting us off, its reason."""
        if reply.status in (429, 503):
            return f"HTTP {reply.status}"
        if reply.status == 403:
            raise GraphError(f"{self._service} refused us (HTTP 403); check wikidata_contact")
        if reply.status == 408 or reply.status >= 500:
            raise PassingFaultError(f"HTTP {reply.status}")
        if reply.status != 200:
            moved = f", pointing to {target.partition('?')[0]}" if (target := reply.headers.get("Location")) else ""
            raise GraphError(f"{self._service} answered HTTP {reply.status}{moved}; check wikidata_url")
        answer = read_answer(reply.body)
        if (error := answer.error) is None or error.code == "no-such-entity":
            return answer
        if error.code in _THROTTLES:
            return error.code
        if error.code.startswith(_FAULTS):
            raise PassingFaultError(error.code)
        raise GraphError(f"{self._service} refused a request: {error.code}: {error.info[:200]}")

    async def call(self, parameters: Mapping[str, object]) -> Answer:
        """The only `error` that an answer can hold is no-such-entity."""
        url = f"{self._url}?{urlencode({**parameters, 'format': 'json', 'maxlag': _MAXLAG}, quote_via=quote)}"
        backoff, waited = max(10 * self._settings.http_backoff, 0.01), 0.0
        while True:
            lease, pause = await self._lease(), 0.0
            try:
                reply = await self._http.send(url, headers=self._headers)
                if isinstance(answer := self._read(reply), Answer):
                    return answer
                pause = retry_after(reply.headers.get("Retry-After", "")) or backoff
            finally:
                self._budget.give_back(lease, pause)
            backoff, waited = min(2 * backoff, max(backoff, 120)), waited + pause
            if waited > self._settings.wikidata_patience:
                raise GraphUnavailableError(
                    f"{self._service} puts us off ({answer}) for longer than wikidata_patience; run again later"
                )
            if pause >= _NOTABLE_WAIT:
                log.info("%s asks us to wait %.0f s (%s)", self._service, pause, answer)

    def close(self) -> None:
        self._http.close()
