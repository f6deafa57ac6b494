"""Triples as a journal keeps them: a few thousand at a time, grouped by subject."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from alligator_tasks.graphs.building.journal import Note
from alligator_tasks.graphs.building.rdf import vocabulary
from alligator_tasks.graphs.building.rdf.vocabulary import SUBPROPERTY_OF, TYPE, XSD, id_of
from alligator_tasks.linking.entities import key_of

# An object is a text with a tag: one of these, a language after an @, or a datatype's IRI.
IRI, BLANK, PLAIN = "<", "_", ""
Fact = tuple[str, str, str]  # A predicate, an object and its tag.
Triple = tuple[str, Fact]
Node = tuple[str, list[Fact]]  # A subject with some of its facts.
ARTICLE = "article"  # The predicate from an item to a page about it.
_OWNER = "owner"  # A predicate that only marks its subject as a part.
_DATA_SET = re.compile(r".*Special:EntityData/[QP]\d+")
_ITEM = re.compile(r".*/entity/Q\d+")
_NOTED = {TYPE, SUBPROPERTY_OF, *vocabulary.INVERSES, *vocabulary.ABOUT, *vocabulary.HAS_PART}
_OF_PARTS = vocabulary.PART_PROPERTIES | {_OWNER}


class Census(msgspec.Struct):
    """The terms that some triples use."""

    predicates: set[str] = set()
    classes: set[str] = set()
    subproperties: set[tuple[str, str]] = set()

    def add(self, other: "Census") -> None:
        self.predicates |= other.predicates
        self.classes |= other.classes
        self.subproperties |= other.subproperties


class Triples(msgspec.Struct):
    nodes: list[tuple[int, bool, bytes]]  # Each subject's key, whether it is a part of another, and its packed Node.
    census: Census


def literal_tag(language: str | None, datatype: str) -> str:
    return f"@{language.lower()}" if language else PLAIN if datatype == XSD + "string" else datatype


def node_key(subject: str) -> int:
    return key_of(id_of(subject))


def _note(subject: str, fact: Fact, census: Census, nodes: dict[str, list[Fact]]) -> None:
    """Counts it in the census, or states it of its object too."""
    predicate, value, _ = fact
    if predicate == TYPE:
        census.classes.add(value)
    elif predicate == SUBPROPERTY_OF:
        census.subproperties.add((subject, value))
    elif predicate in vocabulary.INVERSES:
        if not subject.startswith("_:"):
            nodes[value].append((vocabulary.INVERSES[predicate], subject, IRI))
    elif predicate in vocabulary.HAS_PART:
        if value != subject:
            nodes[value].append((_OWNER, "", BLANK))
    elif _ITEM.fullmatch(value) and not _DATA_SET.fullmatch(subject):
        nodes[value].append((ARTICLE, subject, PLAIN))


def _is_part(subject: str, facts: list[Fact]) -> bool:
    return subject.startswith("_:") or any(
        predicate in _OF_PARTS or (predicate == TYPE and value in vocabulary.PART_CLASSES)
        for predicate, value, _ in facts
    )


def grouped(triples: Iterable[Triple]) -> tuple[Note, Triples]:
    nodes: dict[str, list[Fact]] = defaultdict(list)
    census, count = Census(), 0
    for subject, fact in triples:
        count += 1
        nodes[subject].append(fact)
        if fact[0] in _NOTED and fact[2] == IRI:
            _note(subject, fact, census, nodes)
    census.predicates = {fact[0] for facts in nodes.values() for fact in facts} - {ARTICLE, _OWNER}
    encode = msgspec.msgpack.encode
    rows = [(node_key(subject), _is_part(subject, facts), encode((subject, facts))) for subject, facts in nodes.items()]
    return Note(count, is_triples=True), Triples(rows, census)
