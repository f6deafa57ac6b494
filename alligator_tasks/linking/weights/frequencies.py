"""A table's votes, summed by column and ready to be looked up: the product of the global-freq stage."""

from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, exact, factorize, index_in, max_by, mix, sum_by
from alligator_tasks.linking.grid import COLUMN_BITS
from alligator_tasks.linking.weights.fellegi_sunter import Relations
from alligator_tasks.linking.weights.traits import FAMILIES, Family, family_of, recast
from alligator_tasks.linking.weights.votes import Lookup, Tally, Votes

TABLE_WIDE = (Family.DESCRIPTION, Family.WORDING, Family.PLACE)


class Voters(NamedTuple):
    """Sums over distinct mentions."""

    mentions: Array
    cells: Array
    found: Array  # The scores of their candidates,
    record: Array  # and those times the size of their records.
    sure: Array  # How many are sure of their entity,
    sure_inexact: Array  # and of one whose name is not exactly theirs.


def topic(traits: Array) -> Array:
    """A word is the same topic in a name as in a description."""
    return np.where(family_of(traits) == Family.WORDING, recast(traits, Family.DESCRIPTION), traits)


class Frequencies:
    """Each `own_` lookup has one mention's share of the one without, so that it can be left out."""

    def __init__(self, votes: Votes) -> None:
        self.relations = Relations(votes)
        self.support = Lookup(mix(*votes.support.keys), votes.support.peak)
        cells, *totals = votes.mentions.sums
        voters = [np.ones(len(cells)), cells, *(exact(total / cells) for total in totals)]
        self.own_voters = Lookup(mix(*votes.mentions.keys), np.stack(voters, axis=1))
        self.voters = Lookup.of(Tally.of([votes.mentions.keys[0]], voters))

        column, mention, traits = votes.traits.keys
        voter = index_in(mix(column, mention), self.own_voters.keys)
        weight, cover = exact(votes.traits.sums[0] / cells[voter]), exact(votes.traits.peak)
        self.own_traits = Lookup(mix(column, mention, traits), np.stack([weight, cover], axis=1))
        self.traits = Lookup.of(Tally.of([column, traits], [weight, cover]))
        self._count_norms(column, mention, traits, weight)
        self._count_topics(column >> COLUMN_BITS, traits, weight, voter)
        self.table_found = Lookup.of(Tally.of([votes.mentions.keys[0] >> COLUMN_BITS], [voters[2]]))

    def _count_norms(self, column: Array, mention: Array, traits: Array, weight: Array) -> None:
        """The squared length of each family's votes."""

        def by_family(parts: list[Array], family: Array, values: Array) -> Lookup:
            group, first = factorize(keys := mix(*parts))
            return Lookup(
                keys[first], sum_by(group * FAMILIES + family, values, len(first) * FAMILIES).reshape(-1, FAMILIES)
            )

        total, family = self.traits(column, traits)[:, 0], family_of(traits)
        self.norms = by_family([column], family, total * weight)
        self.own_norms = by_family([column, mention], family, total**2 - (total - weight) ** 2)

    def _count_topics(self, table: Array, traits: Array, weight: Array, voter: Array) -> None:
        """A table is often about one place or topic, which shows in all of its columns."""
        wide = np.isin(family_of(traits), TABLE_WIDE)
        self.topics = Lookup.of(Tally.of([table[wide], topic(traits[wide])], [weight[wide]]))
        placed = np.flatnonzero(family_of(traits) == Family.PLACE)
        group, first = factorize(voter[placed])
        self.table_placed = Lookup.of(Tally.of([table[placed[first]]], [max_by(group, weight[placed], len(first))]))
