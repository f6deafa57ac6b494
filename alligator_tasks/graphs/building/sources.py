"""Reads a source of an index into its journal, whatever its kind. Entity lists are small, and need none."""

import functools
import hashlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from alligator_tasks import __version__
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece
from alligator_tasks.graphs.building.rdf.files import format_of, read_rdf
from alligator_tasks.graphs.building.selection import Progress, SourceOptions, stub
from alligator_tasks.graphs.building.source_file import (
    STANDARD_INPUT,
    Block,
    SourceFile,
    name_of,
    open_source,
    stamp_of,
)
from alligator_tasks.graphs.index.layout import Record, pack_card
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity, read_entity
from alligator_tasks.graphs.wikibase.profile import type_properties
from alligator_tasks.linking.entities import key_of
from alligator_tasks.settings import Settings

_decode = msgspec.json.Decoder(WikibaseEntity).decode
log = logging.getLogger(__name__)
Source = Path | str  # A file, or a service: `sparql:URL` or `wikidata`.
_SPARQL, _WIKIDATA = "sparql:", "wikidata"
_SERVICE_KEPT_SECONDS = 24 * 3600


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


def _parse(reading: SourceOptions, lines: bytes) -> tuple[Note, list[Record]]:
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


def read_dump(file: SourceFile, journal: Journal, reading: SourceOptions) -> Iterator[Piece]:
    checked = functools.partial(_checked, file.head.lstrip()[:1])
    try:
        yield from file.read_lines(journal, functools.partial(_parse, reading), checked)
    except ValueError as error:
        raise InputError(f"{name_of(file.path)} cannot be read as a Wikidata JSON dump: {error}") from None


def source_of(given: Source) -> Source:
    """From what a user has typed."""
    if isinstance(given, str) and (text := given.strip()).startswith(_SPARQL):
        return text
    if given == _WIKIDATA and not Path(given).is_file():
        return given
    if isinstance(given, str) and "://" in given:
        raise SettingsError(
            f"A source cannot be a URL that begins with {text.partition(':')[0]}://. Download the file first or, "
            f"if it is a SPARQL endpoint, put {_SPARQL} before its URL"
        )
    if (path := Path(given).expanduser()) != STANDARD_INPUT and not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the files in it")
    return path


def source_name(source: Source) -> str:
    return source.name if isinstance(source, Path) else source


def _file_pieces(path: Path, journal: Journal, number: int, reading: SourceOptions, base: str) -> Iterator[Piece]:
    if journal.is_whole and journal.notes[-1].stamp == stamp_of(path) != "":
        return
    with open_source(path) as file:
        kind = format_of(file)
        yield from read_rdf(file, kind, journal, number, base) if kind else read_dump(file, journal, reading)
        yield Note(stamp=file.stamp, is_triples=bool(kind), is_last=True), b""


def _service_pieces(
    source: str, journal: Journal, number: int, reading: SourceOptions, settings: Settings
) -> Iterator[Piece]:
    # The HTTP client takes a while to import.
    from alligator_tasks.graphs.building.cut import read_cut
    from alligator_tasks.graphs.building.rdf.endpoint import read_endpoint

    if journal.is_whole:
        return
    if source == _WIKIDATA:
        yield from read_cut(journal, reading, settings)
    else:
        yield from read_endpoint(source.removeprefix(_SPARQL), journal, number, settings)
    yield Note(is_triples=source != _WIKIDATA, is_last=True), b""


def _journal(
    source: Source, number: int, scratch: Path, reading: SourceOptions, settings: Settings, base: str
) -> Journal:
    """A file's is checked against the file as it is read. A service's cannot be, and so is good only for a day."""
    site = (reading, settings.wikidata_url, settings.wikidata_sparql_url)
    depends_on = (reading, base) if isinstance(source, Path) else site if source == _WIKIDATA else source
    path = scratch / f"{hashlib.sha256(repr((__version__, number, depends_on)).encode()).hexdigest()[:16]}.journal"
    if isinstance(source, str) and path.exists() and path.stat().st_mtime < time.time() - _SERVICE_KEPT_SECONDS:
        path.unlink()
    return Journal(path)


def _counted(journal: Journal) -> str:
    return "triples" if journal.holds_triples else "entities"


def read_source(
    source: Source,
    number: int,
    scratch: Path,
    reading: SourceOptions,
    settings: Settings,
    progress: Progress,
    base: str = "",
) -> Journal:
    """`number` is its place among the sources, and `base` an RDF file's own IRI. Goes on from what an interrupted build
    has left in `scratch`."""
    journal = _journal(source, number, scratch, reading, settings, base)
    if isinstance(source, Path):
        name, pieces = name_of(source), _file_pieces(source, journal, number, reading, base)
    else:
        name, pieces = source, _service_pieces(source, journal, number, reading, settings)
    if journal.count:
        log.info(
            "%s: resuming an interrupted build, which had read %s %s", name, f"{journal.count:,}", _counted(journal)
        )
    for note, piece in pieces:
        journal.add(note, piece)
        progress(_counted(journal), journal.count)
    if unparsed := sum(note.unparsed for note in journal.notes):
        example = next(note.example for note in journal.notes if note.unparsed)
        log.warning("%s: values left out because they cannot be parsed: %s, such as %s", name, f"{unparsed:,}", example)
    return journal
