"""Aligns two names word by word, for many pairs at once. What is left over on each side is the finding."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Indel, Levenshtein, Prefix

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    distinct_texts,
    factorize,
    index_in,
    ints,
    join,
    max_by,
    mix,
    pick,
    rank_by,
    sum_by,
)
from alligator_tasks.linking.compare.records import Rarity, Tokens
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.text.terms import Role, amount_in, read_term, terms, unusual
from alligator_tasks.linking.text.tokens import ROLLING_BASE, all_words, is_function_word, rolling
from alligator_tasks.linking.text.vocabulary import nicknames

_LEAST_SIMILARITY = 0.7
_USUAL_RARITY, _FUNCTION_WORD_RARITY = 0.6, 0.15
_FILLER_WEIGHT = 0.25
_UNKNOWN_WORD = 0.999  # The rarity of a word that no name in the graph has.
_MOST_JOINED, _LONGEST_ACRONYM = 3, 8  # Words.
_SHORTEST_WITH_TYPO, _LONG_WORD = 3, 8
_LEAST_DROPPED = 3  # Letters, by an abbreviation that keeps a word's beginning. "Paul" is none for "Paula".
_MOST_KEPT = 0.75  # Of its letters, by any other.
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]+")


class Step(IntEnum):
    """How the other name accounts for a word, the surest first."""

    EQUAL = 0
    REWRITTEN = 1  # Joined, split, in the plural or without its unit.
    SHORTENED = 2  # An abbreviation, an acronym or a nickname.
    TYPO = 3  # One letter away, and not likely to be another word.
    SIMILAR = 4  # Perhaps a typo, and perhaps another word.
    INITIAL = 5
    NONE = 6


WORTH = np.array([1, 0.95, 0.85, 0.85, 0.7, 0.6, 0])  # Of each Step.


def rarity_of(kind: Tokens, keys: Array, rarity: Rarity | None) -> Array:
    """For a graph that does not count, all but function words are alike."""
    return rarity(kind, keys) if rarity else np.where(is_function_word(keys), _FUNCTION_WORD_RARITY, _USUAL_RARITY)


class Vocabulary:
    """The distinct words of a batch's names. Everywhere else a word is its place here."""

    def __init__(self, texts: list[str], rarity: Rarity | None) -> None:
        self.texts, self.key, self.length = texts, all_words(texts).values, ints(map(len, texts))
        self.meaning, self.role = self.key.copy(), np.full(len(texts), Role.WORD.value)
        self.is_number, self.is_alphabetic = np.zeros(len(texts), bool), np.ones(len(texts), bool)
        own = pick(texts, at := ints(unusual(texts)))
        read = list(map(read_term, own))
        self.meaning[at], self.role[at] = all_words([each.meaning for each in read]).values, [e.role for e in read]
        self.is_number[at] = [each.replace(".", "").isdigit() for each in own]
        self.is_alphabetic[at] = list(map(str.isalpha, own))
        self.rarity = rarity_of(Tokens.WORDS, self.key, rarity)
        self.is_known = (self.rarity < _UNKNOWN_WORD) & bool(rarity)
        self.letters, self.initial = rolling(texts), ints(ord(each[0]) for each in texts)


class Side(NamedTuple):
    """The words of one side of the pairs, in order."""

    owner: Array
    word: Array
    role: Array
    is_letter: Array
    rarity: Array
    step: Array
    size: int

    @property
    def met(self) -> Array:
        """How well the other side has each word, from 0 to 1."""
        return WORTH.take(self.step)

    @property
    def is_first(self) -> Array:
        return np.diff(self.owner, prepend=-1) > 0

    @property
    def is_last(self) -> Array:
        return np.diff(self.owner, append=self.size) > 0

    def summed(self, weight: Array) -> Array:
        return sum_by(self.owner, weight, self.size)

    def total(self, weight: Array | float = 1.0) -> Array:
        """By rarity."""
        return self.summed(self.rarity * weight)


class Alignment(NamedTuple):
    cell: Side
    name: Side
    vocabulary: Vocabulary
    cells: Sequence[str]  # As they are written.
    names: Sequence[str]

    @property
    def worst_step(self) -> Array:
        """For each pair, among its words that are no fillers."""
        return np.maximum(*(max_by(e.owner, e.step * (e.role != Role.FILLER), e.size) for e in (self.cell, self.name)))

    def nearness(self, similarity: Array) -> Array:
        """That of their letters, or 1 for a variant that keeps some word, as "Park Ave" does of "Park Avenue"."""
        keeps_a_word = self.name.summed(self.name.step <= Step.REWRITTEN) > 0
        return np.where((self.worst_step <= Step.SHORTENED) & keeps_a_word, 1, similarity)


def _side(found: Ragged, words: Vocabulary) -> Side:
    word = found.values
    is_letter = (words.length[word] == 1) & words.is_alphabetic[word]
    is_article = is_letter & (found.place == 0) & (words.initial[word] == ord("a"))
    role = np.where(is_article, Role.FILLER, words.role[word])
    rarity = words.rarity[word] * np.where(role == Role.FILLER, _FILLER_WEIGHT, 1)
    return Side(found.owner, word, role, is_letter, rarity, np.full(len(word), Step.NONE.value), len(found.counts))


def _meet_equal(sides: tuple[Side, Side], words: Vocabulary) -> None:
    """Numbers must also come in one order and equally often: flat 4 at number 27 is not flat 27 at number 4."""
    keys = [mix(each.owner, words.meaning[each.word]) for each in sides]
    for side, own, other in zip(sides, keys, keys[::-1], strict=True):
        side.step[index_in(own, other) >= 0] = Step.EQUAL
    shared = [np.flatnonzero(words.is_number[each.word] & (each.step == Step.EQUAL)) for each in sides]
    placed = [
        mix(own[at], rank_by(side.owner[at], np.zeros(len(at))))
        for side, own, at in zip(sides, keys, shared, strict=True)
    ]
    both = np.flatnonzero(np.minimum(*(side.summed(words.is_number[side.word]) for side in sides)) > 0)
    for side, at, own, other in zip(sides, shared, placed, placed[::-1], strict=True):
        side.step[at[(index_in(own, other) < 0) & (index_in(side.owner[at], both) >= 0)]] = Step.NONE


class _Runs(NamedTuple):
    """Runs of a side's words, each under a key of its pair and of the letters that stand for it."""

    key: Array
    members: Ragged

    @classmethod
    def together(cls, parts: Sequence["_Runs"]) -> "_Runs":
        return cls(np.concatenate([each.key for each in parts]), Ragged.chained([each.members for each in parts]))


def _runs(side: Side, at: Array, letters: Array, lengths: Array, longest: int) -> Iterator[_Runs]:
    """Of one of the words `at`, then of two, and so on. Each word stands for so many letters."""
    start, key = np.arange(len(at)), np.zeros(len(at), np.int64)
    for size in range(1, longest + 1):
        goes_on = np.append(side.owner[at], -1)[np.minimum(start + size - 1, len(at))] == side.owner[at[start]]
        start, key = start[goes_on], key[goes_on]
        key = key * ROLLING_BASE ** lengths[start + size - 1] + letters[start + size - 1]
        members = Ragged(np.full(len(start), size), at[start[:, None] + np.arange(size)].ravel())
        yield _Runs(mix(side.owner[at[start]], key), members)


def _meet_runs(sides: Sequence[Side], runs: Sequence[_Runs], step: Step) -> None:
    for side, own, other in zip(sides, runs, runs[::-1], strict=True):
        side.step[own.members.take(np.flatnonzero(index_in(own.key, other.key) >= 0))[1]] = step


def _open(side: Side, other: Side) -> Array:
    """The places of the words that are left, in pairs whose other side has some left too."""
    return np.flatnonzero((side.step == Step.NONE) & (other.summed(other.step == Step.NONE)[side.owner] > 0))


def _spelt_out(side: Side, at: Array, words: Vocabulary, longest: int) -> list[_Runs]:
    return list(_runs(side, at, words.letters[side.word[at]], words.length[side.word[at]], longest))


def _meet_joined(sides: tuple[Side, Side], words: Vocabulary) -> None:
    """As "Ji Hoon" and "Jihoon" are. Two numbers make no third."""

    def runs(side: Side, other: Side) -> _Runs:
        found = _Runs.together(_spelt_out(side, _open(side, other), words, _MOST_JOINED))
        numbers = found.members.where(words.is_number[side.word[found.members.values]]).counts
        kept = np.flatnonzero(numbers < np.minimum(found.members.counts, 2))
        return _Runs(found.key[kept], found.members.select(kept))

    _meet_runs(sides, [runs(*sides), runs(*sides[::-1])], Step.REWRITTEN)


def _meet_acronyms(short: Side, long: Side, words: Vocabulary) -> None:
    """With the fillers' initials or without."""
    own, other = _open(short, long), _open(long, short)
    longest = np.minimum(np.bincount(long.owner[other], minlength=long.size), _LONGEST_ACRONYM)
    own = own[words.is_alphabetic[short.word[own]] & (words.length[short.word[own]] <= longest[short.owner[own]])]
    if not len(own):
        return
    other = other[index_in(long.owner[other], short.owner[own]) >= 0]
    initials = [
        each
        for at in (other, other[long.role[other] != Role.FILLER])
        for each in islice(_runs(long, at, words.initial[long.word[at]], np.ones_like(at), _LONGEST_ACRONYM), 1, None)
    ]
    _meet_runs((short, long), (_spelt_out(short, own, words, 1)[0], _Runs.together(initials)), Step.SHORTENED)


@cache
def _nickname_keys() -> Array:
    names, short = (
        all_words([name.replace(" ", "") for name in each]).values for each in zip(*nicknames(), strict=True)
    )
    return np.concatenate([mix(names, short), mix(short, names)])


def _is_abbreviation(one: str, other: str, common: int) -> bool:
    """A word's beginning, as "Ave" is, or that and some of its later consonants, as in "Bldg" and "Ctre"."""
    short, long = sorted((one, other), key=len)
    if common == len(short):
        return len(long) - common >= _LEAST_DROPPED
    rest = iter(long[common:])
    is_short, end = (
        len(short) <= _MOST_KEPT * len(long),
        len(short) - (short[-1] == long[-1] and len(short) > common + 1),
    )
    return is_short and bool(_CONSONANTS.fullmatch(short, common, end)) and all(each in rest for each in short[common:])


def _steps(one: Array, other: Array, words: Vocabulary) -> Array:
    """Between unequal words of a cell and of a name. A number or another mark is equal to its like, or it is not."""
    left, right = pick(words.texts, one), pick(words.texts, other)
    shorter, common = np.minimum(words.length[one], words.length[other]), pairwise(Prefix.similarity, left, right)
    edits, similarity = pairwise(OSA.distance, left, right), pairwise(Indel.normalized_similarity, left, right)
    alphabetic = words.is_alphabetic[one] & words.is_alphabetic[other]
    worded = alphabetic & ((words.role[one] != Role.MARK) | (words.role[other] != Role.MARK))
    rewritten, abbreviated = np.zeros((2, len(one)), bool)
    for at in np.flatnonzero(common == shorter).tolist():
        short, long = sorted((left[at], right[at]), key=len)
        rewritten[at] = short == amount_in(long) or (worded[at] and len(short) > 2 and long == f"{short}s")
    for at in np.flatnonzero(worded & (common == shorter - 1)).tolist():
        rewritten[at] = {left[at][int(common[at]) :], right[at][int(common[at]) :]} == {"y", "ies"}
    for at in np.flatnonzero(worded & (common > 0) & (shorter > 1)).tolist():
        abbreviated[at] = _is_abbreviation(left[at], right[at], int(common[at]))
    is_slip = (
        words.is_alphabetic[other] & (shorter > _SHORTEST_WITH_TYPO + 1) & (words.length[one] == words.length[other])
    )
    near = (worded | (is_slip & ~alphabetic)) & (edits == 1) & (shorter >= _SHORTEST_WITH_TYPO)  # Also "G0ugh".
    # Few words differ by two swapped letters, and few long ones by one letter.
    is_unlikely_word, places = shorter >= _LONG_WORD, np.flatnonzero(near)
    is_unlikely_word[places] |= pairwise(Levenshtein.distance, pick(left, places), pick(right, places)) > 1
    found = {
        Step.REWRITTEN: rewritten,
        Step.SHORTENED: abbreviated | (index_in(mix(words.key[one], words.key[other]), _nickname_keys()) >= 0),
        Step.TYPO: near & (shorter > _SHORTEST_WITH_TYPO) & (~words.is_known[one] | is_unlikely_word),
        Step.SIMILAR: near | (worded & (similarity >= _LEAST_SIMILARITY)),
        Step.INITIAL: alphabetic & (shorter == 1) & (common == 1),
    }
    return np.select(list(found.values()), list(found), Step.NONE)


def _meet_alike(cell: Side, name: Side, words: Vocabulary) -> None:
    own, other = _open(cell, name), _open(name, cell)
    left, right = join(cell.owner[own], name.owner[other])
    if len(left):
        own, other = own[left], other[right]
        group, first = factorize(mix(cell.word[own], name.word[other]))
        steps = _steps(cell.word[own[first]], name.word[other[first]], words)[group]
        np.minimum.at(cell.step, own, steps)
        np.minimum.at(name.step, other, steps)


def numbered_words(texts: Sequence[str]) -> tuple[Ragged, list[str]]:
    """Of texts that are `terms`: each one's words, as places among the distinct words; and those."""
    word, distinct = distinct_texts(" ".join(texts).split())
    return Ragged(ints(each.count(" ") + bool(each) for each in texts), word), distinct


def align_words(cells: Ragged, names: Ragged, words: Vocabulary) -> tuple[Side, Side]:
    cell, name = _side(cells, words), _side(names, words)
    _meet_equal((cell, name), words)
    _meet_joined((cell, name), words)
    _meet_acronyms(cell, name, words)
    _meet_acronyms(name, cell, words)
    _meet_alike(cell, name, words)
    return cell, name


def align(cells: Sequence[str], names: Sequence[str], rarity: Rarity | None) -> Alignment:
    """Of texts as they are written, pair by pair."""
    place, texts = distinct_texts([*cells, *names])
    found, distinct = numbered_words(list(map(terms, texts)))
    words, (of_cells, of_names) = Vocabulary(distinct, rarity), np.split(place, 2)
    return Alignment(*align_words(found.select(of_cells), found.select(of_names), words), words, cells, names)
