"""A file or pipe to be indexed: unpacked by its content, and read in blocks of lines from where a build left off."""

import bz2
import codecs
import functools
import io
import logging
import lzma
import stat
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import zstandard

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece, packed
from alligator_tasks.plumbing.processes import streamed_map

log = logging.getLogger(__name__)
STANDARD_INPUT = Path("-")
BLOCK_BYTES = 4 << 20
_CHUNK_BYTES = 64 << 10
_TAIL_BYTES = 4096
_LONGEST_LINE = 200 << 20
_UNPACKERS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": lambda: zlib.decompressobj(zlib.MAX_WBITS | 16),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
    b"\x28\xb5\x2f\xfd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
_DAMAGED = (OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError)
# A packed file is one or more members, and unpacking can begin only where one does. So a place is the offset of a
# member in the file, and a number of unpacked bytes from there.
Place = tuple[int, int]


class Block(NamedTuple):
    lines: bytes
    start: Place

    @property
    def mark(self) -> str:
        return f"{len(self.lines)}:{zlib.crc32(self.lines)}"


def _piece(parse: Callable[[bytes], tuple[Note, Any]], stamp: str, block: Block) -> Piece:
    note, content = parse(block.lines)
    return msgspec.structs.replace(note, mark=block.mark, stamp=stamp, start=block.start), packed(content)


def stamp_of(path: Path) -> str:
    """Changes when the file does. A pipe has none."""
    if path == STANDARD_INPUT or not stat.S_ISREG((status := path.stat()).st_mode):
        return ""
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class _Unpacked(io.RawIOBase):
    """The standard library's readers do not tell where members begin."""

    def __init__(self, file: IO[bytes], offset: int = 0) -> None:
        first = file.read(_CHUNK_BYTES)
        chunks = chain([first], iter(lambda: file.read(_CHUNK_BYTES), b""))
        unpacker = next((each for magic, each in _UNPACKERS.items() if first.startswith(magic)), None)
        self.is_packed = unpacker is not None
        self.members = deque([(offset, 0)])  # The offset of each in the file, and in what is unpacked.
        self._chunks = self._unpack(chunks, unpacker, offset) if unpacker else chunks
        self._rest, self.tail = memoryview(b""), b""

    def _unpack(self, chunks: Iterator[bytes], unpacker: Callable[[], Any], offset: int) -> Iterator[bytes]:
        member, unpacked = unpacker(), 0
        for chunk in chunks:
            offset += len(chunk)
            # Zeros may pad a member.
            while chunk := chunk.lstrip(b"\0") if member.eof else chunk:
                if member.eof:
                    member = unpacker()
                    self.members.append((offset - len(chunk), unpacked))
                yield (data := member.decompress(chunk))
                chunk, unpacked = member.unused_data if member.eof else b"", unpacked + len(data)
        if not member.eof:
            raise EOFError("its compressed data breaks off")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest and (chunk := next(self._chunks, None)) is not None:
            self._rest, self.tail = memoryview(chunk), (self.tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def put_back(self, data: bytes) -> None:
        self._rest = memoryview(data + self._rest)

    def place_of(self, position: int) -> Place:
        """For positions in rising order."""
        while len(self.members) > 1 and self.members[1][1] <= position:
            self.members.popleft()
        offset, begins = self.members[0]
        return (offset, position - begins) if self.is_packed else (offset + position, 0)


class SourceFile:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self.stamp, self._file = path, stamp_of(path), file
        self._raw, head = _Unpacked(file), b""
        while len(head) < _CHUNK_BYTES and (more := self._raw.read(_CHUNK_BYTES - len(head))):
            head += more
        self.head = head.removeprefix(codecs.BOM_UTF8)  # How it begins.
        self._position = len(head) - len(self.head)
        self._raw.put_back(self.head)
        self.stream = io.BufferedReader(self._raw, _CHUNK_BYTES)

    @property
    def tail(self) -> bytes:
        """How it ends, once it has been read."""
        return self._raw.tail

    def _go_to(self, place: Place) -> None:
        self._file.seek(place[0])
        self._raw, self._position = _Unpacked(self._file, place[0]), place[1]
        self.stream = io.BufferedReader(self._raw, _CHUNK_BYTES)
        for done in range(0, place[1], BLOCK_BYTES):
            self.stream.read(min(BLOCK_BYTES, place[1] - done))

    def _blocks(self) -> Iterator[Block]:
        while lines := self.stream.read(BLOCK_BYTES):
            if len(rest := self.stream.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                raise ValueError("it is not written in lines")
            yield Block(lines + rest, self._raw.place_of(self._position))
            self._position += len(lines) + len(rest)

    def _new_blocks(self, journal: Journal, checked: Callable[[Iterator[Block]], Iterator[Block]]) -> Iterator[Block]:
        """Those that the journal lacks. A pipe or a changed file is read again, and compared with it block by block."""
        if self.stamp and journal.notes and (last := journal.notes[-1]).stamp == self.stamp:
            journal.keep(len(journal.notes) - 1)  # So that `checked` sees at least the file's last block.
            self._go_to(last.start)
            yield from checked(self._blocks())
            return
        if journal.count:
            log.info("%s is read from its beginning, and what is still the same is passed over", name_of(self.path))
        blocks, same = checked(self._blocks()), 0
        for block in blocks:
            if same == len(journal.notes) or journal.notes[same].mark != block.mark:
                blocks = chain([block], blocks)
                break
            same += 1
        journal.keep(same)
        yield from blocks

    def read_lines(
        self,
        journal: Journal,
        parse: Callable[[bytes], tuple[Note, Any]],
        checked: Callable[[Iterator[Block]], Iterator[Block]] = iter,
    ) -> Iterator[Piece]:
        """The new blocks, parsed on all cores."""
        return streamed_map(functools.partial(_piece, parse, self.stamp), self._new_blocks(journal, checked))


def name_of(path: Path) -> str:
    return "Standard input" if path == STANDARD_INPUT else path.name


@contextmanager
def open_source(path: Path) -> Iterator[SourceFile]:
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_INPUT else path.open("rb") as file:
            yield SourceFile(path, file)
    except EOFError as error:
        raise InputError(f"{name_of(path)} is truncated: {error}") from None
    except _DAMAGED as error:
        raise InputError(f"{name_of(path)} cannot be read: {error}") from None
