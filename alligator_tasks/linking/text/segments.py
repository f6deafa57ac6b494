"""Cells that are no names but texts with a name in them, such as an affiliation or a card payment."""

import re
from functools import lru_cache
from itertools import pairwise

from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Derivation, Mention, Spelling, cleaned, entity_id_in, read_mention
from alligator_tasks.linking.text.places import country_of, names_of, places_in_qualifier

_LONGEST_TEXT = 600
_MOST_SEGMENTS = 16
_MOST_PAIRED_WORDS = 9
_MOST_ADDRESS_WORDS = 3
_SEPARATOR = re.compile(r"[,;:|#<>()\[\]\n\t]|\s[-/\u2013\u2014]\s|\s\s")
_MAILBOX = re.compile(r"\S+@\S+|\w+://")
# Between the words of "www.argos.co.uk", "amazon_prime" and "tesco3084".
_GLUE = re.compile(r"(?<=[^\W\d_]{2})\.(?=[^\W\d_]{2})|[_*]|(?<=[^\W\d_]{4})(?=\d{3})")
_ABBREVIATED = re.compile(rf"(?<![\w.])({'|'.join(vocabulary.ABBREVIATIONS)})\. ?", re.IGNORECASE | re.ASCII)
_NUMBERED = re.compile(r"\S*\d\S*")


def segments(cell: str) -> list[str]:
    """What stands between a text's commas, brackets and dashes, with the usual abbreviations written out."""
    text = _MAILBOX.sub(",", cleaned(cell, _LONGEST_TEXT))
    pieces = _SEPARATOR.split(_ABBREVIATED.sub(lambda found: f"{vocabulary.ABBREVIATIONS[found[1].lower()]} ", text))
    return [" ".join(_GLUE.sub(" ", each).split()) for each in pieces if fold(each)][:_MOST_SEGMENTS]


def is_unit(folded: str) -> bool:
    """Whether a name is of the sort that many organisations give one of their parts, as "Department of Physics" is."""
    first, _, rest = folded.partition(" ")
    return first in vocabulary.UNIT_WORDS and rest.partition(" ")[0] in vocabulary.fillers()


def _places(segment: str) -> list[str]:
    """The countries and regions that it names, beside a postcode or as its last word, each with its country."""
    words = _NUMBERED.sub("", segment).strip(" .").split()
    for text in (" ".join(words), *words[-1:] * (len(words) <= _MOST_ADDRESS_WORDS)):
        if places := places_in_qualifier(text):
            return [text, *(names_of(country_of(each))[0] for each in places)]
    return []


@lru_cache(maxsize=1 << 14)
def read_text(cell: str) -> Mention:
    """Its spellings are the whole, each segment, and each two neighbouring ones, since a name may have a comma.
    The places that it names are its qualifiers."""
    if entity_id_in(cell, expected=False) or not (own := segments(cell)):
        return read_mention(cell)
    pairs = [f"{a}, {b}" for a, b in pairwise(own) if a.count(" ") + b.count(" ") + 2 <= _MOST_PAIRED_WORDS]
    whole = ", ".join(own)
    within = [each for each in dict.fromkeys([*own, *pairs]) if each != whole and any(map(str.isalpha, each))]
    places = dict.fromkeys(place for each in own[1:] for place in _places(each))
    return Mention((Spelling(whole), *(Spelling(each, Derivation.WITHIN) for each in within)), tuple(places))
