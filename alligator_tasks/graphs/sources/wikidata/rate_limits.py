"""What Wikimedia asks of a client: a way to reach its operator, a pace, and patience."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar
from urllib.parse import quote, urlsplit

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from alligator_tasks import __version__
from alligator_tasks.errors import GraphUnavailableError, SettingsError
from alligator_tasks.plumbing.http import HttpClient, Reply
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import called, option
from alligator_tasks.store.budget import Budget, Lease
from alligator_tasks.store.store import Store

log = logging.getLogger(__name__)
R = TypeVar("R")
T = TypeVar("T")
WIKIMEDIA = ("wikidata.org", "wikimedia.org", "wikipedia.org")
MARGIN = 0.95  # Of a limit, since requests do not arrive as evenly as they are sent.
_NOTABLE_WAIT, _LONGEST_BACKOFF = 10.0, 120.0
_PUT_OFF_COUNTS_FOR = 20 * 60.0  # Seconds, towards a ban.
_LONGEST_CONTACT = 400  # Wikimedia does not look into a User-Agent of over 512 bytes.
_CONTACT = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+\.\S+|User:\S")
# What Wikimedia's edge takes for a contact: an address whose host begins with a word that has a letter, and
# goes on with two letters; a URL; or a user's name in either of two forms.
_RECOGNISED = re.compile(
    r"[\w.+-]@[\w-]*[A-Za-z][\w-]*\.[A-Za-z]{2}|https?://[\w/.%-]"
    r"|\[\[[Uu]ser:[\w .()-]+]]|\([A-Za-z0-9]+:[A-Za-z0-9-]+; [Uu]ser:[\w .()-]+\)",
    re.ASCII,
)
_EXAMPLE = re.compile(
    r"(?:@|://)(?:[\w-]+\.)*(?:example\.(?:com|net|org|edu)|example|invalid|test|localhost)(?!\.?[\w-])", re.IGNORECASE
)


class PutOffError(Exception):
    """The service works, but wants us to come back later: after `wait` seconds, if it says."""

    def __init__(self, cause: str, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.wait = wait


class TurnedAwayError(GraphUnavailableError):
    """The service has put us off for longer than we wait."""


class Pace(NamedTuple):
    account: str  # Whose allowance it is.
    per_minute: int
    in_flight: int
    patience: float  # Seconds for which one request may be put off.
    after_slow: float = 0.0  # Seconds of rest after a request that took over one,
    after_error: float = 0.0  # after one that failed,
    after_patience: float = 0.0  # and after one that was put off for too long.
    most_put_off: int = 0  # If it bans those whom it has put off too often: after so many times, we stay away.


def is_wikimedia(url: str) -> bool:
    return f".{urlsplit(url).hostname}".rstrip(".").endswith(tuple(f".{each}" for each in WIKIMEDIA))


def user_agent(contact: str | None, url: str) -> str:
    ask = f"give your own e-mail address or URL as {option('wikidata_contact')} (or ALLIGATOR_WIKIDATA_CONTACT)"
    if not contact or not _CONTACT.search(contact) or not contact.isprintable():
        raise SettingsError(f"Wikidata asks its clients for a way to reach whoever runs them: {ask}")
    text = "(" + quote(contact.strip(), safe=" !#$%&'*+,-./:;<=>?@[]^_~") + ")"
    if is_wikimedia(url) and _EXAMPLE.search(text):
        raise SettingsError(f'"{contact}" is an example, whose allowance at Wikimedia is shared by everyone: {ask}')
    if is_wikimedia(url) and (len(text) > _LONGEST_CONTACT or not _RECOGNISED.search(text)):
        raise SettingsError(
            f'Wikimedia would not recognise "{contact}" as a contact, and allow only 10 requests a minute: '
            "give another e-mail address, a URL, or a user name in the form [[User:Name]]"
        )
    return f"alligator-tasks/{__version__} {text} aiohttp/{aiohttp.__version__}"


class PacedClient:
    """Every thread, process and worker that shares the database shares the pace."""

    def __init__(self, url: str, name: str, pace: Pace, settings: Settings, store: Store) -> None:
        self._url, self.name, self._pace = url, name, pace
        self._headers = {"User-Agent": user_agent(settings.wikidata_contact, url), "Accept-Encoding": "gzip"}
        self._first_backoff = max(10 * settings.http_backoff, 0.01)
        interval = 60 / (pace.per_minute * MARGIN)
        self._budget = Budget(store.db, pace.account, interval, pace.in_flight, settings.http_timeout + 5)
        self._http = HttpClient(name, settings.replace(http_session_limit=pace.in_flight))
        self._asking = asyncio.Lock()  # Only one of our requests at a time watches the budget.

    def each(self, requests: Sequence[R], attempt: Callable[[R], Awaitable[T]]) -> list[T]:
        """Retries the attempts that meet a passing fault."""
        return self._http.each(requests, attempt)

    async def _lease(self) -> Lease:
        async with self._asking:
            # Not on a thread: cancelled there, it could take a lease that nobody gives back.
            while not isinstance(granted := self._budget.take(), Lease):
                if granted > max(self._pace.patience, 60 / MARGIN):
                    raise TurnedAwayError(f"{self.name} has asked us to stay away for {granted:.0f} s more")
                await asyncio.sleep(granted + random.random() / 500)
            return granted

    def _pause(self, error: PutOffError, earlier: Sequence[float]) -> float:
        """Seconds for which nobody asks again. `earlier` are those of the same request."""
        pace, backoff = self._pace, min(self._first_backoff * 2 ** min(len(earlier), 20), _LONGEST_BACKOFF)
        pause = max(error.wait or backoff, pace.after_error)
        if pace.most_put_off and self._budget.count_refusal(_PUT_OFF_COUNTS_FOR) >= pace.most_put_off:
            return max(pause, _PUT_OFF_COUNTS_FOR)
        return max(pause, pace.after_patience) if sum(earlier) + pause > pace.patience else pause

    async def send(
        self, read: Callable[[Reply], T], query: str = "", body: bytes | None = None, headers: Mapping[str, str] = {}
    ) -> T:
        """`read` raises PutOffError to have the request sent again."""
        pauses: list[float] = []

        async def attempt() -> T:
            lease, pause = await self._lease(), self._pace.after_error
            start = time.monotonic()
            try:
                reply = await self._http.send(self._url + (query and f"?{query}"), body, {**self._headers, **headers})
                answer, pause = read(reply), 0.0
                return answer
            except PutOffError as error:
                pauses.append(pause := self._pause(error, pauses))
                if _NOTABLE_WAIT <= pause <= self._pace.patience:
                    log.info("%s asks us to wait %.0f s (%s)", self.name, pause, error)
                raise
            finally:
                self._budget.give_back(lease, max(pause, self._pace.after_slow * (time.monotonic() > start + MARGIN)))

        def is_too_long(_: RetryCallState) -> bool:
            return sum(pauses) > self._pace.patience

        try:  # The budget does the waiting, so that everyone waits.
            return await AsyncRetrying(retry=retry_if_exception_type(PutOffError), stop=is_too_long, reraise=True)(
                attempt
            )
        except PutOffError as error:
            raise TurnedAwayError(
                f"{self.name} puts us off ({error}) for longer than {called('wikidata_patience')}; run again later"
            ) from None

    def close(self) -> None:
        self._http.close()
