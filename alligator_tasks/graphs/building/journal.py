"""What has been read of a source so far, kept so that a build can go on after an interruption."""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import zstandard

_HEAD = struct.Struct("<IQI")  # The sizes of a note and of its piece, and the checksum of both.


class Note(msgspec.Struct, array_like=True):
    """Describes one piece of a journal."""

    count: int = 0  # Of its entities or triples.
    unparsed: int = 0  # Values that were left out,
    example: str = ""  # and one of them.
    mark: str = ""  # By which its source knows it again.
    stamp: str = ""  # Of the file that it came from,
    start: tuple[int, int] = (0, 0)  # and where in that file.
    lines: int = 0  # Of a file of triples, or the subjects of an endpoint.
    is_triples: bool = False  # Otherwise it holds records.
    is_last: bool = False


Piece = tuple[Note, bytes]


def packed(content: Any) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(content), 1)


class Journal:
    """A file that only grows. Whatever a crash has torn at its end is dropped on opening."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[Note] = []
        self._ends, self._checksums = [0], [0]
        self.count = 0
        if not path.exists():
            path.touch()
        for note, piece, checksum in self._frames():
            if zlib.crc32(piece, zlib.crc32(note)) != checksum:
                break
            self._added(note, piece, checksum)
        self.keep(len(self.notes))

    def _frames(self) -> Iterator[tuple[bytes, bytes, int]]:
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                note, piece, checksum = _HEAD.unpack(head)
                if not note or note + piece > size - file.tell():
                    return
                yield file.read(note), file.read(piece), checksum

    def _added(self, note: bytes, piece: bytes, checksum: int) -> None:
        self.notes.append(msgspec.msgpack.decode(note, type=Note))
        self._ends.append(self._ends[-1] + _HEAD.size + len(note) + len(piece))
        self._checksums.append(checksum)
        self.count += self.notes[-1].count

    def add(self, note: Note, piece: bytes = b"") -> None:
        encoded = msgspec.msgpack.encode(note)
        checksum = zlib.crc32(piece, zlib.crc32(encoded))
        with self.path.open("ab") as file:
            file.write(_HEAD.pack(len(encoded), len(piece), checksum) + encoded + piece)
        self._added(encoded, piece, checksum)

    def keep(self, count: int) -> None:
        """Drops all but the first pieces."""
        del self.notes[count:], self._ends[count + 1 :], self._checksums[count + 1 :]
        self.count = sum(note.count for note in self.notes)
        if self.path.stat().st_size != self._ends[-1]:
            with self.path.open("r+b") as file:
                file.truncate(self._ends[-1])

    @property
    def is_whole(self) -> bool:
        return bool(self.notes) and self.notes[-1].is_last

    @property
    def holds_triples(self) -> bool:
        return bool(self.notes) and self.notes[0].is_triples

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode([self._ends, self._checksums])).hexdigest()

    def pieces(self, shape: Any) -> Iterator[Any]:
        decode = msgspec.msgpack.Decoder(shape).decode
        return (decode(zstandard.decompress(piece)) for _, piece, _ in self._frames() if piece)
