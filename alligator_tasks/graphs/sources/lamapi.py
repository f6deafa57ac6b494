"""A LamAPI server, of either fork."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import msgspec

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE
from alligator_tasks.linking.entities import Entity, Literals, Statements, key_of, pack_link, wikibase_id
from alligator_tasks.linking.text.folding import memoized
from alligator_tasks.plumbing.http import HttpClient, PassingFaultError, retry_after
from alligator_tasks.settings import Settings

T = TypeVar("T")
_IDS_PER_REQUEST = 400
_REPEATS_IN_DOUBT = 12
_MOST_ROUNDS = 100
_JSON = {"Content-Type": "application/json"}
# One shared word is enough for a hit, so a working search engine finds something for this.
_COMMON_WORDS = Search("the of de a", 1)
_key = memoized(key_of)


class _Type(msgspec.Struct, gc=False):
    id: str


class _Hit(msgspec.Struct, gc=False):
    id: str
    name: str | None = None
    description: str | None = None
    types: msgspec.Raw = msgspec.field(default_factory=lambda: msgspec.Raw(b"null"))
    popularity: float | None = None
    explicit_types: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)  # Only enRichMyData's fork has this field.


class _Labels(msgspec.Struct, gc=False):
    labels: dict[str, str] = {}
    description: str | None = None


class _Objects(msgspec.Struct, gc=False):
    objects: dict[str, list[str]] = {}


class _Literals(msgspec.Struct, gc=False):
    literals: dict[str, dict[str, list[str]]] = {}


_HITS = msgspec.json.Decoder(list[_Hit])
_TYPES = msgspec.json.Decoder(list[_Type] | None)
_BY_ID: dict[str, msgspec.json.Decoder[Any]] = {
    "labels": msgspec.json.Decoder(dict[str, _Labels]),
    "objects": msgspec.json.Decoder(dict[str, _Objects]),
    "literals": msgspec.json.Decoder(dict[str, _Literals]),
}


@functools.lru_cache(maxsize=1 << 14)
def _types(listed: bytes) -> tuple[int, ...]:
    """Most hits have the same types as many others."""
    return tuple([_key(each.id) for each in _TYPES.decode(listed) or ()])


def _entities(reply: bytes) -> list[Entity]:
    return [
        Entity(
            e.id, _key(e.id), e.name or "", "", e.description or "", _types(bytes(e.types)), min(e.popularity or 0, 1.0)
        )
        for e in _HITS.decode(reply)
    ]


def _labelled(entity_id: str, reply: _Labels) -> Entity:
    label = reply.labels.get("en") or reply.labels.get("mul") or next(iter(reply.labels.values()), "")
    return Entity(entity_id, _key(entity_id), label, label, reply.description or "")


def _objects(_: str, reply: _Objects) -> Statements:
    links = {(_key(prop), _key(target)): None for target, props in reply.objects.items() for prop in props}
    return b"".join([pack_link(*link) for link in links]), ""


def _literals(_: str, reply: _Literals) -> Statements:
    literals = Literals()
    for prop, amounts in reply.literals.get("NUMBER", {}).items():
        for amount in amounts:
            literals.number(_key(prop), float(amount))
    for group, add in (("DATETIME", literals.time), ("STRING", literals.text)):
        for prop, values in reply.literals.get(group, {}).items():
            for value in values:
                add(_key(prop), value)
    return literals.packed()


def _parameters(search: Search) -> str:
    # No `kind` or NER filter: they are hard filters, which hide classes and match nothing on some servers.
    query = (
        f"&name={quote(search.text, safe='')}&limit={search.limit}"
        f"&fuzzy={'true' if search.fuzzy else 'false'}&cache=false&normalize_score=true"
    )
    if search.types:
        query += "&types=" + "%20".join(map(wikibase_id, search.types))
    return query


class LamApi(Graph):
    remote = True
    profile = WIKIDATA_PROFILE

    def __init__(self, url: str, settings: Settings) -> None:
        parts = urlsplit(url)
        if parts.query or "@" in parts.netloc or not parts.hostname:
            raise SettingsError("Give LamAPI's base URL alone; its token goes in ALLIGATOR_LAMAPI_TOKEN")
        self.location = self.identity = url.rstrip("/")
        if not settings.lamapi_token:
            raise SettingsError(
                f"LamAPI at {self.location} needs a token: set ALLIGATOR_LAMAPI_TOKEN. Under Airflow, a token goes "
                f'only to the URL in ALLIGATOR_GRAPH, or to the one in its Connection "{settings.lamapi_conn_id}"'
            )
        self._common = f"token={quote(settings.lamapi_token, safe='')}&kg=wikidata"
        self._service = f"LamAPI at {self.location}"
        self._http = HttpClient(self._service, settings)
        self._known_hit, self._doubted, self._has_labels = _COMMON_WORDS, False, True

    async def _call(self, path: str, query: str, body: bytes | None = None) -> bytes:
        url = f"{self.location}/{path}?{self._common}{query}"
        status, headers, reply = await self._http.send(url, body, None if body is None else _JSON)
        if status == 200:
            return reply
        if status in (401, 403):
            raise GraphError(
                f"{self._service} refused the token (HTTP {status}); check ALLIGATOR_LAMAPI_TOKEN, or its Connection"
            )
        # One fork reports any exception, passing ones too, as 400.
        if status in (400, 408, 429) or status >= 500:
            raise PassingFaultError(f"HTTP {status}", retry_after(headers))
        raise GraphError(f"{self._service} answered HTTP {status} for /{path}; is that its base URL?")

    async def _search(self, search: Search) -> list[Entity]:
        return _entities(await self._call("lookup/entity-retrieval", _parameters(search)))

    async def _check_engine(self, search: Search) -> None:
        if not await self._search(search):
            raise PassingFaultError("it finds nothing at all, which is how it reports a dead search engine")

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        found = self._http.each(searches, self._search)
        self._known_hit = next((each for each, hits in zip(searches, found, strict=True) if hits), self._known_hit)
        self._confirm(searches, found)
        return [[hit for hit in hits if hit.key > 0] for hits in found]  # Without properties.

    def _confirm(self, searches: Sequence[Search], found: list[list[Entity]]) -> None:
        """An empty answer counts only if it comes again, while the engine is seen to work.

        Once the engine has been caught failing, it has to come many times.
        """
        repeats = rounds = 0
        while repeats < (_REPEATS_IN_DOUBT if self._doubted else 1) and not all(found):
            if (rounds := rounds + 1) > _MOST_ROUNDS:
                raise GraphUnavailableError(f"{self._service} keeps losing its search engine")
            empty = [place for place, hits in enumerate(found) if not hits]
            *again, alive = self._http.each([*(searches[place] for place in empty), self._known_hit], self._search)
            for place, hits in zip(empty, again, strict=True):
                found[place] = hits
            self._doubted |= any(again) or not alive
            if alive:
                repeats += 1
            else:
                self._http.each([self._known_hit], self._check_engine)

    async def _post(self, what: str, ids: list[str], read: Callable[[str, Any], T]) -> dict[int, T]:
        body = msgspec.json.encode({"json": ids})
        reply = await self._call(f"entity/{what}", "&lang=en" if what == "labels" else "", body)
        return {_key(each): read(each, value) for each, value in _BY_ID[what].decode(reply).items()}

    async def _labels(self, ids: list[str]) -> dict[int, Entity]:
        """enRichMyData's fork fails on /entity/labels. It appends all given ids to a search's hits; the other, one."""
        if self._has_labels:
            try:
                return await self._post("labels", ids, _labelled)
            except PassingFaultError as fault:
                if str(fault) != "HTTP 500":
                    raise
        query = f"{_parameters(_COMMON_WORDS)}&ids={'%20'.join(ids)}"
        hits = _HITS.decode(await self._call("lookup/entity-retrieval", query))
        if not (hits and hits[0].explicit_types):
            raise PassingFaultError("HTTP 500 for /entity/labels")
        self._has_labels = False
        named = (_labelled(hit.id, _Labels({"en": hit.name or ""}, hit.description)) for hit in hits if hit.id in ids)
        return {each.key: each for each in named}

    def _by_id(self, keys: Sequence[int], ask: Callable[[list[str]], Awaitable[dict[int, T]]]) -> dict[int, T]:
        ids = [each for each in map(wikibase_id, keys) if each]
        batches = [ids[start : start + _IDS_PER_REQUEST] for start in range(0, len(ids), _IDS_PER_REQUEST)]
        return {key: value for found in self._http.each(batches, ask) for key, value in found.items()}

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return self._by_id(keys, self._labels)

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self._by_id(keys, functools.partial(self._post, "objects", read=_objects))

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self._by_id(keys, functools.partial(self._post, "literals", read=_literals))

    def close(self) -> None:
        self._http.close()


SOURCE = LamApi
