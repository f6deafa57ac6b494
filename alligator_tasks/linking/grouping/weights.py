"""How much each level of agreement says that two records are one thing, learnt from the table without labels.

This is the model of Fellegi and Sunter, fitted by expectation maximisation. Weights are log-odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import fuzz

from alligator_tasks.linking.arrays import Array, pick, sum_by
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.grouping.blocking import ends_of, sharing, shuffled, some
from alligator_tasks.linking.grouping.comparing import (
    AGREEING,
    Agreement,
    Compared,
    Names,
    Rarities,
    compare_exactly,
    compare_values,
)
from alligator_tasks.linking.grouping.records import Records
from alligator_tasks.linking.grouping.spelling import NameLevel
from alligator_tasks.linking.grouping.vetoes import Vetoes
from alligator_tasks.linking.text.vocabulary import DESCRIBING

VETOED, CONTRADICTED = -100.0, -8.0
_LEAST, _MOST = -3.0, 10.0  # Of any other pair, so that no single one outweighs a group.
_OF_RAREST_NAME, _OF_COMMON_NAME, _OF_SIMILAR_NAME = 4.0, 2.0, -0.5  # The most that each weighs.
_LEAST_SUPPORT = 2.0
BEYOND_A_NAME = _OF_RAREST_NAME + _LEAST_SUPPORT
_LEAST_HOPE = -2.5
_ALIKE, _UNLIKE = 0.8, 0.3  # The similarity of two names' letters.
_ROUNDS = 6
# What is believed before the table is seen: of one thing's names, by NameLevel, and of values, by Agreement.
_PRIOR_NAMES = np.array([0.7, 0.2, 0.04, 0.04, 0.01, 0.003, 0.003, 0.003, 0.001])
_PRIOR_M, _PRIOR_U = np.array([0.2, 0.05, 0.1, 0.65]), np.array([0.97, 0.02, 0.005, 0.005])
_PRIOR_PAIRS, _PRIOR_NEIGHBOURS = 3, 10  # As how many pairs that counts.
_FITTED_PAIRS, _RANDOM_PAIRS, _NEIGHBOUR_PAIRS = 30_000, 10_000, 2000
_UNSEEN = 0.5  # As a count.
_MOST_RARE = 1.5  # Times what an equal value usually weighs.
_LEAST_CHANCE = 1e-9


def _chance_of(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(log_odds, VETOED)))


def _shares(levels: Array, weights: Array | None, prior: Array) -> Array:
    """Of the levels that are known."""
    counts = sum_by(levels, weights, len(prior) + 1)[: len(prior)] + _PRIOR_PAIRS * prior
    return counts / counts.sum()


def _chance_shares(records: Records) -> list[Array]:
    """For each field, how often records of different names agree at each level."""
    name, window = records.names.value, min(1 + _RANDOM_PAIRS // records.size, records.size)
    one, other = ends_of(some(sharing([name * 0], shuffled(records.size), window), _RANDOM_PAIRS))
    apart = name[one] != name[other]
    return [_shares(compare_values(each, one[apart], other[apart]), None, _PRIOR_U) for each in records.fields]


def _dependent_shares(records: Records, rarities: Rarities) -> Array:
    """For each field and each other: how often things of unlike names agree in the other if they do in the first, as
    neighbours agree in their town if they do in their postcode."""
    found, order = np.zeros((len(records.fields),) * 2), shuffled(records.size)
    for at, field in enumerate(records.fields):
        pairs = Compared.of(records, rarities, *ends_of(some(sharing([field.value], order, 1), _NEIGHBOUR_PAIRS)))
        for other, levels in enumerate(pairs.values):
            known = levels[(pairs.names.level == NameLevel.UNLIKE) & (levels != Agreement.UNKNOWN)]
            found[at, other] = np.isin(known, AGREEING).sum() / (len(known) + _PRIOR_NEIGHBOURS)
    return found


@dataclass(frozen=True)
class Weights:
    records: Records
    rarities: Rarities
    u: list[Array]  # For each field and Agreement: its share among records of different things,
    m: list[Array]  # and among those of one thing.
    dependent: Array
    names: Array  # The share of each NameLevel among those.
    vetoes: Vetoes
    of_common_name: float = _OF_COMMON_NAME  # It is high among suppliers, and low among people.

    @classmethod
    def first_guess(cls, records: Records) -> "Weights":
        rarities, m = Rarities(records), [_PRIOR_M] * len(records.fields)
        u, dependent = _chance_shares(records), _dependent_shares(records, rarities)
        return cls(records, rarities, u, m, dependent, _PRIOR_NAMES, Vetoes())

    def _of_values(self, at: int, record: Array, levels: Array) -> Array:
        """An equal value says the more, the fewer things have it."""
        counts, m, u = self.rarities.values[at], self.m[at], self.u[at]
        found, equal = np.append(np.log(m / u), 0)[levels], np.flatnonzero(levels == Agreement.EQUAL)
        others = np.maximum(counts[self.records.fields[at].value[record[equal]]] - 1, _UNSEEN)
        most = max(np.log(m[-1] / u[-1]), 0) * _MOST_RARE
        found[equal] = np.minimum(np.log(m[-1] * (counts.sum() + 1) / others), most)
        return found

    def _counted_once(self, at: int, own: Sequence[Array]) -> Array:
        """An agreement counts only as far as a stronger one does not bring it along."""
        weight, up = own[at].copy(), np.flatnonzero(own[at] > 0)
        chance = np.full(len(up), _LEAST_CHANCE)
        for other in (each for each in range(len(own)) if each != at):
            is_stronger = own[other][up] >= weight[up] if other < at else own[other][up] > weight[up]
            chance = np.maximum(chance, self.dependent[other, at] * is_stronger)
        weight[up] = np.clip(np.log(self.m[at][Agreement.NEAR :].sum() / chance), 0, weight[up])
        return weight

    def _of_names(self, names: Names) -> Array:
        """However rare a name is, things do have namesakes. And a name that is only similar is not enough alone."""
        rare = np.minimum(names.shared - self.rarities.log_things, _OF_RAREST_NAME)
        is_same, of_level = names.level <= NameLevel.MISSPELT, np.log(self.names / self.names.max())[names.level]
        same, similar = np.maximum(rare, self.of_common_name) + of_level, np.minimum(rare + of_level, _OF_SIMILAR_NAME)
        return np.where(is_same, same, similar)

    def _weighed(self, pairs: Compared) -> Array:
        """CONTRADICTED by a column that tells namesakes apart, unless something else in the row supports the pair."""
        own = [self._of_values(at, pairs.one, each) for at, each in enumerate(pairs.values)]
        found = self._of_names(pairs.names) + sum(self._counted_once(at, own) for at in range(len(own)))
        differs = pairs.in_any(self.records.of_kinds(list(DESCRIBING)), [Agreement.NONE])
        is_contradicted = differs & (sum(np.maximum(each, 0) for each in own) < _LEAST_SUPPORT)
        return np.where(is_contradicted, CONTRADICTED, np.clip(found, _LEAST, _MOST))

    def log_odds(self, keys: Array) -> Array:
        """That each pair is one thing, or VETOED."""
        pairs = Compared.of(self.records, self.rarities, *ends_of(keys))
        return np.where(self.vetoes.holding(pairs), VETOED, self._weighed(pairs)).astype(np.float32)

    def is_hopeful(self, keys: Array) -> Array:
        """A first look, which costs little: whether the names are alike, or the equal values say much."""
        (one, other), records = ends_of(keys), self.records
        exact = (self._of_values(at, one, compare_exactly(e, one, other)) for at, e in enumerate(records.fields))
        names = records.names.value[one], records.names.value[other]
        alike = pairwise(fuzz.ratio, *(pick(records.names.texts, each) for each in names)) / 100
        shared = np.interp(alike, [_UNLIKE, _ALIKE], [0, 1]) * np.minimum(*(self.rarities.of_names[e] for e in names))
        hope = sum(np.maximum(each, 0) for each in exact) + shared - self.rarities.log_things
        return (alike >= _ALIKE) | (hope > _LEAST_HOPE)

    def _of_common_names(self, namesakes: Compared) -> float:
        """From pairs of records that have one name."""
        same = _chance_of(np.where(self.vetoes.holding(namesakes), VETOED, self._weighed(namesakes)))
        same = same[namesakes.names.shared - self.rarities.log_things < _OF_COMMON_NAME]
        return float(min(np.log((same.sum() + np.exp(_OF_COMMON_NAME)) / ((1 - same).sum() + 1)), _OF_COMMON_NAME))

    def _refitted(self, pairs: Compared, namesakes: Compared) -> "Weights":
        """Only pairs with nearly the same name show how values agree, or neighbours would come to pass for one."""
        same, level = _chance_of(self._weighed(pairs)), pairs.names.level
        return replace(
            self,
            m=[_shares(each, same * (level <= NameLevel.SIMILAR), _PRIOR_M) for each in pairs.values],
            names=_shares(level, same, _PRIOR_NAMES),
            vetoes=Vetoes.learnt(self.records, pairs, same),
            of_common_name=self._of_common_names(namesakes),
        )

    def fitted(self, keys: Array) -> "Weights":
        """To some of those pairs."""
        records, weights = self.records, self
        samples = (
            some(keys, _FITTED_PAIRS),
            some(sharing([records.names.value], shuffled(records.size), 1), _RANDOM_PAIRS),
        )
        pairs, namesakes = (Compared.of(records, self.rarities, *ends_of(each)) for each in samples)
        for _ in range(_ROUNDS):
            weights = weights._refitted(pairs, namesakes)
        return weights
