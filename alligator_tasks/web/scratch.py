"""Folders for the server's copies of tables, which do not outlast even a server that is killed."""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alligator_tasks.plumbing.locks import try_lock

_PREFIX = "alligator-serve-copy-"
_FORMER = re.compile(r"alligator-[a-z0-9_]{8}")  # Those of release 0.1.0, which a user's own folder may resemble.


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use. The kernel drops the lock of a process that dies."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, _opened(Path(name)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # One of its own, because a writer locks the folder that it writes to.
        (folder := Path(name) / "files").mkdir()
        yield folder


def remove_leftovers(unfinished_uploads: Container[str]) -> None:
    """Spares the folders of servers that are running. One that is still empty may be just about to be locked."""
    for folder in Path(tempfile.gettempdir()).glob("alligator-*"):
        if folder.name.startswith(_PREFIX) or _FORMER.fullmatch(folder.name):
            with suppress(OSError), _opened(folder) as lock:
                files, status = [each.name for each in folder.iterdir()], os.fstat(lock)
                is_upload = len(files) == 1 and files[0] in unfinished_uploads and not status.st_mode & 0o077
                ours = status.st_uid == os.getuid() and (is_upload or folder.name.startswith(_PREFIX))
                if ours and files and try_lock(lock):
                    shutil.rmtree(folder)
