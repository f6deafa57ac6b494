"""A remote graph behind the three caches."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, Protocol, TypeVar

import msgspec

from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import NO_STATEMENTS, Entity, Statements
from alligator_tasks.plumbing.memo import Memo

K = TypeVar("K")
V = TypeVar("V")
_Record = tuple[Statements, Statements]  # Objects and literals.
_FORMAT = 3
_REMEMBERED = 30_000


class Cache(Protocol):
    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]: ...

    def put(self, name: str, values: dict[bytes, bytes]) -> None: ...


def through(
    cache: Cache,
    name: str,
    identity: str,
    requests: Sequence[K],
    load: Callable[[list[K]], list[V]],
    shape: Any,
    step: int = 0,
    keeps_empty: bool = False,
) -> list[V]:
    """Loads what the cache lacks, and keeps it: all at once, or `step` requests at a time.

    None is never kept. Nor by default is an empty list, which is also how a broken search engine answers.
    """
    encode, decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(shape).decode
    keys = [hashlib.sha256(encode((_FORMAT, identity, request))).digest() for request in requests]
    answers = {key: decode(value) for key, value in cache.get(name, keys).items()}
    missing = iter({key: request for key, request in zip(keys, requests, strict=True) if key not in answers}.items())
    while part := dict(islice(missing, step or None)):
        loaded = dict(zip(part, load(list(part.values())), strict=True))
        kept = (key for key, answer in loaded.items() if answer or (keeps_empty and answer is not None))
        cache.put(name, {key: encode(loaded[key]) for key in kept})
        answers |= loaded
    return [answers[key] for key in keys]


class CachedGraph(Graph):
    def __init__(self, graph: Graph, cache: Cache) -> None:
        self._graph, self._cache = graph, cache
        self.location, self.identity, self.remote = graph.location, graph.identity, graph.remote
        self.paced, self.profile, self.values = graph.paced, graph.profile, graph.values
        self.batch_rows, self.hides_rivals = graph.batch_rows, graph.hides_rivals
        self.prefers_exact_names = graph.prefers_exact_names
        self._objects: Memo[int, Statements] = Memo(
            lambda keys: self._through("object_cache", keys, self._load_objects, Statements), _REMEMBERED
        )
        # Linking wants both, and one entry of the cache is cheaper than two.
        self._records: Memo[int, _Record] = Memo(
            lambda keys: self._through("literal_cache", keys, self._load_records, _Record), _REMEMBERED
        )
        self._entities: Memo[int, list[Entity]] = Memo(
            lambda keys: self._through("candidate_cache", keys, self._load_entities, list[Entity]), _REMEMBERED
        )

    def _through(self, name: str, requests: Sequence[K], load: Callable[[list[K]], list[V]], shape: Any) -> list[V]:
        return through(self._cache, name, self.identity, requests, load, shape)

    def _load_objects(self, keys: list[int]) -> list[Statements]:
        found = self._graph.objects(keys)
        return [found.get(key, NO_STATEMENTS) for key in keys]

    def _load_records(self, keys: list[int]) -> list[_Record]:
        objects, literals = self._graph.statements(keys)
        return [(objects.get(key, NO_STATEMENTS), literals.get(key, NO_STATEMENTS)) for key in keys]

    def _load_entities(self, keys: list[int]) -> list[list[Entity]]:
        found = self._graph.entities(keys)
        return [[found[key]] if key in found else [] for key in keys]

    def forecast(self, names: int) -> str:
        return self._graph.forecast(names)

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        return self._through("candidate_cache", searches, self._graph.search, list[Entity])

    def identified(self, texts: Sequence[str], prop: int | None) -> list[list[tuple[int, int]]]:
        return self._graph.identified(texts, prop)

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {key: found[0] for key, found in self._entities(keys).items() if found}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self._objects(keys)

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self.statements(keys)[1]

    def statements(self, keys: Sequence[int]) -> tuple[dict[int, Statements], dict[int, Statements]]:
        found = self._records(keys).items()
        return {key: objects for key, (objects, _) in found}, {key: literals for key, (_, literals) in found}

    def may_link(self, prop: int) -> bool:
        return self._graph.may_link(prop)

    def close(self) -> None:
        self._graph.close()
