"""A name's words as the comparator reads them. Unlike folding, this keeps a decimal point and the signs of "C++"."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

from alligator_tasks.linking.text import WORD_LISTS, vocabulary
from alligator_tasks.linking.text.folding import SPELLINGS, fold, memoized

_SHORTEST_ACRONYM = 4
_UNITS = {symbol: (unit["size"], unit["of"]) for unit in WORD_LISTS["units"].values() for symbol in unit["symbols"]}
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*|(?<!\S)\.\d+")
_SIGN = re.compile(r"(?<=\w)(?:\++|[#♯])(?!\w)|(?<=\w )\+$|(?<=[^\W\d])\+(?=\d)")
_KEPT = re.compile(rf"(?<!\w)({_NUMBER.pattern})(?:st|nd|rd|th| ?({_UNIT}))?(?!\w)|({_SIGN.pattern})", re.IGNORECASE)
_DIGIT_OR_SIGN = re.compile(r"[\d+#♯]")
_TIMES = re.compile(r"(?<=\d) ?[xX×] ?(?=\d)")
_LETTERED = re.compile(r"(?<=\d)(?<![^\W\d]\d)(?<![^\W\d]\d\d)(?=[a-fA-F]\b)")  # As the house number 31A is.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_QUANTITY = re.compile(rf"([0-9]+(?:\.[0-9]+)?)({_UNIT})")


class Role(IntEnum):
    WORD = 0
    MARK = 1  # What tells one of a series from another: a number, a code, a letter, "Jr.", "East" or "Women".
    FILLER = 2  # What names gain and lose without changing: "of", "Ltd" or "FC".


class Term(NamedTuple):
    meaning: str  # The same for "II" and "2", or for "0.5l" and "500ml".
    role: Role


def _number(text: str) -> str:
    text = text.replace(",", "" if _THOUSANDS.fullmatch(text) else ".").lstrip("0")
    return text if text[:1].isdigit() else f"0{text}"


@memoized
def terms(text: str) -> str:
    """Separated by single spaces."""
    if not _DIGIT_OR_SIGN.search(text):
        return fold(text)
    first, *rest = _KEPT.split(_LETTERED.sub(" ", _TIMES.sub(" ", text)))
    found = [fold(first)]
    for number, unit, sign, after in zip(*(rest[at::4] for at in range(4)), strict=True):
        found += [_number(number) + fold(unit or "") if number else sign.replace("♯", "#"), fold(after)]
    return " ".join(filter(None, found))


def acronym(folded: str) -> str:
    """Of a name that has enough words for one to be rare; empty for any other."""
    if folded.count(" ") + 1 < _SHORTEST_ACRONYM:
        return ""
    initials = "".join([each[0] for each in folded.split() if each not in vocabulary.fillers()])
    return initials if len(initials) >= _SHORTEST_ACRONYM else ""


def amount_in(term: str) -> str:
    """The number of a quantity; empty for any other term."""
    return found[1] if (found := _QUANTITY.fullmatch(term)) else ""


@cache
def _listed_words() -> frozenset[str]:
    return frozenset({*vocabulary.MARKS, *SPELLINGS, *vocabulary.fillers(), *ascii_lowercase})


def unusual(texts: Sequence[str]) -> list[int]:
    """The places of the terms that need `read_term`. Any other is a WORD, and means itself."""
    listed = _listed_words()
    return [at for at, each in enumerate(texts) if each in listed or not each.isalpha()]


@memoized
def read_term(text: str) -> Term:
    if quantity := _QUANTITY.fullmatch(text):
        size, kind = _UNITS[quantity[2]]
        return Term(f"{float(quantity[1]) * size:.6g}{kind}", Role.MARK)
    meaning = vocabulary.MARKS.get(text) or SPELLINGS.get(text, text)
    is_letter = len(text) == 1 and text.isascii() and text != "s"
    if text in vocabulary.MARKS or is_letter or _DIGIT_OR_SIGN.search(meaning):
        return Term(meaning, Role.MARK)
    return Term(meaning, Role.FILLER if text in vocabulary.fillers() else Role.WORD)


def differ_unfolded(one: str, other: str) -> bool:
    """Whether two names that fold alike differ all the same, as "C" and "C++" do, or "2.5mm" and "25mm"."""
    if one == other or not _DIGIT_OR_SIGN.search(one + other):
        return False
    ours, theirs = (list(map(_number, _NUMBER.findall(each))) for each in (one, other))
    signs, their_signs = (_SIGN.findall(each.replace("♯", "#")) for each in (one, other))
    return signs != their_signs or bool(ours and theirs and ours != theirs)
