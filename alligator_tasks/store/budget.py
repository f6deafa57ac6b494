"""One allowance of requests to a service, for every thread, process and worker that shares the database."""

import time
from typing import NamedTuple

from pymongo import WriteConcern
from pymongo.database import Database

from alligator_tasks.store.database import Document, explained, insert_new

_POLL_SECONDS = 0.02


class Lease(NamedTuple):
    lane: str
    until: float


class Budget:
    """One document holds when the next request may start, and until when each lane is taken.

    A lease runs out by itself, so a killed worker does not keep its lane.
    """

    def __init__(self, db: Database[Document], service: str, interval: float, lanes: int, lease_seconds: float) -> None:
        # A grant that a crash loses is over before the database is back.
        self._budgets = db.budgets.with_options(write_concern=WriteConcern(w=1, j=False))
        self._key, self._interval, self._lease_seconds = {"_id": service}, interval, lease_seconds
        self._lanes = [f"lane{number}" for number in range(lanes)]

    def take(self) -> Lease | float:
        """Leave to send one request now, or else the seconds after which to ask again."""
        with explained():
            if not (state := self._budgets.find_one(self._key)):
                insert_new(self._budgets, [self._key | {"next": 0.0} | dict.fromkeys(self._lanes, 0.0)])
                return 0.0
            now, lane = time.time(), min(self._lanes, key=state.__getitem__)
            if state["next"] > now:
                return float(state["next"] - now)
            if state[lane] > now:
                return _POLL_SECONDS
            lease = Lease(lane, now + self._lease_seconds)
            unchanged = self._key | {"next": state["next"], lane: state[lane]}
            taken = self._budgets.update_one(unchanged, {"$set": {"next": now + self._interval, lane: lease.until}})
            return lease if taken.modified_count else 0.0

    def give_back(self, lease: Lease, pause: float = 0.0) -> None:
        """With a `pause`, nobody sends anything for that many seconds."""
        with explained():
            if pause:
                self._budgets.update_one(self._key, {"$max": {"next": time.time() + pause}})
            self._budgets.update_one(self._key | {lease.lane: lease.until}, {"$set": {lease.lane: 0.0}})
