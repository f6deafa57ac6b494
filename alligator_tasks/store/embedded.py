"""The MongoDB-compatible server that runs by itself when no URI is set.

A command never owns the server. It holds a shared lock for as long as it needs one, and a detached
supervisor runs the server for as long as anyone holds that lock. The kernel drops the lock of a process
that dies, so nothing depends on a clean exit.
"""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from alligator_tasks.errors import AlligatorError
from alligator_tasks.store.server_folder import ServerFolder, open_private, try_lock

IDLE_SECONDS = 30.0
# Generous, because a start after a crash replays the write-ahead log.
_PATIENCE_SECONDS = 120.0
_POLL_SECONDS = 0.004


@contextmanager
def embedded_server(home: Path) -> Iterator[str]:
    """Yield the URI of the server stored under `home`, starting it if need be.

    The URI holds credentials and is good only inside the block: neither log it nor keep it.
    """
    folder = _folder_in(home)
    with ExitStack() as stack:
        with _explained(folder):
            stack.enter_context(_in_use(folder))
            uri = _await_uri(folder)
        yield uri


def prestart(home: Path) -> None:
    """Set the server starting and return, so that its start overlaps the caller's imports."""
    folder = _folder_in(home)
    with _explained(folder), _in_use(folder), _vacancy(folder) as vacancy:
        if vacancy is not None:
            _launch_supervisor(folder, vacancy)


def stop(home: Path) -> None:
    """Shut the server down now, whoever is using it, and wait until it has gone."""
    folder = _folder_in(home)
    if not folder.supervisor_lock.exists():
        return
    with _explained(folder):
        for _ in _polls(folder, "stop"):
            with _vacancy(folder) as vacancy:
                if vacancy is not None:
                    return
                folder.stop_request.touch()


def _folder_in(home: Path) -> ServerFolder:
    return ServerFolder(home.absolute() / "database")


@contextmanager
def _explained(folder: ServerFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AlligatorError(
            f"Cannot keep the database in {folder.path}: {error.strerror or error}. "
            "Set ALLIGATOR_HOME to a folder of your own on a local disk."
        ) from error


@contextmanager
def _in_use(folder: ServerFolder) -> Iterator[None]:
    """Count as one of the server's users. Entering waits for a shutdown that is already under way."""
    folder.create()
    with open_private(folder.users_lock) as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        # The timestamp tells the supervisor of a use so brief that it fell between two of its looks.
        os.utime(lock)
        yield


@contextmanager
def _vacancy(folder: ServerFolder) -> Iterator[int | None]:
    """Yield the supervisor's lock, held, if no supervisor is running; else None.

    Callers take turns, so that nobody mistakes another caller's probe for a live supervisor and reads
    the URI that a dead one left behind.
    """
    with open_private(folder.turn_lock) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        try:
            with open_private(folder.supervisor_lock) as lock:
                yield lock if try_lock(lock) else None
        finally:
            # Closing would not release the lock if another thread had forked meanwhile.
            fcntl.flock(turn, fcntl.LOCK_UN)


def _await_uri(folder: ServerFolder) -> str:
    polls = _polls(folder, "start")
    launched = False
    while True:
        with _vacancy(folder) as vacancy:
            if vacancy is None:
                if uri := folder.read_uri():
                    return uri
            elif launched:
                raise AlligatorError(
                    f"The embedded database did not start: {folder.last_log_line()} (see {folder.log}). "
                    "To use a MongoDB server instead, set ALLIGATOR_MONGO_URI."
                )
            else:
                _launch_supervisor(folder, vacancy)
                launched = True
        next(polls)


def _polls(folder: ServerFolder, goal: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_POLL_SECONDS)
    raise AlligatorError(f"The embedded database did not {goal} within {_PATIENCE_SECONDS:.0f} s (see {folder.log}).")


def _launch_supervisor(folder: ServerFolder, lock: int) -> None:
    """Start a supervisor, which inherits `lock` and so counts as running from this moment."""
    for leftover in (folder.uri, folder.stop_request, folder.log):
        leftover.unlink(missing_ok=True)
    supervisor = [sys.executable, "-P", "-m", "alligator_tasks.store.supervisor"]
    with open_private(folder.log) as log:
        # The shell exits at once and leaves the supervisor an orphan in a session of its own, out of
        # reach of whatever kills a finished task's group or descendants.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *supervisor, folder.path, str(lock), str(IDLE_SECONDS)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
            check=False,
        )
