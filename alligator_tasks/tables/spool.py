"""Keeps what can be read only once, or only slowly, without holding it in memory."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable

import msgspec
import zstandard

from alligator_tasks.tables.cells import CellTypes, types_of, with_types
from alligator_tasks.tables.options import Lines, in_chunks

_MOST_BYTES_IN_MEMORY = 4_000_000
_CHUNK_ROWS, _CHUNK_CHARACTERS = 500, 1_000_000
_decode = msgspec.msgpack.Decoder(tuple[list[list[str]], list[CellTypes]]).decode


class Spool:
    """A list of byte strings. A long one moves to a temporary file, which has no name and so cannot be left behind."""

    def __init__(self, items: Iterable[bytes]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._bounds, self._lock = array("Q", [0]), threading.Lock()
        for item in items:
            self._bounds.append(self._bounds[-1] + self._file.write(item))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> bytes:
        start, end = self._bounds[index], self._bounds[index + 1]
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)


def spooled(lines: Lines) -> Callable[[], Lines]:
    """Uses up the rows, and returns what gives them from the start each time."""
    chunks = in_chunks(lines, _CHUNK_ROWS, _CHUNK_CHARACTERS)
    spool = Spool(zstandard.compress(msgspec.msgpack.encode((rows, types_of(rows))), 1) for rows in chunks)
    return lambda: (row for at in range(len(spool)) for row in with_types(*_decode(zstandard.decompress(spool[at]))))
