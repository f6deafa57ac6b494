"""The threads that take jobs from the store, one after the other."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import msgspec

from alligator_tasks.errors import AlligatorError, StoreError
from alligator_tasks.settings import SECRETS, Settings
from alligator_tasks.store.jobs import Job, Jobs

log = logging.getLogger(__name__)
Work = Callable[[Job, threading.Event], None]  # Raises InterruptedError soon after the event is set.
_IDLE_SECONDS = 2.0
_GOODBYE_SECONDS = 10.0
_MOST_STARTS = 5


class Workers:
    def __init__(self, jobs: Jobs, settings: Settings, work: Work, count: int, can_do: Callable[[Job], bool]) -> None:
        self._jobs, self._settings, self._work, self._can_do = jobs, settings, work, can_do
        self._changed = threading.Condition()
        self._working: dict[str, threading.Event] = {}  # By job key: the way to stop it.
        self._held: set[str] = set()
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=self._serve, name="link", daemon=True) for _ in range(count)]

    def start(self) -> None:
        self._jobs.take_back()
        self._jobs.sweep()
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Unfinished jobs stay in the store, for the next start."""
        with self._changed:
            self._closing.set()
            for stop in self._working.values():
                stop.set()
            self._changed.notify_all()
        deadline = time.monotonic() + _GOODBYE_SECONDS
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(deadline - time.monotonic(), 0))

    @contextmanager
    def holding(self, keys: Iterable[str], interrupt: bool = True) -> Iterator[None]:
        """Keeps other requests and the workers away from these tables, so that their jobs can be changed."""
        wanted = set(keys)
        with self._changed:
            self._changed.wait_for(lambda: self._held.isdisjoint(wanted))
            self._held |= wanted
            if interrupt:
                for key in wanted.intersection(self._working):
                    self._working[key].set()
                self._changed.wait_for(lambda: wanted.isdisjoint(self._working))
        try:
            yield
        finally:
            with self._changed:
                self._held -= wanted
                self._changed.notify_all()

    def _next(self) -> Job | None:
        with self._changed:
            while not self._closing.is_set():
                if job := self._jobs.claim([*self._working, *self._held], self._can_do):
                    self._working[job.key] = threading.Event()
                    return job
                self._changed.wait(_IDLE_SECONDS)
        return None

    def _attempt(self, job: Job) -> None:
        try:
            if job.starts > _MOST_STARTS:
                raise AlligatorError(f"The server died {_MOST_STARTS} times while linking this table")
            self._work(job, self._working[job.key])
        except InterruptedError:
            self._jobs.update(msgspec.structs.replace(job, status="TODO", starts=0))
        except Exception as error:
            cause = cause_of(error, self._settings)
            log.warning("%r failed: %s", job.table_name, cause, exc_info=not isinstance(error, AlligatorError))
            again = isinstance(error, StoreError) and job.starts < _MOST_STARTS
            self._jobs.update(msgspec.structs.replace(job, status="TODO" if again else "FAILED", error=cause))
        else:
            self._jobs.remove(job)

    def _serve(self) -> None:
        job = None
        while not self._closing.is_set():
            try:
                if not (job := job or self._next()):
                    return
                self._attempt(job)
            except StoreError as error:
                # There is nowhere to record a failure, so the job is kept until the database is back.
                log.warning("%s", error)
                self._closing.wait(_IDLE_SECONDS)
                continue
            with self._changed:
                del self._working[job.key]
                self._changed.notify_all()
            job = None


def cause_of(error: Exception, settings: Settings) -> str:
    """One line for a client. Other people's exceptions may quote anything, so the secrets are taken out."""
    if isinstance(error, AlligatorError):
        return " ".join(str(error).splitlines())
    cause = " ".join(f"{type(error).__name__}: {error}".splitlines())
    for secret in (*(getattr(settings, name) for name in SECRETS), urlsplit(settings.mongo_uri or "").password):
        cause = cause.replace(secret, "***") if secret else cause
    return cause
