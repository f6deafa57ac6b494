"""Which services have failed lately, for every thread, process and worker that shares the database."""

import time
from collections.abc import Iterable

from alligator_tasks.store.database import Database, among

_PREFIX = "outage of "


class Outages:
    def __init__(self, db: Database) -> None:
        self._budgets = db.budgets

    def note(self, service: str, until: float) -> None:
        self._budgets.put([{"_id": _PREFIX + service, "until": until}])

    def lasting(self, services: Iterable[str]) -> set[str]:
        found = self._budgets.find({"_id": among(_PREFIX + each for each in services)})
        return {each["_id"].removeprefix(_PREFIX) for each in found if each["until"] > time.time()}
