"""The array helpers, each against the plain Python that it stands in for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.arrays import HashTable, Ragged, factorize, index_in, ints, join, mix, rank_by, top_by
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.tokens import trigrams, words

keys = st.lists(st.integers(-4, 4) | st.sampled_from([2**63 - 1, -(2**63)]), max_size=30)
lists = st.lists(st.lists(st.integers(0, 5), max_size=5), min_size=1, max_size=6)


def unragged(ragged):
    return [part.tolist() for part in np.split(ragged.values, np.cumsum(ragged.counts)[:-1])]


@given(keys)
def test_factorize_numbers_groups_by_first_appearance(values):
    codes, first = factorize(ints(values))
    distinct = list(dict.fromkeys(values))
    assert codes.tolist() == [distinct.index(value) for value in values]
    assert first.tolist() == [values.index(value) for value in distinct]


@given(keys, keys)
def test_index_in_gives_the_first_position_or_minus_one(values, table):
    assert index_in(ints(values), ints(table)).tolist() == [table.index(v) if v in table else -1 for v in values]


@given(keys, keys)
def test_join_gives_every_equal_pair_in_order(left, right):
    expected = [(i, j) for i, a in enumerate(left) for j, b in enumerate(right) if a == b]
    assert list(zip(*(side.tolist() for side in join(ints(left), ints(right))), strict=True)) == expected


def test_mix_keeps_small_tuples_apart():
    a, b, c = (axis.ravel() for axis in np.mgrid[-30:30, -30:30, -30:30])
    assert len(np.unique(mix(a, b, c))) == len(a)
    assert len(np.unique(mix(a, mix(b, c)))) == len(a)


@given(lists)
def test_ranks_and_tops_follow_sorting(rows):
    ragged = Ragged.of(rows)
    ranks = Ragged(ragged.counts, rank_by(ragged.owner, ragged.values))
    for row, own in zip(rows, unragged(ranks), strict=True):
        assert [value for _, value in sorted(zip(own, row, strict=True))] == sorted(row, reverse=True)
    tops = top_by(ragged.owner, ragged.values, len(rows), 2)
    assert tops.tolist() == [[*sorted(row, reverse=True), 0, 0][:2] for row in rows]


@given(lists)
def test_ragged_operations_work_row_by_row(rows):
    ragged, backwards = Ragged.of(rows), np.arange(len(rows))[::-1]
    assert unragged(ragged.distinct()) == [list(dict.fromkeys(row)) for row in rows]
    assert unragged(ragged.select(backwards)) == rows[::-1]
    assert unragged(ragged.joined(Ragged.of(rows[::-1]))) == [a + b for a, b in zip(rows, rows[::-1], strict=True)]
    expected = [sum(value in other for value in row) for row, other in zip(rows, rows[::-1], strict=True)]
    assert ragged.shared(ragged, backwards).tolist() == expected


@given(st.lists(st.text("ab cé東", max_size=12).map(fold), min_size=1, max_size=6))
def test_token_keys_overlap_as_the_sets_do(texts):
    def grams(text):
        return {word[i : i + 3] for word in text.split() for i in range(len(word) - 2)}

    backwards = np.arange(len(texts))[::-1]
    for vectorised, plain in ((words, lambda text: set(text.split())), (trigrams, grams)):
        # Keys must be the same whatever else is in the batch.
        shared = vectorised(texts).shared(vectorised([*texts, "zzz"]), backwards)
        assert shared.tolist() == [len(plain(a) & plain(b)) for a, b in zip(texts, texts[::-1], strict=True)]


@pytest.mark.parametrize("spread", [50, 5000, 2**62])
def test_a_hash_table_finds_first_places_although_keys_share_slots(spread):
    rng = np.random.default_rng(spread)
    table = rng.choice(rng.integers(-spread, spread, 3000), 4000)
    asked = np.concatenate([table, rng.integers(-spread, spread, 20_000), [0]])
    first = {key: place for place, key in reversed(list(enumerate(table.tolist())))}
    assert HashTable(table).places(asked).tolist() == [first.get(key, -1) for key in asked.tolist()]
    assert HashTable(table).own_places().tolist() == [first[key] for key in table.tolist()]
