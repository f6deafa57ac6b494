"""What runs have written and in which order, and the readings that pipelines keep. It holds nothing of a table."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

import msgspec

from alligator_tasks.store.database import Database, among, now
from alligator_tasks.store.packing import digest

Owned = tuple[str, str]  # A table's source, and the checksum of a file that is its result.
_REMEMBERED = timedelta(days=90)
_COUNTER = "turns"
_PREFIX = "reading:"


class Outputs:
    def __init__(self, db: Database) -> None:
        self._collection = db.outputs
        self._expires = {"expires": now() + _REMEMBERED}

    def take_turn(self, run_id: str) -> int:
        """Puts the run after all that have read their input so far. A count, since machines' clocks differ."""
        self._collection.add([{"_id": _COUNTER, "turn": 0}])
        while True:
            (counter,) = self._collection.find({"_id": _COUNTER})
            if self._collection.update(counter, turn := {"turn": counter["turn"] + 1}):
                self._collection.put([{"_id": digest(run_id)} | turn | self._expires])
                return int(turn["turn"])

    def turn_of(self, run_id: str) -> int:
        found = self._collection.get(digest(run_id))
        return int(found["turn"]) if found else self.take_turn(run_id)

    def overtaken(self, turn: int, editions: Mapping[str, str]) -> dict[str, str]:
        """Enters a run's edition of each place, except where a later run has entered its own. Returns those."""
        entries = {place: {"turn": turn, "edition": edition} | self._expires for place, edition in editions.items()}
        self._collection.add({"_id": place} | entry for place, entry in entries.items())
        self._collection.update_each(({"_id": place, "turn": {"$lt": turn}}, each) for place, each in entries.items())
        later = self._collection.find({"_id": among(editions), "turn": {"$gt": turn}})
        return {each["_id"]: each["edition"] for each in later}

    def remember(self, files: Collection[Owned]) -> None:
        self._collection.add({"_id": digest(each)} | self._expires for each in set(files))

    def known(self, files: Collection[Owned]) -> set[Owned]:
        keys = {digest(each): each for each in files}
        return {keys[key] for key in self._collection.ids({"_id": among(keys)})}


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
