"""What a run needs only while it works: its plan, and each batch's candidates, scores and votes."""

import hashlib
from collections.abc import Collection
from datetime import timedelta
from typing import TypeVar

import msgspec
from pymongo.database import Database

from alligator_tasks.store.database import Document, insert_new, now
from alligator_tasks.store.packing import pack, unpack

T = TypeVar("T")
_PIECE_BYTES = 8_000_000
ABANDONED = timedelta(days=7)  # Working data that no run came back for.
_ACTIVE = timedelta(days=1)
_REMEMBERED = timedelta(days=90)


class Plan(msgspec.Struct):
    """What onboarding decided. A batch is a list of slice ids."""

    graph: str  # The location, pinned to one build.
    graph_identity: str
    recipe: str  # A digest of the graph, models and settings.
    tables: dict[str, str] = {}  # Output name to version.
    failures: dict[str, str] = {}  # Output name to cause.
    pending: list[str] = []  # The versions that were not linked yet.
    inputs: list[str] = []  # Files that the output must not replace.
    groups: list[list[list[str]]] = []  # Batches that share frequencies: a large table, or some small ones.
    shards: list[tuple[int, int]] = []  # Ranges of `batches`.

    @property
    def batches(self) -> list[list[str]]:
        return [batch for group in self.groups for batch in group]


class Work:
    def __init__(self, db: Database[Document]) -> None:
        self._db = db

    def save_plan(self, run_id: str, plan: Plan) -> None:
        time = now()
        run = {"plan": pack(plan), "active_until": time + _ACTIVE, "expires": time + _REMEMBERED}
        self._db.runs.replace_one({"_id": run_id}, run, upsert=True)

    def plan(self, run_id: str) -> Plan | None:
        run = self._db.runs.find_one({"_id": run_id})
        return unpack(run["plan"], Plan) if run else None

    def keep_active(self, run_id: str) -> None:
        unfinished = {"_id": run_id, "active_until": {"$exists": True}}
        self._db.runs.update_one(unfinished, {"$set": {"active_until": now() + _ACTIVE}})

    def announce(self, run_id: str, place: str, state: str) -> bool:
        """Whether this run is the one that brought `place` to `state`. Asking again gives the same answer."""
        last = self._db.announcements.find_one({"_id": place})
        if last and last["state"] == state:
            return bool(last["run"] == run_id)
        self._db.announcements.replace_one({"_id": place}, {"state": state, "run": run_id}, upsert=True)
        return True

    def finish(self, run_id: str) -> None:
        """The run's tables may now be replaced by later versions."""
        self._db.runs.update_one({"_id": run_id}, {"$unset": {"active_until": ""}})

    def versions_in_use(self) -> set[str]:
        active = self._db.runs.find({"active_until": {"$gt": now()}})
        return {version for run in active for version in unpack(run["plan"], Plan).tables.values()}

    def put(self, key: str, value: object) -> None:
        """A large value goes in pieces, named by its digest and written first, so no reader mixes two."""
        packed, expires = pack(value), now() + ABANDONED
        head, *rest = (packed[start : start + _PIECE_BYTES] for start in range(0, len(packed), _PIECE_BYTES))
        ids = [f"{key}:{hashlib.sha256(packed).hexdigest()[:16]}:{place}" for place in range(len(rest))]
        pieces = [{"_id": each, "value": piece, "expires": expires} for each, piece in zip(ids, rest, strict=True)]
        insert_new(self._db.candidates, [*pieces, {"_id": key, "value": head, "pieces": ids, "expires": expires}])

    def get(self, key: str, shape: type[T]) -> T | None:
        head = self._db.candidates.find_one({"_id": key})
        if not head:
            return None
        pieces = [self._db.candidates.find_one({"_id": each}) for each in head["pieces"]]
        if not all(pieces):
            return None
        return unpack(b"".join([head["value"], *(piece["value"] for piece in pieces if piece)]), shape)

    def present(self, keys: Collection[str]) -> set[str]:
        return {head["_id"] for head in self._db.candidates.find({"_id": {"$in": list(keys)}}, {"_id": 1})}

    def drop(self, keys: Collection[str]) -> None:
        heads = self._db.candidates.find({"_id": {"$in": list(keys)}}, {"pieces": 1})
        if ids := [each for head in heads for each in (head["_id"], *head["pieces"])]:
            self._db.candidates.delete_many({"_id": {"$in": ids}})

    def log_error(self, run_id: str, task: str, message: str, table: str | None = None) -> None:
        time = now()
        entry = {"run": run_id, "task": task, "table": table, "message": message}
        self._db.error_logs.insert_one(entry | {"time": time, "expires": time + _REMEMBERED})
