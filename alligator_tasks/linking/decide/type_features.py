"""Features of a type as the answer for a column (CTA)."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, ratio
from alligator_tasks.linking.decide.columns import ColumnTally, Weights, header_stems
from alligator_tasks.linking.features.registry import FeatureSet, damped
from alligator_tasks.linking.text.forms import header_words

_LEAST_COVER = 0.4  # Of the widest type's.
_MOST_TYPES = 30
_PER_STEP = 0.7


class Taxonomy(NamedTuple):
    superclasses: Mapping[int, Mapping[int, int]]  # Of the entities' types and of those classes, with their distance.
    labels: Mapping[int, str]
    members: Mapping[int, int]  # How many entities link to each; empty if the graph does not count.


class TypeView:
    """The types that may be one column's. Each array has an item for each."""

    def __init__(self, tally: ColumnTally, column: int, taxonomy: Taxonomy) -> None:
        self.tally, self.column, self.taxonomy = tally, column, taxonomy
        self._typed: dict[tuple[int, ...], float] = defaultdict(float)
        for score, types in tally.entities[column].values():
            if types:
                self._typed[types] += score
        self.total = sum(self._typed.values())
        cover = self._share(lambda distance: 1.0)
        wide = [key for key in cover if cover[key] >= _LEAST_COVER * max(cover.values())]
        near = self._share(lambda distance: _PER_STEP**distance)
        self.keys = sorted(wide, key=lambda key: (-round(near[key], 6), key))[:_MOST_TYPES]
        self.cover, self.near = self.each(cover.__getitem__), self.each(near.__getitem__)
        self.direct = self.each(self._share(lambda distance: not distance).__getitem__)
        self.members = damped(self.each(lambda key: taxonomy.members.get(key, 0)), 100_000)

    def _share(self, worth: Callable[[int], float]) -> Weights:
        """Of the column's entities that fall under each class, counted by their distance from it."""
        shares: Weights = defaultdict(float)
        for types, weight in self._typed.items():
            distances = dict.fromkeys(types, 0)
            for key in types:
                for above, distance in self.taxonomy.superclasses.get(key, {}).items():
                    distances[above] = min(distance, distances.get(above, distance))
            for key, distance in distances.items():
                shares[key] += weight / self.total * worth(distance)
        return shares

    def each(self, value: Callable[[int], float]) -> Array:
        return np.array([value(key) for key in self.keys], float)

    def above(self) -> Array:
        """[i, j]: whether type j is a class above type i."""
        return np.array(
            [[other in self.taxonomy.superclasses.get(key, ()) for other in self.keys] for key in self.keys]
        )


feature = TYPE_FEATURES = FeatureSet[TypeView]("A column's type")


@feature
def type_cover(view: TypeView) -> Array:
    """The share of the column's typed entities that fall under it."""
    return view.cover


@feature
def type_cover_gap(view: TypeView) -> Array:
    """By how much the widest type covers more."""
    return view.cover.max() - view.cover


@feature
def type_direct(view: TypeView) -> Array:
    """The share that are an instance of it, and not of a subclass."""
    return view.direct


@feature
def type_direct_gap(view: TypeView) -> Array:
    """By how much the commonest stated type has more instances."""
    return view.direct.max() - view.direct


@feature
def type_near(view: TypeView) -> Array:
    """The share that fall under it, each counting less by the steps between."""
    return view.near


@feature
def type_possible(view: TypeView) -> Array:
    """The cells with a candidate of this very type, a doubted one counting less, over the most that a type has."""
    counts: Weights = defaultdict(float)
    for weights in view.tally.possible[view.column].values():
        for key, score in weights.items():
            counts[key] += score**0.3
    return ratio(view.each(counts.__getitem__), np.array(max(counts.values())))


@feature
def type_narrower(view: TypeView) -> Array:
    """How much of what it covers one of its subclasses covers too."""
    return (view.above() * view.cover[:, None]).max(axis=0) / view.cover


@feature
def type_broader_stated(view: TypeView) -> Array:
    """The greatest share of the entities that are stated to be of a class above it."""
    return (view.above() * view.direct).max(axis=1)


@feature
def type_depth(view: TypeView) -> Array:
    """The number of classes within a few steps above it, up to 30."""
    return damped(view.each(lambda key: len(view.taxonomy.superclasses.get(key, ()))), 30)


@feature
def type_members(view: TypeView) -> Array:
    """How many of the graph's entities refer to it, up to 100,000; 0 if the graph does not count."""
    return view.members


@feature
def type_members_gap(view: TypeView) -> Array:
    """By how much that exceeds the figure of the rarest among the commonest stated types."""
    return view.members - view.members[view.direct >= 0.9 * view.direct.max()].min()


@feature
def type_label_words(view: TypeView) -> Array:
    """The words of its label, up to 6: a special type has a long one."""
    return damped(view.each(lambda key: len(view.taxonomy.labels.get(key, "").split())), 6)


@feature
def type_label_proper(view: TypeView) -> Array:
    """Its label has a capital, as "commune of France" does."""
    return view.each(lambda key: any(map(str.isupper, view.taxonomy.labels.get(key, ""))))


@feature
def type_in_header(view: TypeView) -> Array:
    """The share of its label's words that the header has."""
    header = header_stems(view.tally.table.header[view.column])
    return view.each(
        lambda key: len((own := header_stems(view.taxonomy.labels.get(key, ""))) & header) / max(len(own), 1)
    )


@feature
def type_column_size(view: TypeView) -> Array:
    """The column's typed entities, up to 100: a long column shows its range."""
    return np.full(len(view.keys), damped(np.array(view.total), 100))


@feature
def type_column_headed(view: TypeView) -> Array:
    """The header is a word that somebody chose, and not a numbered one such as "col3" or "Unnamed: 3"."""
    words = header_words(view.tally.table.header[view.column])
    return np.full(len(view.keys), any(map(str.isalpha, words)) and not any(map(str.isdecimal, words)))
