"""What the ranker's favourites in a table's sampled rows have in common, and how they agree with their rows.

Each distinct mention of a column has one vote, spread over its candidates by their scores. All sums are exact,
and so independent of batching.
"""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, HashTable, exact, factorize, max_by, mix, ratio, sum_by, take
from alligator_tasks.linking.compare.candidates import Candidates, Channel
from alligator_tasks.linking.compare.evidence import NO_PARTNER
from alligator_tasks.linking.compare.records import Implied
from alligator_tasks.linking.weights.traits import Family, family_of, trait

_LEAST_VOTE = 0.03
_LEAST_FAVOURITE = 0.2
_SURENESS = 6  # The power of a score that is its weight among the sure ones.
_INEXACT_COVER = 0.75
# These are also counted regardless of score: the ranker cannot know that "Cook" is a county.
_COVERED = (Family.TYPE, Family.WORDING, Family.DESCRIPTION)
LEVELS = (0.9, 0.55, 0.0)  # The least strength of an agreement that is full, near or faint.
ANY_PROPERTY = trait(Family.PROPERTY, np.array([Implied.IDENTIFIED]))[0]  # The trait that every entity has.


class Tally(msgspec.Struct):
    """Rows of numbers under distinct tuples of keys."""

    keys: np.ndarray  # One row for each part of the key.
    sums: np.ndarray  # One row for each thing summed.
    peak: np.ndarray  # The largest of one more thing.

    @classmethod
    def of(cls, keys: Sequence[Array], sums: Sequence[Array], peak: Array | None = None) -> "Tally":
        group, first = factorize(mix(*keys))
        return cls(
            np.stack([part[first] for part in keys]).astype(np.int64),
            np.stack([sum_by(group, values, len(first)) for values in sums]),
            np.zeros(len(first)) if peak is None else max_by(group, peak, len(first)),
        )

    @classmethod
    def merge(cls, tallies: Sequence["Tally"]) -> "Tally":
        if len(tallies) == 1:
            return tallies[0]
        fields = zip(*map(msgspec.structs.astuple, tallies), strict=True)
        keys, sums, peak = (np.concatenate(field, axis=-1) for field in fields)
        return cls.of(list(keys), list(sums), peak)


class Lookup:
    """Values under distinct keys. A key that it lacks has zeros."""

    def __init__(self, keys: Array, values: Array) -> None:
        self.keys, self._table = keys, HashTable(keys)
        self._values = np.concatenate([values, np.zeros((1, *values.shape[1:]))])

    @classmethod
    def of(cls, tally: Tally) -> "Lookup":
        return cls(mix(*tally.keys), tally.sums.T)

    def __call__(self, *parts: Array) -> Array:
        return self._values.take(self._table.places(mix(*parts)), axis=0)


class Votes(msgspec.Struct):
    """Each comment gives a tally's key, and then what it sums."""

    mentions: Tally  # (column, mention): cells, score, score * record size, sure, sure of an inexact name.
    traits: Tally  # (column, mention, trait): score; the peak is how well the best such name fits.
    support: Tally  # (column, mention, entity): cells; the peak is how far the best row agrees with the entity.
    values: Tally  # (column, text): cells.
    offers: Tally  # (column, row): what the cell offers to each Channel.
    properties: Tally  # (column, property's trait, row): score.
    agreements: Tally  # (column, other column, property, inverse, channel, row): score, at each of the LEVELS.

    @classmethod
    def merge(cls, votes: Sequence["Votes"]) -> "Votes":
        return cls(*(Tally.merge(each) for each in zip(*map(msgspec.structs.astuple, votes), strict=True)))


def level_of(strength: Array) -> Array:
    return sum((strength < least).astype(np.int64) for least in LEVELS[:-1])  # type: ignore[return-value]


def relation_keys(candidates: Candidates) -> list[Array]:
    """For each piece of evidence: column, other column, property, inverse and channel."""
    column, evidence = candidates.cells.key, candidates.evidence
    is_link = (evidence.partner != NO_PARTNER) | (evidence.prop == Implied.COMPATRIOT)
    is_place = [evidence.prop == each for each in (Implied.COUNTRY, Implied.REGION)]
    channel = np.select([is_link, *is_place], [Channel.LINK, Channel.COUNTRY, Channel.REGION], Channel.VALUE)
    own = column[candidates.pair_cell[evidence.pair]]
    return [own, column[evidence.cell], evidence.prop, evidence.inverse.astype(np.int64), channel]


def trust(candidates: Candidates, scores: Array) -> Array:
    """The strength of each piece of evidence, given how likely its other end is."""
    evidence = candidates.evidence
    return np.where(evidence.partner == NO_PARTNER, evidence.strength, take(scores, evidence.partner))


def offers(candidates: Candidates, scores: Array) -> Array:
    """For each cell and Channel. A name offers a link as far as its entity is known."""
    offered = candidates.cell_offers.astype(float)
    offered[:, Channel.LINK] = np.minimum(sum_by(candidates.pair_cell, exact(scores), len(offered)), 1)
    return offered


def own_support(candidates: Candidates) -> Array:
    """For each pair, how many cells of its row its own statements account for."""
    evidence = candidates.evidence
    weight = evidence.strength * (evidence.stated & ~evidence.inverse)
    return exact(evidence.by_cell(weight, len(candidates.pair_cell)))


class _Ballots:
    def __init__(self, candidates: Candidates, scores: Array) -> None:
        self.candidates, self.cells, self.scores = candidates, candidates.cells, scores
        self.column, self.row = self.cells.key, self.cells.row_number[self.cells.row]
        self.sampled = np.flatnonzero(self.cells.sampled)
        self.pairs = np.flatnonzero(self.cells.sampled[candidates.pair_cell])
        self.weight = exact(np.where(scores >= _LEAST_VOTE, scores, 0)) * self.cells.sampled[candidates.pair_cell]

    @cached_property
    def sure(self) -> Array:
        """The weights, with each cell's shifted to its favourites: twenty also-rans are no twenty contradictions."""
        cell, size, squared = self.candidates.pair_cell, len(self.cells), exact(self.weight**2)
        found = sum_by(cell, exact(self.scores), size) * (max_by(cell, self.weight, size) > _LEAST_FAVOURITE)
        return exact(squared * ratio(found, sum_by(cell, squared, size))[cell])

    def mentions(self) -> Tally:
        candidates, size = self.candidates, len(self.cells)
        voters = self.sampled[self.cells.looked_up[self.sampled]]
        sure = self.weight**_SURENESS
        record, inexact = candidates.feature("record_statements"), 1 - candidates.feature("name_exact")
        weights = self.weight, self.weight * record, sure, sure * inexact
        sums = [sum_by(candidates.pair_cell, exact(each), size) for each in weights]
        sums = [np.ones(size), *sums]
        return Tally.of([self.column[voters], candidates.cell_text[voters]], [each[voters] for each in sums])

    def traits(self) -> Tally:
        candidates, cell = self.candidates, self.candidates.pair_cell[self.pairs]
        weight, features = self.weight[self.pairs], candidates.hit_features
        keys = [self.column[cell], candidates.cell_text[cell], candidates.pair_hit[self.pairs]]
        hits = Tally.of(keys, [weight], weight)
        column, mention, hit = hits.keys
        near = _INEXACT_COVER * np.maximum(features["name_longer"], features["name_close"])
        place, traits = candidates.traits.take(hit)
        covers = np.isin(family_of(traits), _COVERED) * np.maximum(features["name_exact"], near)[hit[place]]
        covers = np.maximum(covers, family_of(traits) == Family.NEARNESS)
        peak = np.where(family_of(traits) == Family.ENTITY, hits.peak[place], covers)
        kept = (hits.sums[0][place] > 0) | (covers > 0)
        return Tally.of(
            [column[place[kept]], mention[place[kept]], traits[kept]], [hits.sums[0][place[kept]]], peak[kept]
        )

    def support(self) -> Tally:
        candidates, support = self.candidates, own_support(self.candidates)
        pairs = self.pairs[support[self.pairs] > 0]
        cell = candidates.pair_cell[pairs]
        keys = [self.column[cell], candidates.cell_text[cell], candidates.entity_keys[pairs]]
        return Tally.of(keys, [np.ones(len(cell))], support[pairs])

    def values(self) -> Tally:
        return Tally.of(
            [self.column[self.sampled], self.candidates.cell_text[self.sampled]], [np.ones(len(self.sampled))]
        )

    def offers(self) -> Tally:
        offered = offers(self.candidates, self.scores)[self.sampled]
        return Tally.of([self.column[self.sampled], self.row[self.sampled]], list(offered.T))

    def properties(self) -> Tally:
        candidates, pairs = self.candidates, np.flatnonzero(self.sure)
        place, traits = candidates.traits.take(candidates.pair_hit[pairs])
        kept = family_of(traits) == Family.PROPERTY
        pair, traits = np.append(pairs[place[kept]], pairs), np.append(traits[kept], np.full(len(pairs), ANY_PROPERTY))
        cell = candidates.pair_cell[pair]
        return Tally.of([self.column[cell], traits, self.row[cell]], [self.sure[pair]])

    def agreements(self) -> Tally:
        """A candidate votes once for each relation, at its best level."""
        evidence, keys = self.candidates.evidence, relation_keys(self.candidates)
        kept = np.flatnonzero(self.sure[evidence.pair])
        ballot, first = factorize(mix(evidence.pair[kept], *(each[kept] for each in keys)))
        level = level_of(max_by(ballot, evidence.strength[kept], len(first)))
        believed = np.where(evidence.partner == NO_PARTNER, 1, np.sqrt(trust(self.candidates, self.scores)))
        pair = evidence.pair[kept[first]]
        weight = exact(self.sure[pair] * max_by(ballot, believed[kept], len(first)))
        keys = [*(each[kept[first]] for each in keys), self.row[self.candidates.pair_cell[pair]]]
        return Tally.of(keys, [weight * (level == each) for each in range(len(LEVELS))])


def count_votes(candidates: Candidates, scores: Array) -> Votes:
    ballots = _Ballots(candidates, scores)
    return Votes(**{name: getattr(ballots, name)() for name in Votes.__struct_fields__})
