"""The three caches of graph answers. They share one time to live and one size cap."""

import threading
from collections.abc import Sequence
from datetime import timedelta

import zstandard

from alligator_tasks.store.database import CACHES, EXPIRES, Database, among, now

_OVERHEAD = 80  # Bytes of a document beside its value.
_CHECKS_PER_FILL = 100


class Caches:
    def __init__(self, db: Database, ttl: float, max_bytes: int, afresh: bool = False) -> None:
        """With `afresh`, what was kept before now is passed over."""
        self._db = db
        self._ttl, self._max_bytes = timedelta(seconds=ttl), max_bytes
        self._unchecked, self._kept_until = max_bytes, now() + self._ttl * afresh
        self._lock = threading.Lock()

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        decompress = zstandard.ZstdDecompressor().decompress
        unexpired = {"$gt": max(now(), self._kept_until)}  # Deletion lags behind expiry.
        fresh = self._db[name].find({"_id": among(keys), EXPIRES: unexpired})
        return {each["_id"]: decompress(each["value"]) for each in fresh}

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        compress, expires = zstandard.ZstdCompressor(1).compress, now() + self._ttl
        packed = {key: compress(value) for key, value in sorted(values.items())}
        self._db[name].put({"_id": key, "value": value, EXPIRES: expires} for key, value in packed.items())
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
