"""Reads a Wikidata JSON dump: one array, with one entity on each line."""

import functools
from collections.abc import Iterator

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece
from alligator_tasks.graphs.building.reading import Reading
from alligator_tasks.graphs.building.selection import stub
from alligator_tasks.graphs.building.source_file import Block, SourceFile, name_of
from alligator_tasks.graphs.index.layout import Record, pack_card
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.graphs.wikibase.profile import type_properties
from alligator_tasks.linking.entities import key_of

_decode = msgspec.json.Decoder(WikibaseEntity).decode


def _checked(first: bytes, blocks: Iterator[Block]) -> Iterator[Block]:
    """`first` is the file's first character."""
    last = b""
    for block in blocks:
        last = block.lines[-64:].rstrip()[-1:] or last
        if first == b"[" and not block.lines.endswith((b"\n", b"]")):
            raise EOFError("it ends in the middle of a line")
        yield block
    if not first:
        raise ValueError("it is empty")
    if (first == b"[" and last not in (b"]", b"")) or last == b",":
        raise EOFError("its closing bracket is missing")


def _parse(reading: Reading, lines: bytes) -> tuple[Note, list[Record]]:
    records, typed_by = [], type_properties(reading.profile)
    unparsed: list[str] = []
    for line in lines.split(b"\n"):
        line = line.rstrip(b", \r")
        if line not in (b"", b"[", b"]"):
            try:
                card, objects, literals = read_entity(_decode(line), reading.languages, typed_by, unparsed)
            except ValueError as error:
                raise ValueError(f"{error}, in the line that begins {line[:60].decode(errors='replace')}") from None
            if card.id.startswith(("Q", "P")):  # Not lexemes, nor media files.
                record = (key_of(card.id), pack_card(card), objects[0], *literals)
                # Most of a dump has too few sitelinks, and need not take up scratch space.
                records.append(record if reading.selection.may_keep(card) else stub(record, reading.profile))
    return Note(len(records), len(unparsed), "".join(unparsed[:1])), records


def read_dump(file: SourceFile, journal: Journal, reading: Reading) -> Iterator[Piece]:
    checked = functools.partial(_checked, file.head.lstrip()[:1])
    try:
        yield from file.read_lines(journal, functools.partial(_parse, reading), checked)
    except ValueError as error:
        raise InputError(f"{name_of(file.path)} cannot be read as a Wikidata JSON dump: {error}") from None
