"""What the entities of one column may have in common, as 32-bit keys with their family in the low bits."""

from enum import IntEnum

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, mix
from alligator_tasks.linking.compare.records import Records

_MOST_STATEMENTS = 40


class Family(IntEnum):
    TYPE = 0
    CLASS = 1  # A type, or a class above it.
    STATEMENT = 2
    PROPERTY = 3
    DESCRIPTION = 4  # A word of the description.
    WORDING = 5  # A word that the name has beyond the cell, or the cell beyond the name.
    ENTITY = 6
    PLACE = 7  # A country or region that the entity lies in.
    FIT = 8  # How the name fits the cell.
    HABIT = 9  # How it differs from it.
    PAIRING = 10  # A word that is left over in the cell, with one that is left over in the name.
    AROUND = 11  # A word of a text that is no part of the name in it,
    NAMED = 12  # and one that is.
    NEARNESS = 13  # A level of chance that the name reaches, in an entity list.


FAMILIES = 16


def trait(family: Family, keys: Array) -> Array:
    return (mix(keys, 0) >> 32).astype(np.int32) & ~(FAMILIES - 1) | np.int32(family)


def family_of(traits: Array) -> Array:
    return traits & (FAMILIES - 1)


def recast(traits: Array, family: Family) -> Array:
    """The traits that the same keys have in another family."""
    return traits - family_of(traits) + np.int32(family)


def gather(families: dict[Family, Ragged]) -> Ragged:
    first, *others = (Ragged(each.counts, trait(family, each.values)) for family, each in families.items())
    return first.joined(*others)


def record_traits(records: Records) -> Ragged:
    """Those that do not depend on the cell."""
    links = records.links
    statements = Ragged(links.counts, mix(links.values["property"], links.values["key"]))
    telling = (links.place < _MOST_STATEMENTS) & (links.values["property"] != records.profile.instance_of)
    return gather(
        {
            Family.TYPE: records.types.distinct(),
            Family.CLASS: records.all_classes,
            Family.STATEMENT: statements.where(telling).distinct(),
            Family.PROPERTY: records.properties,
            Family.PLACE: records.places,
            Family.ENTITY: Ragged(np.ones(len(records.keys), np.int64), records.keys),
        }
    )
