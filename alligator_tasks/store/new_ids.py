"""A dataset's new ids, with the records that they stand for. Each table has a part, which outlasts its versions.

One document lists the parts' pieces. It is swapped only if nobody else has changed it, so two runs never give one
thing two ids.
"""

import uuid
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from alligator_tasks.errors import StoreError
from alligator_tasks.linking.grouping.ids import Given, Known
from alligator_tasks.store.database import Database, among
from alligator_tasks.store.packing import pack, pieces_of, unpack
from alligator_tasks.store.registry_head import Head, head_of, swap


class Part(msgspec.Struct):
    version: str  # That was last grouped,
    given: dict[int, Given]  # and what its columns got.
    known: dict[str, Known]  # By header.


class Registry(NamedTuple):
    head: Head
    parts: dict[str, Part]  # By table name.


class NewIds:
    def __init__(self, db: Database, dataset: str) -> None:
        self._db, self._dataset = db, dataset

    def read(self) -> Registry:
        while True:
            head = head_of(self._db, self._dataset)
            keys = [key for own in head.pieces.values() for key in own]
            found = {each["_id"]: each["value"] for each in self._db.new_ids.find({"_id": among(keys)})}
            if len(found) == len(keys):
                packed = {name: b"".join(map(found.pop, own)) for name, own in head.pieces.items()}
                return Registry(head, {name: unpack(each, Part) for name, each in packed.items()})
            if head == head_of(self._db, self._dataset):  # Otherwise another run has just replaced a part.
                raise StoreError(f'Some new ids of the dataset "{self._dataset}" are missing from the database')

    def replace(self, head: Head, parts: Mapping[str, Part]) -> bool:
        """False if the registry has changed since it had that head."""
        pieces = dict(head.pieces)
        for name, part in parts.items():
            own = {uuid.uuid4().hex: each for each in pieces_of(pack(part))}
            about = {"dataset_name": self._dataset, "table_name": name}
            self._db.new_ids.add({"_id": key, "value": each} | about for key, each in own.items())
            pieces[name] = list(own)
        return swap(self._db, self._dataset, head, pieces)
