"""Whether a column has more near names than chance would give it.

A near name's *chance* is the share of an entity list's names that have another as near. Of the cells that the list
lacks, about 1% find a name with a chance of 1% or less, and so on. Any more are misspellings of names that it has.
"""

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, expand

CHANCES = np.array([0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1])  # The highest of each level.
EXACT = len(CHANCES)  # The level of a cell that has an exact name.


def level_of(chance: Array) -> Array:
    return np.minimum(np.searchsorted(CHANCES, np.round(chance, 4)), EXACT - 1)


def levels_reached(chance: Array, has_exact: Array) -> Ragged:
    """For each hit, its own level and those of greater chances; or only EXACT, if its mention has such a name."""
    first = np.where(has_exact, EXACT, level_of(chance))
    counts = np.where(has_exact, 1, EXACT - first)
    return Ragged(counts, expand(first, counts)[1])
