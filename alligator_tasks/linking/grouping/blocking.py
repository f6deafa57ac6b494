"""The pairs of records that are worth comparing: neighbours, in several orders. Each record gets a bounded number."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from alligator_tasks.linking.arrays import Array, mix
from alligator_tasks.linking.fields import BLANK
from alligator_tasks.linking.grouping.records import Records

_NAME_WINDOW, _VALUE_WINDOW, _PAIR_WINDOW = 3, 2, 2
_MOST_FIELDS = 5
_LEAST_VALUES = 0.002  # Distinct ones, for each record, in a column that is worth sorting by.
_HALF = 32  # Of a key's bits.


def pair_keys(one: Array, other: Array) -> Array:
    return np.minimum(one, other).astype(np.int64) << _HALF | np.maximum(one, other)


def ends_of(keys: Array) -> tuple[Array, Array]:
    return keys >> _HALF, keys & (1 << _HALF) - 1


def shuffled(size: int) -> Array:
    """The numbers below that, in an order that is the same each time."""
    return np.argsort(mix(np.arange(size), 1, 0))


def some(keys: Array, most: int) -> Array:
    return keys[:: len(keys) // most + 1]


def sharing(values: Sequence[Array], order: Array, window: int) -> Array:
    """Among the records that have the same values, each with the next few in that order."""
    records = order[np.min(values, axis=0)[order] != BLANK]
    block = mix(*(each[records] for each in values), 0) >> _HALF << _HALF
    ranked = np.sort(block | np.arange(len(records)))
    records, block, gaps = records[ends_of(ranked)[1]], ends_of(ranked)[0], range(1, window + 1)
    return np.concatenate([pair_keys(records[gap:], records[:-gap])[block[gap:] == block[:-gap]] for gap in gaps])


def _name_words(records: Records) -> list[Array]:
    """Each record's first word, its last, and its rarest that another name has too."""
    words = records.words
    ends, counts = np.cumsum(words.counts), np.bincount(words.values)[words.values]
    by_rarity = words.values[np.lexsort((counts, counts == 1, words.owner))]
    chosen = words.values[ends - words.counts], words.values[ends - 1], by_rarity[ends - words.counts]
    return [each[records.names.value] for each in chosen]


def _name_orders(records: Records) -> list[Array]:
    """A typo spoils the order from one end only."""
    changes = (
        lambda name: name.replace(" ", ""),
        lambda name: name.replace(" ", "")[::-1],
        lambda name: "".join(sorted(name.split())),
    )
    return [np.argsort(records.names.mapped(each).value, kind="stable") for each in changes]


def candidate_pairs(records: Records) -> Iterator[Array]:
    """As keys, order by order. A pair may come in several."""
    orders, words = _name_orders(records), _name_words(records)
    for order in orders:
        yield sharing([np.zeros(records.size, np.int64)], order, _NAME_WINDOW)
    telling = [each for each in records.fields if len(each.texts) >= _LEAST_VALUES * records.size]
    fields = [each.value for each in sorted(telling, key=lambda each: -len(each.texts))[:_MOST_FIELDS]]
    for each in (*words, *fields):
        yield sharing([each], orders[0], _VALUE_WINDOW)
    for at, two in enumerate(combinations([*words[:2], *fields], 2)):
        yield sharing(two, orders[at % len(orders)], _PAIR_WINDOW)
