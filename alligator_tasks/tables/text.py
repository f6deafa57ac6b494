"""A file, gzipped or not, as lines of text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.tables.locations import reading
from alligator_tasks.tables.options import MOST_ROW_BYTES, ReadOptions

_BLOCK = 1 << 17
# What spreadsheets and editors save. Each further choice would only be one more way to guess wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)


@contextmanager
def _bytes_of(path: Path) -> Iterator[Any]:
    with reading(path) as file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield gzip.GzipFile(fileobj=file) if packed else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path.name} is truncated or damaged: {error}") from None


def encoding_of(path: Path, options: ReadOptions) -> str:
    """Goes through the whole file, so that one that is too large is refused before it is parsed."""
    telling, size = b"", 0
    with _bytes_of(path) as file:
        while block := file.read(_BLOCK):
            # The first letter beyond ASCII may come anywhere.
            if not telling and (not block.isascii() or b"\0" in block):
                telling = block = block + file.readline(_BLOCK)
            size += len(block)
            options.check_size(path.name, size)
    if options.encoding or not telling:
        return options.encoding or "utf-8"
    import chardet

    found = chardet.detect(telling, max_bytes=len(telling), include_encodings=_ENCODINGS, compat_names=False)
    if not found["encoding"]:
        raise InputError(f"{path.name} holds binary data, not a table; if it is text after all, set encoding")
    return found["encoding"]


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """With their endings, of whatever kind."""
    with _bytes_of(path) as file:
        try:
            text = io.TextIOWrapper(file, encoding, newline="")
        except LookupError:
            raise SettingsError(f'encoding cannot be "{encoding}"; give a name such as utf-8 or cp1252') from None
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
                f"{path.name} is not all {encoding}, near {near!r}; set encoding, or save it as UTF-8"
            ) from None
