"""Column-wide frequencies: what the ranker's favourites have in common, and how they relate to their rows.

Each distinct mention of a column has one vote, spread over its candidates by their scores. Scores are
rounded to multiples of a power of two, which makes sums exact, and so independent of batching.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, ints, max_by, mix, sum_by, take
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.row_features import column_sums
from alligator_tasks.linking.traits import Family, family_of

_LEAST_VOTE = 0.03
COVERED = (Family.TYPE, Family.NAME, Family.DESCRIPTION)


def exact(weights: Array) -> Array:
    return np.round(weights.astype(np.float64) * 4096) / 4096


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


class Votes(msgspec.Struct):
    """The sampled rows' votes."""

    mentions: Tally  # (column, mention): cells, score, score * fame, score * record size, top score.
    support: Tally  # (column, mention, entity): cells whose row agrees with one of the entity's statements.
    traits: Tally  # (column, mention, trait): score; the peak is how well the best such name fits.
    relations: Tally  # (column, other column, property, inverse): score.

    @classmethod
    def merge(cls, votes: Sequence["Votes"]) -> "Votes":
        return cls(*(Tally.merge(each) for each in zip(*map(msgspec.structs.astuple, votes), strict=True)))


def relation_keys(candidates: Candidates) -> list[Array]:
    """For each piece of evidence: (column, other column, property, inverse)."""
    cells, evidence = candidates.cells, candidates.evidence
    column = cells.column_key[cells.column]
    return [column[candidates.pair_cell[evidence.pair]], column[evidence.cell], evidence.prop, evidence.inverse]


def trust(candidates: Candidates, scores: Array) -> Array:
    """The strength of each piece of evidence, given how likely its other end is."""
    evidence = candidates.evidence
    return np.where(evidence.partner < 0, evidence.strength, take(scores, evidence.partner))


def relation_votes(candidates: Candidates, scores: Array) -> tuple[Array, Array, Array]:
    """A sampled cell votes once for each relation. Gives each piece of evidence's ballot, and each
    ballot's first piece of evidence and weight."""
    evidence = candidates.evidence
    cell = candidates.pair_cell[evidence.pair]
    ballot, first = factorize(mix(cell, evidence.cell, evidence.prop, evidence.inverse))
    weight = scores[evidence.pair] * trust(candidates, scores) * (cell != evidence.cell)
    return ballot, first, exact(max_by(ballot, weight * candidates.cells.sampled[cell], len(first)))


def entity_keys(candidates: Candidates) -> Array:
    return ints(entity.key for entity in candidates.entities)[candidates.pair_hit]


def own_support(candidates: Candidates) -> Array:
    """For each pair, how many cells of its row its own statements account for."""
    evidence = candidates.evidence
    own = evidence.stated & ~evidence.inverse & (evidence.cell != candidates.pair_cell[evidence.pair])
    return exact(column_sums(evidence, evidence.strength * own, len(candidates.pair_cell)))


def count_votes(candidates: Candidates, scores: Array) -> Votes:
    cells, pair_cell = candidates.cells, candidates.pair_cell
    column, mention = cells.column_key[cells.column], candidates.cell_mention
    voters = np.flatnonzero(cells.sampled & cells.looked_up)
    weight = exact(np.where(scores >= _LEAST_VOTE, scores, 0))
    per_cell = [
        sum_by(pair_cell, exact(weight * factor), len(cells))[voters]
        for factor in (1, candidates.feature("fame"), candidates.feature("record_statements"))
    ]
    top = max_by(pair_cell, weight, len(cells))[voters]
    mentions = Tally.of([column[voters], mention[voters]], [np.ones(len(voters)), *per_cell, top])

    pairs = np.flatnonzero(cells.sampled[pair_cell])
    hits = Tally.of([cells.column[pair_cell[pairs]], candidates.pair_hit[pairs]], [weight[pairs]], weight[pairs])
    hit_column, hit = hits.keys
    hit_mention = np.zeros(len(candidates.entities), np.int64)
    hit_mention[candidates.pair_hit] = mention[pair_cell]
    features = candidates.hit_features
    fits = np.maximum(features["name_exact"], 0.75 * np.maximum(features["name_longer"], features["name_close"]))
    place, trait = candidates.traits.take(hit)
    family = family_of(trait)
    # These are also counted regardless of score: the ranker cannot know that "Cook" is a county.
    covers = np.isin(family, COVERED) * fits[hit[place]]
    kept = (hits.sums[0][place] > 0) | (covers > 0)
    place, trait = place[kept], trait[kept]
    peak = np.where(family[kept] == Family.ENTITY, hits.peak[place], covers[kept])
    keys = [cells.column_key[hit_column[place]], hit_mention[hit[place]], trait]
    traits = Tally.of(keys, [hits.sums[0][place]], peak)

    supported = own_support(candidates)
    agreeing = pairs[supported[pairs] > 0]
    cell = pair_cell[agreeing]
    keys = [column[cell], mention[cell], entity_keys(candidates)[agreeing]]
    support = Tally.of(keys, [np.ones(len(cell))], supported[agreeing])

    _, first, votes = relation_votes(candidates, scores)
    relations = Tally.of([part[first[votes > 0]] for part in relation_keys(candidates)], [votes[votes > 0]])
    return Votes(mentions, support, traits, relations)
