"""What the entities of one column may have in common, as 32-bit keys with their family in the low bits."""

from enum import IntEnum

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, mix


class Family(IntEnum):
    TYPE = 0
    CLASS = 1  # A type, or a class above it.
    STATEMENT = 2
    PROPERTY = 3
    DESCRIPTION = 4  # A word of the description.
    NAME = 5  # A word that the name has beyond the cell, or the way in which the name fits.
    ENTITY = 6
    PLACE = 7  # A country or region that the entity lies in.


FAMILIES = 8


def trait(family: Family, keys: Array) -> Array:
    return (mix(keys, 0) >> 32).astype(np.int32) & ~(FAMILIES - 1) | np.int32(family)


MANNERS = trait(Family.NAME, np.arange(12))  # Each fit, for the whole mention, its first part or a later one.


def family_of(traits: Array) -> Array:
    return traits & (FAMILIES - 1)


def gather(size: int, families: dict[Family, Ragged]) -> Ragged:
    owners = np.concatenate([each.owner for each in families.values()])
    keys = np.concatenate([trait(family, each.values) for family, each in families.items()])
    return Ragged.group(owners, keys, size)
