"""A cell's name or identifier in the forms that Wikidata's searches need."""

import re
import string
import unicodedata

from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.text.folding import FUNCTION_WORDS

_LONGEST_QUERY = 300
_APOSTROPHES = re.compile("[\u2018\u2019\u02bc\u00b4`]")
# A soft hyphen, spaces without width and marks of direction; but not the joiners, which spell in some scripts.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_LOOSE_ELISION = re.compile(r"\b((?:[cdjlmnst]|qu|d?[ae]ll)') (?=\w)", re.IGNORECASE)
_SMALL_WORDS = (FUNCTION_WORDS - {"s"}) | {"da", "del", "der", "di", "du", "la", "le", "van", "von", "y"}
_WORD = re.compile(r"[^\W\d_]+(?:'s\b)?")
_ROMAN = re.compile(r"x{0,2}(?:ix|iv|v?i{0,3})")
_SHORTEST_MENDED = 3
_MOST_MENDED_WORDS = 4
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_PROPERTY = key_of("P356")
ARTICLE_IDS = {_DOI_PROPERTY, *map(key_of, ("P698", "P932", "P818"))}  # Also PubMed's, PubMed Central's and arXiv's.
# Such are the volumes, pages, years and places in a series of millions of items, however they are padded.
_COMMON_VALUE = re.compile(r".?|\d{1,4}|0*\d{1,3}", re.DOTALL)


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def plain(text: str) -> str:
    """Without control characters, and with apostrophes as labels have them: l'Estampe, d'Histoire."""
    kept = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in visible(text))
    return _LOOSE_ELISION.sub(r"\1", " ".join(_APOSTROPHES.sub("'", unicodedata.normalize("NFC", kept)).split()))


def _titled(lower: str) -> str:
    def word(found: re.Match[str]) -> str:
        is_small = found.start() and found[0] in _SMALL_WORDS and not lower[: found.start()].endswith(": ")
        return found[0] if is_small else found[0].upper() if _ROMAN.fullmatch(found[0]) else found[0].capitalize()

    return _WORD.sub(word, lower)


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def cased(text: str) -> list[str]:
    """The labels that a text may stand for. The query service knows a label only by its exact letters."""
    lower = (tidy := plain(text)).lower()
    forms = [tidy, _titled(lower), lower, lower.capitalize(), tidy[:1].upper() + tidy[1:], tidy[:1].lower() + tidy[1:]]
    forms += [lower.upper()] * (" " not in tidy)
    forms += [text, *(each.replace("'", "\u2019") for each in forms[:2])] if "'" in tidy else []
    forms += [text] * (visible(text) != text)
    return list(dict.fromkeys(filter(None, forms)))


def guessed(text: str) -> list[str]:
    """Guesses are many, so each has few forms."""
    tidy = plain(text)
    return list(dict.fromkeys([text, tidy, _titled(tidy.lower()), _without_accents(tidy)]))


def mended_starts(text: str) -> list[str]:
    """The text with one slip undone in the first two letters of a word, where a fuzzy search forgives none."""
    text, found = plain(text).rstrip("."), []
    for word in [each for each in _WORD.finditer(text) if len(each[0]) >= _SHORTEST_MENDED][:_MOST_MENDED_WORDS]:
        own, letters = word[0].lower(), string.ascii_lowercase
        edits = [own[:at] + letter + own[at + cut :] for at in (0, 1) for cut in (0, 1) for letter in letters]
        edits += [own[1:], own[0] + own[2:], own[1] + own[0] + own[2:], own[0] + own[2] + own[1] + own[3:]]
        capital = not word.start() or any(map(str.isupper, text))
        forms = [each.capitalize() for each in edits] * capital + edits * word[0][0].islower()
        found += [text[: word.start()] + each + text[word.end() :] for each in forms]
    return [each for each in dict.fromkeys(found) if each != text]


def full_text_query(text: str, fuzzy_words: int, ending: str = "") -> str:
    """Only letters and digits are kept, in lower case, so that nothing in a cell is read as syntax.

    Initials are left out, as every word has to be found. The longest words are the fuzzy ones.
    A word's first two letters have to be right anyway.
    """
    letters = (each if unicodedata.category(each)[0] in "LMN" or each == "'" else " " for each in plain(text))
    words = [word for each in "".join(letters).lower().split() if (word := each.strip("'"))]
    words = [word for word in words if not (len(word) == 1 and word in string.ascii_letters)] or words
    fitting = [at for at, word in enumerate(words) if len(word) > 2 and not word.isdecimal()]
    fuzzy, query = sorted(fitting, key=lambda at: -len(words[at]))[:fuzzy_words], ""
    for at, word in enumerate(words):
        longer = f"{query} {word}{'~' * (at in fuzzy)}".lstrip()
        if len(longer + ending) > _LONGEST_QUERY:
            break
        query = longer
    return query and query + ending


def of_identifier(text: str, prop: int | None) -> list[str]:
    """None for a value that cannot identify anything without its property. An engine would read all that have it."""
    if not prop and _COMMON_VALUE.fullmatch(text):
        return []
    return list(dict.fromkeys([text, text.upper()])) if _DOI.fullmatch(text) else [text]  # DOIs are kept in capitals.


def evident_property(text: str) -> int | None:
    return _DOI_PROPERTY if _DOI.fullmatch(text) else None
