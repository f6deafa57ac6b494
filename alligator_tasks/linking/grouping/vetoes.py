"""The differences that keep two records apart, whatever else agrees: those that this table's duplicates do not have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, sum_by
from alligator_tasks.linking.grouping.comparing import AGREEING, DIFFERENT, Compared
from alligator_tasks.linking.grouping.records import Records
from alligator_tasks.linking.grouping.spelling import NameLevel

_IDENTIFYING = ("birth", "registration")  # The kinds of value of which a thing has one,
_PERSONAL = (*_IDENTIFYING, "email")  # and those that neighbours do not share.
_USUAL_OTHER_WORD, _USUAL_WORD_MORE, _USUAL_OTHER_VALUE = 0.015, 0.075, 0.02  # Of the pairs that are one thing.
_PRIOR_PAIRS = 50  # That have no difference, so that a few in a short table do not make it usual.
_HARMLESS = (NameLevel.SAME, NameLevel.MISSPELT, NameLevel.SIMILAR)


def _shares(levels: Array, same: Array) -> Array:
    return sum_by(levels, same, len(NameLevel)) / (same.sum() + _PRIOR_PAIRS)


def _usual_levels(records: Records, pairs: Compared, same: Array) -> list[NameLevel]:
    """Relatives and neighbours have other words too. So those count only as far as they come at both ends of names,
    and where a personal value agrees or names also gain and lose words."""
    every = _shares(pairs.names.level, same)
    personal = _shares(pairs.names.level, same * pairs.in_any(records.of_kinds(_PERSONAL), AGREEING))
    ends = [NameLevel.OTHER_START, NameLevel.OTHER_END]
    if personal[ends].min() >= _USUAL_OTHER_WORD:
        return [each for each in NameLevel if each <= NameLevel.UNLIKE]
    if every[[*ends, NameLevel.WORD_MORE]].min() >= _USUAL_OTHER_WORD:
        return [each for each in NameLevel if each <= NameLevel.OTHER_END]
    return [*_HARMLESS, *[NameLevel.WORD_MORE] * bool(every[NameLevel.WORD_MORE] >= _USUAL_WORD_MORE)]


def _identifies(at: int, pairs: Compared, same: Array) -> bool:
    same = same * np.isin(pairs.names.level, _HARMLESS)
    differing, agreeing = (same[pairs.in_any([at], each)].sum() for each in (DIFFERENT, AGREEING))
    return bool(agreeing < _PRIOR_PAIRS or differing < _USUAL_OTHER_VALUE * (differing + agreeing))


class Vetoes(NamedTuple):
    usual: Sequence[NameLevel] = _HARMLESS
    identifying: Sequence[int] = ()  # The fields in which one thing hardly ever has two values.

    @classmethod
    def learnt(cls, records: Records, pairs: Compared, same: Array) -> "Vetoes":
        """`same` is the chance that each pair is one thing."""
        identifying = [at for at in records.of_kinds(_IDENTIFYING) if _identifies(at, pairs, same)]
        return cls(_usual_levels(records, pairs, same), identifying)

    def holding(self, pairs: Compared) -> Array:
        return ~np.isin(pairs.names.level, self.usual) | pairs.in_any(self.identifying, DIFFERENT)
