"""Query expansion: names that a mention may stand for, for a graph that finds exact names far faster than others."""

import re
from collections.abc import Iterator
from itertools import combinations

from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, SPELLINGS

_MOST_WORDS = 6
_LONGEST_ABBREVIATION = 3
_LOST_LETTER = re.compile(r"(?<=\w)[?\ufffd]|[?\ufffd](?=\w)")  # What a wrong encoding leaves of an accented one.
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")
_STRAY_MARK = re.compile(r"[^\w\s',&:.-]|\.$")
_DASH = re.compile(r" [-\u2013\u2014] ")
_ACCENTED = "áàâäãåæçéèêëíîïñóôöõøōúüßłšžčć"
_USUAL_ACCENTS = {"a": "áä", "c": "ç", "e": "éè", "i": "í", "n": "ñ", "o": "óö", "u": "úü"}
_OTHER_WAY = SPELLINGS | {short: long for long, short in SPELLINGS.items()} | {"&": "and", "and": "&"}


def with_kind(name: str, kind: str) -> list[str]:
    """As in "Canton of Bern" and "Arsenal F.C.". Any word for a division will do: a region may be a province."""
    kinds = sorted(vocabulary.DIVISION_WORDS) if kind in vocabulary.DIVISION_WORDS else [kind]
    if len(kind) <= _LONGEST_ABBREVIATION:
        kinds += [kind.upper(), "".join(f"{letter}." for letter in kind.upper())]
    return [
        *(f"{name} {each.title() if each.islower() else each}" for each in kinds),
        *(f"{each} of {name}" for each in kinds),
        *(f"{each} {name}" for each in kinds if each.startswith(kind) or not each.islower()),
    ]


def _shortened(words: list[str]) -> Iterator[list[str]]:
    """Without its start, its end or one word, or with only two: a "City of", an edition, a middle name."""
    yield from (each for at in range(2, len(words)) for each in (words[:at], words[-at:]))
    if 2 < len(words) <= _MOST_WORDS:
        yield from (list(each) for size in (len(words) - 1, 2) for each in combinations(words, size))
        yield [words[0], *(f"{word[0]}." for word in words[1:-1]), words[-1]]


def _respelt(words: list[str]) -> Iterator[list[str]]:
    for at, word in enumerate(words):
        if other := _OTHER_WAY.get(word.lower().rstrip(".")):
            yield from ([*words[:at], each, *words[at + 1 :]] for each in (other.title(), f"{other.title()}.", other))
            yield [*words[:at], other.upper(), *words[at + 1 :]]
        if at:
            yield from ([*words[: at - 1], words[at - 1] + joint + word, *words[at + 1 :]] for joint in ("", "-"))
    if len(words) > 1:
        for familiar in vocabulary.other_given_names().get(words[0].lower(), ()):
            yield from ([familiar.title(), *words[1:]], [familiar.title(), words[-1]])


def _with_subtitle(name: str) -> list[str]:
    """Tables write the colon before a subtitle as a dash, or leave it out."""
    words = _DASH.sub(" ", name).replace(": ", " ").split()
    places = range(1, len(words)) if len(words) <= _MOST_WORDS or _DASH.search(name) else ()
    return [" ".join(words), *(f"{' '.join(words[:at])}: {' '.join(words[at:])}" for at in places)]


def _with_an_accent(name: str) -> list[str]:
    """One of the commonest, for a name that was typed without any."""
    letters = enumerate(name) if name.isascii() else ()
    return [name[:at] + each + name[at + 1 :] for at, letter in letters for each in _USUAL_ACCENTS.get(letter, "")]


def near_names(name: str) -> list[str]:
    """Those that a search for all its words would miss, even a fuzzy one."""
    words = name.replace(",", " ").split()[: _MOST_WORDS * 2]
    found = [" ".join(each) for each in (*_respelt(words), *_shortened(words)) if each[-1] not in FUNCTION_WORDS]
    if len(pieces := _LOST_LETTER.split(name)) > 1:
        found += [letter.join(pieces) for letter in _ACCENTED]
    found += [name.replace("-", " "), _RUN_TOGETHER.sub(" ", name), " ".join(_STRAY_MARK.sub(" ", name).split())]
    found += [name.removeprefix("The ") if name.startswith("The ") else f"The {name}"] * (len(words) > 1)
    found += [
        *_with_subtitle(name),
        *_with_an_accent(name),
        " ".join(word[:1].upper() + word[1:] for word in name.split()),
    ]
    return [each for each in dict.fromkeys(found) if each and each != name]


def own_words(name: str) -> list[str]:
    """If each is a name by itself, none is likely to be a typo: Jagna District is not Jalna district."""
    words = [word for word in name.replace(",", " ").split() if len(word) > _LONGEST_ABBREVIATION]
    return words[:_MOST_WORDS] if " " in name else []
