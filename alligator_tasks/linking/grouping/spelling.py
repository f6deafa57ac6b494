"""Compares two of a table's names, and mends their typos.

Two misspellings of one name may be unlike each other, so each is first replaced by the name that it is a typo of.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, index_in, max_by, sum_by
from alligator_tasks.linking.compare.names import Side, Step, Vocabulary, align_words, numbered_words
from alligator_tasks.linking.fields import Field
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.terms import Role, read_term, terms
from alligator_tasks.linking.text.tokens import all_words, typos

LONGEST_NAME = 300  # Characters. Aligning takes the square of the words.
_LONGEST_MENDED = 40
_OFTEN = 3  # A word or a name that comes so often is no slip,
_FAR_COMMONER = 4  # unless another that is one letter away comes, with its typos, so many times as often.
_OWN_WEIGHT = 2  # Or a typo would be as central as its name, with which it may share two sets.
_NAMES_AT_ONCE = 50_000


class NameLevel(IntEnum):
    SAME = 0  # The same words, or their short forms.
    MISSPELT = 1
    SIMILAR = 2
    WORD_MORE = 3
    MARK_MORE = 4  # A number or the like.
    OTHER_START = 5  # Each has a word that the other lacks, as relatives' names do,
    OTHER_END = 6  # but not as the first.
    UNLIKE = 7  # They share no word.
    OTHER_MARK = 8


def bare(name: str) -> str:
    """Without case, punctuation and such words as "Ltd", unless it has no others."""
    words = terms(name[:LONGEST_NAME]).split()
    return " ".join([each for each in words if read_term(each).role != Role.FILLER] or words)


@cache
def _real_words() -> Array:
    return all_words([*vocabulary.everyday_words(), *vocabulary.other_given_names()]).values


class Lexicon:
    """Bare names as words. English words, given names and those that the table has often are not taken for typos."""

    def __init__(self, names: Sequence[str], counts: Array) -> None:
        """`counts` says how often each name comes."""
        self.words, texts = numbered_words(names)
        owner, word = self.words.owner, self.words.values
        is_frequent = sum_by(word, counts[owner], len(texts)) >= _OFTEN
        self.vocabulary = Vocabulary(texts, lambda _, keys: 1.0 * (~is_frequent & (index_in(keys, _real_words()) < 0)))
        self.unknown = sum_by(owner, ~self.vocabulary.is_known[word], len(counts))  # In each name.

    def align(self, one: Array, other: Array) -> tuple[Side, Side]:
        """Of names by their places. Only the words of `one` may be typos."""
        return align_words(self.words.select(one), self.words.select(other), self.vocabulary)


def _has(side: Side, flags: Array) -> Array:
    return side.summed(flags) > 0


def levels_of(sides: tuple[Side, Side]) -> Array:
    left = [(each.step == Step.NONE) & (each.role != Role.FILLER) for each in sides]
    word, their_word = map(_has, sides, left)
    mark, their_mark = (_has(side, own & (side.role == Role.MARK)) for side, own in zip(sides, left, strict=True))
    at_start = _has(sides[0], left[0] & sides[0].is_first) | _has(sides[1], left[1] & sides[1].is_first)
    worst = np.maximum(*(max_by(each.owner, each.step, each.size) for each in sides))
    levels = {
        NameLevel.OTHER_MARK: mark & their_mark,
        NameLevel.UNLIKE: ~_has(sides[0], sides[0].step != Step.NONE),
        NameLevel.OTHER_START: word & their_word & at_start,
        NameLevel.OTHER_END: word & their_word,
        NameLevel.MARK_MORE: mark | their_mark,
        NameLevel.WORD_MORE: word | their_word,
        NameLevel.SIMILAR: worst > Step.TYPO,
        NameLevel.MISSPELT: worst == Step.TYPO,
    }
    return np.select(list(levels.values()), list(levels), NameLevel.SAME).astype(np.int8)


def _one_letter_apart(texts: Sequence[str]) -> Ragged:
    """Sets of names that are, or may be."""
    parts = [typos(texts[at : at + _NAMES_AT_ONCE], _LONGEST_MENDED) for at in range(0, len(texts), _NAMES_AT_ONCE)]
    keys = parts.pop() if len(parts) == 1 else Ragged.chained(parts)
    del parts
    order = np.argsort(keys.values)
    is_new = np.diff(keys.values[order], prepend=0) != 0
    is_shared = ~(is_new & np.append(is_new[1:], True))
    names = np.searchsorted(np.cumsum(keys.counts), order[is_shared], "right")
    return Ragged(np.diff(np.flatnonzero(is_new[is_shared]), append=len(names)), names).distinct()


def mended(names: Field, counts: Array) -> Field:
    """`counts` says how often each text comes. A misspelt name gives way to the neighbour that most mentions have or
    are one letter away from."""
    size, sets = len(names.texts), _one_letter_apart(names.texts)
    lexicon, own = Lexicon(names.texts, np.ones(size)), counts[sets.values]
    around = counts + sum_by(sets.values, sum_by(sets.owner, own, len(sets.counts))[sets.owner] - own, size)
    by_merit = np.lexsort((-lexicon.unknown, counts, around + counts * _OWN_WEIGHT))
    merit = np.argsort(by_merit)
    best_of_set = max_by(sets.owner, merit[sets.values], len(sets.counts))
    best = by_merit[np.maximum(max_by(sets.values, best_of_set[sets.owner], size), merit).astype(np.int64)]
    is_rare = (counts < _OFTEN) | (around[best] - counts >= _FAR_COMMONER * counts)
    tried = np.flatnonzero((best != np.arange(size)) & is_rare)
    meant = np.arange(size)
    for part in np.split(tried, range(_NAMES_AT_ONCE, len(tried), _NAMES_AT_ONCE)) if len(tried) else ():
        is_typo = levels_of(lexicon.align(part, best[part])) <= NameLevel.MISSPELT
        meant[part[is_typo]] = best[part[is_typo]]
    return Field(names.texts, meant[meant][names.value]).select(np.arange(len(names.value)))
