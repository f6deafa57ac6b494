"""The three caches of graph answers. They share one time to live and one size cap."""

import random
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import timedelta

import zstandard

from alligator_tasks.store.database import CACHES, EXPIRES, Collection, Database, Document, Where, among, now

_OVERHEAD = 80  # Bytes of a document beside its value.
_CHECKS_PER_FILL = 100
_WRITTEN_AT_ONCE = 500
_LEVEL = -1  # Without entropy coding, whose tables cost a short value more time than they save it bytes.


class Caches:
    def __init__(self, db: Database, ttl: float, max_bytes: int, afresh: bool = False) -> None:
        """With `afresh`, what was kept before now is passed over."""
        self._db = db
        self._ttl, self._max_bytes = timedelta(seconds=ttl), max_bytes
        self._unchecked, self._kept_until = max_bytes, now() + self._ttl * afresh
        self._lock = threading.Lock()

    def _fresh(self, keys: Iterable[bytes]) -> Where:
        return {"_id": among(keys), EXPIRES: {"$gt": max(now(), self._kept_until)}}  # Deletion lags behind expiry.

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        decompress = zstandard.ZstdDecompressor().decompress
        return {each["_id"]: decompress(each["value"]) for each in self._db[name].find(self._fresh(keys))}

    def _write(self, cache: Collection, documents: Sequence[Document]) -> None:
        """Workers that start together bring many of the same answers, and MongoDB is slow to refuse a key. So each
        begins at another key and, once it has met one that is taken, looks before it writes."""
        starts, contested = deque(range(0, len(documents), _WRITTEN_AT_ONCE)), False
        starts.rotate(random.SystemRandom().randint(0, len(starts)))
        for part in (documents[start : start + _WRITTEN_AT_ONCE] for start in starts):
            if contested := contested or cache.add(part) < len(part):
                kept = set(cache.ids(self._fresh(each["_id"] for each in part)))
                cache.put(each for each in part if each["_id"] not in kept)

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        """A key's first value stays until it expires."""
        compress, expires = zstandard.ZstdCompressor(_LEVEL).compress, now() + self._ttl
        packed = {key: compress(value) for key, value in sorted(values.items())}
        self._write(self._db[name], [{"_id": key, "value": value, EXPIRES: expires} for key, value in packed.items()])
        with self._lock:
            self._unchecked += sum(map(len, packed.values())) + _OVERHEAD * len(packed)
            if self._unchecked > self._max_bytes / _CHECKS_PER_FILL:
                self._unchecked = 0
                self._evict()

    def _evict(self) -> None:
        """Drops the oldest entries of the largest cache, until there is room for the writes between checks."""
        while True:
            counts, sizes = zip(*(self._db[name].size() for name in CACHES), strict=True)
            largest = sizes.index(max(sizes))
            if sum(sizes) <= self._max_bytes * 0.9:
                return
            cache = self._db[CACHES[largest]]
            if not (oldest := cache.ids(order=EXPIRES, limit=max(counts[largest] // 8, 1))):
                return
            cache.delete({"_id": among(oldest)})
