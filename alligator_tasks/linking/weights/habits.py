"""How a column's cells usually differ from their names. What most of them do is no sign of another entity."""

from enum import IntEnum

import numpy as np

from alligator_tasks.linking.arrays import Ragged
from alligator_tasks.linking.compare.differences import Differences, Kind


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
    shows = found.kind != Kind.SIMILAR  # Or a column of lookalikes would pass for one of typos.
    own = Ragged.group(found.owner[shows], habit[shows].astype(np.int64), size).distinct()
    return own.joined(Ragged.flagged(both, Habit.BOTH_HAVE_WORDS.value))
