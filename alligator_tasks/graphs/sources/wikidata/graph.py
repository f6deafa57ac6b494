"""Live Wikidata, or another Wikibase. Requests are scarce, so each answers as many questions as it can.

A name costs one search by prefix, and a full-text one only if that is not enough. Entities come fifty at a
time and whole, so their types, objects and literals cost nothing more.
"""

import math
import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import msgspec
from rapidfuzz import fuzz

from alligator_tasks.graphs.cached import through
from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.graphs.sources.wikidata.api import PACE, Answer, WikidataApi, user_agent
from alligator_tasks.graphs.wikibase.entity_json import read_entity
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE
from alligator_tasks.linking.entities import Entity, Statements, key_of, longer_names, popularity, wikibase_id
from alligator_tasks.linking.folding import fold
from alligator_tasks.plumbing.http import PassingFaultError
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.settings import Settings
from alligator_tasks.settings.declared import LIVE
from alligator_tasks.store.store import open_store

_AT_ONCE = 50  # The most hits of a search by prefix, and the most entities in a request.
_LONGEST_QUERY = 300
_MOST_TYPES = 6
_SAVED_EVERY = 30  # Requests. What a failed task has paid for is not paid for again.
_REMEMBERED = 20_000
_REQUESTS_PER_NAME = 1.7


class Item(msgspec.Struct, array_like=True):
    card: Card | None = None  # None if there is no such entity.
    objects: Statements = (b"", "")
    literals: Statements = (b"", "")


class Hits(msgspec.Struct, array_like=True):
    found: list[tuple[int, str]]  # Each key, with the name that matched if the search tells it.


class _Query(NamedTuple):
    text: str
    full_text: bool = False


def _plain(text: str) -> str:
    kept = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
    return " ".join(unicodedata.normalize("NFC", kept).split())


def full_text_query(search: Search) -> str:
    """Only letters and digits are kept, in lower case, so that nothing in a cell is read as syntax."""
    letters = (each if unicodedata.category(each)[0] in "LMN" or each == "'" else " " for each in _plain(search.text))
    words = [word for each in "".join(letters).lower().split() if (word := each.strip("'"))]
    types = "|".join(f"{prop}={wikibase_id(key)}" for key in search.types[:_MOST_TYPES] for prop in ("P31", "P106"))
    ending, query = f" haswbstatement:{types}" if types else "", ""
    for word in words:
        # The first two letters have to be right anyway.
        longer = f"{query} {word}{'~' if search.fuzzy and len(word) > 2 and not word.isdecimal() else ''}".lstrip()
        if len(longer + ending) > _LONGEST_QUERY:
            break
        query = longer
    return query and query + ending


def read_hits(answer: Answer) -> Hits:
    if answer.search is not None:
        found = [
            (hit.id, hit.match.text if hit.match and hit.match.type != "entityId" else "") for hit in answer.search
        ]
    elif answer.query is not None:
        found = [(page.title.rpartition(":")[2], "") for page in answer.query.search]
    else:
        raise PassingFaultError("a reply without results")
    return Hits([(key, name) for each, name in found if (key := key_of(each)) > 0 and wikibase_id(key)])


def read_items(answer: Answer, ids: Sequence[str], languages: Sequence[str]) -> dict[str, Item]:
    """Under the ids that were asked for, also where one redirects."""
    entities = answer.entities or {}
    if absent := [each for each in ids if each not in entities]:
        raise PassingFaultError(f"a reply without {absent[0]}")
    return {
        each: Item(*read_entity(entity, languages)) if (entity := entities[each]).missing is None else Item()
        for each in ids
    }


def _entity(card: Card, name: str) -> Entity:
    label = card.names[0] if card.names else ""
    known = card.description, card.types, popularity(card.sitelinks), longer_names(card.names)
    return Entity(card.id, key_of(card.id), name or label, label, *known)


class Wikidata(Graph):
    remote = paced = True
    has_address, most_batch_rows, own_settings = False, 32, LIVE
    profile = WIKIDATA_PROFILE

    def __init__(self, location: str, settings: Settings) -> None:
        self.location, self._rate = location, settings.wikidata_requests_per_minute
        user_agent(settings.wikidata_contact)  # Without one, there is no need to start the database.
        wanted = [each.strip() for each in settings.wikidata_languages.split(",")]
        self._languages = list(dict.fromkeys([*wanted, "mul", "en"]))
        self._namespace = settings.wikidata_namespace
        self.identity = f"{settings.wikidata_url} {','.join(wanted)} {self._namespace}"
        with ExitStack() as exits:
            store = exits.enter_context(open_store(settings))
            self._cache, self._api = store.caches, WikidataApi(settings, store)
            exits.callback(self._api.close)
            self._exits = exits.pop_all()
        self._hits = Memo(self._load_hits, _REMEMBERED)
        self._items = Memo(self._load_items, _REMEMBERED)

    def forecast(self, names: int) -> str:
        minutes = names * _REQUESTS_PER_NAME / (self._rate * PACE)
        duration = f"{minutes / 60:,.1f} hours" if minutes > 120 else f"{math.ceil(minutes)} min"
        return f"Wikidata: {names:,} names to look up, at {self._rate} requests a minute; expect about {duration}"

    def _cached(
        self, name: str, requests: list[Any], load: Callable[[list[Any]], list[Any]], shape: type, step: int
    ) -> list[Any]:
        return through(self._cache, name, f"{self.identity} replies", requests, load, shape, step)

    def _load_hits(self, queries: list[_Query]) -> list[Hits]:
        return self._cached("candidate_cache", queries, lambda new: self._api.each(new, self._ask), Hits, _SAVED_EVERY)

    async def _ask(self, query: _Query) -> Hits:
        language = self._languages[0]
        call: Awaitable[Answer] = self._api.call(
            {"action": "query", "list": "search", "srsearch": query.text, "srnamespace": self._namespace}
            | {"srlimit": _AT_ONCE, "srprop": "", "srinfo": "", "uselang": language}
            if query.full_text
            else {"action": "wbsearchentities", "search": query.text, "type": "item", "limit": _AT_ONCE}
            | {"language": language, "uselang": language}
        )
        return read_hits(await call)

    def _load_items(self, keys: list[int]) -> list[Item]:
        def load(new: list[int]) -> list[Item]:
            ids = list(map(wikibase_id, new))
            batches = self._api.each([ids[at : at + _AT_ONCE] for at in range(0, len(ids), _AT_ONCE)], self._fetch)
            found = {each: item for batch in batches for each, item in batch.items()}
            return [found.get(each, Item()) for each in ids]

        return self._cached("object_cache", keys, load, Item, _SAVED_EVERY * _AT_ONCE)

    async def _fetch(self, ids: list[str]) -> dict[str, Item]:
        if not ids:
            return {}
        parameters = {"action": "wbgetentities", "ids": "|".join(ids), "languages": "|".join(self._languages)}
        answer = await self._api.call(parameters | {"props": "labels|aliases|descriptions|claims|sitelinks"})
        if not answer.error:
            return read_items(answer, ids, self._languages)
        # One id that the site does not accept fails them all.
        if answer.error.id in ids:
            return await self._fetch([each for each in ids if each != answer.error.id])
        half = len(ids) // 2
        return await self._fetch(ids[:half]) | await self._fetch(ids[half:]) if half else {}

    def _known(self, keys: Sequence[int]) -> dict[int, Item]:
        return {key: item for key, item in self._items(key for key in keys if wikibase_id(key)).items() if item.card}

    def _queries(self, searches: Sequence[Search]) -> list[_Query]:
        """A wider or narrower search for a name is answered by its first one, unless that was cut off."""
        firsts = [_Query(_plain(search.text)) for search in searches]
        typed = [first for first, search in zip(firsts, searches, strict=True) if search.types and not search.fuzzy]
        cut = {
            query
            for query, hits in self._hits(each for each in typed if each.text).items()
            if len(hits.found) >= _AT_ONCE
        }
        return [
            _Query(full_text_query(search), True) if search.fuzzy or (search.types and first in cut) else first
            for first, search in zip(firsts, searches, strict=True)
        ]

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        queries = self._queries(searches)
        answers = self._hits(query for query in queries if query.text)
        hits = [
            answers[query].found[: None if search.types else search.limit] if query.text else []
            for search, query in zip(searches, queries, strict=True)
        ]
        cards = {key: item.card for key, item in self._known([key for each in hits for key, _ in each]).items()}
        results = []
        for search, own in zip(searches, hits, strict=True):
            wanted, entities = fold(search.text), {}
            for key, name in own:
                if (card := cards.get(key)) and (not search.types or not set(search.types).isdisjoint(card.types)):
                    closest = name or max(card.names, key=lambda each: fuzz.ratio(wanted, fold(each)), default="")
                    if card.id not in entities:
                        entities[card.id] = _entity(card, closest)
            results.append(list(entities.values())[: search.limit])
        return results

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {key: _entity(item.card, "") for key, item in self._known(keys).items() if item.card}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: item.objects for key, item in self._known(keys).items()}

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: item.literals for key, item in self._known(keys).items()}

    def close(self) -> None:
        self._exits.close()
