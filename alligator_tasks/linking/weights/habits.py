"""How a column's cells usually differ from their names. What most of them do is no sign of another entity."""

from enum import IntEnum

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, join, mix, sum_by
from alligator_tasks.linking.compare.differences import Differences, Kind

_LONGEST_PHRASE = 3  # Words.


class Habit(IntEnum):
    CELL_HAS_WORD = 0
    NAME_HAS_WORD = 1
    CELL_HAS_MARK = 2
    NAME_HAS_MARK = 3
    BOTH_HAVE_WORDS = 4
    MISSPELT = 5


def habits(found: Differences, size: int) -> Ragged:
    """Those that each owner shows."""
    both = found.has(found.is_left & found.of_name, size) & found.has(found.is_left & ~found.of_name, size)
    habit = np.where(found.is_left, 2 * found.kind + found.of_name, Habit.MISSPELT)  # Habits are in that order.
    shows = found.kind < Kind.SIMILAR  # Or a column of lookalikes would pass for one of typos.
    own = Ragged.group(found.owner[shows], habit[shows].astype(np.int64), size).distinct()
    return own.joined(Ragged.flagged(both, Habit.BOTH_HAVE_WORDS.value))


def pairings(found: Differences, size: int) -> tuple[Array, Array]:
    """The places of each word of a cell and each word of its name that it may stand for, where little else differs."""
    is_few = sum_by(2 * found.owner + found.of_name, None, 2 * size).reshape(-1, 2).max(axis=1) <= _LONGEST_PHRASE
    is_word = np.isin(found.kind, (Kind.WORD, Kind.SIMILAR, Kind.COMMON)) & is_few[found.owner] & ~found.is_beside
    ours, theirs = np.flatnonzero(is_word & ~found.of_name), np.flatnonzero(is_word & found.of_name)
    left, right = join(found.owner[ours], found.owner[theirs])
    return ours[left], theirs[right]


def pairing_keys(found: Differences, size: int) -> Ragged:
    ours, theirs = pairings(found, size)
    return Ragged.group(found.owner[ours], mix(found.key[ours], found.key[theirs]), size).distinct()
