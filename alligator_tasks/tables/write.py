"""Writes files so that they are either whole or as they were."""

import csv
import io
import os
import re
import secrets
import shutil
import socket
import stat
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

from alligator_tasks.errors import OutputError
from alligator_tasks.plumbing.locks import locked
from alligator_tasks.tables.locations import failing_as, is_local

SPREADSHEET_ENCODING = "utf-8-sig"  # Without the mark at its start, Excel reads a file in the local code page.
PARTIALS = ".*.partial"
_PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")
_ABANDONED_SECONDS = 24 * 3600


def _host_prefix() -> str:
    return f".{zlib.crc32(socket.gethostname().encode()):08x}"


def _remove(partial: Path) -> None:
    if partial.is_dir():
        shutil.rmtree(partial, ignore_errors=True)
    else:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Deletes what killed writers left. Living ones share a lock on the folder, and then this waits for another run."""
    if not is_local(folder):
        return
    with suppress(OSError), locked(folder, wait=False) as alone:
        for path in folder.glob(PARTIALS) if alone else ():
            # A network file system may not show us another machine's lock.
            unlocked = path.name.startswith(_host_prefix()) or path.stat().st_mtime < time.time() - _ABANDONED_SECONDS
            if unlocked and _PARTIAL.fullmatch(path.name):
                _remove(path)


@contextmanager
def partial_in(folder: Path) -> Iterator[Path]:
    """A hidden name for a file or folder. It is removed after the block or, if we are killed, by a later run."""
    partial = folder / f"{_host_prefix()}{secrets.token_hex(4)}.partial"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with suppress(OSError):  # Some file systems have no locks.
            stack.enter_context(locked(folder, shared=True))
        stack.callback(_remove, partial)
        yield partial


def keep_permissions(old: Path, new: Path) -> None:
    """Gives `new` the owner, group, mode and access list of `old`, if there is such a file."""
    try:
        status = old.stat()
    except FileNotFoundError:
        return
    # Only root may give a file away, and some file systems have no permissions to set.
    for owner in (-1, status.st_uid):
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)
        if new.stat().st_gid != status.st_gid:  # Another group must not come by this one's rights.
            new.chmod(stat.S_IMODE(status.st_mode) & (~stat.S_IRWXG | (status.st_mode & stat.S_IRWXO) << 3))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden local file, which takes the place of `path` if the block succeeds."""
    with failing_as(OutputError, "write", path):
        if not is_local(path):
            with tempfile.NamedTemporaryFile() as upload:
                yield Path(upload.name)
                cast(Any, path).fs.put_file(upload.name, cast(Any, path).path)
            return
        with partial_in(path.parent) as partial:
            if path.exists():  # Which may be private.
                partial.touch(0o600)
            yield partial
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            keep_permissions(path, partial)
            partial.replace(path)


class _UnixLines:
    """csv quotes a carriage return only if it is part of the line ending, so rows are cut back here."""

    def __init__(self, file: TextIO) -> None:
        self._write = file.write

    def write(self, line: str) -> None:
        self._write(line[:-2] + "\n")


def write_csv(path: Path, rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    with replacing(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        csv.writer(_UnixLines(file)).writerows(rows)


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(_UnixLines(text)).writerows(rows)
    return text.getvalue().encode()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
