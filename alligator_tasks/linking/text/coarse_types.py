"""The coarse type of a thing, from the words for its kind: a province and an oblast are both divisions."""

import re
from enum import IntEnum

from alligator_tasks.linking.arrays import Array, Ragged, index_in, max_by
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.tokens import stems

_BEYOND_THE_KIND = re.compile(r" (?:of|in|from|by|on|at|with|and) |,|;")


class CoarseType(IntEnum):
    """Its value stands among the stems of a kind as one more word."""

    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    SETTLEMENT = 3
    DIVISION = 4


_STEMS = {
    coarse_type: stems(sorted(words)).values
    for coarse_type, words in (
        (CoarseType.PERSON, vocabulary.PERSON_WORDS),
        (CoarseType.ORGANISATION, vocabulary.ORGANISATION_WORDS),
        (CoarseType.SETTLEMENT, vocabulary.SETTLEMENT_WORDS),
        (CoarseType.DIVISION, vocabulary.DIVISION_WORDS),
    )
}


def kind_of(text: str) -> str:
    """The "canton" of "canton of Switzerland". A "district town" is a town, and no district."""
    kind = _BEYOND_THE_KIND.split(text, 1)[0]
    return last if (last := kind.rpartition(" ")[2]) in vocabulary.SEAT_WORDS else kind


def is_of(kinds: Ragged, coarse_type: CoarseType) -> Array:
    """For each list of stems."""
    return max_by(kinds.owner, index_in(kinds.values, _STEMS[coarse_type]) >= 0, len(kinds.counts)) > 0


def with_places(kinds: Ragged) -> Ragged:
    """So that two words for a division, or for a settlement, half agree."""
    return kinds.joined(
        *(Ragged.flagged(is_of(kinds, each), each) for each in (CoarseType.SETTLEMENT, CoarseType.DIVISION))
    )
