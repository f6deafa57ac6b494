"""What the linker had made of the cells that a person has decided since. A relink gives these only their answer."""

from collections.abc import Iterable, Sequence

from alligator_tasks.linking.decision import Links
from alligator_tasks.store.database import Database, among
from alligator_tasks.store.packing import pack, unpack


class Undecided:
    """They are kept in the documents of their slices, and go with them."""

    def __init__(self, db: Database) -> None:
        self._slices = db.input_data

    def find(self, slice_ids: Sequence[str]) -> dict[str, Links]:
        found = self._slices.find({"_id": among(slice_ids)}, ["undecided"])
        return {each["_id"]: unpack(each["undecided"], Links) for each in found if "undecided" in each}

    def keep(self, slices: Iterable[tuple[str, Links]]) -> None:
        self._slices.update_each(({"_id": key}, {"undecided": pack(links)}) for key, links in slices)
