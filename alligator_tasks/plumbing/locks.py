"""Locks on files and folders. The kernel releases them however their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False, create: bool = False) -> Iterator[bool]:
    """Yields whether the lock was had. With `create`, the path is a file, which is made for its owner alone."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o600)
    held = False
    try:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
            held = True
        yield held
    finally:
        with suppress(OSError):  # Closing alone would keep the lock if another thread had forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
