"""What holds for all features. Each set's own tests see to it that every feature has its cases."""

from alligator_tasks.scoring.model import ALLIGATOR_FEATURES, STAGES, shipped
from scripts.model_card import with_features

SETS = dict.fromkeys(each for sets in STAGES.values() for each in sets)
FEATURES = [pair for each in SETS for pair in each.functions.items()]


def test_every_feature_has_a_docstring_of_one_line():
    assert [name for name, function in FEATURES if len((function.__doc__ or "").splitlines()) != 1] == []


def test_no_two_features_have_one_name():
    assert len(dict(FEATURES)) == len(FEATURES)


def test_a_reranker_can_have_all_of_alligators_features():
    assert len(set(ALLIGATOR_FEATURES)) == 29
    assert set(ALLIGATOR_FEATURES) <= {name for each in STAGES["reranker"] for name in each.functions}


def test_the_model_card_lists_the_features_as_they_are():
    card = (shipped("ranker").parent / "README.md").read_text()
    assert card == with_features(card), "Run: make format"
