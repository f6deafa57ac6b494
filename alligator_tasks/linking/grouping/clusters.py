"""Merges records into groups by average linkage: two groups join only if their records agree on the whole, so a weak
pair cannot chain them, and only if no two of them have a veto."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, expand, factorize, max_by, mix, sum_by
from alligator_tasks.linking.grouping.blocking import candidate_pairs, ends_of, pair_keys, shuffled
from alligator_tasks.linking.grouping.records import Records
from alligator_tasks.linking.grouping.weights import BEYOND_A_NAME, CONTRADICTED, VETOED, Weights

NO_SEED = -1
Judge = Callable[[Array], Array]  # Says something of each pair of records.
Spread = Callable[[Judge, Sequence[Array]], list[Array]]  # As `map`, on whatever cores there are.
_PAIRS_AT_ONCE, _EDGES_AT_ONCE = 60_000, 100_000
_SHORTER_RUN = 4
_FIT_STEPS, _HASH_BITS = 10, 54
_COMPARED = 8  # Records of a group.
_LEAST_MEAN = -1.0  # Below even odds, as two records of one thing often have nothing filled in common.
_LEVEL = 0.5  # Log-odds that differ by less are about equal.


class Seeds(NamedTuple):
    """The groups that earlier runs and people have made. They are never split."""

    of_record: Array  # Numbered from the oldest; or NO_SEED.
    is_held: Array  # For each: whether another table has its id, which therefore has to stay,
    is_decided: Array  # and whether a person has said who is in it.

    def may_merge(self, one: Array, other: Array) -> Array:
        """Of the groups of those records. The younger would give up its id."""
        one, other = self.of_record[one], self.of_record[other]
        is_held, is_decided = np.append(self.is_held, False), np.append(self.is_decided, False)
        is_fixed = is_held[np.maximum(one, other)] | is_decided[one] | is_decided[other]
        return (np.minimum(one, other) == NO_SEED) | ~is_fixed

    def older(self, one: Array, other: Array) -> Array:
        ours, theirs = self.of_record[one], self.of_record[other]
        return np.where((theirs == NO_SEED) | ((ours != NO_SEED) & (ours < theirs)), one, other)


def _parts(keys: Array, size: int) -> list[Array]:
    """So that memory does not grow with the number of keys."""
    return np.split(keys, range(size, len(keys), size))


def _in_parts(spread: Spread, judge: Judge, keys: Array) -> Array:
    return np.concatenate(spread(judge, _parts(keys, _PAIRS_AT_ONCE)))


def _union(parts: Iterable[Array]) -> Array:
    found, new = np.zeros(0, np.int64), list[Array]()
    for keys in parts:
        new.append(keys)
        if sum(map(len, new)) > len(found):
            found, new = np.unique(np.concatenate([found, *new])), []
    return np.unique(np.concatenate([found, *new])) if new else found


class _Linkage:
    """How well groups fit each other. A group goes by one of its records, and an edge is a pair of groups."""

    def __init__(self, records: Records, judge: Judge, keys: Array, log_odds: Array) -> None:
        self._judge, self._judged = judge, [(keys, log_odds)]  # Sorted runs, each far shorter than the one before.
        self._order, self._name = shuffled(records.size), records.names.value

    def _of_pairs(self, keys: Array) -> Array:
        """Each pair is judged once."""
        wanted, place = np.unique(keys, return_inverse=True)
        found, lacking = np.empty(len(wanted), np.float32), np.arange(len(wanted))
        for known, log_odds in (each for each in self._judged if len(each[0])):
            at = np.searchsorted(known[:-1], wanted[lacking])
            found[lacking], lacking = log_odds[at], lacking[known[at] != wanted[lacking]]
        if len(lacking):
            found[lacking] = self._judge(wanted[lacking])
            self._remember(wanted[lacking], found[lacking])
        return found[place]

    def _remember(self, keys: Array, log_odds: Array) -> None:
        while self._judged and len(self._judged[-1][0]) < _SHORTER_RUN * len(keys):
            known, their_odds = self._judged.pop()
            at = np.searchsorted(known, keys)
            keys, log_odds = np.insert(known, at, keys), np.insert(their_odds, at, log_odds)
        self._judged.append((keys, log_odds))

    def _samples(self, group: Array, edges: Array) -> Ragged:
        """Some records of each of their groups: first one for each of its names, since names bring most vetoes."""
        is_wanted = np.zeros(len(group), bool)
        is_wanted[np.concatenate(ends_of(edges))] = True
        records = self._order[is_wanted[group[self._order]]]
        is_repeat = np.ones(len(records), bool)
        is_repeat[factorize(mix(group[records], self._name[records]))[1]] = False
        records = records[np.argsort(is_repeat, kind="stable")]
        members = Ragged.group(group[records], records, len(group))
        return members.where(members.place < _COMPARED)

    def _mean(self, members: Ragged, edges: Array) -> Array:
        """A record that says little fits two that contradict each other, and must not join them by its name alone."""
        (one, ours), theirs = members.take(ends_of(edges)[0]), members.select(ends_of(edges)[1])
        left, right = expand((np.cumsum(theirs.counts) - theirs.counts)[one], theirs.counts[one])
        edge, size, log_odds = one[left], len(edges), self._of_pairs(pair_keys(ours[left], theirs.values[right]))
        is_vetoed, is_contradicted, is_supported = (
            sum_by(edge, each, size) > 0
            for each in (log_odds == VETOED, log_odds == CONTRADICTED, log_odds > BEYOND_A_NAME)
        )
        mean = sum_by(edge, log_odds, size) / sum_by(edge, None, size)
        return np.where(is_vetoed, VETOED, np.where(is_contradicted & ~is_supported, CONTRADICTED, mean))

    def between(self, group: Array, edges: Array) -> Array:
        """For each edge, the mean log-odds among its records, or VETOED."""
        members = self._samples(group, edges)
        return np.concatenate([self._mean(members, each) for each in _parts(edges, _EDGES_AT_ONCE)])


def _mutual_best(edges: Array, fits: Array, size: int) -> Array:
    """The edges that are the best of both their groups. A hash decides among those that fit about equally."""
    merit = (np.round(fits * _FIT_STEPS).astype(np.int64) << _HASH_BITS) - (mix(edges, 1, 0) >> 64 - _HASH_BITS)
    best, (one, other) = np.full(size, np.iinfo(np.int64).min), ends_of(edges)
    for ends in (one, other):
        np.maximum.at(best, ends, merit)
    return edges[(best[one] == merit) & (best[other] == merit)]


def _merged(linkage: _Linkage, group: Array, edges: Array, seeds: Seeds) -> Array:
    fits = linkage.between(group, edges)
    while True:
        is_possible = (fits > VETOED) & seeds.may_merge(*ends_of(edges))
        edges, fits = edges[is_possible], fits[is_possible]
        if not (is_good := fits > _LEAST_MEAN).any():
            return group
        one, other = ends_of(_mutual_best(edges[is_good], fits[is_good], len(group)))
        moved, is_changed = np.arange(len(group)), np.zeros(len(group), bool)
        moved[one] = moved[other] = seeds.older(one, other)
        is_changed[moved[one]] = True
        group, (one, other) = moved[group], (moved[each] for each in ends_of(edges))
        stays = ~(is_changed[one] | is_changed[other])
        new = np.unique(pair_keys(one, other)[~stays & (one != other)])
        edges, fits = np.append(edges[stays], new), np.append(fits[stays], linkage.between(group, new))


def _is_undecidable(group: Array, keys: Array, log_odds: Array) -> Array:
    """Whether each record fits another group as well as its own, as a bare name fits either of two namesakes."""
    (one, other), both = ends_of(keys), np.tile(log_odds, 2)
    is_inside = np.tile(group[one] == group[other], 2)
    own, rival = (max_by(np.append(one, other), both * each, len(group)) for each in (is_inside, ~is_inside))
    return (rival > 0) & (np.abs(rival - own) < _LEVEL) & (own < BEYOND_A_NAME)


def groups_of(records: Records, seeds: Seeds, spread: Spread) -> Array:
    """For each record, one of its group: of the oldest seed, if the group has any. Or a number below zero, if it is
    alone. Only a record without a seed can bring two groups together, so a rerun changes nothing."""
    is_new, alone = seeds.of_record == NO_SEED, -1 - np.arange(records.size)
    kind, first = factorize(np.where(is_new, alone, seeds.of_record))
    in_parts, group, guess = partial(_in_parts, spread), first[kind], Weights.first_guess(records)
    keys = _union(candidate_pairs(records))
    keys = keys[in_parts(guess.is_hopeful, keys)]
    judge = partial(in_parts, guess.fitted(keys).log_odds)
    keys = keys[np.logical_or(*(is_new[each] for each in ends_of(keys)))]
    linkage = _Linkage(records, judge, keys, log_odds := judge(keys))
    keys, log_odds = keys[log_odds > 0], log_odds[log_odds > 0]
    group = _merged(linkage, group, np.unique(pair_keys(*(group[each] for each in ends_of(keys)))), seeds)
    is_alone = _is_undecidable(group, keys, log_odds) & is_new
    return np.where(is_alone, alone, group)
