"""Turns the triples of all a build's RDF sources into records. Together they are one graph."""

import functools
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.journal import Journal, Note, packed
from alligator_tasks.graphs.building.rdf.dialect import Dialect, dialect_of
from alligator_tasks.graphs.building.rdf.nodes import Nodes, joined, load_nodes
from alligator_tasks.graphs.building.rdf.resources import add_resource
from alligator_tasks.graphs.building.rdf.triples import Triples
from alligator_tasks.graphs.building.rdf.vocabulary import WIKIDATA, id_of, local_name
from alligator_tasks.graphs.building.rdf.wikibase import add_item, is_machinery, wikibase_of
from alligator_tasks.graphs.building.rdf.yields import Yield
from alligator_tasks.graphs.building.selection import Progress, SourceOptions
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.profile import Profile
from alligator_tasks.plumbing.processes import streamed_map
from alligator_tasks.settings.wording import option

log = logging.getLogger(__name__)
_LANGUAGES_SHOWN = 5
_FEW_CLASSES = 200


class Converted(NamedTuple):
    records: Journal
    profile: Profile  # As far as the vocabularies tell.
    # For each kind of source that it stands for, whether that is like an entity list or like Wikidata.
    like_lists: list[bool]


def _convert(path: Path, dialect: Dialect, chunk: list[list[bytes]]) -> tuple[Note, bytes, Yield]:
    made, subjects = Yield(), list(map(joined, chunk))
    with closing(Nodes(path)) as nodes:
        nodes.look_up(facts for _, facts in subjects)
    for subject, facts in subjects:
        if base := wikibase_of(subject, dialect):
            add_item(subject, base, facts, nodes, dialect, made)
        elif not is_machinery(subject, facts, dialect):
            add_resource(subject, facts, nodes, dialect, made)
    records, made.records = made.records, []
    return Note(len(records)), packed(records), made


def _labels_of_terms(total: Yield) -> list[Record]:
    """For the properties and classes that the graph uses without describing them. A Q-id is label enough."""
    terms = (each for each in sorted(total.terms) if id_of(each) == each and each not in total.described_terms)
    cards = (Card(each, [local_name(each)], searchable=False) for each in terms)
    return [(key_of(card.id), pack_card(card), b"", b"", "") for card in cards]


def _report(total: Yield, reading: SourceOptions, is_alone: bool) -> None:
    nameless = total.unnamed.pop("", 0)
    asked = ", ".join(each for each in reading.languages if each != "mul")
    others = ",".join(each for each, _ in total.unnamed.most_common(_LANGUAGES_SHOWN))
    advice = f"they have names in {others}, which {option('languages')} can add"
    naming = f"if a property of your own holds the names, give it as {option('label_property')}"
    if is_alone and not (total.resources or total.items):
        raise InputError(
            f"The sources hold no entity with an IRI and a name in {asked}; {advice if others else naming}"
        )
    if others:
        log.warning(
            "Entities that cannot be found for want of a name in %s: %s; %s",
            asked,
            f"{total.unnamed.total():,}",
            advice,
        )
    if nameless:
        log.warning("Entities that cannot be found for want of any name: %s; %s", f"{nameless:,}", naming)
    if total.unparsed:
        log.warning("Values left out because they cannot be parsed: %s", f"{total.unparsed:,}")


def _pieces(journals: Sequence[Journal], progress: Progress) -> Iterator[Triples]:
    count = 0
    for journal in journals:
        for note, piece in zip(journal.notes, journal.pieces(Triples), strict=False):
            yield piece
            progress("triples sorted", count := count + note.count)


def convert(
    journals: Sequence[Journal], scratch: Path, reading: SourceOptions, is_alone: bool, progress: Progress
) -> Converted:
    """`is_alone` if the index has no source but these."""
    path, records, total = scratch / "nodes.db", Journal(scratch / "records"), Yield()
    records.keep(0)
    try:
        census = load_nodes(path, _pieces(journals, progress))
        with closing(Nodes(path)) as nodes:
            dialect = dialect_of(census, nodes, reading, is_alone)
            for note, piece, made in streamed_map(functools.partial(_convert, path, dialect), nodes.chunks()):
                records.add(note, piece)
                total.tally(made)
                progress("entities", records.count)
    finally:
        path.unlink(missing_ok=True)
    records.add(Note(), packed(_labels_of_terms(total)))
    _report(total, reading, is_alone)
    has_iris = bool(total.resources or set(total.items) - {WIKIDATA})
    profile = msgspec.structs.replace(
        dialect.profile,
        identifiers=dialect.profile.identifiers if total.resources else None,
        iris=has_iris,
        wikibase_ids=not is_alone or WIKIDATA in (*dialect.wikibases, *total.items),
    )
    is_general = bool(total.items) or len(census.classes) > _FEW_CLASSES
    return Converted(records, profile, [True] * bool(total.resources) + [False] * is_general)
