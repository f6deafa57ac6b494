"""The ways in which people write a name or a value otherwise than a graph has it."""

import random
import re
import string
from collections import Counter
from collections.abc import Collection, Sequence

from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold

QUALIFIER = re.compile(r" \(.*\)$|, .*")
_TITLES = ("Dr.", "Prof.", "Sir", "Mr", "Mrs", "Prof. Dr.", "Hon.", "Rev.")
_LEGAL_FORMS = ("Inc.", "Ltd", "GmbH", "S.A.", "PLC", "AG", "Corp", "Co., Ltd.", "LLC", "Limited")
_PLACE_PREFIXES = ("City of", "Town of", "Stadt", "Gemeinde", "Ville de", "Comune di", "Ayuntamiento de", "Gmina")
_MARKS = ("2", "II", "III", "B", "Jr.", "Women", "U19", "North", "East", "Holdings")
_NUMBER = re.compile(r"[0-9]{1,9}")
PERSON_STYLES = (
    "turned",
    "turned",
    "initial",
    "initial turned",
    "title",
    "middle initial",
    "no middle",
    "nickname",
    "nickname",
)


def implied_words(labels: Collection[str], share: float) -> set[str]:
    counts = Counter(word for label in labels for word in set(label.split()))
    return {word for word, count in counts.items() if count >= max(3, len(labels) * share)}


def without(implied: set[str], name: str) -> str:
    short = " ".join(word for word in name.split() if word not in implied)
    return short if set(fold(short).split()) - FUNCTION_WORDS else name


def misspelt(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text))
    letter = rng.choice(string.digits if text[at].isdigit() else string.ascii_lowercase)
    start, end = text[:at], text[at + 1 :]
    swapped = start + end[:1] + text[at] + end[1:]
    return rng.choice((start + end, start + letter + end, start + letter + text[at:], swapped)).strip() or text


def with_typos(text: str, chance: float, rng: random.Random) -> str:
    while len(text) > 3 and rng.random() < chance:
        text = misspelt(text, rng)
        if rng.random() < 0.6:
            break
    return text


def person_name(name: str, style: str, rng: random.Random) -> str:
    *given, family = name.split()
    if not given:
        return name
    return {
        "turned": f"{family}, {' '.join(given)}",
        "initial": f"{given[0][0]}. {family}",
        "initial turned": f"{family}, {given[0][0]}.",
        "title": f"{rng.choice(_TITLES)} {name}",
        "middle initial": f"{given[0]} {(given[1:] or [rng.choice(string.ascii_uppercase)])[0][0]}. {family}",
        "nickname": f"{rng.choice(vocabulary.other_given_names().get(given[0].lower(), given[:1])).title()} {family}",
        "no middle": f"{given[0]} {family}",
    }.get(style, name)


def official_name(name: str, kind: str, rng: random.Random) -> str:
    """With a legal form or a "City of", if its kind of thing has one."""
    words = set(fold(kind).split())
    if words & {"company", "business", "enterprise", "manufacturer", "bank", "airline", "brand", "chain"}:
        return f"{name} {rng.choice(_LEGAL_FORMS)}"
    return f"{rng.choice(_PLACE_PREFIXES)} {name}" if words & vocabulary.SETTLEMENT_WORDS else name


def reworded(name: str, others: Sequence[str], rng: random.Random) -> str:
    """With a word left out, added, moved, shortened, or taken from another name of the kind."""
    words, foreign = name.split(), rng.choice(rng.choice(others).split() or ["the"])
    at = rng.randrange(len(words))
    before, word, after = words[:at], words[at], words[at + 1 :]
    choices = [[*before, foreign, word, *after], [*words, foreign]]
    if len(words) > 1:
        choices += [
            before + after,
            before + after,
            [word, *before, *after],
            [*before, word[:4] + "." * (len(word) > 4), *after],
        ]
    if len(words) > 2:
        choices += [[*before, foreign, *after]] * 2
    return " ".join(rng.choice(choices))


def _abbreviated(word: str, rng: random.Random) -> str:
    if len(word) < 6 or not word.isalpha():
        return word
    consonants = [each for each in word[1:] if each.lower() not in "aeiouy"]
    kept = sorted(rng.sample(range(len(consonants)), min(len(consonants), 3)))
    return rng.choice((word[: rng.choice((3, 4))], word[0] + "".join(consonants[at] for at in kept)))


def variant(name: str, rng: random.Random) -> str:
    """The same name as a clerk would write it: abbreviated, as an acronym, joined, turned, or with a filler."""
    words = name.split()
    if len(words) < 2:
        return name
    at, content = rng.randrange(1, len(words)), [each for each in words if fold(each) not in vocabulary.fillers()]
    shortened = [words[0], *(_abbreviated(each, rng) if rng.random() < 0.7 else each for each in words[1:])]
    choices = [shortened, shortened, content or words, [*words, rng.choice(_LEGAL_FORMS)], [words[-1], *words[:-1]]]
    choices.append([*words[: at - 1], words[at - 1] + words[at].lower(), *words[at + 1 :]])
    if len(content) > 3:
        choices.append(["".join(each[0] for each in content[:-1]).upper(), content[-1]])
    return " ".join(rng.choice(choices))


def relative(name: str, others: Sequence[str], rng: random.Random) -> str:
    """Another thing's name that is nearly this one: a twin's, a sister company's, a sequel's or another size's."""
    words, foreign = name.split(), rng.choice(others).split()
    at = rng.randrange(len(words))
    choices = [
        [*words, rng.choice(_MARKS)],
        [*words[:at], rng.choice(foreign), *words[at:]],
        *[[foreign[0], *words[1:]], [*words[:at], rng.choice(foreign), *words[at + 1 :]]] * (len(words) > 1),
    ]
    if number := _NUMBER.search(name):
        other = rng.choice((str(int(number[0]) + rng.randint(1, 3)), f"{number[0]}5"))
        choices += [name.replace(number[0], other, 1).split()] * 4
    return " ".join(rng.choice(choices))


def code(rng: random.Random, letters: int, digits: int) -> str:
    return "".join(rng.choices(string.ascii_uppercase, k=letters) + rng.choices(string.digits, k=digits))


def date_text(value: float, year_only: bool) -> str:
    year, rest = divmod(int(value), 10000)
    if year < 0:
        return f"{-year} BC"
    return str(year) if year_only or not rest % 100 else f"{year:04}-{rest // 100:02}-{rest % 100:02}"
