"""Stored corrections, by dataset and table name. Every later run of that table applies them."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from pymongo import ReplaceOne
from pymongo.database import Database

from alligator_tasks.linking.corrections import Correction
from alligator_tasks.store.database import Document, now
from alligator_tasks.store.packing import digest


def _key(dataset: str, table: str, each: Correction) -> str:
    return digest(dataset, table, each.column, each.occurrence, each.value, each.where)


class Corrections:
    def __init__(self, db: Database[Document]) -> None:
        self._collection = db.corrections

    def of_dataset(self, dataset: str) -> dict[str, list[Correction]]:
        """By table name, oldest first."""
        found = defaultdict(list)
        for each in sorted(self._collection.find({"dataset_name": dataset}), key=lambda d: (d["time"], d["_id"])):
            found[each["table_name"]].append(msgspec.json.decode(each["correction"], type=Correction))
        return dict(found)

    def save(self, dataset: str, table: str, corrections: Sequence[Correction]) -> None:
        """A correction replaces an earlier one of the same cells."""
        place = {"dataset_name": dataset, "table_name": table, "time": now()}
        writes = [
            # As JSON text, because headers may not be valid field names.
            ReplaceOne(
                {"_id": _key(dataset, table, each)}, place | {"correction": msgspec.json.encode(each).decode()}, True
            )
            for each in corrections
        ]
        if writes:
            self._collection.bulk_write(writes)

    def remove(self, dataset: str, table: str, corrections: Sequence[Correction]) -> None:
        self._collection.delete_many({"_id": {"$in": [_key(dataset, table, each) for each in corrections]}})
