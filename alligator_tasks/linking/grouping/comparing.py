"""What the comparator finds of two records, as levels."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, index_in, max_by, mix, pick, ratio, sum_by
from alligator_tasks.linking.compare.names import Side
from alligator_tasks.linking.compare.values import texts_agree
from alligator_tasks.linking.fields import BLANK, Field
from alligator_tasks.linking.grouping.records import Records
from alligator_tasks.linking.grouping.spelling import NameLevel, levels_of
from alligator_tasks.linking.text.tokens import all_words

_NEAR, _FAINT = 0.5, 0.3  # The least strength of each.
_UNSEEN_THINGS = 2000  # A short table shows little of how rare a word is.
_UNSEEN = 0.2  # As a count.
_SAMPLED_RECORDS = 50_000
_OF_OTHER_WORDS = 0.6  # The part of their information that counts, beside that of a name's rarest word.
_OF_REPEATED = 0.1  # And of a word that the row has too.


class Agreement(IntEnum):
    """Of two values."""

    NONE = 0
    FAINT = 1
    NEAR = 2
    EQUAL = 3
    UNKNOWN = 4  # One is blank.


DIFFERENT, AGREEING = (Agreement.NONE, Agreement.FAINT), (Agreement.NEAR, Agreement.EQUAL)


def _shares_in_row(records: Records) -> Array:
    """For each word, how often its row has it too, as it has the town in a hotel's name."""
    sample = np.arange(0, records.size, records.size // _SAMPLED_RECORDS + 1)
    (at, word), keys = records.words.take(records.names.value[sample]), records.lexicon.vocabulary.key
    in_row = np.zeros(len(at), bool)
    for field in (each.select(sample) for each in records.fields):
        words = all_words(field.texts)
        in_row |= index_in(mix(field.value[at], keys[word]), mix(words.owner, words.values)) >= 0
    return ratio(sum_by(word, in_row, len(keys)), sum_by(word, None, len(keys)))


class Rarities:
    """How many things have each word and value. Until they are grouped, the records of one name count as one thing."""

    def __init__(self, records: Records) -> None:
        name, words = records.names.value, records.words
        self.log_things = float(np.log(len(records.names.texts) + _UNSEEN_THINGS))
        information = self.log_things - np.log(np.bincount(words.distinct().values) - 1 + _UNSEEN)
        self._information = information * (1 - (1 - _OF_REPEATED) * _shares_in_row(records))
        self.of_names = _together(words.owner, self._information[words.values], len(words.counts))
        held = (each.value[factorize(mix(each.value, name))[1]] for each in records.fields)
        self.values = [np.bincount(each[each != BLANK], minlength=1) for each in held]

    def shared(self, side: Side) -> Array:
        """The information in the words that the other side has too."""
        return _together(side.owner, side.met * self._information[side.word], side.size)


def _together(owner: Array, information: Array, size: int) -> Array:
    """The words of a name come together, as those of a chain's do, so all but the rarest count only in part."""
    rarest = max_by(owner, information, size)
    return rarest + _OF_OTHER_WORDS * (sum_by(owner, information, size) - rarest)


class Names(NamedTuple):
    """For each pair."""

    level: Array
    shared: Array  # The information in the words that both have.


def compare_names(records: Records, rarities: Rarities, one: Array, other: Array) -> Names:
    low, high = np.sort([records.names.value[one], records.names.value[other]], axis=0)
    is_misspelt = records.spelling[one] != records.spelling[other]
    names = Names(np.where(is_misspelt, NameLevel.MISSPELT, NameLevel.SAME).astype(np.int8), rarities.of_names[low])
    if len(unequal := np.flatnonzero(low != high)):
        place, first = factorize(mix(low[unequal], high[unequal]))
        low, high, unknown = low[unequal[first]], high[unequal[first]], records.lexicon.unknown
        ends = np.where(unknown[low] >= unknown[high], [low, high], [high, low])
        sides = records.lexicon.align(*ends)
        names.level[unequal] = levels_of(sides)[place]
        names.shared[unequal] = np.minimum(*map(rarities.shared, sides))[place]
    return names


def compare_exactly(field: Field, one: Array, other: Array) -> Array:
    """Without looking at the texts, and so never FAINT or NEAR."""
    ours, theirs = field.value[one], field.value[other]
    found = (ours == theirs) * np.int8(Agreement.EQUAL)
    found[np.minimum(ours, theirs) == BLANK] = Agreement.UNKNOWN
    return found


def compare_values(field: Field, one: Array, other: Array) -> Array:
    found = compare_exactly(field, one, other)
    unequal = np.flatnonzero(found == Agreement.NONE)
    low, high = np.sort([field.value[one[unequal]], field.value[other[unequal]]], axis=0)
    place, first = factorize(mix(low, high))
    strength = texts_agree(pick(field.texts, low[first]), pick(field.texts, high[first]))
    found[unequal] = np.digitize(strength, (_FAINT, _NEAR))[place]
    return found


class Compared(NamedTuple):
    one: Array
    names: Names
    values: list[Array]  # For each field.

    @classmethod
    def of(cls, records: Records, rarities: Rarities, one: Array, other: Array) -> "Compared":
        values = [compare_values(each, one, other) for each in records.fields]
        return cls(one, compare_names(records, rarities, one, other), values)

    def in_any(self, fields: Iterable[int], levels: Sequence[Agreement]) -> Array:
        """Whether each pair has one of those levels in one of those fields."""
        is_wanted = np.isin(np.arange(len(Agreement)), levels)
        return np.any([np.zeros(len(self.one), bool), *(is_wanted[self.values[at]] for at in fields)], axis=0)
