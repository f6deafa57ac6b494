"""The Action API of Wikidata or another Wikibase: a search for one name, or fifty whole entities."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.sources.wikidata.rate_limits import MARGIN, Pace, PacedClient, PutOffError, is_wikimedia
from alligator_tasks.graphs.sources.wikidata.site import Hits, Item, Site
from alligator_tasks.graphs.sources.wikidata.spellings import full_text_query
from alligator_tasks.graphs.sparql import plain_url
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity
from alligator_tasks.linking.entities import key_of, wikibase_id
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.plumbing.http import PassingFaultError, Reply, retry_after
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import called
from alligator_tasks.store.store import Store

AT_ONCE = 50  # The most hits of a search, and the most entities in a request.
_IN_FLIGHT = 3
# Wikimedia's Robot policy: one request at a time, and a rest after one that took over a second.
_ROBOT_REST = 5.0
_ROBOT_SECONDS = 3.0  # What a request then takes on average, if replies take from 0.3 to 1.5 s.
_MAXLAG = 5
_EDITORS_LAG_SECONDS = 600
_MOST_TYPES = 6
_MOST_FUZZY_WORDS = 8
_PLAIN_VALUE = re.compile(r"[\w ./:@+()<>;#,-]{1,200}")  # With nothing that has a meaning between quotation marks.
_THROTTLES = ("maxlag", "ratelimited", "readonly", "cirrussearch-too-busy-error")
_FAULTS = ("internal_api_error", "cirrussearch-backend-error", "search-error")
_NO_SUCH_ENTITY, _TOO_COMPLEX = "no-such-entity", "cirrussearch-query-too-complex-error"


class _Error(msgspec.Struct):
    code: str
    info: str = ""
    id: str = ""
    type: str = ""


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


class ApiReply(msgspec.Struct):
    """The fields of every reply that we ask for."""

    error: _Error | None = None
    warnings: dict[str, Any] = {}  # By module.
    search: list[_Hit] | None = None
    query: _Query | None = None
    entities: dict[str, ApiEntity] | None = None


read_answer = msgspec.json.Decoder(ApiReply).decode


class Question(NamedTuple):
    text: str
    full_text: bool = False  # Otherwise by prefix.
    fuzzy: bool = False
    types: tuple[int, ...] = ()
    value_of: int = 0  # A property. The text is then no name, but its value.


def read_hits(answer: ApiReply) -> Hits:
    # A search that times out succeeds, with some of its hits or none, and a warning.
    if not answer.warnings.keys().isdisjoint(("search", "wbsearchentities")):
        raise PassingFaultError("a search that timed out")
    if answer.search is not None:
        found = [
            (hit.id, hit.match.text if hit.match and hit.match.type != "entityId" else "") for hit in answer.search
        ]
    elif answer.query is not None:
        found = [(page.title.rpartition(":")[2], "") for page in answer.query.search]
    else:
        raise PassingFaultError("a reply without results")
    items = [(key, name) for each, name in found if (key := key_of(each)) > 0 and wikibase_id(key)]
    return Hits(items, len(found) >= AT_ONCE)


def read_items(answer: ApiReply, site: Site) -> dict[str, Item]:
    """Under the ids that were asked for, also where one redirects."""
    entities = answer.entities or {}
    return {each: site.item(entity) if entity.missing is None else Item() for each, entity in entities.items()}


class ActionApi:
    def __init__(self, site: Site, settings: Settings, store: Store) -> None:
        url, self._site, self._namespace = settings.wikidata_url, site, settings.wikidata_namespace
        host = plain_url(url, "wikidata_url")
        pace = Pace(host, settings.wikidata_requests_per_minute, _IN_FLIGHT, settings.wikidata_patience)
        self.seconds_per_request = 60 / (pace.per_minute * MARGIN)
        if is_wikimedia(url):
            pace = pace._replace(in_flight=1, after_slow=_ROBOT_REST)
            self.seconds_per_request = max(self.seconds_per_request, _ROBOT_SECONDS)
        self._client = PacedClient(url, f"Wikidata at {host}", pace, settings, store)
        self._without_maxlag_until = 0.0

    def _read(self, reply: Reply) -> ApiReply:
        if reply.status == 403:
            raise GraphError(f"{self._client.name} refused us (HTTP 403); check {called('wikidata_contact')}")
        if reply.status in (429, 503):
            raise PutOffError(f"HTTP {reply.status}", retry_after(reply.headers))
        if reply.status == 408 or reply.status >= 500:
            raise PassingFaultError(f"HTTP {reply.status}")
        if reply.status != 200:
            moved = f", pointing to {target.partition('?')[0]}" if (target := reply.headers.get("Location")) else ""
            raise GraphError(f"{self._client.name} answered HTTP {reply.status}{moved}; check {called('wikidata_url')}")
        answer = read_answer(reply.body)
        if (error := answer.error) is None or error.code in (_NO_SUCH_ENTITY, _TOO_COMPLEX):
            return answer
        if error.code == "maxlag" and error.type == "wikibase-queryservice":
            return answer
        if error.code in _THROTTLES:
            raise PutOffError(error.code, retry_after(reply.headers))
        if error.code.startswith(_FAULTS):
            raise PassingFaultError(error.code)
        raise GraphError(f"{self._client.name} refused a request: {error.code}: {error.info[:200]}")

    async def _call(self, parameters: Mapping[str, object]) -> ApiReply:
        maxlag = {"maxlag": _MAXLAG} if time.monotonic() > self._without_maxlag_until else {}
        query = urlencode({**parameters, "format": "json", **maxlag}, quote_via=quote)
        answer = await self._client.send(self._read, query)
        if maxlag and answer.error and answer.error.code == "maxlag":
            # The query service's lag can last for hours. It is reported to slow down edits, and we make none.
            self._without_maxlag_until = time.monotonic() + _EDITORS_LAG_SECONDS
            return await self._call(parameters)
        return answer

    async def _by_prefix(self, text: str) -> Hits:
        """Exact names first. The site puts well-linked longer ones before them, even a whole page of those."""
        language, wanted = self._site.languages[0], fold(text)
        parameters = {"action": "wbsearchentities", "search": text, "type": "item", "limit": AT_ONCE}
        parameters |= {"language": language, "uselang": language}
        hits = read_hits(await self._call(parameters))
        if hits.is_cut and all(fold(name) != wanted for _, name in hits.found):
            hits.found += read_hits(await self._call(parameters | {"continue": AT_ONCE})).found
        hits.found.sort(key=lambda hit: fold(hit[1]) != wanted)
        return hits

    async def _full_text(self, query: str) -> ApiReply:
        return await self._call(
            {"action": "query", "list": "search", "srsearch": query, "srnamespace": self._namespace}
            | {"srlimit": AT_ONCE, "srprop": "", "srinfo": "", "uselang": self._site.languages[0]}
        )

    async def _by_value(self, text: str, prop: int) -> Hits:
        if not _PLAIN_VALUE.fullmatch(text):
            return Hits([])
        return read_hits(await self._full_text(f'haswbstatement:"{wikibase_id(prop)}={text}"'))

    async def _by_words(self, question: Question, fuzzy_words: int) -> Hits:
        types = [wikibase_id(key) for key in question.types[:_MOST_TYPES]]
        stated = "|".join(f"{wikibase_id(prop)}={each}" for each in types for prop in self._site.type_properties)
        if not (query := full_text_query(question.text, fuzzy_words, stated and f" haswbstatement:{stated}")):
            return Hits([])
        answer = await self._full_text(query)
        if answer.error and answer.error.code == _TOO_COMPLEX:
            # What is too complex with no fuzzy word is prose, and nobody's name.
            return await self._by_words(question, query.count("~") // 2) if "~" in query else Hits([])
        return read_hits(answer)

    async def _ask(self, question: Question) -> Hits:
        if question.value_of:
            return await self._by_value(question.text, question.value_of)
        if question.full_text:
            return await self._by_words(question, _MOST_FUZZY_WORDS * question.fuzzy)
        return await self._by_prefix(question.text) if question.text else Hits([])

    def search(self, questions: Sequence[Question]) -> list[Hits]:
        return self._client.each(questions, self._ask)

    async def _fetch(self, ids: list[str]) -> dict[str, Item]:
        if not ids:
            return {}
        parameters = {"action": "wbgetentities", "ids": "|".join(ids), "languages": "|".join(self._site.languages)}
        answer = await self._call(parameters | {"props": "labels|aliases|descriptions|claims|sitelinks"})
        if answer.error:  # One id that the site does not accept fails them all.
            if answer.error.id in ids:
                return await self._fetch([each for each in ids if each != answer.error.id])
            half = len(ids) // 2
            return await self._fetch(ids[:half]) | await self._fetch(ids[half:]) if half else {}
        items = read_items(answer, self._site)
        # A reply is cut at 12 MB, and the entities that did not fit are left out.
        if (absent := [each for each in ids if each not in items]) == ids:
            raise PassingFaultError(f"a reply without {ids[0]}")
        return items | await self._fetch(absent)

    def items(self, keys: Sequence[int]) -> list[Item]:
        ids = list(map(wikibase_id, keys))
        batches = self._client.each([ids[at : at + AT_ONCE] for at in range(0, len(ids), AT_ONCE)], self._fetch)
        found = {each: item for batch in batches for each, item in batch.items()}
        return [found.get(each, Item()) for each in ids]

    def close(self) -> None:
        self._client.close()
