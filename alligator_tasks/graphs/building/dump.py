"""Reads a Wikidata JSON dump: one array, with one entity on each line."""

import bz2
import codecs
import functools
import gzip
import logging
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.index.layout import Record, pack_card
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.linking.entities import key_of
from alligator_tasks.plumbing.forking import streamed_map

log = logging.getLogger(__name__)
STANDARD_INPUT = Path("-")
_BLOCK_BYTES = 4 << 20
_LONGEST_LINE = 200 << 20
_decode = msgspec.json.Decoder(WikibaseEntity).decode


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    """By content, since a pipe has no name to tell its compression."""
    with open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_INPUT else path.open("rb") as file:
        # One byte is all that a pipe is sure to show, and neither of these begins JSON.
        opener: Any = {b"\x1f": gzip.open, b"B": bz2.open}.get(file.peek(1)[:1], nullcontext)
        with opener(file) as stream:
            yield stream


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole lines, a few megabytes at a time."""
    first = last = b""
    while block := stream.read(_BLOCK_BYTES):
        block += (rest := stream.readline(_LONGEST_LINE))
        if len(rest) == _LONGEST_LINE:
            raise ValueError("it does not have one entity on each line")
        if not first:
            block = block.removeprefix(codecs.BOM_UTF8)
        first, last = first or block[:64].lstrip()[:1], block[-64:].rstrip()[-1:] or last
        if first == b"[" and not block.endswith((b"\n", b"]")):
            raise EOFError("it ends in the middle of a line")
        yield block
    if not first:
        raise ValueError("it is empty")
    if (first == b"[" and last != b"]") or last == b",":
        raise EOFError("its closing bracket is missing")


def _records(block: bytes, languages: Sequence[str]) -> tuple[list[Record], list[str]]:
    records = []
    unparsed: list[str] = []
    for line in block.split(b"\n"):
        line = line.rstrip(b", \r")
        if line not in (b"", b"[", b"]"):
            try:
                card, objects, literals = read_entity(_decode(line), languages, unparsed=unparsed)
            except ValueError as error:
                raise ValueError(f"{error}, in the line that begins {line[:60].decode(errors='replace')}") from None
            if card.id.startswith(("Q", "P")):  # Not lexemes, nor media files.
                records.append((key_of(card.id), pack_card(card), objects[0], *literals))
    return records, unparsed


def read_dump(path: Path, languages: Sequence[str]) -> Iterator[list[Record]]:
    name = "Standard input" if path == STANDARD_INPUT else path.name
    skipped, first = 0, ""
    try:
        with _open(path) as stream:
            for records, unparsed in streamed_map(functools.partial(_records, languages=languages), _blocks(stream)):
                skipped, first = skipped + len(unparsed), first or "".join(unparsed[:1])
                yield records
    except EOFError as error:
        raise InputError(f"{name} is truncated: {error}") from None
    except (OSError, ValueError, zlib.error) as error:
        raise InputError(f"{name} cannot be read as a Wikidata JSON dump: {error}") from None
    if skipped:
        log.warning("%s: values left out because they cannot be parsed: %s, such as %s", name, f"{skipped:,}", first)
