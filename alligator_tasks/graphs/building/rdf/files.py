"""Reads the triples of an RDF file."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece, packed
from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Triple, Triples, grouped, literal_tag
from alligator_tasks.graphs.building.source_file import SourceFile, name_of

_PIECE = 50_000  # Triples.
_BY_SUFFIX = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
}
_IN_LINES = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)\Z")
_XML = re.compile(rb"\s*(<\?xml|<!--|<rdf:RDF|<!DOCTYPE rdf)")
_XML_END = re.compile(rb"</(\w+:)?RDF\s*>")
_TURTLE = re.compile(rb"(\s*#.*\n)*\s*(@prefix|@base|prefix\s|base\s|_:|<[\w+.-]+:)", re.IGNORECASE)


class _LineError(Exception):
    """Its arguments are the line's number in its block, and the mistake."""


def format_of(file: SourceFile) -> RdfFormat | None:
    """By its name, or else by how it begins. None if it is not RDF."""
    name = _PACKED.sub("", file.path.name.lower())
    if _XML.match(file.head):
        return RdfFormat.RDF_XML
    if named := next((each for suffix, each in _BY_SUFFIX.items() if name.endswith(suffix)), None):
        return named
    if not _TURTLE.match(file.head):
        return None
    try:
        lines = list(parse(file.head.rpartition(b"\n")[0], RdfFormat.N_QUADS, lenient=True))
    except SyntaxError:
        return RdfFormat.TURTLE
    return RdfFormat.N_QUADS if lines else RdfFormat.TURTLE


def _triples(quads: Iterable[Quad], scope: str) -> Iterator[Triple]:
    """A blank node's label means nothing outside its file, which is its `scope`."""
    for quad in quads:
        subject, value = quad.subject, quad.object
        if type(value) is Literal:
            text, tag = value.value, literal_tag(value.language, value.datatype.value)
        elif type(value) is NamedNode:
            text, tag = value.value, IRI
        elif type(value) is BlankNode:
            text, tag = scope + value.value, BLANK
        else:  # A statement about a statement.
            continue
        if isinstance(subject, NamedNode | BlankNode):
            name = subject.value if type(subject) is NamedNode else scope + subject.value
            yield name, (quad.predicate.value, text, tag)


def _parse_lines(scope: str, lines: bytes) -> tuple[Note, Triples]:
    try:
        # Lenient with IRIs and language tags only: published files are full of slightly wrong ones.
        note, triples = grouped(_triples(parse(lines, RdfFormat.N_QUADS, lenient=True), scope))
    except SyntaxError as error:
        raise _LineError(error.lineno or 1, error.msg.partition(": ")[2]) from None
    note.lines = lines.count(b"\n")
    return note, triples


def read_rdf(file: SourceFile, kind: RdfFormat, journal: Journal, number: int) -> Iterator[Piece]:
    """`number` is the file's place among the sources. Only a format of lines can be resumed in the middle."""
    scope, problem = f"_:{number}:", f"{name_of(file.path)} cannot be read as {kind.name}"
    try:
        if kind in _IN_LINES:
            yield from file.read_lines(journal, functools.partial(_parse_lines, scope))
            return
        journal.keep(0)
        triples = _triples(parse(file.stream, kind, lenient=True), scope)
        while (piece := grouped(islice(triples, _PIECE)))[0].count:
            yield piece[0], packed(piece[1])
        # The parser takes the end of the file for the end of all open elements.
        if kind == RdfFormat.RDF_XML and not _XML_END.search(file.tail):
            raise EOFError("its closing </rdf:RDF> is missing")
    except _LineError as error:
        line = sum(note.lines for note in journal.notes) + error.args[0]
        raise InputError(f"{problem}: in line {line}: {error.args[1]}") from None
    except (SyntaxError, ValueError) as error:
        mistake = getattr(error, "msg", str(error))
        if "remote contexts" in mistake:
            mistake = "its @context is a URL, which is not fetched; put the context itself into the file"
        raise InputError(f"{problem}: {mistake}") from None
