"""Several query services that hold the same graph, tried in order and asked in parts that they can finish."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from alligator_tasks.errors import GraphError, GraphUnavailableError
from alligator_tasks.graphs.sources.wikidata.endpoint import ANY_KIND, Endpoint
from alligator_tasks.graphs.sources.wikidata.queries import Queries
from alligator_tasks.graphs.sources.wikidata.rate_limits import MARGIN, Pace, TurnedAwayError, is_wikimedia
from alligator_tasks.graphs.sources.wikidata.site import Site
from alligator_tasks.graphs.sparql import BatchSize, Row, TooMuchError, plain_url, smaller
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import Store

R = TypeVar("R", bound=Hashable)
T = TypeVar("T")
_MOST_ROWS = 100_000
_MOST_ERRORS = 30  # A minute.
_MOST_QUERIES = 240  # A minute, on Wikimedia's hosts.
_MOST_PUT_OFF = 30  # In 20 minutes, where 200 earn a ban. Others at our address may count towards it.
_PATIENCE_SECONDS = 120.0  # There is the API to turn to.
_AWAY_SECONDS = 300.0


class Kind(NamedTuple):
    """Of query."""

    name: str
    size: int  # How many requests go into one at first.
    least: int = 1  # If so few time out, they are left to the next service, or to the API.


class Asking(NamedTuple, Generic[R]):
    kind: Kind
    query: Callable[[Queries, Sequence[R]], str]
    owner: Callable[[Row, Sequence[R]], R]  # Which of a query's requests a row answers.
    ending: str = ""  # If a single request has too many rows, the first will do, as this says.


def _pace(site: Site, settings: Settings) -> Pace:
    """One query at a time, which cannot use more than the 60 s of query time that a client has in a minute.
    All of a site's services share it, so that a wait that one asks for cannot be got round at another."""
    on_wikimedia = any(map(is_wikimedia, site.sparql_urls + site.scholarly_urls))
    per_minute = settings.wikidata_requests_per_minute
    return Pace(
        "Wikimedia's query services" if on_wikimedia else site.sparql_urls[0],
        per_minute=min(per_minute, _MOST_QUERIES) if on_wikimedia else per_minute,
        in_flight=1,
        patience=min(settings.wikidata_patience, _PATIENCE_SECONDS),
        after_error=60 / (_MOST_ERRORS * MARGIN),
        after_patience=_AWAY_SECONDS,
        most_put_off=_MOST_PUT_OFF,
    )


class Failover:
    def __init__(self, site: Site, settings: Settings, store: Store, scholarly: bool = False) -> None:
        urls, setting = (site.scholarly_urls, "scholarly") if scholarly else (site.sparql_urls, "sparql")
        names = [f"The query service at {plain_url(url, f'wikidata_{setting}_url')}" for url in urls]
        self._endpoints = [
            Endpoint(*each, _pace(site, settings), settings, store) for each in zip(urls, names, strict=True)
        ]
        self._site, self._turned_away = site, ""

    @property
    def outage(self) -> str:
        """Why no service answers anything; empty while one may."""
        is_down = all(each.is_resting() for each in self._endpoints)
        return self._turned_away or "; ".join(each.trouble for each in self._endpoints) * is_down

    def _in_order(self, kind: str) -> Iterator[Endpoint]:
        """What has failed for another worker comes last, but is tried before giving up: it may be back. So is what
        has failed for us, when the last service goes: one may have opened as the other closed."""
        self._turned_away, resting = "", [each for each in self._endpoints if each.is_resting()]
        awake = [each for each in self._endpoints if each not in resting]
        for each in sorted(awake, key=lambda each: each.has_failed_lately(kind)):
            if not self._turned_away:
                yield each
        for each in resting if awake else ():
            if not self._turned_away and all(other.is_resting() for other in self._endpoints):
                each.wake()
                yield each

    def _note(self, error: GraphError) -> None:
        """Any other failure is the endpoint's own, which remembers it."""
        if isinstance(error, TurnedAwayError):
            self._turned_away = str(error)

    def _first(self, kind: str, ask: Callable[[Endpoint], T]) -> T:
        for endpoint in self._in_order(kind):
            try:
                endpoint.base()
                return ask(endpoint)
            except TooMuchError:
                raise
            except GraphError as error:
                self._note(error)
        raise GraphUnavailableError(self.outage)

    def queries(self) -> Queries:
        return Queries(self._site, self._first(ANY_KIND, Endpoint.base))

    def select(self, query: str, kind: str) -> list[Row]:
        """Raises TooMuchError if it should be asked in smaller parts."""
        return self._first(kind, lambda endpoint: endpoint.select(query, kind))

    def rows(self, asking: Asking[R], requests: Sequence[R]) -> dict[R, list[Row]]:
        """For each request that some service has answered."""
        answers: dict[R, list[Row]] = {}
        for endpoint in self._in_order(asking.kind.name) if requests else ():
            if not (left := [each for each in dict.fromkeys(requests) if each not in answers]):
                break
            try:
                _Parts(endpoint, Queries(self._site, endpoint.base()), asking, answers).ask(left, asking.kind.size)
            except GraphError as error:
                self._note(error)
        return answers

    def close(self) -> None:
        for each in self._endpoints:
            each.close()


class _Parts(Generic[R]):
    """Adds what one service answers to `answers`."""

    def __init__(self, endpoint: Endpoint, queries: Queries, asking: Asking[R], answers: dict[R, list[Row]]) -> None:
        self._endpoint, self._queries, self._asking, self._answers = endpoint, queries, asking, answers
        self._kind = kind = asking.kind
        self._size = endpoint.sizes.setdefault(kind.name, BatchSize(kind.size, kind.size))

    def _is_answered(self, part: Sequence[R]) -> bool:
        ending = self._asking.ending if len(part) == 1 else ""
        query = f"{self._asking.query(self._queries, part)} {ending or f'LIMIT {_MOST_ROWS}'}"
        with suppress(TooMuchError):
            if len(rows := self._endpoint.select(query, self._kind.name)) < _MOST_ROWS or ending:
                owned = defaultdict(list)
                for row in rows:
                    owned[self._asking.owner(row, part)].append(row)
                self._answers |= {each: owned[each] for each in part}
                return True
        return False

    def ask(self, requests: Sequence[R], most: int) -> bool:
        """Returns whether a request failed by itself, which is no reason to ask little of the others."""
        start, has_culprit, least = 0, False, self._kind.least
        while not self._endpoint.is_resting(self._kind.name):
            if not (part := requests[start : start + (size := min(most, max(self._size.now, least)))]):
                break
            start += len(part)
            if self._is_answered(part):
                self._size.answered(len(part))
            elif len(part) == most == 1 or (most > least and self.ask(part, max(smaller(len(part)), least))):
                has_culprit = True
            else:
                self._size.failed(len(part) if len(part) > least else size)
        return has_culprit
