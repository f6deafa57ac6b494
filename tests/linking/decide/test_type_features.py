"""The value of each feature of a column's type, worked out from its docstring."""

import pytest

from alligator_tasks.linking.decide.columns import ColumnTally
from alligator_tasks.linking.decide.type_features import TYPE_FEATURES, Taxonomy, TypeView
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Choice, Link, Links
from alligator_tasks.linking.table import Column, Table
from tests.support.features import Subject, check, up_to

KEYS = {"commune": 1, "municipality": 2, "settlement": 3, "city": 4}
COMMUNE, MUNICIPALITY, SETTLEMENT, CITY = KEYS.values()
TAXONOMY = Taxonomy(
    superclasses={COMMUNE: {MUNICIPALITY: 1, SETTLEMENT: 2}, MUNICIPALITY: {SETTLEMENT: 1}, CITY: {SETTLEMENT: 1}},
    labels={COMMUNE: "commune of France", MUNICIPALITY: "municipality", SETTLEMENT: "human settlement", CITY: "city"},
    members={COMMUNE: 300, MUNICIPALITY: 20, SETTLEMENT: 500_000, CITY: 9},
)


class Linked(Subject):
    """A column whose items are types. Each cell is its candidates' scores by their types, the best first."""

    def __init__(self, header, *cells, taxonomy=TAXONOMY):
        links = Links()
        for row, cell in enumerate(cells):
            links.cells.append(link := Link(row, 0, linked=True, match=True, decided=False, choices=[]))
            for kind, score in cell.items():
                link.choices.append(Choice(key := len(links.entities), score, []))
                links.entities.append(Entity(f"e{key}", key, "", "", types=(kind,) if kind else ()))
        self._tally, self._taxonomy = ColumnTally(Table("t", (Column(header, "NE"),), len(cells))), taxonomy
        self._tally.add(links)

    def value(self, feature, handle):
        view = TypeView(self._tally, 0, self._taxonomy)
        return float(TYPE_FEATURES.compute(view, [feature])[feature][view.keys.index(KEYS[handle])])


PLACES = Linked("Settlements", {COMMUNE: 1}, {COMMUNE: 1}, {MUNICIPALITY: 1}, {CITY: 1}, {None: 1})
DOUBTED = Linked("col3", {COMMUNE: 1}, {CITY: 0.5})
UNCOUNTED = Linked("7", {COMMUNE: 1}, taxonomy=TAXONOMY._replace(members={}))

CASES = {
    "type_cover": [PLACES.gives(commune=2 / 4, municipality=3 / 4, settlement=1), DOUBTED.gives(commune=1 / 1.5)],
    "type_cover_gap": [PLACES.gives(commune=2 / 4, municipality=1 / 4, settlement=0)],
    "type_direct": [PLACES.gives(commune=2 / 4, municipality=1 / 4, settlement=0)],
    "type_direct_gap": [PLACES.gives(commune=0, municipality=1 / 4, settlement=2 / 4)],
    "type_near": [  # Each step leaves 0.7.
        PLACES.gives(commune=2 / 4, municipality=(1 + 2 * 0.7) / 4, settlement=(2 * 0.7 + 2 * 0.7**2) / 4)
    ],
    "type_possible": [
        PLACES.gives(commune=1, municipality=1 / 2, settlement=0),
        # A doubted candidate counts by its score to the power of 0.3.
        Linked("", {COMMUNE: 1}, {MUNICIPALITY: 1, COMMUNE: 0.01}).gives(municipality=1 / (1 + 0.01**0.3)),
    ],
    "type_narrower": [PLACES.gives(commune=0, municipality=2 / 3, settlement=3 / 4)],
    "type_broader_stated": [PLACES.gives(commune=1 / 4, municipality=0, settlement=0)],
    "type_depth": [PLACES.gives(commune=up_to(2, 30), municipality=up_to(1, 30), settlement=0)],
    "type_members": [PLACES.gives(commune=up_to(300, 100_000), settlement=1), UNCOUNTED.gives(commune=0)],
    "type_members_gap": [
        PLACES.gives(commune=0, settlement=1 - up_to(300, 100_000)),
        Linked("", {COMMUNE: 1}, {CITY: 1}).gives(city=0, commune=up_to(300, 100_000) - up_to(9, 100_000)),
    ],
    "type_label_words": [PLACES.gives(commune=up_to(3, 6), municipality=up_to(1, 6))],
    "type_label_proper": [PLACES.gives(commune=1, settlement=0)],
    "type_in_header": [PLACES.gives(settlement=1 / 2, commune=0), Linked("Cities", {CITY: 1}).gives(city=1)],
    "type_column_size": [PLACES.gives(commune=up_to(4, 100)), DOUBTED.gives(commune=up_to(1.5, 100))],
    "type_column_headed": [PLACES.gives(commune=1), DOUBTED.gives(commune=0), UNCOUNTED.gives(commune=0)],
}


@pytest.mark.parametrize("feature", CASES)
def test_value(feature):
    check(feature, CASES[feature])


def test_every_feature_has_its_cases():
    assert set(CASES) == set(TYPE_FEATURES.functions)
