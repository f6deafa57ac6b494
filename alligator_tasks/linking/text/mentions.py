"""From a cell's text to a mention: the spellings worth looking up, and what stood around the name."""

import html
import re
from collections.abc import Container, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from anyascii import anyascii

from alligator_tasks.linking.table import GRAPH_IDS, ID_NUMBER
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.coarse_types import CoarseType
from alligator_tasks.linking.text.folding import fold, memoized
from alligator_tasks.linking.text.places import is_region, names_of, places_named
from alligator_tasks.linking.text.values import without_footnotes

LONGEST_NAME = 250
_MOST_PARTS = 4
_LONGEST_AFFIX = 5  # Words.
_PLAINLY_AN_ID = 5  # Digits. With fewer it may be a quarter, a question or a car.
_ENTITY_ID = re.compile(rf"(https?://[\w.:-]+/(?:entity|wiki)/|wd:)?(Q{ID_NUMBER})")
_ARTICLE_URL = re.compile(
    r"(?:https?://)?(?:[\w-]+\.)*(?:wikipedia|dbpedia)\.org/"
    r"(?:(?:wiki|resource|page)/([^?#]+)|(?:w/index\.php)?\?(?:.*&)?title=([^&#]+)).*",
    re.IGNORECASE,
)
# After a name and a space, this is a qualifier, as in "La Fortuna [Fraccionamiento]". A footnote is not written so.
_BRACKETED_WORDS = re.compile(r"(?<=\S )\[([^\W\d_a-z][^\d\[\]]{3,})\]")
_SEPARATOR = re.compile(r"[,;/|()\n]|\s[-\u2013\u2014]\s|\s\s")
_OTHER_ALPHABET = re.compile(r"[\u0370-\u058f\u10a0-\u10ff\uac00-\ud7af]")  # Greek to Armenian, Georgian, Korean.
_SYLLABLE = re.compile(r"(?<=[a-z])(?=[A-Z])")  # Each of a Korean name is transliterated with a capital.
_ABOUT = r"(?:(?:b|d|ca?|fl|born|died|geb|né|née)\.? ?|[*†] ?)"
_LIFE_YEAR = rf"{_ABOUT}?\d{{1,4}}\??(?: ?BCE?)?"
_LIFE_DATES = re.compile(rf"(?:, ?| ?\()((?=\D*\d\d){_LIFE_YEAR} ?[-\u2013] ?(?:{_LIFE_YEAR})?|{_ABOUT}\d{{4}})\)?\.?$")
_INITIALS_LAST = re.compile(r"([^,]{3,}?),? ((?:[^\W\d_a-z]\.? ?-?){1,3})")
_MIDDLE_INITIALS = re.compile(r"[A-Z](?<=\w\w .)\.? ?(?:[A-Z]\.? ?)? (?=\w\w)")
_NICKNAME = re.compile(r" [\"\u201c][^\"\u201d]+[\"\u201d](?= )")
_WORD = re.compile(r"[^\s,]+")
# Words of Latin letters and nothing else, of which none could be an initial.
_LATIN = r"[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff]"
_BARE_WORD = rf"(?=[^ ]*[a-z]){_LATIN}++(?:-{_LATIN}++)*+"
_BARE = re.compile(rf"{_BARE_WORD}(?: {_BARE_WORD})*+")
_ELISION = re.compile(r"d(?<!\w.)['\u2019](?=\w)")


class Derivation(IntEnum):
    """How a spelling comes from the cell. The further down, the more of the cell it gives up."""

    AS_WRITTEN = 0
    REWRITTEN = 1  # The same name: turned round, without life dates, or a place's name for its code.
    REWORDED = 2  # With one of the user's synonyms.
    TRANSLITERATED = 3
    TRIMMED = 4  # Without titles, middle initials, a legal form or "City of".
    FIRST_PART = 5
    LATER_PART = 6
    WITHIN = 7  # A segment of a text, or two.


class Spelling(NamedTuple):
    text: str
    derivation: Derivation = Derivation.AS_WRITTEN
    coarse_type: CoarseType = CoarseType.UNKNOWN  # What the trimmed words say that the entity is.


class Mention(NamedTuple):
    spellings: tuple[Spelling, ...] = ()  # The first is the cell as written. None if it names nothing.
    qualifiers: tuple[str, ...] = ()  # Evidence from the cell itself: "Texas", "1775-1817", "city".
    entity_id: str = ""  # Set if the cell holds an id or an entity's URL.

    @property
    def text(self) -> str:
        return self.spellings[0].text if self.spellings else ""


def entity_id_in(cell: str, expected: bool = True) -> str:
    """The id in a cell that holds one, or an entity's URL. A short one counts only where ids are `expected`."""
    found = _ENTITY_ID.fullmatch(cell.strip())
    return found[2] if found and (expected or found[1] or len(found[2]) > _PLAINLY_AN_ID) else ""


def cleaned(cell: str, longest: int = LONGEST_NAME) -> str:
    text = cell.strip()
    if found := _ARTICLE_URL.fullmatch(text):
        text = unquote(found[1] or found[2].replace("+", " ")).replace("_", " ").rstrip("/")
    elif " " not in text:
        text = text.replace("_", " ")
    text = html.unescape(text[:longest]) if ";" in text else text[:longest]
    text = _BRACKETED_WORDS.sub(r"(\1)", text) if "[" in text else text
    # A title such as "[REC]" is not a footnote to nothing.
    return without_footnotes(text).strip() or text


@cache
def _affix_edges() -> tuple[set[str], set[str]]:
    """The words with which something that stands before a name begins, and those with which one after it ends.
    A mark folds to nothing, and may hide either."""
    before = (*vocabulary.TITLES, *vocabulary.LEADING_LEGAL_FORMS, *vocabulary.PLACE_AFFIXES)
    after = (*vocabulary.POSTNOMINALS, *vocabulary.legal_forms(), *vocabulary.PLACE_AFFIXES)
    return {"", *(each.partition(" ")[0] for each in before)}, {"", *(each.rpartition(" ")[2] for each in after)}


@memoized
def _may_have_affix(text: str) -> bool:
    if len(words := _WORD.findall(text)) < 2:
        return False
    first, last = _affix_edges()
    return fold(words[0]).partition(" ")[0] in first or fold(words[-1]).rpartition(" ")[2] in last


def _without(text: str, before: Container[str], after: Container[str]) -> tuple[str, str]:
    """The text without the longest phrase of `before` at its start or else of `after` at its end; and that phrase."""
    if not _may_have_affix(text):
        return text, ""
    words = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    for size in range(min(len(words) - 1, _LONGEST_AFFIX), 0, -1):
        if (phrase := " ".join(folded[:size])) in before:
            return text[words[size].start() :], phrase
        if (phrase := " ".join(folded[-size:])) in after:
            return text[: words[-size - 1].end()], phrase
    return text, ""


def _without_all(text: str, before: Container[str], after: Container[str]) -> str:
    phrase = text
    while phrase:
        text, phrase = _without(text, before, after)
    return text


def _turned(text: str) -> str:
    """As it is said: "Austen, Jane", "Godfather, The", "Fleming A". Empty if it is not written the other way."""
    if found := _INITIALS_LAST.fullmatch(text):
        initials = re.findall(r"\w", found[2])
        if len(initials) == 1 or "." in found[2] or "," not in text:
            return " ".join([*(f"{letter}." for letter in initials), found[1]])
    family, *others = (part.strip() for part in text.split(","))
    if len(others) == 2 and others[1].strip(".").lower() in vocabulary.GENERATIONS:
        return f"{others[0]} {family} {others[1]}"
    return f"{others[0]} {family}" if len(others) == 1 else ""


def _trimmed(name: str) -> Iterator[tuple[str, CoarseType]]:
    """The name without what may stand around it, each time with what that says of the entity."""
    person = _NICKNAME.sub("", _without_all(name, vocabulary.TITLES, vocabulary.POSTNOMINALS))
    yield person, CoarseType.PERSON
    if person != name or "," in name:
        yield (person := _turned(person) or person), CoarseType.PERSON
    yield _MIDDLE_INITIALS.sub("", person), CoarseType.PERSON
    company = name
    for _ in range(2):  # As in "Co., Ltd."
        company = _without(company, vocabulary.LEADING_LEGAL_FORMS, vocabulary.legal_forms())[0]
        yield company, CoarseType.ORGANISATION


def _place(name: str) -> tuple[str, str]:
    """A place's name without its "City of", and the English word for that kind of place; empty if it has none."""
    place, phrase = _without(_ELISION.sub("d ", name), vocabulary.PLACE_AFFIXES, vocabulary.PLACE_AFFIXES)
    return (place, vocabulary.PLACE_AFFIXES[phrase]) if phrase else ("", "")


def _whole_spellings(name: str) -> Iterator[Spelling]:
    yield from (Spelling(each, Derivation.REWRITTEN) for each in (name, _turned(name)))
    trimmed = [*_trimmed(name), (_place(name)[0], CoarseType.SETTLEMENT)] if " " in name else []
    if _OTHER_ALPHABET.search(name):  # The graph may know the name in Latin letters only.
        shortest = min((text for text, _ in trimmed if text), key=len, default=name)
        yield Spelling(_SYLLABLE.sub(" ", anyascii(_turned(name) or shortest)), Derivation.TRANSLITERATED)
    yield from (Spelling(text, Derivation.TRIMMED, coarse_type) for text, coarse_type in trimmed)


@memoized
def is_bare(cell: str) -> bool:
    """Most names have nothing to be cleaned, turned or trimmed, and that is far quicker to see than to try."""
    return len(cell) <= LONGEST_NAME and bool(_BARE.fullmatch(cell)) and not _may_have_affix(cell)


def qualifiers_in(cell: str, codes: str = "") -> tuple[str, ...]:
    return () if is_bare(cell) else read_mention(cell, codes).qualifiers


def _written(whole: str, codes: str) -> list[Spelling]:
    """As it is, and under the usual name of the place that it stands for."""
    if (places := places_named(whole, codes)) and (codes or not is_region(places[0])):
        return [Spelling(whole), Spelling(names_of(places[0])[0], Derivation.REWRITTEN)]
    return [Spelling(whole)]


@lru_cache(maxsize=1 << 15)
def read_mention(cell: str, codes: str = "") -> Mention:
    """`codes` is the column's."""
    if is_bare(cell) and len(found := _written(cell, codes)) == 1:
        return Mention(tuple(found))
    if entity_id := entity_id_in(cell, codes == GRAPH_IDS):
        return Mention((Spelling(cell.strip()),), entity_id=entity_id)
    text = cleaned(cell)
    if not fold(text):
        return Mention()
    found, qualifiers = _written(" ".join(text.split()), codes), []
    if (dates := _LIFE_DATES.search(text)) and dates.start():
        text, qualifiers = text[: dates.start()], [dates[1]]
    found += _whole_spellings(name := " ".join(text.split()))
    qualifiers += filter(None, [_place(name)[1]] if " " in name else [])
    if len(parts := [" ".join(part.split()) for part in _SEPARATOR.split(text) if fold(part)][:_MOST_PARTS]) > 1:
        found += [
            Spelling(part, Derivation.LATER_PART if at else Derivation.FIRST_PART) for at, part in enumerate(parts)
        ]
        qualifiers += parts[1:]
    distinct: dict[str, Spelling] = {}
    for spelling in dict.fromkeys(found):
        if folded := fold(spelling.text):
            distinct.setdefault(folded, spelling)
    return Mention(tuple(distinct.values()), tuple(qualifiers))
