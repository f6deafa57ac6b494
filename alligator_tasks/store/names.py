"""Holds a new table's name from when a run chooses it until the table is stored, so that no other table gets it."""

from collections.abc import Mapping
from datetime import timedelta

from alligator_tasks.store.database import Database, among, now
from alligator_tasks.store.packing import digest

_HELD = timedelta(days=1)  # If its run is killed.


class Names:
    def __init__(self, db: Database) -> None:
        self._db = db

    def claim(self, run_id: str, dataset: str, origins: Mapping[str, str]) -> set[str]:
        """Claims each name for the table of that origin. Returns those that a table of another origin has."""
        names, own = {digest(dataset, name): name for name in origins}, {"run": run_id, "expires": now() + _HELD}
        claims = [{"_id": key, "origin": origins[name]} for key, name in names.items()]
        if self._db.names.add(each | own for each in claims) < len(claims):
            self._db.names.update_each((each, own) for each in claims)
        found = {names[each["_id"]]: each["origin"] for each in self._db.names.find({"_id": among(names)})}
        # Only now: a run that has let go of its claim has stored its table before.
        stored = self._db.tables.find({"dataset_name": dataset, "table_name": among(origins)}, ["table_name", "origin"])
        lost = {name for name, origin in origins.items() if found.get(name) != origin}
        return lost | {each["table_name"] for each in stored if each["origin"] != origins[each["table_name"]]}

    def release(self, run_id: str) -> None:
        self._db.names.delete({"run": run_id})
