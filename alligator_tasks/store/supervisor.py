"""The detached process that runs the embedded server while it has users. `embedded.py` launches it."""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from alligator_tasks.store.server_access import HOST, CertificateAccess, PasswordAccess
from alligator_tasks.store.server_folder import ServerFolder, open_private, try_lock, write_private

_POLL_SECONDS = 0.1
_RESTART_ATTEMPTS = 5
_SHUTDOWN_SECONDS = 20
_PR_SET_PDEATHSIG = 1

_OPTIONS = ["--standalone", "--sync-on-commit", "--cache-size", "256M", "--log-file-max", "16MB"]
# Left alone, the server keeps an hour of writes in its oplog, which we never read, and takes no
# checkpoint until it exits, so its write-ahead log holds every byte ever written.
_ENVIRONMENT = {"SECANTUS_DISABLE_OPLOG": "1", "SECANTUS_WT_CONFIG_EXTRA": "checkpoint=(log_size=64MB)"}


class Server:
    """One secantusd-rs process at a time, always on the port that the first one chose."""

    def __init__(self, folder: ServerFolder, access_options: list[str], supervisor_lock: int) -> None:
        # Naming a file, even an empty one, stops the search for a secantusd.toml.
        folder.config.write_text("")
        self._command = [_executable(), "--config", str(folder.config), "--storage-path", str(folder.data)]
        self._command += ["--host", HOST, *_OPTIONS, *access_options]
        self._folder = folder
        self._supervisor_lock = supervisor_lock
        self._process: subprocess.Popen[str]
        self.port = 0

    def start(self) -> bool:
        """Start the process, and say whether it came to listen."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SECANTUS", "WIREDTIGER"))}
        self._process = subprocess.Popen(
            [*self._command, "--port", str(self.port)],
            env=inherited | _ENVIRONMENT,
            stdout=subprocess.PIPE,
            text=True,
            # Sharing the lock keeps a new supervisor out until this server has let go of the data.
            pass_fds=[self._supervisor_lock],
            preexec_fn=die_with_parent(signal.SIGKILL),
        )
        for line in self._process.stdout or ():
            if "listening on" in line:
                self.port = int(line.rpartition(":")[2])
                self._folder.pid.write_text(str(self._process.pid))
                return True
        self._process.wait()
        return False

    def revive(self) -> bool:
        """Restart the process if it has died, and say whether it is running."""
        status = self._process.poll()
        if status is None:
            return True
        print(f"the server ended with status {status}; restarting it", flush=True)
        for attempt in range(_RESTART_ATTEMPTS):
            time.sleep(attempt / 2)
            if self.start():
                return True
        return False

    def stop(self, grace_seconds: float) -> None:
        self._process.terminate()
        try:
            self._process.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def _executable() -> str:
    """The server's binary. The script of the same name only costs a Python start on the way to it."""
    spec = find_spec("secantus")
    if spec is None or spec.origin is None:
        sys.exit("the secantusdb package is not installed")
    return str(Path(spec.origin).parents[1] / "secantusdb.scripts" / "secantusd-rs")


def die_with_parent(ending: signal.Signals) -> Callable[[], object] | None:
    """A hook by which a killed parent leaves no child running for ever. Only Linux offers one."""
    if sys.platform != "linux":
        return None
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(ending))


class Users:
    """The commands that hold the shared lock, as seen from outside."""

    def __init__(self, lock: int, idle_seconds: float) -> None:
        self._lock = lock
        self._idle_seconds = idle_seconds
        self._last_arrival = 0
        self._last_seen = time.monotonic()

    def shut_out_if_idle(self) -> bool:
        """If nobody has come for long enough, keep the lock, so that newcomers wait for the shutdown."""
        if not try_lock(self._lock):
            self._last_seen = time.monotonic()
            return False
        arrival = os.fstat(self._lock).st_mtime_ns
        if arrival != self._last_arrival:
            self._last_arrival, self._last_seen = arrival, time.monotonic()
        if time.monotonic() - self._last_seen >= self._idle_seconds:
            return True
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        return False


def _still_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def supervise(path: Path, supervisor_lock: int, idle_seconds: float) -> None:
    """Run the server in the folder `path` until it is idle, is told to stop or loses its folder."""
    os.umask(0o077)
    # With relative paths, a server whose folder was deleted cannot touch a new folder of the same name.
    os.chdir(path)
    folder, outside = ServerFolder(Path()), ServerFolder(path)
    if not _still_at(folder.supervisor_lock, supervisor_lock):
        return
    access = PasswordAccess(folder) if folder.password.exists() else CertificateAccess(folder, outside.certificate)
    server = Server(folder, access.server_options, supervisor_lock)
    if not server.start():
        return
    with open_private(folder.users_lock) as users_lock:
        users = Users(users_lock, idle_seconds)
        try:
            write_private(folder.uri, access.uri(server.port))
            if isinstance(access, CertificateAccess):
                access.create_account(server.port)
            while (
                _still_at(outside.supervisor_lock, supervisor_lock)
                and not folder.stop_request.exists()
                and not users.shut_out_if_idle()
                and server.revive()
            ):
                time.sleep(_POLL_SECONDS)
        finally:
            folder.uri.unlink(missing_ok=True)
            server.stop(_SHUTDOWN_SECONDS if _still_at(outside.supervisor_lock, supervisor_lock) else 0)
            folder.pid.unlink(missing_ok=True)


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
