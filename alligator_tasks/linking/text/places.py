"""Countries and their regions, by name and by code (ISO 3166), whatever the graph knows of them.

A place is its code: "US" for a country, "US-TX" for a region.
"""

import functools
import gettext
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from alligator_tasks.linking.table import COUNTRY_CODES
from alligator_tasks.linking.text import WORD_LISTS
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.vocabulary import BLANKS, COUNTRY_WORDS, REGION_WORDS

_LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru")
_ADDRESS_COUNTRIES = ("US", "CA", "AU")  # Where a region's code stands after a town's name.
_CODE = re.compile(r"[A-Z]{2,3}|[a-z]{2,3}")
# "in", "of", "from" or a mark. A pattern is searched for faster if each of its branches begins with a literal.
_BETWEEN_PLACES = re.compile(r"i(?<!\w.)n (?:the )?|o(?<!\w.)f (?:the )?|f(?<!\w.)rom (?:the )?|,|;|\(|\)")
_LEAST_COVER = 0.8
_LEAST_PLACES = 0.6


class _Gazetteer(NamedTuple):
    named: dict[str, tuple[str, ...]]  # By compact name.
    names: dict[str, list[str]]  # Of each place, the usual one first.
    country_codes: dict[str, str]  # Of two letters and of three.
    region_codes: dict[str, list[str]]  # The countries that have a region with that code.


@functools.cache
def _gazetteer() -> _Gazetteer:
    import pycountry

    names: dict[str, list[str]] = {}
    named: dict[str, dict[str, None]] = defaultdict(dict)
    country_codes, region_codes = {"UK": "GB"}, defaultdict(list)
    translations = [gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [each]) for each in _LANGUAGES]
    for country in pycountry.countries:
        fields, code = dict(country), country.alpha_2
        official = [fields[each] for each in ("common_name", "name", "official_name") if each in fields]
        names[code] = [*WORD_LISTS["countries"].get(code, ()), *official, code, country.alpha_3]
        country_codes |= {code: code, country.alpha_3: code}
        for name in (*names[code][:-2], *(each.gettext(official[0]) for each in translations)):
            named[compact(fold(name))][code] = None
    # From its file, since pycountry takes a tenth of a second to make an object of each region.
    for region in msgspec.json.decode(Path(pycountry.subdivisions.filename).read_bytes())["3166-2"]:
        place, name = region["code"], region["name"].partition(" [")[0].partition(", ")[0]
        country, _, code = place.partition("-")
        names[place] = [name, place, *[code] * code.isalpha()]
        named[compact(fold(name))][place] = None
        region_codes[code].append(country)
    return _Gazetteer({name: tuple(each) for name, each in named.items()}, names, country_codes, dict(region_codes))


def is_region(place: str) -> bool:
    return "-" in place


def is_scheme(codes: str) -> bool:
    return codes == COUNTRY_CODES or (len(codes) == 2 and codes in _gazetteer().names)


def country_of(place: str) -> str:
    return place.partition("-")[0]


def countries() -> list[str]:
    return [place for place in _gazetteer().names if not is_region(place)]


def names_of(place: str) -> list[str]:
    """The usual name, the others, and the codes."""
    return _gazetteer().names[place]


@functools.lru_cache(maxsize=1 << 16)
def places_named(text: str, codes: str = "") -> tuple[str, ...]:
    """What a cell may mean. `codes` is its column's: a bare "GA" is Gabon, Georgia or Goa only by that."""
    known, code = _gazetteer(), text.strip().upper()
    if codes == COUNTRY_CODES and code in known.country_codes:
        return (known.country_codes[code],)
    if f"{codes}-{code}" in known.names:
        return (f"{codes}-{code}",)
    if is_region(code) and code in known.names:
        return (code,)
    places = known.named.get(compact(fold(text)), ())
    # Luxembourg is first of all the country. Georgia is just as often the state.
    return tuple(each for each in places if not is_region(each) or country_of(each) not in places)


def places_in_qualifier(text: str) -> tuple[str, ...]:
    """As in "Paris, TX"."""
    coded = (f"{country}-{text.strip()}" for country in _ADDRESS_COUNTRIES)
    return places_named(text) or tuple(each for each in coded if each in _gazetteer().names)


def places_in(text: str) -> tuple[str, ...]:
    """Those that a description or a type's label sets its entity in: "city in Arkansas, United States"."""
    pieces = _BETWEEN_PLACES.split(text)[1:]
    return tuple([place for piece in pieces if piece[1:] for place in places_named(piece)]) if pieces else ()


def are_places(values: Sequence[str]) -> bool:
    """Whether a column names countries or regions, and does not just have a town that is called like one."""
    return sum(bool(places_named(each)) for each in values) >= _LEAST_PLACES * len(values) > 0


def codes_of(header: str, values: Sequence[str]) -> str:
    """COUNTRY_CODES, or the country whose regions' codes these distinct values are; or nothing."""
    values = [each for each in values if each not in BLANKS]
    codes = [each.upper() for each in values if _CODE.fullmatch(each)]
    if not codes or len(codes) < _LEAST_COVER * len(values):
        return ""
    known, words = _gazetteer(), set(fold(header).split())
    cover = Counter(country for code in codes for country in known.region_codes.get(code, ()))
    cover[COUNTRY_CODES] = sum(code in known.country_codes for code in codes)
    says_country, says_region = bool(words & COUNTRY_WORDS), bool(words & REGION_WORDS)

    def merit(scheme: str) -> tuple[object, ...]:
        as_headed = (scheme == COUNTRY_CODES) != (says_region and not says_country)
        return cover[scheme], as_headed, scheme in _ADDRESS_COUNTRIES, scheme == _ADDRESS_COUNTRIES[0], scheme

    best = max(cover, key=merit)
    # Most pairs of letters are some place's code, so a few prove nothing without their header.
    enough = says_country or says_region or len(codes) >= 5 or (best == COUNTRY_CODES and min(map(len, codes)) == 3)
    return best if enough and cover[best] >= _LEAST_COVER * len(values) else ""
