"""The document that lists the pieces of a dataset's new ids."""

import json
from collections.abc import Callable
from typing import NamedTuple

from alligator_tasks.store.database import Database, among

Pieces = dict[str, list[str]]  # Their keys, by table name.


class Head(NamedTuple):
    revision: int
    pieces: Pieces


def _key(dataset: str) -> str:
    return f"of:{dataset}"


def head_of(db: Database, dataset: str) -> Head:
    found = db.new_ids.get(_key(dataset))
    return Head(found["revision"], json.loads(found["pieces"])) if found else Head(0, {})


def swap(db: Database, dataset: str, old: Head, pieces: Pieces) -> bool:
    """Unless it has changed since. The pieces that are then of no use are deleted."""
    # As JSON text, because table names may not be valid field names.
    new = {"dataset_name": dataset, "revision": old.revision + 1, "pieces": json.dumps(pieces)}
    if old.revision:
        is_swapped = db.new_ids.update({"_id": _key(dataset), "revision": old.revision}, new)
    else:
        is_swapped = db.new_ids.add([{"_id": _key(dataset)} | new])
    before, after = ({key for own in each.values() for key in own} for each in (old.pieces, pieces))
    db.new_ids.delete({"_id": among(before - after if is_swapped else after - before)})
    return bool(is_swapped)


def _change(db: Database, dataset: str, name: str, changed: Callable[[Pieces], Pieces]) -> None:
    while name in (head := head_of(db, dataset)).pieces and not swap(db, dataset, head, changed(head.pieces)):
        pass


def rename_part(db: Database, dataset: str, old: str, new: str) -> None:
    _change(db, dataset, old, lambda pieces: {e: own for e, own in pieces.items() if e != old} | {new: pieces[old]})


def delete_parts(db: Database, dataset: str, table: str | None) -> None:
    """A table's, or all. That includes the pieces that a killed run has left."""
    if table is not None:
        _change(db, dataset, table, lambda pieces: {name: own for name, own in pieces.items() if name != table})
    listed = {key for own in head_of(db, dataset).pieces.values() for key in own} if table is not None else set()
    left = db.new_ids.ids({"dataset_name": dataset} | ({} if table is None else {"table_name": table}))
    db.new_ids.delete({"_id": among(set(left) - listed)})
