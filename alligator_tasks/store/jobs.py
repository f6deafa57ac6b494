"""Requests to link a table, with the files that came with them. They outlive the server that took them."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import BinaryIO, Literal

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.store.database import CHUNKS, Database, Document, now
from alligator_tasks.store.packing import as_document, digest

UPLOAD = "upload"  # The origin of an uploaded table.
_CHUNK_BYTES = 4_000_000
KEPT = "upload "  # In `meta`, before a job's key and its file.
_ARRIVING = timedelta(hours=1)  # How long a file may be without a job.


class Upload(msgspec.Struct):
    file: str  # Its id in the store.
    file_name: str | None  # None for rows that came as JSON.
    part: int  # Which of the file's tables.
    header: list[str]


class Job(msgspec.Struct, kw_only=True):
    """A table has one job at most, and none once it is linked."""

    dataset_name: str
    table_name: str
    hints: str  # Settings, as JSON text, because headers may not be valid field names.
    upload: Upload | None = None  # None to link the stored rows again.
    ticket: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)  # Tells a request from the next.
    created_at: datetime = msgspec.field(default_factory=now)
    status: Literal["TODO", "DOING", "FAILED"] = "TODO"
    starts: int = 0  # How often it was begun. The death of a server or of the database makes it more than one.
    error: str | None = None

    @property
    def key(self) -> str:
        return job_key(self.dataset_name, self.table_name)


def job_key(dataset: str, table: str) -> str:
    return digest(dataset, table)


def _document(job: Job) -> Document:
    return {"_id": job.key, **as_document(job)}


class Jobs:
    def __init__(self, db: Database) -> None:
        self._jobs, self._chunks, self._meta = db.jobs, db[CHUNKS], db.meta

    def put_file(self, content: BinaryIO) -> str:
        file = f"{now().isoformat()} {uuid.uuid4().hex}"  # With the time, for `sweep`.
        for number, data in enumerate(iter(lambda: content.read(_CHUNK_BYTES), b"")):
            self._chunks.add([{"_id": f"{file} {number}", "files_id": file, "n": number, "data": data}])
        return file

    @contextmanager
    def open_file(self, file: str) -> Iterator[BinaryIO]:
        with tempfile.TemporaryFile() as copy:
            for number in range(len(self._chunks.ids({"files_id": file})) or 1):
                if not (found := self._chunks.find({"files_id": file, "n": number})):
                    raise InputError("The uploaded file is no longer in the database; upload it again")
                copy.write(found[0]["data"])
            copy.seek(0)
            yield copy

    def _kept_keys(self, job: str = "") -> list[str]:
        return self._meta.ids({"_id": {"$gte": KEPT + job, "$lt": f"{KEPT}{job}~"}})

    def keep_upload(self, job: Job) -> None:
        """Its file then stays for as long as its table, which can be read again with another header or encoding."""
        assert job.upload
        self._meta.put([{"_id": f"{KEPT}{job.key} {job.upload.file}", "job": _document(job)}])

    def kept_upload(self, dataset: str, table: str) -> Job | None:
        found = filter(None, map(self._meta.get, self._kept_keys(job_key(dataset, table))))
        return next((msgspec.convert(each["job"], Job) for each in found), None)

    def forget_upload(self, dataset: str, table: str) -> None:
        for key in self._kept_keys(job := job_key(dataset, table)):
            self._meta.delete({"_id": key})
            self.release_file(key.removeprefix(f"{KEPT}{job} "))

    def release_file(self, file: str) -> None:
        """Deletes it, unless a job or a table still needs it."""
        if not (self._jobs.ids({"upload.file": file}, limit=1) or any(key.endswith(file) for key in self._kept_keys())):
            self._chunks.delete({"files_id": file})

    def sweep(self) -> None:
        """Deletes the files, whole or not, that a server died with before it had stored their jobs."""
        old = self._chunks.find({"files_id": {"$lt": (now() - _ARRIVING).isoformat()}}, ["files_id"])
        for file in {each["files_id"] for each in old}:
            self.release_file(file)

    def add(self, job: Job) -> bool:
        """False if its table has a job already."""
        return bool(self._jobs.add([_document(job)]))

    def replace(self, job: Job) -> None:
        self._jobs.put([_document(job)])

    def update(self, job: Job) -> None:
        """Unless a later request has taken its place."""
        self._jobs.update({"_id": job.key, "ticket": job.ticket}, _document(job))

    def drop_upload(self, job: Job, hints: str) -> None:
        """Makes it a job for the stored rows."""
        upload, job.upload, job.hints = job.upload, None, hints
        self.update(job)
        if upload:
            self.release_file(upload.file)

    def find(self, dataset: str, table: str | None = None) -> list[Job]:
        query = {"dataset_name": dataset} if table is None else {"_id": job_key(dataset, table)}
        return [msgspec.convert(each, Job) for each in self._jobs.find(query)]

    def claim(self, except_keys: list[str], can_do: Callable[[Job], bool] = lambda job: True) -> Job | None:
        """The job that has waited longest."""
        while True:
            waiting = (
                e for e in self._jobs.find({"status": "TODO"}, order="created_at") if e["_id"] not in except_keys
            )
            if not (found := next((each for each in waiting if can_do(msgspec.convert(each, Job))), None)):
                return None
            begun = {"status": "DOING", "starts": found["starts"] + 1}
            if self._jobs.update({name: found[name] for name in ("_id", "ticket", *begun)}, begun):
                return msgspec.convert(found | begun, Job)

    def take_back(self) -> None:
        """Queues the jobs that were under way. If their server lives after all, both write the same links."""
        self._jobs.update({"status": "DOING"}, {"status": "TODO"})

    def remove(self, job: Job) -> None:
        """Leaves a later request for the same table alone."""
        self._jobs.delete({"_id": job.key, "ticket": job.ticket})
        if job.upload:
            self.release_file(job.upload.file)
