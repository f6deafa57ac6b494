"""Tells which format an RDF file is in, and reads its triples."""

import codecs
import functools
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO
from urllib.parse import quote, urljoin

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece, packed
from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Triple, Triples, grouped, literal_tag
from alligator_tasks.graphs.building.source_file import SourceFile, name_of, open_source, stamp_of

PACKED = re.compile(r"\.(gz|bz2|xz|zst)\Z", re.IGNORECASE)
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BY_SUFFIX = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
}
_COMMENTS = r"(?:\s*#.*\n)*+\s*"
_XML = re.compile(r"\s*(<\?xml|<!--|<rdf:RDF|<!DOCTYPE rdf)")
_JSON_LD = re.compile(r'\s*(?=[\[{]).*?[{,]\s*"@(context|graph|id)"\s*:', re.DOTALL)
_TURTLE = re.compile(rf"{_COMMENTS}(@prefix|@base|prefix\s|base\s|_:|<[\w+.-]+:|<[^\s<>]*>\s)", re.IGNORECASE)
# Ontologies come in these too, often under the same suffix as RDF/XML.
_NOT_RDF = {
    "OWL in functional syntax": re.compile(rf"{_COMMENTS}(Prefix|Ontology)\s*\("),
    "OWL in Manchester syntax": re.compile(rf"{_COMMENTS}(Prefix|Ontology):\s"),
    "OWL/XML": re.compile(r"(?:\s*<[?!][^<]*)*+\s*<(\w+:)?Ontology\s"),
    "an ontology in OBO format": re.compile(r"\s*format-version:"),
}
_PIECE = 50_000  # Triples.
_IN_LINES = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_XML_DECLARATION = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.-]+)["'][^>]*>""")
_XML_END = re.compile(rb"</(\w+:)?RDF\s*>")


def format_of(file: SourceFile) -> RdfFormat | None:
    """By its name, or else by how it begins. None if it is not RDF."""
    name = PACKED.sub("", file.path.name.lower())
    head = file.head.decode("utf-16" if file.head.startswith(UTF_16_MARKS) else "utf-8", "replace")
    if other := next((syntax for syntax, start in _NOT_RDF.items() if start.match(head)), None):
        raise InputError(
            f"{name_of(file.path)} is {other}, which is not read; save it as Turtle or RDF/XML, for example in Protégé"
        )
    if _XML.match(head):
        return RdfFormat.RDF_XML
    if named := next((each for suffix, each in _BY_SUFFIX.items() if name.endswith(suffix)), None):
        return named
    if _JSON_LD.match(head):
        return RdfFormat.JSON_LD
    if not _TURTLE.match(head):
        return None
    try:
        lines = list(parse(file.head.rpartition(b"\n")[0], RdfFormat.N_QUADS, lenient=True))
    except SyntaxError:
        return RdfFormat.TURTLE
    return RdfFormat.N_QUADS if lines else RdfFormat.TURTLE


class _LineError(Exception):
    """Its arguments are the line's number in its block, and the mistake."""


def _is_rdf(path: Path) -> bool:
    with open_source(path) as file:
        return format_of(file) is not None


def base_iris(paths: Sequence[Path]) -> dict[Path, str]:
    """For each RDF file, what its relative IRIs, such as `<#me>`, are resolved against. That leaves out the folders
    that the files share, so that an id neither shows them nor changes when the files move. Pipes are left out."""
    files = {path: Path(os.path.normpath(path.absolute())) for path in paths if stamp_of(path) and _is_rdf(path)}
    shared = os.path.commonpath([each.parent for each in files.values()]) if files else ""
    names = {path: PACKED.sub("", str(each.relative_to(shared))) for path, each in files.items()}
    return {path: f"file:///{quote(os.fsencode(name))}" for path, name in names.items()}


def _resolved(iri: str, base: str) -> str:
    """The formats of lines allow no relative IRI, so their parser resolves none, but files have them all the same."""
    return iri if _ABSOLUTE.match(iri) else urljoin(base, iri)


def _triples(quads: Iterable[Quad], scope: str, base: str) -> Iterator[Triple]:
    """A blank node's label means nothing outside its file, which is its `scope`."""
    for quad in quads:
        subject, value = quad.subject, quad.object
        if type(value) is Literal:
            text, tag = value.value, literal_tag(value.language, value.datatype.value)
        elif type(value) is NamedNode:
            text, tag = _resolved(value.value, base), IRI
        elif type(value) is BlankNode:
            text, tag = scope + value.value, BLANK
        else:  # A statement about a statement.
            continue
        if isinstance(subject, NamedNode | BlankNode):
            name = _resolved(subject.value, base) if type(subject) is NamedNode else scope + subject.value
            yield name, (quad.predicate.value, text, tag)


def _parse_lines(scope: str, base: str, lines: bytes) -> tuple[Note, Triples]:
    try:
        # Lenient with IRIs and language tags only: published files are full of slightly wrong ones.
        note, triples = grouped(_triples(parse(lines, RdfFormat.N_QUADS, lenient=True), scope, base))
    except SyntaxError as error:
        raise _LineError(error.lineno or 1, error.msg.partition(": ")[2]) from None
    note.lines = lines.count(b"\n")
    return note, triples


def _xml_text(file: SourceFile) -> IO[str]:
    """The parser takes only UTF-8, and refuses a declaration of anything else."""
    declared = _XML_DECLARATION.match(file.head.decode("latin-1"))
    encoding = "utf-16" if file.head.startswith(UTF_16_MARKS) else declared[1] if declared else "utf-8"
    try:
        text = io.TextIOWrapper(file.stream, encoding, newline="")
    except LookupError:
        raise ValueError(f'its encoding "{encoding}" is unknown') from None
    if declared := _XML_DECLARATION.match(file.head.decode(encoding, "replace")):
        text.read(declared.end())
    return text


def read_rdf(file: SourceFile, kind: RdfFormat, journal: Journal, number: int, base: str) -> Iterator[Piece]:
    """`number` is the file's place among the sources, which names a pipe for want of a `base`. Only a format of lines
    can be resumed in the middle."""
    scope, problem = f"_:{number}:", f"{name_of(file.path)} cannot be read as {kind.name}"
    base = base or f"file:///source-{number + 1}"
    try:
        if kind in _IN_LINES:
            yield from file.read_lines(journal, functools.partial(_parse_lines, scope, base))
            return
        journal.keep(0)
        content = _xml_text(file) if kind == RdfFormat.RDF_XML else file.stream
        triples = _triples(parse(content, kind, base_iri=base, lenient=True), scope, base)
        while (piece := grouped(islice(triples, _PIECE)))[0].count:
            yield piece[0], packed(piece[1])
        # The parser takes the end of the file for the end of all open elements. The zeros are UTF-16's.
        if kind == RdfFormat.RDF_XML and not _XML_END.search(file.tail.replace(b"\0", b"")):
            raise EOFError("its closing </rdf:RDF> is missing")
    except _LineError as error:
        line = sum(note.lines for note in journal.notes) + error.args[0]
        raise InputError(f"{problem}: in line {line}: {error.args[1]}") from None
    except (SyntaxError, ValueError) as error:
        mistake = getattr(error, "msg", str(error))
        if "remote contexts" in mistake:
            mistake = "its @context is a URL, which is not fetched; put the context itself into the file"
        raise InputError(f"{problem}: {mistake}") from None
