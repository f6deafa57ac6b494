"""Stored corrections, by dataset and table name. Every later run of that table applies them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from pymongo import DeleteOne, ReplaceOne, UpdateOne
from pymongo.database import Database

from alligator_tasks.linking.corrections import Correction
from alligator_tasks.store.database import Document, now
from alligator_tasks.store.packing import digest


def _key(dataset: str, table: str, each: Correction) -> str:
    return digest(dataset, table, each.column, each.occurrence, each.value, each.where)


def _document(dataset: str, table: str, each: Correction) -> Document:
    # As JSON text, because headers may not be valid field names.
    content = {"dataset_name": dataset, "table_name": table, "correction": msgspec.json.encode(each).decode()}
    return {"_id": _key(dataset, table, each)} | content


class Corrections:
    def __init__(self, db: Database[Document]) -> None:
        self._collection = db.corrections

    def of_dataset(self, dataset: str) -> dict[str, list[Correction]]:
        """By table name, oldest first."""
        found = defaultdict(list)
        documents = self._collection.find({"dataset_name": dataset})
        for each in sorted(documents, key=lambda each: (each["time"], each.get("line", 0), each["_id"])):
            found[each["table_name"]].append(msgspec.json.decode(each["correction"], type=Correction))
        return dict(found)

    def save(self, dataset: str, table: str, corrections: Sequence[Correction]) -> None:
        """A correction replaces an earlier one of the same cells."""
        time = now()
        documents = [_document(dataset, table, each) | {"time": time} for each in corrections]
        # An update, so that what a file said of these cells is remembered, and not said again.
        if writes := [UpdateOne({"_id": each.pop("_id")}, {"$set": each}, upsert=True) for each in documents]:
            self._collection.bulk_write(writes)

    def replace_from_file(self, dataset: str, tables: Mapping[str, Sequence[Correction]]) -> None:
        """For each of these tables, they take the place of what files gave before. Other corrections stay."""
        new = {
            _key(dataset, table, each): _document(dataset, table, each) | {"line": line}
            for table, corrections in tables.items()
            for line, each in enumerate(corrections, 1)
        }
        earlier = self._collection.find({"dataset_name": dataset, "line": {"$exists": True}}, {"time": 0})
        old = {each["_id"]: each for each in earlier if each["table_name"] in tables}
        for each in new.values():
            each["in_file"] = each["correction"]
        # A decision made since a line was read stands, until that line changes.
        for key, each in list(old.items()):
            if key not in new and each["correction"] != each["in_file"]:
                del old[key]
            elif key in new and new[key]["in_file"] == each["in_file"]:
                new[key]["correction"] = each["correction"]
        # An unchanged table keeps its times, and so the order of its corrections and its fingerprint.
        changed = {each["table_name"] for key, each in (old | new).items() if old.get(key) != new.get(key)}
        time = now()
        self._write([each | {"time": time} for each in new.values() if each["table_name"] in changed], old.keys() - new)

    def _write(self, documents: Sequence[Document], deleted: Iterable[str] = ()) -> None:
        writes = [ReplaceOne({"_id": each["_id"]}, each, upsert=True) for each in documents]
        if changes := [*writes, *(DeleteOne({"_id": key}) for key in deleted)]:
            self._collection.bulk_write(changes)  # type: ignore[arg-type]

    def remove(self, dataset: str, table: str, corrections: Sequence[Correction]) -> None:
        self._collection.delete_many({"_id": {"$in": [_key(dataset, table, each) for each in corrections]}})
