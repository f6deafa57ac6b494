"""The readings that pipelines keep. They name columns by place, and so hold nothing of a table."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from alligator_tasks.store.database import Database, among

_PREFIX = "reading:"


class KeptReading(msgspec.Struct, frozen=True):
    targets: dict[str, Any]  # As `target_columns` takes it.
    hints: str  # A digest of the hints that it was made with, or empty.
    filled: list[int] = []  # How many cells each column was read from. Release 0.2.0 did not count them.


class Readings:
    def __init__(self, db: Database) -> None:
        self._collection = db.meta

    def find(self, keys: Collection[str]) -> dict[str, KeptReading]:
        found = self._collection.find({"_id": among(_PREFIX + key for key in keys)})
        return {
            each["_id"].removeprefix(_PREFIX): msgspec.json.decode(each["reading"], type=KeptReading) for each in found
        }

    def keep(self, readings: Mapping[str, KeptReading]) -> None:
        encoded = {key: msgspec.json.encode(each).decode() for key, each in readings.items()}
        self._collection.put({"_id": _PREFIX + key, "reading": text} for key, text in encoded.items())
