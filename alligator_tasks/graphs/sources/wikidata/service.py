"""The query service of Wikidata or another Wikibase: hundreds of names or entities in one request."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from alligator_tasks.errors import GraphError, GraphUnavailableError
from alligator_tasks.graphs import sparql
from alligator_tasks.graphs.sources.wikidata.answers import Hits, Item
from alligator_tasks.graphs.sources.wikidata.manners import MARGIN, Pace, PacedClient, PutOffError
from alligator_tasks.graphs.sources.wikidata.queries import BASE_QUERY, Queries, Wanted, base_of, key_in
from alligator_tasks.graphs.sources.wikidata.site import Site
from alligator_tasks.graphs.sparql import Row, TooMuchError
from alligator_tasks.linking.entities import wikibase_id
from alligator_tasks.plumbing.http import BrokenOffError, Reply, retry_after
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import Store

log = logging.getLogger(__name__)
R = TypeVar("R")
MOST_NAMESAKES = 400
MOST_HOLDERS = 40
_MOST_NAMES = 5  # Rows for one bearer: as a label and as an alias, in several languages.
_MOST_ROWS = 100_000
_MOST_ERRORS = 30  # A minute.
_PATIENCE_SECONDS = 120.0  # There is the API to turn to.
_DOWN_SECONDS = 300.0
# How many go into one query at first. After a time-out it is half as many.
_SIZES = {"names": 2000, "holders": 1000, "any holders": 60, "some statements": 1000, "all statements": 200}


class ServiceDownError(GraphUnavailableError):
    """Ask the API instead."""


class QueryService:
    """One query at a time, which cannot use more than the 60 s of query time that a client has in a minute."""

    def __init__(self, site: Site, settings: Settings, store: Store) -> None:
        url, self._site = site.sparql_url or "", site
        name = f"The query service at {sparql.plain_url(url, 'wikidata_sparql_url')}"
        patience = min(settings.wikidata_patience, _PATIENCE_SECONDS)
        pace = Pace(url, 1, patience, after_error=60 / (_MOST_ERRORS * MARGIN))
        self._client = PacedClient(url, name, pace, settings, store)
        self._sizes, self._down_until, self._cause = dict(_SIZES), 0.0, ""

    def _read(self, reply: Reply) -> list[Row]:
        if reply.status == 429:
            raise PutOffError("HTTP 429", retry_after(reply.headers))
        return sparql.rows_of(reply, self._client.name)

    async def _ask(self, query: str) -> list[Row]:
        try:
            return await self._client.send(self._read, body=sparql.body_of(query), headers=sparql.HEADERS)
        except BrokenOffError as error:
            raise TooMuchError(f"{self._client.name} did not finish a query: {error}") from None

    def _down(self, error: GraphError) -> ServiceDownError:
        self._down_until, self._cause = time.monotonic() + _DOWN_SECONDS, str(error)
        return ServiceDownError(self._cause)

    def select(self, query: str) -> list[Row]:
        """Raises TooMuchError if it should be asked in smaller parts."""
        if time.monotonic() < self._down_until:
            raise ServiceDownError(self._cause)
        try:
            return self._client.each([query], self._ask)[0]
        except TooMuchError:
            raise
        except GraphError as error:
            raise self._down(error) from None

    @cached_property
    def queries(self) -> Queries:
        try:
            if base := base_of(self.select(BASE_QUERY)):
                return Queries(self._site, base)
        except TooMuchError as error:
            raise self._down(error) from None
        raise self._down(GraphError(f"{self._client.name} holds no Wikibase"))

    def _rows(
        self, kind: str, requests: Sequence[R], query: Callable[[Sequence[R]], str], ending: str = ""
    ) -> Iterator[Row]:
        """Of all the requests. If a single one has too many, the first will do, as that `ending` says."""
        start, size = 0, self._sizes[kind]
        while part := requests[start : start + size]:
            is_last_resort = len(part) == 1 and bool(ending)
            try:
                rows = self.select(f"{query(part)} {ending if is_last_resort else f'LIMIT {_MOST_ROWS}'}")
            except TooMuchError as error:
                if len(part) == 1:
                    raise self._down(error) from None
                size = len(part) // 2
                # One crowded name is no reason to ask little of all the others.
                self._sizes[kind] = max(min(self._sizes[kind], size), _SIZES[kind] // 8)
                continue
            if len(rows) < _MOST_ROWS or is_last_resort:
                yield from rows
                start, size = start + len(part), min(2 * size, self._sizes[kind])
            elif not (size := len(part) // 2):
                raise ServiceDownError(f"{self._client.name} has too many rows for one entity")

    def named(self, spellings: Sequence[Sequence[str]], types: Sequence[int] = ()) -> list[Hits]:
        """For each list of names, the items that bear any, the best known first."""
        names, bearers = list(dict.fromkeys(name for own in spellings for name in own)), defaultdict(set)
        for row in self._rows(
            "names",
            names,
            lambda part: self.queries.named(part, types),
            f"ORDER BY DESC(?sitelinks) ?item LIMIT {_MOST_NAMES * MOST_NAMESAKES}",
        ):
            bearers[row["name"].value].add((-int(row["sitelinks"].value), key_in(row, "item")))

        def hits(own: Sequence[str]) -> Hits:
            found: dict[int, str] = {}
            for (_, key), place in sorted((each, at) for at, name in enumerate(own) for each in bearers.get(name, ())):
                found.setdefault(key, own[place])
            return Hits(list(found.items())[:MOST_NAMESAKES], len(found) > MOST_NAMESAKES)

        return list(map(hits, spellings))

    def holders(self, texts: Sequence[str], prop: int | None) -> list[list[tuple[int, int]]]:
        """The items that have each text as a value, each with the property. None if they are too many."""
        if prop:
            rows = self._rows(
                "holders", texts, lambda part: self.queries.holders(part, prop), f"LIMIT {MOST_HOLDERS + 1}"
            )
        else:
            rows = self._rows("any holders", texts, lambda part: self.queries.any_holders(part, MOST_HOLDERS + 1))
        found = defaultdict(list)
        for row in rows:
            found[row["text"].value].append((key_in(row, "item"), prop or key_in(row, "claim")))
        few = (sorted(found[text]) if len(found[text]) <= MOST_HOLDERS else [] for text in texts)
        return [[(key, prop) for key, prop in own if key > 0 and wikibase_id(key)] for own in few]

    def items(
        self, keys: Sequence[int], properties: Sequence[int] | None = None, wanted: Wanted = "whole"
    ) -> list[Item]:
        """With the statements of those properties, or all."""
        kind = "all statements" if properties is None else "some statements"
        found = self.queries.items(self._rows(kind, keys, lambda part: self.queries.entities(part, properties, wanted)))
        return [found.get(key, Item()) for key in keys]

    def close(self) -> None:
        self._client.close()
