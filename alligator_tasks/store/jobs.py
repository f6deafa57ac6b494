"""Requests to link a table, with the files that came with them. They outlive the server that took them."""

import uuid
from datetime import datetime, timedelta
from typing import BinaryIO, Literal, cast

import msgspec
from gridfs import GridFSBucket, NoFile
from pymongo import ReturnDocument
from pymongo.database import Database
from pymongo.errors import DuplicateKeyError

from alligator_tasks.errors import InputError
from alligator_tasks.store.database import Document, now
from alligator_tasks.store.packing import digest

UPLOAD = "upload"  # The origin of an uploaded table.
_CHUNK_BYTES = 4_000_000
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
    return {"_id": job.key, **msgspec.to_builtins(job, builtin_types=[datetime])}


class Jobs:
    def __init__(self, db: Database[Document]) -> None:
        self._jobs, self._db = db.jobs, db
        self._files = GridFSBucket(db, "uploads", _CHUNK_BYTES)

    def put_file(self, content: BinaryIO) -> str:
        file = f"{now().isoformat()} {uuid.uuid4().hex}"  # With the time, since chunks have none of their own.
        self._files.upload_from_stream_with_id(file, file, content)
        return file

    def open_file(self, file: str) -> BinaryIO:
        try:
            return cast(BinaryIO, self._files.open_download_stream(file))
        except NoFile:
            raise InputError("The uploaded file is no longer in the database; upload it again") from None

    def release_file(self, file: str) -> None:
        """Deletes it, unless a job still needs it."""
        if not self._jobs.find_one({"upload.file": file}, {"_id": 1}):
            self._db.uploads.files.delete_one({"_id": file})
            self._db.uploads.chunks.delete_many({"files_id": file})

    def sweep(self) -> None:
        """Deletes the files, whole or not, that a server died with before it had stored their jobs."""
        old = {"files_id": {"$lt": (now() - _ARRIVING).isoformat()}}
        for file in self._db.uploads.chunks.distinct("files_id", old):
            self.release_file(file)

    def add(self, job: Job) -> bool:
        """False if its table has a job already."""
        try:
            self._jobs.insert_one(_document(job))
        except DuplicateKeyError:
            return False
        return True

    def replace(self, job: Job) -> None:
        self._jobs.replace_one({"_id": job.key}, _document(job), upsert=True)

    def update(self, job: Job) -> None:
        """Unless a later request has taken its place."""
        self._jobs.replace_one({"_id": job.key, "ticket": job.ticket}, _document(job))

    def drop_upload(self, job: Job, hints: str) -> None:
        """Makes it a job for the stored rows."""
        upload, job.upload, job.hints = job.upload, None, hints
        self.update(job)
        if upload:
            self.release_file(upload.file)

    def find(self, dataset: str, table: str | None = None) -> list[Job]:
        query = {"dataset_name": dataset} if table is None else {"_id": job_key(dataset, table)}
        return [msgspec.convert(each, Job) for each in self._jobs.find(query)]

    def file_names(self) -> set[str]:
        """Of the uploads that are not linked yet."""
        return set(self._jobs.distinct("upload.file_name"))

    def claim(self, except_keys: list[str]) -> Job | None:
        """The job that has waited longest."""
        found = self._jobs.find_one_and_update(
            {"status": "TODO", "_id": {"$nin": except_keys}},
            {"$set": {"status": "DOING"}, "$inc": {"starts": 1}},
            sort=[("created_at", 1)],
            return_document=ReturnDocument.AFTER,
        )
        return msgspec.convert(found, Job) if found else None

    def take_back(self) -> None:
        """Queues the jobs that were under way. If their server lives after all, both write the same links."""
        self._jobs.update_many({"status": "DOING"}, {"$set": {"status": "TODO"}})

    def remove(self, job: Job) -> None:
        """Leaves a later request for the same table alone."""
        self._jobs.delete_one({"_id": job.key, "ticket": job.ticket})
        if job.upload:
            self.release_file(job.upload.file)
