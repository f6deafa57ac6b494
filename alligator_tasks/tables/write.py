"""Writes files so that they are either whole or as they were."""

import csv
import fcntl
import io
import os
import re
import secrets
import socket
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

from alligator_tasks.errors import OutputError
from alligator_tasks.tables.locations import failing_as, is_local

_PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")
_ABANDONED_SECONDS = 24 * 3600


def _host_prefix() -> str:
    return f".{zlib.crc32(socket.gethostname().encode()):08x}"


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[bool]:
    """Whether the lock was had. The kernel releases it however its holder dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, operation)
            held = True
        except OSError:
            held = False
        yield held
    finally:
        os.close(descriptor)


def remove_partials(folder: Path) -> None:
    """Deletes what killed writers left. Living ones share a lock on the folder, and then this waits for another run."""
    if not is_local(folder):
        return
    with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as alone:
        for path in folder.glob(".*.partial") if alone else ():
            # A network file system may not show us another machine's lock.
            unlocked = path.name.startswith(_host_prefix()) or path.stat().st_mtime < time.time() - _ABANDONED_SECONDS
            if unlocked and _PARTIAL.fullmatch(path.name):
                path.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden local file, which takes the place of `path` if the block succeeds."""
    with failing_as(OutputError, "write", path):
        if not is_local(path):
            with tempfile.NamedTemporaryFile() as upload:
                yield Path(upload.name)
                cast(Any, path).fs.put_file(upload.name, cast(Any, path).path)
            return
        partial = path.with_name(f"{_host_prefix()}{secrets.token_hex(4)}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path.parent, fcntl.LOCK_SH):
            try:
                yield partial
                with partial.open("rb") as file:
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


class _UnixLines:
    """csv quotes a carriage return only if it is part of the line ending, so rows are cut back here."""

    def __init__(self, file: TextIO) -> None:
        self._write = file.write

    def write(self, line: str) -> None:
        self._write(line[:-2] + "\n")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(_UnixLines(file)).writerows(rows)


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(_UnixLines(text)).writerows(rows)
    return text.getvalue().encode()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
