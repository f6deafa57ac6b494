from contextlib import closing

import pytest

from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.entities import key_of


@pytest.fixture
def ids(example_index):
    with closing(LocalIndex(example_index)) as index:
        yield lambda text, **options: [hit.id for hit in index.search([Search(text, 10, **options)])[0]]


def test_exact_names_and_aliases_come_first(ids):
    assert set(ids("georgia")[:2]) == {"Q230", "Q1428"}
    assert ids("USA")[0] == "Q30"


def test_a_word_finds_longer_names(ids):
    assert ids("Coppola") == ["Q56094"]


@pytest.mark.parametrize("text", ["Casablnca", "Cazablanka", "asablanc"])
def test_misspellings_need_the_fuzzy_search(ids, text):
    assert ids(text) == []
    assert "Q132689" in ids(text, fuzzy=True)


def test_several_typos_in_a_long_name(ids):
    assert "Q56094" in ids("Frnacis Frod Copola", fuzzy=True)


@pytest.mark.parametrize("fuzzy", [False, True])
def test_types_filter_the_hits(ids, fuzzy):
    assert set(ids("Georgia", types=(key_of("Q35657"),), fuzzy=fuzzy)) == {"Q1428"}


@pytest.mark.parametrize("text", ["*", 'words:paris OR "', "\0", "x" * 5000])
def test_query_syntax_is_text(ids, text):
    assert ids(text) == []
