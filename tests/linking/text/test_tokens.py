"""The vectorised keys say what plain string operations would."""

from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.text import tokens

TEXTS = st.lists(st.text("abж東 ", max_size=14).map(lambda text: " ".join(text.split())), min_size=1, max_size=6)
WORDS = st.text("abcdé", min_size=4, max_size=tokens.LONGEST_WITH_TYPOS - 1)


def sets(keys):
    return [set(keys.values[keys.owner == at].tolist()) for at in range(len(keys.counts))]


def assert_keys_stand_for(keys, pieces):
    """Any two texts share as many keys as pieces."""
    assert [len(a & b) for a in sets(keys) for b in sets(keys)] == [len(a & b) for a in pieces for b in pieces]


def runs(text, size):
    return {text[at : at + size] for at in range(len(text) - size + 1)}


def deletions(text):
    letters = text.replace(" ", "")
    whole = 2 < len(letters) <= tokens.LONGEST_WITH_TYPOS
    return {letters[:at] + letters[at + 1 :] for at in range(len(letters) + 1)} if whole else set()


@given(TEXTS)
def test_keys_are_those_of_words_grams_and_deletions(texts):
    assert_keys_stand_for(tokens.words(texts), [set(each.split()) for each in texts])
    assert_keys_stand_for(tokens.grams(texts), [runs(f"^{each.replace(' ', '')}$", tokens.GRAM) for each in texts])
    assert_keys_stand_for(tokens.trigrams(texts), [{g for g in runs(each, 3) if " " not in g} for each in texts])
    assert_keys_stand_for(tokens.typos(texts), list(map(deletions, texts)))


@given(TEXTS)
def test_a_texts_keys_do_not_depend_on_its_batch(texts):
    for keys_of in (tokens.words, tokens.grams, tokens.typos, tokens.stems):
        assert sets(keys_of(texts)) == [sets(keys_of([each]))[0] for each in texts]


@given(WORDS, st.data())
def test_texts_a_typo_apart_share_a_key(word, data):
    at = data.draw(st.integers(0, len(word) - 2))
    before, (one, other), after = word[:at], word[at : at + 2], word[at + 2 :]
    slips = [before + middle + after for middle in (other, f"x{other}", f"x{one}{other}", other + one)]
    right, *wrong = sets(tokens.typos([word, *slips]))
    assert all(right & each for each in wrong)


def test_an_indexs_keys_never_change():
    assert tokens.wholes(["new york", "newyork"]).tolist() == [5948530271212090657] * 2
