"""The inverted index, against brute force."""

import math
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.graphs.index import postings
from alligator_tasks.graphs.index.postings import Budget, Postings, PostingsWriter, Scored, best, entries
from alligator_tasks.linking.arrays import Ragged, ints

DOCUMENTS = st.lists(st.sets(st.integers(0, 9)), min_size=1, max_size=12)
QUERIES = st.lists(st.sets(st.integers(0, 11)), min_size=1, max_size=4)


def written(path, documents):
    writer = PostingsWriter(path, path.with_suffix(".spilled"))
    for number, tokens in [*enumerate(documents)] * 2:
        writer.add(entries(ints(tokens), number))
    writer.finish()
    return path


@pytest.fixture(scope="module")
def index_of(tmp_path_factory):
    return lambda documents: Postings(written(tmp_path_factory.mktemp("postings") / "p", documents))


def ragged(queries):
    return Ragged(ints(map(len, queries)), ints(token for query in queries for token in query))


def by_pair(found):
    return {(query, holder): score for query, holder, score in zip(*(each.tolist() for each in found), strict=True)}


@given(DOCUMENTS)
def test_each_token_has_its_holders_once(index_of, documents):
    index, tokens = index_of(documents), np.arange(12)
    expected = [(token, at) for token in range(12) for at, own in enumerate(documents) if token in own]
    assert list(zip(*index.holders(tokens), strict=True)) == expected
    assert index.holds(tokens, np.zeros(12, int)).tolist() == [token in documents[0] for token in range(12)]


@given(DOCUMENTS, QUERIES, st.integers(0, 12))
def test_shared_tokens_weigh_by_their_rarity_whatever_the_budget(index_of, documents, queries, budget):
    def weight(tokens):
        return sum(math.log((len(documents) + 1) / sum(token in own for own in documents)) for token in tokens)

    index = index_of(documents)
    every = by_pair(index.shared(ragged(queries), len(documents), Budget(1000), all_tokens=False)[0])
    shared = {(q, d): query & own for q, query in enumerate(queries) for d, own in enumerate(documents)}
    assert every == pytest.approx({pair: weight(tokens) for pair, tokens in shared.items() if tokens}, abs=0.25)
    some = by_pair(index.shared(ragged(queries), len(documents), Budget(budget), all_tokens=True)[0])
    assert some.items() <= every.items()
    assert {query for query, _ in some} == {query for query, _ in every}


@given(st.dictionaries(st.tuples(st.integers(0, 2), st.integers(0, 9)), st.integers(0, 4), min_size=1))
def test_the_best_are_in_order_and_ties_go_to_the_lower_number(scores):
    limits = [1, 3, 0]
    kept = best(Scored(*map(ints, zip(*scores, strict=True)), ints(scores.values()) / 4), ints(limits))
    ranked = sorted(scores, key=lambda pair: (-scores[pair], pair))
    assert list(by_pair(kept)) == [p for q, most in enumerate(limits) for p in [e for e in ranked if e[0] == q][:most]]


def test_an_index_too_large_for_memory_has_the_same_bytes(tmp_path, monkeypatch):
    documents = [set(range(n, 500, n)) for n in range(1, 40)]
    whole = written(tmp_path / "whole", documents).read_bytes()
    monkeypatch.setattr(postings, "_BUFFERED", 700)
    assert written(tmp_path / "spilt", documents).read_bytes() == whole


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    path = written(tmp_path / "p", [{1, 2}])
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        Postings(path)


@given(DOCUMENTS, st.lists(st.integers(0, 11)))
def test_remembered_counts_are_the_true_ones(index_of, documents, tokens):
    with patch.object(postings, "_REMEMBERED_COUNTS", 4):  # So that tokens push each other out.
        index, expected = index_of(documents), [sum(token in own for own in documents) for token in tokens]
        assert [index.counts(ints(tokens)).tolist() for _ in range(2)] == [expected] * 2
