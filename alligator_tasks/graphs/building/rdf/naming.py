"""An entity's label, aliases and description, in the languages that were asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from alligator_tasks.graphs.building.rdf import vocabulary
from alligator_tasks.graphs.building.rdf.dialect import Dialect
from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Fact
from alligator_tasks.graphs.building.rdf.vocabulary import Role
from alligator_tasks.graphs.wikibase.entity_json import ALL_LANGUAGES

_LONGEST_DESCRIPTION = 300
_UNWANTED = 1000  # The rank of English where it was not asked for; other languages follow.


class Naming(NamedTuple):
    names: list[str]
    description: str
    is_wanted: bool  # If not, `names` has just a label to show,
    language: str  # in this language.
    rest: list[Fact]  # The facts that went into none of these.


class _Text(NamedTuple):
    rank: int
    role: Role
    language: str
    text: str


def _rank(language: str, wanted: Sequence[str]) -> int:
    """`en` stands for `en-GB` too, and a text with no language is in every one."""
    general = language.partition("-")[0] or "mul"
    for each in (language, general):
        if each in wanted:
            return wanted.index(each)
    return (len(wanted) if ALL_LANGUAGES in wanted else _UNWANTED) + (general != "en")


def _composed(facts: Sequence[Fact]) -> list[_Text]:
    """The name of a person who has only its parts."""
    given, family = (
        next((text for predicate, text, _ in facts if predicate in each), "")
        for each in (vocabulary.GIVEN_NAME, vocabulary.FAMILY_NAME)
    )
    return [_Text(0, Role.LABEL, "", f"{given} {family}".strip())] if family else []


def _role(fact: Fact, facts: Sequence[Fact], dialect: Dialect) -> Role:
    predicate, _, tag = fact
    if tag in (IRI, BLANK):
        return Role.OTHER
    names_it = (kind := dialect.names_of_classes.get(predicate)) and (vocabulary.TYPE, kind, IRI) in facts
    return dialect.roles.get(predicate, Role.LABEL if names_it else Role.OTHER)


def naming(facts: Sequence[Fact], dialect: Dialect) -> Naming:
    roles = [_role(fact, facts, dialect) for fact in facts]
    has_label = min(roles, default=Role.OTHER) <= Role.LABEL
    texts, rest = [] if has_label else _composed(facts), []
    has_label = has_label or bool(texts)
    for fact, role in zip(facts, roles, strict=True):
        if role == Role.OTHER or (role == Role.TITLE and has_label):
            rest.append(fact)
        elif text := " ".join(fact[1].split()):
            language = fact[2][1:] if fact[2].startswith("@") else ""
            texts.append(_Text(_rank(language, dialect.languages), role, language, text))
    texts.sort(key=lambda each: (each.role == Role.ALIAS, each.role != Role.CHOSEN_LABEL, each))
    names = [each for each in texts if each.role <= Role.ALIAS]
    wanted = list(dict.fromkeys(each.text for each in names if each.rank < _UNWANTED))
    description = next((each.text for each in texts if each.role > Role.ALIAS and each.rank <= _UNWANTED), "")
    shown = wanted or [each.text for each in names[:1]]
    return Naming(shown, description[:_LONGEST_DESCRIPTION], bool(wanted), names[0].language if names else "", rest)
