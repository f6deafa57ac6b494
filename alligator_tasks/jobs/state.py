"""Where a table stands, from its versions and its job together."""

import json
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from alligator_tasks.errors import ConflictError
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.settings import NAMES
from alligator_tasks.store.database import now
from alligator_tasks.store.jobs import Job
from alligator_tasks.store.tables import StoredTable

_SILENT = timedelta(days=1)
_ABANDONED = "The run that began this table never finished it; link it again"


@dataclass
class TableState:
    dataset: str
    name: str
    job: Job | None = None
    versions: list[StoredTable] = field(default_factory=list)  # The newest last.

    @property
    def newest(self) -> StoredTable | None:
        return self.versions[-1] if self.versions else None

    @property
    def linked(self) -> StoredTable | None:
        """The last results stay on show while the table is linked again."""
        return next((each for each in reversed(self.versions) if each.status == "DONE"), None)

    @property
    def shown(self) -> StoredTable | None:
        return self.linked or self.newest

    @property
    def header(self) -> list[str]:
        if self.shown:
            return self.shown.table.header
        return self.job.upload.header if self.job and self.job.upload else []

    @property
    def queued(self) -> bool:
        """Whether a server has work to do on it."""
        return self.job is not None and self.job.status != "FAILED"

    @property
    def error(self) -> str | None:
        job, newest = self.job, self.newest
        if self.queued:
            return None
        # Another run may have linked the table since the job failed.
        if job and not (newest and newest.status == "DONE" and newest.created_at > job.created_at):
            return job.error
        if newest and newest.status == "DOING" and newest.created_at < now() - _SILENT:
            return _ABANDONED
        return newest.error if newest else None

    @property
    def status(self) -> str:
        if self.error:
            return "failed"
        return "done" if not self.queued and self.newest and self.newest.status == "DONE" else "processing"

    @property
    def hints(self) -> dict[str, Any]:
        """Those of the request that is still open, or else those of the last run."""
        if self.job and (self.queued or self.job.upload):
            return dict(json.loads(self.job.hints))
        return hints_of(self.newest) if self.newest else {}

    def results(self, version: str | None = None) -> StoredTable:
        """If a version is given, they have to be of that one."""
        if not self.linked:
            raise ConflictError(f'"{self.name}" is not linked: {self.error or "it is still being processed"}')
        if version not in (None, self.linked.version):
            raise ConflictError(f'"{self.name}" has been linked again since you saw it')
        return self.linked


def hints_of(stored: StoredTable) -> dict[str, Any]:
    """The settings that link it as before. The classes come from the table, since a pipeline may have chosen them."""
    settings = {name: value for name, value in stored.produced_by["settings"].items() if name in NAMES}
    return settings | {"target_columns": as_target_columns(stored.table)}
