"""Grouping and joining over flat arrays, which stand in for a Python object per candidate."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
_GOLDEN = -0x61C8864680B583EB  # 2**64 over the golden ratio, which spreads any keys over the top bits.
_SLOTS_PER_KEY = 3  # At least.


def ints(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.int64)


def mix(first: Array, *others: Array | int) -> Array:
    """One 64-bit key for each tuple of integers."""
    key = first.astype(np.int64)
    for other in others:
        key *= _GOLDEN
        key ^= key >> 29
        key *= 0x2545F4914F6CDD1D
        key += other
    # Or mix(a, mix(b, c)) would equal mix(b, mix(a, c)).
    key *= 0x27D4EB2F165667C5
    return key


class HashTable:
    """Finds the first position of a key among many. Each slot holds the first key that hashes to it. The few others
    are kept in order, and searched only for a key whose slot is shared."""

    def __init__(self, keys: Array) -> None:
        self._keys, size = np.append(keys.astype(np.int64, copy=False), 0), len(keys)
        self._bits = (_SLOTS_PER_KEY * size + 1).bit_length()
        self._slots, slot = np.full(1 << self._bits, -1, np.int32), self._slot_of(self._keys[:-1])
        self._slots[slot[::-1]] = np.arange(size - 1, -1, -1, np.int32)  # The last that is assigned stays.
        self._holders = self._slots.take(slot).astype(np.int64)
        displaced = np.flatnonzero(self._keys.take(self._holders) != self._keys[:-1])
        self._is_shared = np.zeros(size + 1, bool)
        self._is_shared[self._holders[displaced]] = True
        self._displaced = displaced[np.argsort(self._keys[displaced], kind="stable")]
        self._displaced_keys = self._keys[self._displaced]

    def _slot_of(self, keys: Array) -> Array:
        slot = (keys * _GOLDEN).view(np.uint64)
        slot >>= np.uint64(64 - self._bits)
        return slot.view(np.int64)

    def _among_displaced(self, keys: Array) -> Array:
        place = np.searchsorted(self._displaced_keys[:-1], keys)
        return np.where(self._displaced_keys[place] == keys, self._displaced[place], -1)

    def places(self, keys: Array) -> Array:
        """-1 for a key that it lacks."""
        keys = keys.astype(np.int64, copy=False)
        holder = self._slots.take(self._slot_of(keys)).astype(np.int64)
        is_other = self._keys.take(holder) != keys
        again, found = np.flatnonzero(is_other & self._is_shared.take(holder)), np.where(is_other, -1, holder)
        if len(again):
            found[again] = self._among_displaced(keys[again])
        return found

    def own_places(self) -> Array:
        """As `places` of its own keys."""
        found = self._holders.copy()
        found[self._displaced] = self._displaced[np.searchsorted(self._displaced_keys, self._displaced_keys)]
        return found


def _numbered(first_places: Array) -> tuple[Array, Array]:
    """As `factorize`, given where each item first appears."""
    first, groups = np.flatnonzero(first_places == np.arange(len(first_places))), np.empty(len(first_places), np.int64)
    groups[first] = np.arange(len(first))
    return groups.take(first_places), first


def factorize(keys: Array) -> tuple[Array, Array]:
    """Each key's group, numbered by first appearance, and the position of each group's first key."""
    return _numbered(HashTable(keys).own_places())


def distinct_texts(texts: Sequence[str]) -> tuple[Array, list[str]]:
    """Each text's place among the distinct ones, and those."""
    first: dict[str, int] = {}
    return _numbered(ints(map(first.setdefault, texts, count())))[0], list(first)


def pick(items: Sequence[T], places: Array) -> list[T]:
    return list(map(items.__getitem__, places.tolist()))


def index_in(keys: Array, table: Array) -> Array:
    """Each key's first position in `table`, or -1."""
    if not (len(keys) and len(table)):
        return np.full(len(keys), -1)
    return HashTable(table).places(keys)


def take(values: Array, places: Array) -> Array:
    """`values[places]`, with zero where the place is -1."""
    return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])[places]


def concatenate(parts: Sequence[Array]) -> Array:
    """Of one type. NumPy copies records field by field, and plain bytes five times as fast."""
    if not (dtype := parts[0].dtype).names:
        return np.concatenate(parts)
    return np.concatenate([each.view(f"V{dtype.itemsize}") for each in parts]).view(dtype)


def positions(starts: Array, counts: Array) -> Array:
    """For ranges given by start and length: the position of every element."""
    found = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    found += np.arange(len(found))
    return found


def expand(starts: Array, counts: Array) -> tuple[Array, Array]:
    """As `positions`, with each one's range first."""
    return np.repeat(np.arange(len(counts)), counts), positions(starts, counts)


def join(left: Array, right: Array) -> tuple[Array, Array]:
    """The positions of all pairs of equal keys, in the order of `left`, then of `right`."""
    table = HashTable(right)
    groups, group = Ragged.group(table.own_places(), np.arange(len(right)), len(right)), table.places(left)
    found = np.flatnonzero(group >= 0)
    owner, places = groups.take(group[found])
    return found[owner], places


def sum_by(owner: Array, values: Array | None, size: int) -> Array:
    return np.bincount(owner, values, size).astype(np.float64)


def max_by(owner: Array, values: Array, size: int) -> Array:
    """The largest value of each owner, at least zero."""
    result = np.zeros(size)
    np.maximum.at(result, owner, values.astype(np.float64))
    return result


def best_other(owner: Array, values: Array, size: int) -> Array:
    """For each value, the largest of its owner's other ones, at least zero."""
    best = max_by(owner, values, size)
    leads = values == best[owner]
    second = np.where(sum_by(owner, leads, size) > 1, best, max_by(owner, values * ~leads, size))
    return np.where(leads, second[owner], best[owner])


def exact(weights: Array) -> Array:
    """Rounded to multiples of a power of two, which makes sums exact, and so independent of their order."""
    return np.round(weights.astype(np.float64) * 4096) / 4096


def ratio(part: Array, whole: Array) -> Array:
    """`part / whole`, and zero where the whole is nothing."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 1e-9)


def rank_by(owner: Array, values: Array) -> Array:
    """Each value's place among its owner's, from 0 for the largest. Ties keep their order."""
    order = np.lexsort((-values, owner))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    return ranks


def top_by(owner: Array, values: Array, size: int, count: int) -> Array:
    """The `count` largest values of each owner, descending, padded with zeros."""
    ranks = rank_by(owner, values)
    kept = ranks < count
    result = np.zeros((size, count))
    result[owner[kept], ranks[kept]] = values[kept]
    return result


class Ragged(msgspec.Struct):
    """A list of values for each owner. On records, `take` and `compress` are several times as fast as brackets."""

    counts: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Ragged":
        return cls(ints(map(len, lists)), ints(chain.from_iterable(lists)))

    @classmethod
    def group(cls, owner: Array, values: Array, size: int) -> "Ragged":
        return cls(np.bincount(owner, minlength=size), values.take(np.argsort(owner, kind="stable")))

    @classmethod
    def flagged(cls, flags: Array, value: int) -> "Ragged":
        """The one value for each owner that is flagged."""
        return cls(flags.astype(np.int64), np.full(flags.sum(), value))

    @classmethod
    def chained(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The owners of each part after those of the one before."""
        return cls(np.concatenate([each.counts for each in parts]), concatenate([each.values for each in parts]))

    def joined(self, *others: "Ragged") -> "Ragged":
        parts = [self, *(each for each in others if len(each.values))]
        if len(parts) == 1:
            return self
        owners = np.concatenate([each.owner for each in parts])
        return Ragged.group(owners, concatenate([each.values for each in parts]), len(self.counts))

    def field(self, name: str) -> "Ragged":
        return Ragged(self.counts, self.values[name])

    @property
    def place(self) -> Array:
        """Each value's place among its owner's."""
        return positions(np.zeros_like(self.counts), self.counts)

    @property
    def owner(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def take(self, owners: Array) -> tuple[Array, Array]:
        """The values of the given owners, each with its place in `owners`."""
        chosen = self.select(owners)
        return chosen.owner, chosen.values

    def select(self, owners: Array) -> "Ragged":
        starts, counts = (np.cumsum(self.counts) - self.counts)[owners], self.counts[owners]
        return Ragged(counts, self.values.take(positions(starts, counts)))

    def where(self, kept: Array) -> "Ragged":
        """`kept` has a flag for each value."""
        return Ragged(np.bincount(self.owner.compress(kept), minlength=len(self.counts)), self.values.compress(kept))

    def distinct(self) -> "Ragged":
        owner = self.owner
        first = factorize(mix(owner, self.values))[1]
        return Ragged(np.bincount(owner[first], minlength=len(self.counts)), self.values[first])

    def within(self, other: "Ragged", partner: Array) -> Array:
        """For each value, whether `other` holds it for the owner's partner."""
        return index_in(mix(partner[self.owner], self.values), mix(other.owner, other.values)) >= 0

    def shared(self, other: "Ragged", partner: Array) -> Array:
        """For each owner, how many of its values `other` holds for its partner."""
        return sum_by(self.owner, self.within(other, partner), len(self.counts))
