"""Makes a record of an item in Wikibase's RDF: from its whole statements if there are any, or its direct values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from alligator_tasks.graphs.building.rdf import resources, values, vocabulary
from alligator_tasks.graphs.building.rdf.dialect import Dialect
from alligator_tasks.graphs.building.rdf.naming import naming
from alligator_tasks.graphs.building.rdf.nodes import Nodes
from alligator_tasks.graphs.building.rdf.triples import ARTICLE, BLANK, IRI, Fact, node_key
from alligator_tasks.graphs.building.rdf.vocabulary import SITELINKS, WIKIBASE, WIKIDATA, id_of
from alligator_tasks.graphs.building.rdf.yields import Yield
from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.wikibase.rdf_values import json_text, json_time
from alligator_tasks.linking.entities import Literals, Statements, pack_link

_ENTITY = re.compile(r"(.*/)entity/([QP])\d+")
_PROPERTY = re.compile(r".*/prop/(direct/)?(P\d+)")
_LEFT_OUT = re.compile(r".*/(\.well-known/genid/.*|entity/L\d+(-[FS]\d+)?)")  # "Unknown value", and lexemes.
_NO_UNIT = f"{WIKIDATA}entity/Q199"
_YEAR, _DAY = 9, 11  # Precisions.


class _Statement(NamedTuple):
    is_normal: bool  # As opposed to preferred.
    value: str
    tag: str
    details: tuple[tuple[str, str], ...] = ()  # From its value node.


def wikibase_of(subject: str, dialect: Dialect) -> str | None:
    """How the IRIs of its Wikibase begin, if it is an item or a property of one."""
    if id_of(subject) != subject:
        return WIKIDATA
    return found[1] if subject.startswith(dialect.wikibases) and (found := _ENTITY.fullmatch(subject)) else None


def is_machinery(subject: str, facts: list[Fact], dialect: Dialect) -> bool:
    """References, pages about items, and the like."""
    return bool(dialect.wikibases) and (
        subject.startswith((*dialect.wikibases, WIKIBASE))
        or any(
            predicate.startswith(WIKIBASE) or (predicate in vocabulary.ABOUT and wikibase_of(value, dialect))
            for predicate, value, _ in facts
        )
    )


def _whole(node: list[Fact], base: str, prop: str, nodes: Nodes) -> Iterator[_Statement]:
    """What a statement node states, unless it is deprecated or has no value."""
    stated = {predicate: (value, tag) for predicate, value, tag in node}
    rank, value = stated.get(f"{WIKIBASE}rank", ("",))[0], stated.get(f"{base}prop/statement/{prop}")
    if value and rank != f"{WIKIBASE}DeprecatedRank":
        details = nodes.parts.get(stated.get(f"{base}prop/statement/value/{prop}", ("",))[0], ())
        named = tuple((predicate.removeprefix(WIKIBASE), text) for predicate, text, _ in details)
        yield _Statement(rank != f"{WIKIBASE}PreferredRank", *value, named)


def _statements(facts: list[Fact], base: str, nodes: Nodes) -> dict[str, list[_Statement]]:
    """By the property's direct IRI, the preferred ones first."""
    direct: dict[str, list[_Statement]] = defaultdict(list)
    whole: dict[str, list[_Statement]] = defaultdict(list)
    for predicate, value, tag in facts:
        if found := _PROPERTY.fullmatch(predicate):
            if found[1]:
                direct[found[2]].append(_Statement(True, value, tag))
            else:
                whole[found[2]] += _whole(nodes.parts.get(value, []), base, found[2], nodes)
    return {f"{base}prop/direct/{prop}": sorted(whole[prop] or direct[prop]) for prop in sorted({*direct, *whole})}


def _add_date(literals: Literals, prop: int, text: str, details: dict[str, str]) -> None:
    """A direct value has no precision, and a year is padded to 1 January."""
    year, month, day = values.read_date(text)
    precision = int(details.get("timePrecision") or (_YEAR if (month, day) == (1, 1) else _DAY))
    if value := json_time(f"{year}-{month:02}-{day:02}", precision, details.get("timeCalendarModel", "")):
        literals.time(prop, value["time"], precision)


def _literal(prop: int, statement: _Statement) -> Statements:
    literals, (_, text, tag, _), details = Literals(), statement, dict(statement.details)
    if tag in values.NUMBERS:
        unit = details.get("quantityUnit", _NO_UNIT)
        literals.number(prop, values.read_number(text), 0 if unit == _NO_UNIT else node_key(unit))
    elif tag in values.DATES:
        _add_date(literals, prop, text, details)
    elif tag == values.WKT:
        literals.coordinates(prop, *values.read_point(text))
    else:
        literals.text(prop, json_text(text) if tag == IRI else text)
    return literals.packed()


def _sitelinks(facts: list[Fact]) -> int:
    """The query service gives their number, and a dump the pages."""
    stated = [int(text) for predicate, text, _ in facts if predicate == SITELINKS and text.isdecimal()]
    return max([*stated, sum(predicate == ARTICLE for predicate, _, _ in facts)])


def _stated_id(iri: str, base: str) -> str:
    """A property goes by the IRI that states it, so that RDF output can use it."""
    return id_of(iri.replace(f"{base}entity/P", f"{base}prop/direct/P"))


class _Packed:
    """An item's statements, as they are packed."""

    def __init__(self, base: str, dialect: Dialect) -> None:
        self._base, self._dialect = base, dialect
        self.targets: set[str] = set()
        self.links: list[bytes] = []
        self.literals: list[Statements] = []
        self.types: list[int] = []
        self.preferred: dict[int, int] = defaultdict(int)
        self.unparsed = 0

    def add_all(self, prop: int, statements: list[_Statement]) -> None:
        for each in statements:
            try:
                is_added = self._add(prop, each)
            except ValueError:
                self.unparsed += 1
                continue
            if len(statements) > 1 and not each.is_normal:
                self.preferred[prop] += is_added

    def _add(self, prop: int, statement: _Statement) -> bool:
        _, value, tag, _ = statement
        if tag == BLANK or (tag == IRI and _LEFT_OUT.fullmatch(value)):
            return False
        if tag == IRI and wikibase_of(value, self._dialect):
            self.links.append(pack_link(prop, target := node_key(_stated_id(value, self._base))))
            self.targets.add(value)
            self.types += [target] * (prop in self._dialect.typed_by)
            return True
        self.literals.append(_literal(prop, statement))
        return bool(self.literals[-1][0])


def _other_facts(facts: list[Fact], base: str, nodes: Nodes, dialect: Dialect) -> list[Fact]:
    """What is said of an item in other vocabularies, as where a company adds to Wikidata's entities."""
    own = (f"{base}prop/", WIKIBASE)
    others = [
        (predicate, value, tag)
        for predicate, value, tag in facts
        if not (predicate.startswith(own) or value.startswith(own) or predicate in vocabulary.REVISION)
    ]
    return sorted(set(resources.flattened(others, nodes, dialect)))


def add_item(subject: str, base: str, facts: list[Fact], nodes: Nodes, dialect: Dialect, made: Yield) -> None:
    named, stated = naming(facts, dialect), _statements(facts, base, nodes)
    own, is_item = _stated_id(subject, base), subject.rpartition("/")[2].startswith("Q")
    others = _other_facts(named.rest, base, nodes, dialect) if is_item else []
    if not (named.names or stated or any(predicate != vocabulary.SAME_AS for predicate, _, _ in others)):
        return  # A redirect.
    packed = _Packed(base, dialect)
    for predicate, statements in stated.items():
        packed.add_all(node_key(predicate), statements)
    types = (*packed.types, *(each for each in resources.types_of(others, dialect, made) if each not in packed.types))
    card = Card(own, named.names, named.description, types, _sitelinks(facts), named.is_wanted and is_item)
    links, literals = resources.statements_of(others, nodes, dialect, made)
    made.add(card, b"".join(packed.links) + links, packed.literals + literals, packed.preferred)
    made.terms.update(stated)
    if base != WIKIDATA:  # Only a Q-id can be told from its key.
        made.terms.update(_stated_id(each, base) for each in packed.targets - nodes.described)
    made.unparsed += packed.unparsed
    made.items[base] += card.searchable
    if is_item:
        made.count_unnamed(named)
    else:
        made.described_terms.add(own)
