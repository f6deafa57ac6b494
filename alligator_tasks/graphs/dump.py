"""Reads a Wikidata JSON dump: one array, with one entity on each line."""

import bz2
import gzip
import multiprocessing
import os
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.index_format import Record, pack_card
from alligator_tasks.graphs.wikibase_json import WikibaseEntity, read_entity
from alligator_tasks.linking.entities import key_of

_BLOCK_BYTES = 4 << 20
_MOST_WORKERS = 8
_decode = msgspec.json.Decoder(WikibaseEntity).decode


def _open(path: Path) -> IO[bytes]:
    opener = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    return opener(path, "rb")  # type: ignore[operator]


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole lines, a few megabytes at a time."""
    first = last = b""
    while block := stream.read(_BLOCK_BYTES):
        block += stream.readline()
        first, last = first or block[:64].lstrip()[:1], block[-64:].rstrip()[-1:] or last
        yield block
    if first == b"[" and last != b"]":
        raise EOFError("its closing bracket is missing")


def _records(block: bytes, languages: Sequence[str]) -> list[Record]:
    records = []
    for line in block.split(b"\n"):
        line = line.rstrip(b", \r")
        if line not in (b"", b"[", b"]"):
            try:
                card, objects, literals = read_entity(_decode(line), languages)
            except ValueError as error:
                raise ValueError(f"{error}, in the line that begins {line[:60].decode(errors='replace')}") from None
            records.append((key_of(card.id), pack_card(card), objects[0], *literals))
    return records


def _in_parallel(blocks: Iterator[bytes], languages: Sequence[str]) -> Iterator[list[Record]]:
    """In order, and with few blocks under way, so that memory does not grow with the dump."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        pending: deque[Future[list[Record]]] = deque()
        for block in blocks:
            pending.append(pool.submit(_records, block, languages))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def read_dump(path: Path, languages: Sequence[str]) -> Iterator[list[Record]]:
    try:
        with _open(path) as stream:
            blocks = _blocks(stream)
            first = next(blocks, b"")
            # A daemon, such as an executor's worker, may not have children.
            if len(first) < _BLOCK_BYTES or multiprocessing.current_process().daemon:
                yield from (_records(block, languages) for block in chain([first], blocks))
            else:
                yield from _in_parallel(chain([first], blocks), languages)
    except EOFError as error:
        raise InputError(f"{path.name} is truncated: {error}") from None
    except (OSError, ValueError, zlib.error) as error:
        raise InputError(f"{path.name} cannot be read as a Wikidata JSON dump: {error}") from None
