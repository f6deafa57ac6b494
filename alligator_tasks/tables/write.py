"""Writes files so that they are either whole or as they were."""

import csv
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

from alligator_tasks.errors import OutputError
from alligator_tasks.tables.locations import failing_as, is_local


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file beside `path`, which takes its place if the block succeeds."""
    with failing_as(OutputError, "write", path):
        if not is_local(path):
            with tempfile.NamedTemporaryFile() as upload:
                yield Path(upload.name)
                cast(Any, path).fs.put_file(upload.name, cast(Any, path).path)
            return
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        path.parent.mkdir(parents=True, exist_ok=True)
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


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
