"""Tells which RDF format a file is in."""

import codecs
import re

from pyoxigraph import RdfFormat, parse

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.source_file import SourceFile, name_of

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
