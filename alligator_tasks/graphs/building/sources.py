"""Reads a source of an index into its journal, whatever its kind. Entity lists are small, and need none."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from alligator_tasks import __version__
from alligator_tasks.graphs.building.dump import read_dump
from alligator_tasks.graphs.building.journal import Journal, Note, Piece
from alligator_tasks.graphs.building.reading import Progress, Reading
from alligator_tasks.graphs.building.source_file import name_of, open_source, stamp_of

log = logging.getLogger(__name__)


def _file_pieces(path: Path, journal: Journal, reading: Reading) -> Iterator[Piece]:
    if journal.is_whole and journal.notes[-1].stamp == stamp_of(path) != "":
        return
    with open_source(path) as file:
        yield from read_dump(file, journal, reading)
        yield Note(stamp=file.stamp, is_last=True), b""


def read_source(source: Path, number: int, scratch: Path, reading: Reading, progress: Progress) -> Journal:
    """`number` is its place among the sources. Goes on from what an interrupted build has left in `scratch`."""
    key = hashlib.sha256(repr((__version__, number, reading)).encode()).hexdigest()[:16]
    journal, name = Journal(scratch / f"{key}.journal"), name_of(source)
    if journal.count:
        log.info("%s: resuming an interrupted build, which had read %s", name, f"{journal.count:,} entities")
    for note, piece in _file_pieces(source, journal, reading):
        journal.add(note, piece)
        progress("entities", journal.count)
    if unparsed := sum(note.unparsed for note in journal.notes):
        example = next(note.example for note in journal.notes if note.unparsed)
        log.warning("%s: values left out because they cannot be parsed: %s, such as %s", name, f"{unparsed:,}", example)
    return journal
