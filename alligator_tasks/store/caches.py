"""The three caches of graph answers. They share one time to live and one size cap."""

import threading
from collections.abc import Sequence
from datetime import timedelta

import zstandard
from pymongo import WriteConcern
from pymongo.database import Database

from alligator_tasks.store.database import CACHES, Document, insert_new, now

_OVERHEAD = 80  # Bytes of a document beside its value.
_KEYS_PER_QUERY = 20_000
_CHECKS_PER_FILL = 100


class Caches:
    def __init__(self, db: Database[Document], ttl: float, max_bytes: int) -> None:
        # Losing the last cache writes in a crash costs nothing, so they do not wait for the journal.
        self._db = db.with_options(write_concern=WriteConcern(w=1, j=False))
        self._ttl, self._max_bytes = timedelta(seconds=ttl), max_bytes
        self._unchecked = max_bytes
        self._lock = threading.Lock()

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found, stale, time = {}, [], now()
        decompress = zstandard.ZstdDecompressor().decompress
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            for document in self._db[name].find({"_id": {"$in": keys[start : start + _KEYS_PER_QUERY]}}):
                # The server's own expiry lags.
                if document["expires"] > time:
                    found[document["_id"]] = decompress(document["value"])
                else:
                    stale.append(document["_id"])
        if stale:
            self._db[name].delete_many({"_id": {"$in": stale}})
        return found

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        compress, expires = zstandard.ZstdCompressor(1).compress, now() + self._ttl
        packed = {key: compress(value) for key, value in values.items()}
        insert_new(self._db[name], ({"_id": key, "value": value, "expires": expires} for key, value in packed.items()))
        with self._lock:
            self._unchecked += sum(map(len, packed.values())) + _OVERHEAD * len(packed)
            if self._unchecked > self._max_bytes / _CHECKS_PER_FILL:
                self._unchecked = 0
                self._evict()

    def sizes(self) -> dict[str, int]:
        return {name: self._db.command("collStats", name).get("size", 0) for name in CACHES}

    def _evict(self) -> None:
        """Drops the oldest entries of the largest cache, until there is room for the writes between checks."""
        while sum((sizes := self.sizes()).values()) > self._max_bytes * 0.9:
            name = max(sizes, key=lambda each: sizes[each])
            count = max(self._db[name].estimated_document_count() // 8, 1)
            oldest = [each["_id"] for each in self._db[name].find({}, {"_id": 1}).sort("expires").limit(count)]
            if not oldest:
                return
            for start in range(0, len(oldest), _KEYS_PER_QUERY):
                self._db[name].delete_many({"_id": {"$in": oldest[start : start + _KEYS_PER_QUERY]}})
