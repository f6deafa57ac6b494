"""The value of each feature of a name within a text, worked out from its docstring."""

import pytest

from alligator_tasks.linking.features.texts import TEXT_FEATURES
from tests.support.features import USUAL_RARITY, Dump, Scene, check, thing, up_to

GRAPH = Dump(
    japan=thing("Japan"),
    yonago=thing("Yonago"),
    university=thing("Kessel University", within="yonago"),
    faculty=thing("Faculty of Law"),
    next=thing("Next"),
)
TEXT = "Faculty of Law, Kessel University, Yonago, Japan, next"
AFFILIATION = Scene(GRAPH, [["Name"], [TEXT]], Name={"role": "text"})

CASES = {
    "text_column": [AFFILIATION.gives(university=1), Scene(GRAPH, "Name\nYonago").gives(yonago=0)],
    "text_stated": [AFFILIATION.gives(university=up_to(USUAL_RARITY, 2), faculty=0)],
    "text_rest": [AFFILIATION.gives(university=up_to(5, 30), japan=up_to(6, 30))],
    "text_place": [AFFILIATION.gives(faculty=0, university=TEXT.index("Kessel") / len(TEXT))],
    "text_names_unit": [AFFILIATION.gives(faculty=1, university=0)],
    "text_names_region": [AFFILIATION.gives(japan=1, university=0)],
    "text_everyday_word": [AFFILIATION.gives(next=1, yonago=0)],
    "text_explained_by_rival": [AFFILIATION.gives(yonago=1, university=0, japan=0)],
}


@pytest.mark.parametrize("feature", CASES)
def test_value(feature):
    check(feature, CASES[feature])


def test_every_feature_has_its_cases():
    assert set(CASES) == set(TEXT_FEATURES.functions)
