"""Tells from its terms which vocabularies a graph is written in, and so what its properties mean."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.building.rdf import vocabulary
from alligator_tasks.graphs.building.rdf.nodes import Nodes
from alligator_tasks.graphs.building.rdf.triples import Census, node_key
from alligator_tasks.graphs.building.rdf.vocabulary import BROADER, ROLES, SUBCLASS_OF, TYPE, WIKIDATA, Role
from alligator_tasks.graphs.building.selection import SourceOptions
from alligator_tasks.graphs.wikibase.profile import WIKIDATA_PROFILE, type_properties
from alligator_tasks.linking.entities import wikibase_id
from alligator_tasks.linking.profile import Profile
from alligator_tasks.settings.wording import called

log = logging.getLogger(__name__)
_predicate_key = lru_cache(maxsize=1 << 15)(node_key)
_NAMES = ("name", "label", "title")
_WIKIBASE_PREDICATE = re.compile(r"(.*/)prop/(?:direct/|statement/)P\d+")


@dataclass(frozen=True)
class Dialect:
    languages: Sequence[str]
    roles: dict[str, Role]  # Of the properties that give names and descriptions.
    names_of_classes: dict[str, str]  # Properties that name only one class's members, as companyName does.
    wikibases: tuple[str, ...]  # How their IRIs begin.
    profile: Profile
    typed_by: tuple[int, ...]  # The properties that give a Wikibase's item its types.
    predicates: frozenset[str]
    classes: frozenset[str]

    def key(self, predicate: str) -> int:
        """A graph has one "instance of", also where it mixes vocabularies."""
        return self.profile.instance_of if predicate == TYPE else _predicate_key(predicate)


def _roles(census: Census, chosen: Sequence[str]) -> dict[str, Role]:
    """As the user says, or its vocabulary, or that of a property above it, or the words of its name."""
    roles = ROLES.copy()
    for name in chosen:
        named = [each for each in census.predicates if name in (each, re.split("[/#:]", each)[-1])]
        if not named:
            raise SettingsError(f'No triple has the property "{name}"; give its whole IRI, or the last part of it')
        roles |= dict.fromkeys(named, Role.CHOSEN_LABEL)
    while inherited := {own: roles[up] for own, up in sorted(census.subproperties) if up in roles and own not in roles}:
        # Vocabularies put their variant names under rdfs:label too.
        roles |= {own: Role.ALIAS if vocabulary.worded_role(own) == Role.ALIAS else up for own, up in inherited.items()}
    found = {each: roles[each] if each in roles else vocabulary.worded_role(each) for each in census.predicates}
    return {each: role for each, role in found.items() if role != Role.OTHER}


def _names_of_classes(census: Census) -> dict[str, str]:
    classes = {vocabulary.words_of(each): each for each in sorted(census.classes)}
    worded = {each: vocabulary.words_of(each).rpartition(" ") for each in census.predicates}
    return {each: classes[kind] for each, (kind, _, last) in worded.items() if last in _NAMES and kind in classes}


def _labelled(base: str, census: Census, nodes: Nodes) -> dict[str, str]:
    """The ids of a Wikibase's properties, by their labels."""
    ids = {each.rpartition("/")[2] for each in census.predicates if each.startswith(f"{base}prop/")}
    found = nodes.facts_of(f"{base}entity/{each}" for each in ids)
    return {
        text.lower(): subject.rpartition("/")[2]
        for subject, facts in sorted(found.items(), reverse=True)
        for predicate, text, _ in facts
        if ROLES.get(predicate) == Role.LABEL
    }


def _wikibase_profile(base: str, given: Profile, census: Census, nodes: Nodes) -> Profile:
    """Of a Wikibase other than Wikidata. Most call their properties as Wikidata does, under numbers of their own."""
    typed, above = wikibase_id(given.instance_of), wikibase_id(given.subclass_of[0])
    if given == WIKIDATA_PROFILE and (labelled := _labelled(base, census, nodes)):
        typed, above = labelled.get("instance of", ""), labelled.get("subclass of", "")
        if not typed:
            log.warning(
                f'%s has no property "instance of"; give {called("wikidata_type_property")} for its types', base
            )
    return Profile(node_key(f"{base}prop/direct/{typed}"), (node_key(f"{base}prop/direct/{above}"),))


def _used(iris: Sequence[str], terms: set[str]) -> tuple[int, ...]:
    return tuple(node_key(each) for each in iris if each in terms)


def dialect_of(census: Census, nodes: Nodes, reading: SourceOptions, is_alone: bool) -> Dialect:
    """`is_alone` if the index has no source but RDF."""
    bases = sorted({found[1] for each in census.predicates if (found := _WIKIBASE_PREDICATE.fullmatch(each))})
    if not is_alone or WIKIDATA in bases:
        known = reading.profile
    else:
        known = _wikibase_profile(bases[0], reading.profile, census, nodes) if bases else Profile(node_key(TYPE))
    profile = msgspec.structs.replace(
        known,
        subclass_of=known.subclass_of + _used((SUBCLASS_OF, BROADER), census.predicates),
        regions=known.regions + _used(vocabulary.REGIONS, census.predicates),
        people=known.people + _used(vocabulary.PEOPLE, census.classes),
        identifiers=_used(vocabulary.IDENTIFIERS, census.predicates) or None,
    )
    return Dialect(
        reading.languages,
        _roles(census, reading.label_properties),
        _names_of_classes(census),
        tuple(bases),
        profile,
        type_properties(known),
        frozenset(census.predicates),
        frozenset(census.classes),
    )
