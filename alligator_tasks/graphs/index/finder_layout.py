"""The part of an index that finds entities. It is made from the entities' records alone, and so can be made again.

finder/profile.json  what the graph's properties mean
finder/entities      for each entity, by number: its key, and how well it is known
finder/names         for each label or alias, by number: its entity, its place among the entity's names, its length
finder/properties    the keys of the properties that any entity has
finder/types         the keys of the types that any entity has; an older index lacks the file
finder/wholes        postings of names: by their letters, also with one left out
finder/pieces        postings of names: by their words, and by their runs of letters
finder/values        postings of entities: by their names, links, texts, dates and squares on the map
"""

from enum import IntEnum

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, mix

FINDER = "finder"
PROFILE, ENTITIES, NAMES, WHOLES, PIECES, VALUES = "profile.json", "entities", "names", "wholes", "pieces", "values"
PROPERTIES, TYPES = "properties", "types"
ENTITY = np.dtype([("key", "<i8"), ("prior", "<f4")])
NAME = np.dtype([("entity", "<u4"), ("place", "<u2"), ("length", "<u2")])


class Token(IntEnum):
    WORD = 0  # As Tokens.WORDS,
    GRAM = 1  # and Tokens.GRAMS.
    WHOLE = 2
    TYPO = 3

    def keys(self, tokens: Array) -> Array:
        return mix(tokens, self.value)

    def lists(self, tokens: Ragged) -> Ragged:
        return Ragged(tokens.counts, self.keys(tokens.values))
