"""Features of a (cell, candidate) pair that come from its rivals. They are made of the other features alone, so they
can be made again for fewer candidates."""

from collections.abc import Container
from functools import cached_property

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, best_other, max_by, ratio, sum_by
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.features.registry import FeatureSet, damped, undamped

_CROWD = 20  # More namesakes than this are no news.
_NEARLY_AS_WELL = 0.8
MOST_SUPPORT, MOST_RARITY, LONGEST_CODE = 8, 6, 10  # Where `row_support` and others reach 1.
SAME_YEAR = 0.5  # Of `row_date`.
RIVALS_READ = (
    *("name_similarity", "name_exact", "name_longer", "name_grams", "name_mention_covered", "name_code_shared"),
    *("name_first_part", "name_later_part", "name_within", "name_shared_rarity", "name_covered"),
    *("row_support", "row_identified", "row_stated_kind", "fame", "hint_type", "hint_words", "record_in_list"),
    *("row_date", "row_position", "row_region"),
)


class RivalView:
    """Each array has an item for each pair."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.cell, self._size = candidates, candidates.pair_cell, len(candidates.cells)

    def __getitem__(self, name: str) -> Array:
        return self.candidates.feature(name).astype(float)

    def most(self, values: Array) -> Array:
        """The greatest value among the cell's candidates."""
        return max_by(self.cell, values, self._size)[self.cell]

    def best_rival(self, values: Array) -> Array:
        return best_other(self.cell, values, self._size)

    def lead(self, values: Array) -> Array:
        """By how much the value exceeds the best rival's."""
        return values - self.best_rival(values)

    def count(self, values: Array | None = None) -> Array:
        return sum_by(self.cell, values, self._size)[self.cell]

    @cached_property
    def fitting(self) -> Array:
        """Whether its name fits about as well as any in its cell."""
        similarity = self["name_similarity"]
        return (self["name_longer"] > 0) | (similarity >= _NEARLY_AS_WELL * self.most(similarity))


feature = RIVAL_FEATURES = FeatureSet[RivalView]("The rivals")


def among_rivals(candidates: Candidates, wanted: Container[str] | None = None) -> Candidates:
    """With these features."""
    features = candidates.pair_features | RIVAL_FEATURES.compute(RivalView(candidates), wanted)
    return msgspec.structs.replace(candidates, pair_features=features)


@feature
def pos_score(view: RivalView) -> Array:
    """The candidate's place in its cell's list, over the list's length."""
    return (np.arange(len(view.cell)) - np.searchsorted(view.cell, view.cell) + 1) / view.count()


@feature
def es_score(view: RivalView) -> Array:
    """The name's similarity, over the best among the cell's candidates."""
    return ratio(view["name_similarity"], view.most(view["name_similarity"]))


@feature
def row_identified_rival(view: RivalView) -> Array:
    """The row's identifier leads to another candidate."""
    return view.best_rival(view["row_identified"])


@feature
def row_kind_rival(view: RivalView) -> Array:
    """By how much another candidate whose name fits is more of the kind that the row states."""
    return np.maximum(view.most(view["row_stated_kind"] * view.fitting) - view["row_stated_kind"], 0)


@feature
def rival_count(view: RivalView) -> Array:
    """The number of the cell's candidates, up to 20."""
    return damped(view.count(), _CROWD)


@feature
def rival_namesakes(view: RivalView) -> Array:
    """The number of those with an exact name, up to 20."""
    return damped(view.count(view["name_exact"]), _CROWD)


@feature
def rival_none_in_list(view: RivalView) -> Array:
    """In an entity list, it alone bears exactly the whole name."""
    whole = view["name_exact"] * (view["name_first_part"] + view["name_later_part"] + view["name_within"] == 0)
    return whole * (view.count(whole) == 1) * view["record_in_list"]


@feature
def rival_similarity_lead(view: RivalView) -> Array:
    """By how much its name is more similar than the best rival's; negative if less."""
    return view.lead(view["name_similarity"])


@feature
def rival_grams_lead(view: RivalView) -> Array:
    """Its lead over the best rival in the cosine of runs of letters."""
    return view.lead(view["name_grams"])


@feature
def rival_words_lead(view: RivalView) -> Array:
    """Its lead over the best rival in the share of the mention's words, by rarity."""
    return view.lead(view["name_mention_covered"])


@feature
def rival_covered_lead(view: RivalView) -> Array:
    """Its lead over the best rival in the share of its own name that the mention has."""
    return view.lead(view["name_covered"])


@feature
def rival_specific_lead(view: RivalView) -> Array:
    """Its lead over the best rival in the summed rarity of the words in common, as far as they make up its name."""
    return np.clip(view.lead(undamped(view["name_shared_rarity"], MOST_RARITY) * view["name_covered"] ** 2), -1, 1)


@feature
def rival_leftover_lead(view: RivalView) -> Array:
    """Its lead over the best rival in how little is left over on either side, that record and row do not have."""
    found = view.candidates.differences
    return view.lead(1 - damped(sum_by(found.owner, found.rarity * np.where(found.is_left, 1, 0.3), len(view.cell)), 4))


@feature
def rival_code_lead(view: RivalView) -> Array:
    """Its lead over the best rival in the length of a shared model number; three characters are full."""
    return np.clip(view.lead(view["name_code_shared"] * LONGEST_CODE) / 3, -1, 1)


@feature
def rival_support_lead(view: RivalView) -> Array:
    """Its lead over rivals whose name fits, in the cells that agree with its statements; three are full."""
    support = undamped(view["row_support"], MOST_SUPPORT)
    return np.clip((support - view.best_rival(support * view.fitting)) / 3, -1, 1)


def _agreement_lead(view: RivalView, agreement: Array) -> Array:
    return agreement - view.best_rival(agreement * view.fitting)


@feature
def rival_date_lead(view: RivalView) -> Array:
    """Its lead over those in agreeing with a date of the row, if only by the year."""
    return _agreement_lead(view, np.minimum(view["row_date"] / SAME_YEAR, 1)) * (view.count(view.fitting) > 1)


@feature
def rival_place_lead(view: RivalView) -> Array:
    """Its lead over those in lying near the row's point, or in its region."""
    agreement = np.maximum(view["row_position"], view["row_region"])
    return _agreement_lead(view, agreement) * (view.count(view.fitting) > 1)


@feature
def rival_fame(view: RivalView) -> Array:
    """The fame of the best-known candidate with an exact name."""
    return view.most(view["fame"] * view["name_exact"])


@feature
def rival_hint_type(view: RivalView) -> Array:
    """Some candidate with an exact name has a type that the sample suggested."""
    return view.most(view["hint_type"] * view["name_exact"])


@feature
def rival_hint_words(view: RivalView) -> Array:
    """Some candidate's name adds the expected words."""
    return view.most(view["hint_words"])
