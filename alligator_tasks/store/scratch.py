"""The tables of a run that is to leave nothing behind.

Such a run has a name of its own, which is its dataset and the start of its versions. So all that it has stored
can be found by key, even the rows of a table that was only half taken in.
"""

import uuid
from datetime import datetime, timedelta

from alligator_tasks.store.database import Database, now

ABANDONED = timedelta(days=7)  # What no run came back for.
_PREFIX = "temporary-"
_AFTER_ALL = "~"  # Sorts behind every character of a key.


def _at(time: datetime) -> str:
    return f"{_PREFIX}{time:%Y%m%dT%H%M%S}"


def scratch_name() -> str:
    return f"{_at(now())}-{uuid.uuid4().hex[:12]}"


def is_scratch(version: str) -> bool:
    return version.startswith(_PREFIX)


def clear_scratch(db: Database, name: str) -> None:
    """Also clears what killed runs have left."""
    for first, end in ((name, name + _AFTER_ALL), (_PREFIX, _at(now() - ABANDONED))):
        keys = {"$gte": first, "$lt": end}
        for collection in (db.tables, db.input_data, db.runs):
            collection.delete({"_id": keys})
        db.error_logs.delete({"run": keys})
