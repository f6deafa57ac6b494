"""What a run needs only while it works: its plan, and each batch's candidates, scores and votes."""

import hashlib
import uuid
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import TypeVar

import msgspec

from alligator_tasks.store.database import Database, among, now
from alligator_tasks.store.packing import digest, pack, pieces_of, unpack
from alligator_tasks.store.scratch import ABANDONED
from alligator_tasks.store.tables import version_of

T = TypeVar("T")
_ACTIVE = timedelta(days=1)
_REMEMBERED = timedelta(days=90)
_HELD = timedelta(days=1)  # If its run is killed.


def key(product: str, slices: Sequence[str]) -> str:
    return f"{product}:{digest(slices)}"


def group_key(group: Sequence[Sequence[str]], product: str = "frequencies") -> str:
    return key(product, [each for batch in group for each in batch])


def batch_keys(batch: Sequence[str]) -> list[str]:
    return [key(product, batch) for product in ("settled", "candidates", "scores", "votes")]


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

    def digests_with(self, versions: Collection[str]) -> set[str]:
        """Of the batches and groups that have rows of these. The key of their working data has it after a colon."""
        parts = [*self.batches, *([each for batch in group for each in batch] for group in self.groups)]
        return {digest(part) for part in parts if any(version_of(each) in versions for each in part)}


class Work:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save_plan(self, run_id: str, plan: Plan) -> None:
        time = now()
        run = {"plan": pack(plan), "active_until": time + _ACTIVE, "expires": time + _REMEMBERED}
        self._db.runs.put([{"_id": run_id} | run])

    def plan(self, run_id: str) -> Plan | None:
        run = self._db.runs.get(run_id)
        return unpack(run["plan"], Plan) if run else None

    def keep_active(self, run_id: str) -> None:
        unfinished = {"_id": run_id, "active_until": {"$ne": None}}
        self._db.runs.update(unfinished, {"active_until": now() + _ACTIVE})

    def announce(self, run_id: str, place: str, state: str, has_written: bool = False) -> bool:
        """Whether this run is the one that brought `place` to `state`, or has written there again after that.
        Asking again gives the same answer."""
        last, run = self._db.announcements.get(place), self._db.runs.get(run_id)
        if last and last["state"] == state:
            is_since = run and "time" in last and last["time"] > run["expires"] - _REMEMBERED  # Since it began.
            if last["run"] == run_id or is_since or not has_written:
                return bool(last["run"] == run_id)
        # Of two runs that have read the same, only one can add this.
        turn = {"_id": f"announcing:{digest(place, state, last and last['run'])}", "run": run_id}
        self._db.names.add([turn | {"expires": now() + _HELD}])
        if (self._db.names.get(turn["_id"]) or turn)["run"] != run_id:
            return False
        self._db.announcements.put([{"_id": place, "state": state, "run": run_id, "time": now()}])
        return True

    def finish(self, run_id: str) -> None:
        """The run's tables may now be replaced by later versions."""
        self._db.runs.update({"_id": run_id}, {"active_until": None})

    def versions_in_use(self) -> set[str]:
        active = self._db.runs.find({"active_until": {"$gt": now()}})
        return {version for run in active for version in unpack(run["plan"], Plan).tables.values()}

    def put(self, key: str, value: object) -> None:
        """A large value goes in pieces, named by its digest and written first, so no reader mixes two."""
        packed, expires = pack(value), now() + ABANDONED
        head, *rest = pieces_of(packed)
        ids = [f"{key}:{hashlib.sha256(packed).hexdigest()[:16]}:{place}" for place in range(len(rest))]
        pieces = [{"_id": each, "value": piece, "expires": expires} for each, piece in zip(ids, rest, strict=True)]
        self._db.candidates.add([*pieces, {"_id": key, "value": head, "pieces": ids, "expires": expires}])

    def get(self, key: str, shape: type[T]) -> T | None:
        if not (head := self._db.candidates.get(key)):
            return None
        values = [piece["value"] for piece in (head, *map(self._db.candidates.get, head["pieces"])) if piece]
        return unpack(b"".join(values), shape) if len(values) > len(head["pieces"]) else None

    def present(self, keys: Collection[str]) -> set[str]:
        return set(self._db.candidates.ids({"_id": among(keys)}))

    def drop(self, keys: Collection[str]) -> None:
        heads = self._db.candidates.find({"_id": among(keys)}, ["pieces"])
        self._db.candidates.delete({"_id": among(each for head in heads for each in (head["_id"], *head["pieces"]))})

    def drop_all(self, plan: Plan) -> None:
        of_groups = [group_key(group, product) for group in plan.groups for product in ("frequencies", "calibration")]
        self.drop([*(each for batch in plan.batches for each in batch_keys(batch)), *of_groups])

    def log_error(self, run_id: str, task: str, message: str, table: str | None = None) -> None:
        time = now()
        entry = {"_id": uuid.uuid4().hex, "run": run_id, "task": task, "table": table, "message": message}
        self._db.error_logs.add([entry | {"time": time, "expires": time + _REMEMBERED}])

    def forget(self, names: Collection[str], versions: Collection[str]) -> None:
        """Deletes what runs have kept of some tables' cells: working data, and messages, which may quote one.

        A message knows its table by the input's name at best, so those about a namesake go too.
        """
        plans = {run["_id"]: unpack(run["plan"], Plan) for run in self._db.runs.find()}
        inputs = {(run, name) for run, plan in plans.items() for name, own in plan.tables.items() if own in versions}
        called = {*names, *(name for _, name in inputs)}
        batches = {each for run in {run for run, _ in inputs} for each in plans[run].digests_with(versions)}
        working = (key for key in self._db.candidates.ids() if not batches.isdisjoint(key.split(":")))
        self._db.candidates.delete({"_id": among(working)})
        for run, plan in plans.items():
            if failed := called.intersection(plan.failures):
                plan.failures |= {name: f"{name} has been deleted" for name in failed}
                self._db.runs.update({"_id": run}, {"plan": pack(plan)})
        runs = (run for run, plan in plans.items() if not called.isdisjoint(plan.tables))
        self._db.error_logs.delete({"table": among(called)})
        self._db.error_logs.delete({"run": among(runs), "table": None})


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
