"""A file, gzipped or not, as lines of text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import MOST_ROW_BYTES


@contextmanager
def bytes_of(path: Path) -> Iterator[Any]:
    with reading(path) as file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield gzip.GzipFile(fileobj=file) if packed else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path.name} is truncated or damaged: {error}") from None


def excerpt(raw: bytes, encoding: str = "utf-8") -> str:
    """For a message. What cannot be decoded is a question mark in a box."""
    return repr(" ".join(raw.decode(encoding, "replace").split()))


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """With their endings, of whatever kind."""
    with bytes_of(path) as file:
        try:
            text = io.TextIOWrapper(file, encoding, newline="")
        except LookupError:
            raise SettingsError(
                f'{called("encoding")} cannot be "{encoding}"; give a name such as utf-8 or cp1252'
            ) from None
        try:
            line = text.readline(MOST_ROW_BYTES).removeprefix("\ufeff")
            while line:
                if len(line) >= MOST_ROW_BYTES - 1:
                    raise InputError(f"{path.name} has a line of over {MOST_ROW_BYTES:,} bytes")
                yield line
                line = text.readline(MOST_ROW_BYTES)
        except UnicodeError as error:
            near = getattr(error, "object", b"")[max(getattr(error, "start", 0) - 20, 0) :][:40]
            raise InputError(
                f"{path.name} is not all {encoding}, near {excerpt(near, encoding)}; mend it, and save it as UTF-8"
            ) from None
