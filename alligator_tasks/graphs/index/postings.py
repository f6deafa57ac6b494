"""An inverted index as one sorted array on disk, which answers a whole batch of questions in a few NumPy calls.

An entry is 32 bits of a token's hash, then the 32-bit number of something that has the token. Two tokens may
share a hash, so what is found is a candidate, to be checked.
"""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, expand, mix, positions, sum_by

_LOW = np.uint64(0xFFFFFFFF)
_BUFFERED = 4_000_000
_BUCKET_BITS = 8  # Each bucket is sorted alone, so memory is a 256th of the index.
_BUCKETS = 1 << _BUCKET_BITS
_WEIGHT_BITS, _SCORE_BITS = 12, 16
_STEPS = 64  # Of a weight, in each unit.
_FEW = 4
_REMEMBERED_COUNTS = 1 << 18
MOST_QUERIES = 256  # In one call of `shared` or `best`, if each may have so many holders.
_MOST_PARTS = 32  # Times as many as that fit the bits that `best` has for them.
MOST_HOLDERS = 20_000  # Of one token, that are looked at.


def entries(tokens: Array, holders: Array | int) -> Array:
    return mix(tokens, 0).view(np.uint64) & ~_LOW | np.asarray(holders).astype(np.uint64)


class PostingsWriter:
    """What does not fit into memory is spilled to a file, in runs: the size of each bucket, then the buckets."""

    def __init__(self, path: Path, spilled: Path, saved: int = 0) -> None:
        """To go on after an interruption, give what `save` last returned."""
        self._path, self._spilled, self._end = path, spilled, saved
        self._buffer: list[Array] = []
        self._size = 0
        self._is_finished = saved > 0 and not spilled.exists()
        if spilled.exists():
            os.truncate(spilled, saved)

    def add(self, found: Array) -> None:
        self._buffer.append(found)
        self._size += len(found)
        if self._size > _BUFFERED:
            self._spill()

    def _buffered(self) -> Array:
        found = np.concatenate([np.empty(0, np.uint64), *self._buffer])
        self._buffer, self._size = [], 0
        return found

    def _spill(self) -> None:
        found = self._buffered()
        bucket = (found >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint8)
        with self._spilled.open("ab") as file:
            file.write(np.bincount(bucket, minlength=_BUCKETS).astype(np.int64).data)
            file.write(found[np.argsort(bucket, kind="stable")].data)
            self._end = file.tell()

    def save(self) -> int:
        if not self._is_finished:
            self._spill()
            with self._spilled.open("rb") as file:
                os.fsync(file.fileno())
        return self._end

    def _buckets(self) -> Iterator[Array]:
        if not self._end:
            yield self._buffered()
            return
        self._spill()
        with self._spilled.open("rb") as file:
            runs = []  # Of each, where its buckets begin in the file, and where the last one ends.
            while sizes := file.read(_BUCKETS * 8):
                runs.append((file.tell() + 8 * np.cumsum([0, *np.frombuffer(sizes, np.int64)])).tolist())
                file.seek(runs[-1][-1])
            for at in range(_BUCKETS):
                parts = (os.pread(file.fileno(), run[at + 1] - run[at], run[at]) for run in runs)
                yield np.frombuffer(b"".join(parts), np.uint64)

    def finish(self) -> None:
        if self._is_finished:
            return
        with self._path.open("wb") as file:
            for bucket in self._buckets():
                file.write(np.unique(bucket).data)
            file.write(np.array([~np.uint64(0)]).data)  # So that every search ends on an entry.
            if self._end:
                file.flush()
                os.fsync(file.fileno())
        self._spilled.unlink(missing_ok=True)


class Scored(NamedTuple):
    query: Array
    holder: Array
    score: Array

    def where(self, kept: Array) -> "Scored":
        places = np.flatnonzero(kept) if kept.dtype == bool else kept
        return Scored(*(each[places] for each in self))


class Budget(NamedTuple):
    """How many entries a query may read."""

    entries: int
    of_rarest: float = np.inf  # Its rarest token is read even beyond that, unless it has more holders than this.

    @property
    def queries(self) -> int:
        """How many fit into memory together."""
        return MOST_QUERIES * int(min(MOST_HOLDERS / min(self.of_rarest, MOST_HOLDERS), _MOST_PARTS))


Sieve = Callable[[Scored, Array], Array]


def mapped(path: Path, dtype: np.dtype | type) -> Array:
    return np.asarray(np.memmap(path, dtype, "r"))


class Postings:
    def __init__(self, path: Path) -> None:
        self._entries = mapped(path, np.uint64)
        if self._entries[-1] != ~np.uint64(0):
            raise ValueError(f"{path.name} is cut short")
        # Recent counts, each below its token's hash, in a slot that the hash chooses. One write sets both, for threads.
        self._counted = np.zeros(_REMEMBERED_COUNTS, np.uint64)

    def counts(self, tokens: Array) -> Array:
        """How many holders each has."""
        first = entries(tokens, 0)
        slot = (first >> np.uint64(32)).astype(np.int64) & (_REMEMBERED_COUNTS - 1)
        known = self._counted[slot]
        new = np.flatnonzero(((known & ~_LOW) != first) | (known == 0))
        known[new] = self._counted[slot[new]] = first[new] | self.spans(tokens[new])[1].astype(np.uint64)
        return (known & _LOW).astype(np.int64)

    def spans(self, tokens: Array) -> tuple[Array, Array]:
        """Where each token's entries begin, and how many they are."""
        # In order, neighbouring searches share their path through the file.
        first, inverse = np.unique(entries(tokens, 0), return_inverse=True)
        starts = np.searchsorted(self._entries, first)
        # Most tokens have few holders, and counting those is quicker than a second search.
        following = self._entries.take(starts[:, None] + np.arange(_FEW), mode="clip")
        counts = (following <= (first | _LOW)[:, None]).sum(axis=1)
        many = np.flatnonzero(counts == _FEW)
        counts[many] = np.searchsorted(self._entries, first[many] | _LOW) - starts[many]
        return starts[inverse], counts[inverse]

    def within(self, starts: Array, counts: Array) -> tuple[Array, Array]:
        """Each span's place, with each of its holders."""
        token, at = expand(starts, np.minimum(counts, MOST_HOLDERS))
        return token, self._holders_at(at)

    def _holders_at(self, places: Array) -> Array:
        return self._entries.take(places).view(np.int64) & int(_LOW)

    def holders(self, tokens: Array) -> tuple[Array, Array]:
        """Each token's place, with each of its holders."""
        return self.within(*self.spans(tokens))

    def holds(self, tokens: Array, holders: Array) -> Array:
        sought = entries(tokens, holders)
        order, held = np.argsort(sought), np.empty(len(sought), bool)
        held[order] = self._entries[np.searchsorted(self._entries, sought[order])] == sought[order]
        return held

    def shared(
        self, queries: Ragged, population: int, budget: Budget, all_tokens: bool, may_fit: Sieve | None = None
    ) -> tuple[Scored, Array]:
        """Who has each query's tokens, with the sum of their weights, log(population / holders); and each query's
        own sum. Holders come from its rarest tokens. The other tokens count only with `all_tokens`, and are looked
        up only for those that `may_fit`, which is given the most that they can add for each query."""
        (starts, counts), query, size = self.spans(queries.values), queries.owner, len(queries.counts)
        weight = np.round(np.log((population + 1) / np.clip(counts, 1, population)) * _STEPS + 1).astype(np.int64)
        rare, common = _within_budget(queries, counts, budget)
        read = np.minimum(counts[rare], MOST_HOLDERS)
        found = _summed(query[rare], read, self._holders_at(positions(starts[rare], read)), weight[rare])
        if may_fit:
            found = found.where(may_fit(found, sum_by(query[common], weight[common], size) / _STEPS))
        if all_tokens:
            at, token = Ragged.group(query[common], common, size).take(found.query)
            held = weight[token] * self.holds(queries.values[token], found.holder[at])
            found = found._replace(score=found.score + sum_by(at, held, len(found.query)) / _STEPS)
        return found, sum_by(query, weight, size) / _STEPS


def _within_budget(queries: Ragged, counts: Array, budget: Budget) -> tuple[Array, Array]:
    """The places of each query's rarest tokens, as far as the budget goes; and the rest."""
    order = np.lexsort((queries.values, counts, queries.owner))
    order = order[counts[order] > 0]
    query, spent = queries.owner[order], np.cumsum(counts[order])
    first = np.searchsorted(query, query)
    rare = (spent - (spent - counts[order])[first] <= budget.entries) | (first == np.arange(len(order)))
    rare &= counts[order] <= budget.of_rarest
    return order[rare], order[~rare]


def _summed(query: Array, counts: Array, holder: Array, weight: Array) -> Scored:
    """`query` and `weight` are for each token, which has so many of the holders. By one sort of all three, packed into
    an integer. A stable sort only merges the runs that are in order."""
    packed = np.repeat(query << 32 + _WEIGHT_BITS | weight, counts)
    packed |= holder << _WEIGHT_BITS
    packed.sort(kind="stable")
    pairs, is_last = packed >> _WEIGHT_BITS, np.ones(len(packed), bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_last[:-1])
    pairs, sums = pairs.compress(is_last), np.cumsum(packed & (1 << _WEIGHT_BITS) - 1).compress(is_last)
    return Scored(pairs >> 32, pairs & 0xFFFFFFFF, np.diff(sums, prepend=0) / _STEPS)


def best(found: Scored, limits: Array) -> Scored:
    """Each query's highest scores, which lie from 0 to 1, in order. Ties go to the lower number."""
    steps = (1 << _SCORE_BITS) - 1
    rank = steps - (np.clip(found.score, 0, 1) * steps).astype(np.int64)
    packed = np.sort((found.query << _SCORE_BITS | rank) << 32 | found.holder)
    query = packed >> 32 + _SCORE_BITS
    kept = np.arange(len(query)) - np.searchsorted(query, np.arange(len(limits)))[query] < limits[query]
    return Scored(query, packed & 0xFFFFFFFF, 1 - (packed >> 32 & steps) / steps).where(kept)
