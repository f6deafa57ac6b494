"""What runs have written, and in which order. It holds nothing but digests, and they expire."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from pymongo import ReturnDocument, UpdateOne
from pymongo.database import Database

from alligator_tasks.store.database import Document, insert_new, now
from alligator_tasks.store.packing import digest

Owned = tuple[str, str]  # A table's source, and the checksum of a file that is its result.
_REMEMBERED = timedelta(days=90)
_COUNTER = "turns"


class Outputs:
    def __init__(self, db: Database[Document]) -> None:
        self._collection = db.outputs
        self._expires = {"expires": now() + _REMEMBERED}

    def take_turn(self, run_id: str) -> int:
        """Puts the run after all that have read their input so far. A count, since machines' clocks differ."""
        self._collection.create_index("expires", expireAfterSeconds=0)
        insert_new(self._collection, [{"_id": _COUNTER, "turn": 0}])
        counter = self._collection.find_one_and_update(
            {"_id": _COUNTER}, {"$inc": {"turn": 1}}, return_document=ReturnDocument.AFTER
        )
        assert counter
        self._collection.replace_one({"_id": digest(run_id)}, {"turn": counter["turn"]} | self._expires, upsert=True)
        return int(counter["turn"])

    def turn_of(self, run_id: str) -> int:
        found = self._collection.find_one({"_id": digest(run_id)})
        return int(found["turn"]) if found else self.take_turn(run_id)

    def overtaken(self, turn: int, editions: Mapping[str, str]) -> dict[str, str]:
        """Enters a run's edition of each place, except where a later run has entered its own. Returns those."""
        if not editions:
            return {}
        entries = {place: {"turn": turn, "edition": edition} | self._expires for place, edition in editions.items()}
        insert_new(self._collection, ({"_id": place} | entry for place, entry in entries.items()))
        self._collection.bulk_write(
            [UpdateOne({"_id": place, "turn": {"$lt": turn}}, {"$set": entry}) for place, entry in entries.items()]
        )
        later = self._collection.find({"_id": {"$in": list(editions)}, "turn": {"$gt": turn}})
        return {each["_id"]: each["edition"] for each in later}

    def remember(self, files: Collection[Owned]) -> None:
        insert_new(self._collection, ({"_id": digest(each)} | self._expires for each in set(files)))

    def known(self, files: Collection[Owned]) -> set[Owned]:
        keys = {digest(each): each for each in files}
        return {keys[each["_id"]] for each in self._collection.find({"_id": {"$in": list(keys)}})} if keys else set()
