"""How near an entity list's names lie to each other. That is also how near they lie to a name that the list lacks."""

import msgspec
import numpy as np

from alligator_tasks.graphs.protocol import Graph, ValueIndex
from alligator_tasks.linking.arrays import Array, ints, max_by, pick
from alligator_tasks.linking.compare.names import Step, align
from alligator_tasks.linking.compare.shortlist import Fit, Hit, compare
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import LONGEST_NAME, Spelling
from alligator_tasks.linking.text.terms import Role

_SAMPLE = 300
_NEIGHBOURS, _MOST_NAMES = 8, 8  # Of a name, and of each neighbour.
_known: dict[str, Array] = {}  # By identity, since the reconciliation service opens its graph for each request.


def _nearest_name(label: str, other: Entity, names: list[str]) -> Hit:
    named = (msgspec.structs.replace(other, name=each[:LONGEST_NAME]) for each in names[:_MOST_NAMES])
    return max(compare(Spelling(label), named), key=lambda hit: hit.similarity)


def nearest_neighbours(index: ValueIndex) -> Array:
    """For a sample of its entities, the `nearness` of the nearest other name to the label. In rising order.

    A namesake is no near name. Nor is another number of a series, which a veto keeps apart.
    """
    sample = index.sample(_SAMPLE)
    labels = [each.label[:LONGEST_NAME] for each in sample]
    near = index.near_names(list(map(fold, labels)), _NEIGHBOURS).distinct()
    near = near.where(near.values != ints(each.key for each in sample)[near.owner])
    named, own = index.named(near.values.tolist()), pick(labels, near.owner)
    hits = [_nearest_name(label, *named[key]) for label, key in zip(own, near.values.tolist(), strict=True)]
    aligned = align(own, [hit.entity.name for hit in hits], index.rarity)
    marks = (side.summed((side.step == Step.NONE) & (side.role == Role.MARK)) for side in aligned[:2])
    counts = (np.minimum(*marks) == 0) & (ints(hit.fit for hit in hits) != Fit.EXACT)
    return np.sort(max_by(near.owner, aligned.nearness(np.array([e.similarity for e in hits])) * counts, len(sample)))


def crowding_of(graph: Graph) -> Array | None:
    """Only an entity list has any."""
    if graph.values and graph.profile.is_list and graph.identity not in _known:
        _known[graph.identity] = nearest_neighbours(graph.values)
    return _known.get(graph.identity)
