"""A service's allowance of requests and its outages, for every thread, process and worker that shares the store."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from alligator_tasks.store.database import Database, Document, among

_POLL_SECONDS = 0.02
_PREFIX = "outage of "


class Lease(NamedTuple):
    lane: str
    until: float


class Budget:
    """One document holds when the next request may start, and until when each lane is taken.

    A lease runs out by itself, so a killed worker does not keep its lane.
    """

    def __init__(self, db: Database, service: str, interval: float, lanes: int, lease_seconds: float) -> None:
        self._budgets, self._service = db.budgets, service
        self._interval, self._lease_seconds = interval, lease_seconds
        self._lanes = [f"lane{number}" for number in range(lanes)]

    def _state(self) -> Document:
        while not (state := self._budgets.get(self._service)):
            self._budgets.add([{"_id": self._service, "next": 0.0} | dict.fromkeys(self._lanes, 0.0)])
        return state

    def _swap(self, state: Document, changes: Document) -> bool:
        """Unless another has changed it since it was read."""
        unchanged = {"_id": self._service, "revision": state.get("revision")}
        return bool(self._budgets.update(unchanged, changes | {"revision": state.get("revision", 0) + 1}))

    def take(self) -> Lease | float:
        """Leave to send one request now, or else the seconds after which to ask again."""
        state = self._state()
        now, lane = time.time(), min(self._lanes, key=state.__getitem__)
        if state["next"] > now:
            return float(state["next"] - now)
        if state[lane] > now:
            return _POLL_SECONDS
        lease = Lease(lane, now + self._lease_seconds)
        return lease if self._swap(state, {"next": now + self._interval, lane: lease.until}) else 0.0

    def give_back(self, lease: Lease, pause: float = 0.0) -> None:
        """With a `pause`, nobody sends anything for that many seconds."""
        while True:
            state = self._state()
            freed = {lease.lane: 0.0} if state[lease.lane] == lease.until else {}
            if self._swap(state, freed | {"next": max(state["next"], time.time() + pause if pause else 0.0)}):
                return

    def count_refusal(self, seconds: float) -> int:
        """Returns how many there have been in the last `seconds`, with this one."""
        while True:
            state, now = self._state(), time.time()
            recent = [*(each for each in state.get("refusals", ()) if each > now - seconds), now]
            if self._swap(state, {"refusals": recent}):
                return len(recent)


class Outages:
    def __init__(self, db: Database) -> None:
        self._budgets = db.budgets

    def note(self, service: str, until: float) -> None:
        self._budgets.put([{"_id": _PREFIX + service, "until": until}])

    def lasting(self, services: Iterable[str]) -> set[str]:
        found = self._budgets.find({"_id": among(_PREFIX + each for each in services)})
        return {each["_id"].removeprefix(_PREFIX) for each in found if each["until"] > time.time()}
