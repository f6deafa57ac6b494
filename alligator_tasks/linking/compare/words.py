"""How far two names have the same words, and which words or signs tell a name from a relative's."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Prefix

from alligator_tasks.linking.arrays import Array, Ragged, factorize, index_in, ints, join, max_by, mix, sum_by
from alligator_tasks.linking.compare.records import Rarity, Tokens
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.text.tokens import all_words, is_function_word
from alligator_tasks.linking.text.vocabulary import ALTERNATIVES, SERIES_MARKS, nicknames

_LEAST_SIMILARITY = 0.7
_ABBREVIATION, INITIAL, _NICKNAME = 0.8, 0.6, 0.85  # What each is worth, where the same word is worth 1.
_USUAL_RARITY, _FUNCTION_WORD_RARITY = 0.6, 0.15
_WORDS = frozenset(ALTERNATIVES)
_SIGN = re.compile(r"(?<=\w)(?:\++|#)(?!\w)|(?<=\w )\+$")


def rarity_of(kind: Tokens, keys: Array, rarity: Rarity | None) -> Array:
    """For a graph that does not count, all but function words are alike."""
    return rarity(kind, keys) if rarity else np.where(is_function_word(keys), _FUNCTION_WORD_RARITY, _USUAL_RARITY)


class Side(NamedTuple):
    """The words of one side of many pairs of names."""

    owner: Array
    rarity: Array
    met: Array  # How well the other side has the word.
    size: int

    def total(self, weight: Array | float = 1.0) -> Array:
        return sum_by(self.owner, self.rarity * weight, self.size)

    @property
    def first_met(self) -> Array:
        return sum_by(self.owner, self.met * (np.diff(self.owner, prepend=-1) > 0), self.size)

    @property
    def last_met(self) -> Array:
        return sum_by(self.owner, self.met * (np.diff(self.owner, append=self.size) > 0), self.size)

    @property
    def unmet(self) -> Array:
        return sum_by(self.owner, self.met == 0, self.size)

    @property
    def rarest_unmet(self) -> Array:
        return max_by(self.owner, self.rarity * (1 - self.met), self.size)


@cache
def _nickname_keys() -> Array:
    names, short = (
        all_words([name.replace(" ", "") for name in each]).values for each in zip(*nicknames(), strict=True)
    )
    return np.concatenate([mix(names, short), mix(short, names)])


def _likeness(left: Sequence[str], right: Sequence[str]) -> Array:
    """Of unequal words: a typo, an abbreviation or an initial. Numbers are equal or not."""
    similarity = pairwise(Indel.normalized_similarity, left, right)
    shorter = np.minimum(ints(map(len, left)), ints(map(len, right)))
    begins = pairwise(Prefix.similarity, left, right) == shorter
    shortened = begins * np.select([shorter == 1, shorter > 2], [INITIAL, _ABBREVIATION])
    worded = np.array([a.isalpha() and b.isalpha() for a, b in zip(left, right, strict=True)], bool)
    return np.maximum(similarity * (similarity >= _LEAST_SIMILARITY), shortened) * worded


def _open_words(texts: Sequence[str], equal: Array) -> tuple[Array, Array]:
    """The places of the words that the other side lacks, and those words."""
    at = np.flatnonzero(~equal)
    return at, np.array(" ".join(texts).split(), object)[at] if len(at) else at


def align(left: Sequence[str], right: Sequence[str], rarity: Rarity | None) -> tuple[Side, Side]:
    """Of folded names, pair by pair."""
    one, other, itself = all_words(left), all_words(right), np.arange(len(left))
    met = [one.within(other, itself), other.within(one, itself)]
    (at, words), (other_at, other_words) = _open_words(left, met[0]), _open_words(right, met[1])
    i, j = join(one.owner[at], other.owner[other_at])
    group, first = factorize(mix(one.values[at[i]], other.values[other_at[j]]))
    likeness = _likeness(words[i[first]].tolist(), other_words[j[first]].tolist())
    if len(first):
        keys = mix(one.values[at[i[first]]], other.values[other_at[j[first]]])
        likeness = np.maximum(likeness, _NICKNAME * (index_in(keys, _nickname_keys()) >= 0))

    def side(found: Ragged, equal: Array, compared: Array) -> Side:
        best = np.maximum(equal, max_by(compared, likeness[group], len(equal)))
        return Side(found.owner, rarity_of(Tokens.WORDS, found.values, rarity), best, len(itself))

    return side(one, met[0], at[i]), side(other, met[1], other_at[j])


def _mark_of(folded: str) -> str | None:
    """What places a name in its series, in one spelling: "2" for "Rocky II" and for "Barcelona B"."""
    rest, _, last = folded.rpartition(" ")
    return SERIES_MARKS.get(last) if rest else None


def lacks_mark(name: str, mention: str, spelling: str) -> bool:
    """Whether the mention ends in one that is nowhere in the name. So may its spelling, as that of "Rocky II (1979)"
    does. All are folded."""
    mark = _mark_of(spelling) or _mark_of(mention)
    return bool(mark) and mark not in map(SERIES_MARKS.get, name.split())


def _alternatives(folded: str) -> set[tuple[int, str]]:
    return set(filter(None, map(ALTERNATIVES.get, folded.split())))


def words_clash(one: str, other: str) -> bool:
    """Whether each has an alternative to a word of the other: "West" for "East", "Group B" for "Group A". Folded."""
    if _WORDS.isdisjoint(one.split()):
        return False
    ours, theirs = _alternatives(one), _alternatives(other)
    return not {group for group, _ in ours - theirs}.isdisjoint(group for group, _ in theirs - ours)


def signs_differ(one: str, other: str) -> bool:
    """As those of "C", "C++" and "C#" do, which folding would lose."""
    return one != other and _SIGN.findall(one.replace("♯", "#")) != _SIGN.findall(other.replace("♯", "#"))
