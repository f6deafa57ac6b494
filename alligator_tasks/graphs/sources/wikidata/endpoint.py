"""One address of a query service: what its refusals mean, and whether it is worth asking just now."""

import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime

from alligator_tasks.errors import GraphError, GraphUnavailableError
from alligator_tasks.graphs import sparql
from alligator_tasks.graphs.sources.wikidata.queries import BASE_QUERY, base_of
from alligator_tasks.graphs.sources.wikidata.rate_limits import Pace, PacedClient, PutOffError, TurnedAwayError
from alligator_tasks.graphs.sparql import BatchSize, Row, TooMuchError
from alligator_tasks.plumbing.http import BrokenOffError, Reply, retry_after
from alligator_tasks.settings import Settings
from alligator_tasks.store.budget import Outages
from alligator_tasks.store.store import Store

ANY_KIND = "any query"
_LEAST_REST = 300.0  # Seconds for which a service that has failed is left alone,
_REST_PER_SECOND_LOST = 10  # or longer, so that trying it again and again costs little of a run.
_MOST_TIME_OUTS = 8  # In a row. With fewer, one request may be to blame for all.
_NOT_YET_OPEN = b"unauthorized user-agent"
_BANNED = re.compile(rb"banned until ([\w:.-]+)")
_BAN_SECONDS = 24 * 3600.0


def _refused_for(reply: Reply) -> float:
    """Seconds. A 403 that names no ban is taken for a short one, since the user may mend its cause."""
    if not (ban := _BANNED.search(reply.body)):
        return max(retry_after(reply.headers), _LEAST_REST)
    with suppress(ValueError):
        return min(max(datetime.fromisoformat(ban[1].decode()).timestamp() - time.time(), _LEAST_REST), _BAN_SECONDS)
    return _BAN_SECONDS


class Endpoint:
    """A time-out counts only against its kind of query: an engine may be slow at one and quick at the others."""

    def __init__(self, url: str, name: str, pace: Pace, settings: Settings, store: Store) -> None:
        self._url, self.name = url, name
        self._client, self._outages = PacedClient(url, name, pace, settings, store), Outages(store.db)
        self.sizes: dict[str, BatchSize] = {}  # By kind.
        self.trouble = ""  # The latest.
        self._base, self._resting_until = "", defaultdict[str, float](float)
        self._time_outs, self._seconds_lost = Counter[str](), defaultdict[str, float](float)

    def is_resting(self, kind: str = ANY_KIND) -> bool:
        """After a failure that this client has met."""
        return max(self._resting_until[kind], self._resting_until[ANY_KIND]) > time.time()

    def wake(self) -> None:
        self._resting_until[ANY_KIND] = 0.0

    def has_failed_lately(self, kind: str) -> bool:
        """For any client that shares the database."""
        return bool(self._outages.lasting(f"{self._url} for {each}" for each in (kind, ANY_KIND)))

    def _rest(self, kind: str, trouble: str, seconds_lost: float) -> None:
        until = time.time() + max(_LEAST_REST, _REST_PER_SECOND_LOST * seconds_lost)
        self._resting_until[kind], self.trouble = until, trouble
        self._time_outs[kind], self._seconds_lost[kind] = 0, 0.0
        self._outages.note(f"{self._url} for {kind}", until)

    def _read(self, reply: Reply) -> list[Row]:
        if reply.status == 403 and _NOT_YET_OPEN in reply.body.lower():
            raise GraphError(f"{self.name} is not yet open to the public")
        if reply.status == 403:
            raise PutOffError("HTTP 403", _refused_for(reply))
        asks_to_wait = reply.status == 429 or (reply.status == 503 and "Retry-After" in reply.headers)
        if asks_to_wait and not sparql.gave_up(reply):
            raise PutOffError(f"HTTP {reply.status}", retry_after(reply.headers))
        return sparql.rows_of(reply, self.name)

    async def _ask(self, query: str) -> list[Row]:
        try:
            return await self._client.send(self._read, body=sparql.body_of(query), headers=sparql.HEADERS)
        except BrokenOffError as error:
            raise TooMuchError(f"{self.name} did not finish a query: {error}") from None

    def select(self, query: str, kind: str) -> list[Row]:
        """Raises TooMuchError for a time-out, and TurnedAwayError if we are throttled or banned."""
        start = time.monotonic()
        try:
            (rows,) = self._client.each([query], self._ask)
        except TurnedAwayError:
            raise
        except TooMuchError as error:
            self._time_outs[kind] += 1
            self._seconds_lost[kind] += time.monotonic() - start
            if self._time_outs[kind] >= _MOST_TIME_OUTS:
                self._rest(kind, str(error), self._seconds_lost[kind])
            raise
        except GraphError as error:
            self._rest(ANY_KIND, str(error), time.monotonic() - start)
            raise
        self._time_outs[kind], self._seconds_lost[kind] = 0, 0.0
        return rows

    def base(self) -> str:
        """How its IRIs begin. Asking also shows that it works: an empty service would find no name, and not say so."""
        if not self._base:
            start, trouble = time.monotonic(), f"{self.name} holds no Wikibase"
            try:
                self._base = base_of(self._select_twice(BASE_QUERY))
            except TooMuchError as error:
                trouble = str(error)
            if not self._base:
                self._rest(ANY_KIND, trouble, time.monotonic() - start)
                raise GraphUnavailableError(trouble)
        return self._base

    def _select_twice(self, query: str) -> list[Row]:
        """For one that cannot be made smaller, and may have timed out by chance."""
        with suppress(TooMuchError):
            return self.select(query, ANY_KIND)
        return self.select(query, ANY_KIND)

    def close(self) -> None:
        self._client.close()
