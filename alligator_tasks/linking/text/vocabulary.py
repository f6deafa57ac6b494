"""The lists of words.toml in the folded form that names are compared in, and those that libraries bring."""

import functools
import gzip
from collections import defaultdict
from collections.abc import Iterable
from importlib import resources

import msgspec

from alligator_tasks.linking.text import WORD_LISTS
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold

_EVERYDAY_WORDS = 30_000
_SHORTEST_RARE_WORD = 3


def _folded(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(fold, words))


def words_of(section: str, name: str) -> frozenset[str]:
    return _folded(WORD_LISTS[section][name])


BLANKS: frozenset[str] = frozenset(WORD_LISTS["blanks"])
CONJUNCTIONS: tuple[str, ...] = tuple(WORD_LISTS["conjunctions"])
TITLES = words_of("people", "titles")
POSTNOMINALS = words_of("people", "postnominals")
GENERATIONS = words_of("people", "generations")
LEADING_LEGAL_FORMS = words_of("legal_forms", "leading")
PLACE_AFFIXES = {phrase: kind for kind, own in WORD_LISTS["place_affixes"].items() for phrase in _folded(own)}

PARENT_WORDS = words_of("legal_forms", "of_parents")
SAME_FORMS = {word: own.partition("|")[0] for own in WORD_LISTS["legal_forms"]["same"] for word in own.split("|")}
ABBREVIATIONS = {short: word for word, own in WORD_LISTS["abbreviations"].items() for short in own}
PLACEHOLDERS: frozenset[str] = frozenset(WORD_LISTS["placeholders"])
MARKS = {fold(word): own.partition("|")[0] for own in WORD_LISTS["marks"] for word in own.split("|")}

GIVEN_NAME_HEADERS = words_of("headers", "given_name")
MIDDLE_NAME_HEADERS = words_of("headers", "middle_name")
FAMILY_NAME_HEADERS = words_of("headers", "family_name")
SUBCLASS_HEADERS = words_of("headers", "subclass")
LATITUDE_WORDS = words_of("header_words", "latitude")
LONGITUDE_WORDS = words_of("header_words", "longitude")
KIND_WORDS = words_of("header_words", "kind")
NAME_WORDS = words_of("header_words", "name")
PARTY_WORDS = words_of("header_words", "party")
ID_WORDS = words_of("header_words", "id")
GRAPH_ID_WORDS = words_of("header_words", "graph_id")
HANDLE_WORDS = words_of("header_words", "handle")
SHARED_CODE_WORDS = words_of("header_words", "shared_code")
SYNONYM_WORDS = words_of("header_words", "synonym")
START_WORDS, END_WORDS = words_of("header_words", "start"), words_of("header_words", "end")
COUNTRY_WORDS = words_of("header_words", "country")
REGION_WORDS = words_of("header_words", "region")

DESCRIBING = {kind: words_of("describing", kind) for kind in WORD_LISTS["describing"]}
NOT_DESCRIBING = DESCRIBING.pop("not_these")

PERSON_WORDS = words_of("kinds", "person")
SETTLEMENT_WORDS = words_of("kinds", "settlement")
SEAT_WORDS = words_of("kinds", "seat")
DIVISION_WORDS = words_of("kinds", "division")
ORGANISATION_WORDS = words_of("kinds", "organisation")
UNIT_WORDS = words_of("kinds", "unit")
PLACE_WORDS = SETTLEMENT_WORDS | DIVISION_WORDS | words_of("kinds", "other_place")


@functools.cache
def legal_forms() -> frozenset[str]:
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = [term for listed in (*terms_by_type.values(), *terms_by_country.values()) for term in listed]
    # "UK" is a legal form in Uzbekistan, but far more often a subsidiary's country.
    return _folded(terms) - {"uk"} | words_of("legal_forms", "trailing")


@functools.cache
def fillers() -> frozenset[str]:
    return (FUNCTION_WORDS | _folded(WORD_LISTS["fillers"]) | legal_forms()) - PARENT_WORDS


@functools.cache
def everyday_words() -> frozenset[str]:
    """From the spelling checker's counts, which it would itself take three times as long to load."""
    packed = resources.files("spellchecker").joinpath("resources", "en.json.gz").read_bytes()
    counts = msgspec.json.decode(gzip.decompress(packed), type=dict[str, int])
    return frozenset(sorted(counts, key=counts.__getitem__, reverse=True)[:_EVERYDAY_WORDS])


def is_everyday_word(folded: str) -> bool:
    """In English. So few letters may be any abbreviation."""
    return len(folded) < _SHORTEST_RARE_WORD or folded in everyday_words()


@functools.cache
def nicknames() -> list[tuple[str, str]]:
    """Each English given name with each of its short forms."""
    from nicknames import NickNamer

    return [(name, short) for name, shorts in NickNamer().nickname_lookup.items() for short in sorted(shorts)]


@functools.cache
def other_given_names() -> dict[str, list[str]]:
    """For each, its short forms and the names that it is short for."""
    forms = defaultdict(list)
    for name, short in nicknames():
        forms[name].append(short)
        forms[short].append(name)
    return forms
