"""The files through which commands and the embedded server's supervisor coordinate."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ServerFolder:
    """The embedded server's folder, which only its owner can enter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path / "data"
        # Inside the data, so that it cannot outlive the account that it opens.
        self.password = self.data / "password"
        self.certificate = path / "certificate.pem"
        self.config = path / "server.toml"
        self.log = path / "server.log"
        self.pid = path / "server.pid"
        self.uri = path / "uri"
        self.stop_request = path / "stop"
        self.users_lock = path / "users.lock"
        self.supervisor_lock = path / "supervisor.lock"
        self.turn_lock = path / "turn.lock"

    def create(self) -> None:
        """Make the folder if it is missing, and close it to other users if it was open."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = self.path.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError(errno.EACCES, "it belongs to another user")
        if status.st_mode & 0o077:
            self.path.chmod(0o700)

    def read_uri(self) -> str | None:
        try:
            return self.uri.read_text()
        except FileNotFoundError:
            return None

    def last_log_line(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return lines[-1] if lines else "it gave no reason"


@contextmanager
def open_private(path: Path) -> Iterator[int]:
    """Yield a descriptor for appending to or locking `path`, which is created for its owner alone."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def write_private(path: Path, text: str) -> None:
    """Replace `path` whole, so that neither a reader nor a power cut finds half of it."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    with open_private(draft) as descriptor:
        os.write(descriptor, text.encode())
        os.fsync(descriptor)
    draft.replace(path)


def try_lock(descriptor: int) -> bool:
    """Take the exclusive lock if nobody else holds a lock of either kind."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
