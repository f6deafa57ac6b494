"""The value of each feature of a column and its table, worked out from its docstring. The ranker's scores are given.

A mention's own vote is left out, and a share of the others' votes is taken of half a vote more than there are.
"""

from datetime import date
from math import log, sqrt

import pytest

from alligator_tasks.linking.features.columns import COLUMN_FEATURES
from tests.support.features import NAMES, PLACES, USUAL_RARITY, Dump, EntityList, Scene, check, thing, up_to

GRAPH = Dump(
    settlement=thing("settlement"),
    city=thing("city", subclass_of="settlement"),
    village=thing("village", subclass_of="settlement"),
    port=thing("port"),
    film=thing("film"),
    hansa=thing("Hansa"),
    france=thing("France"),
    spain=thing("Spain"),
    italy=thing("Italy"),
    norway=thing("Norway"),
    alba=thing("Alba", "old harbour town", kind=["city", "port"], country="france", population=5400, area=310),
    alba_film=thing("Alba", "silent comedy", kind="film"),
    brenn=thing("Brenn", "market town", 40, kind=["city", "port"], country="france", league="hansa"),
    corvo=thing("Corvo", "old town", 400, kind="city", country="france"),
    dunmore=thing("Dunmore", "hamlet", kind="village", country="spain"),
    elgin=thing("Elgin", kind="city"),
    cook_county=thing("Cook County"),
    old_cook_county=thing("Old Cook County"),
    cook_islands=thing("Cook Islands"),
    lake_county=thing("Lake County"),
    kane_county=thing("Kane County"),
    will_county=thing("Will County"),
    will=thing("Will"),
    ada=thing("Ada Holt", born=date(1901, 5, 20), country="france", member_of="hansa"),
    other_ada=thing("Ada Holt", born=date(1960, 2, 14), country="spain"),
    bare_ada=thing("Ada Holt"),
    ben=thing("Ben Lund", born=date(1912, 6, 21), country="spain"),
    cleo=thing("Cleo Wick", born=date(1923, 7, 22), country="italy"),
    dirk=thing("Dirk Ness", born=date(1934, 8, 23), country="norway"),
)
MILLS = EntityList("id,label\nnorvex,Norvex\npellworth,Pellworth\naldermoor,Aldermoor\ncorvane,Corvane")
# Five other mentions in six cells. The ranker believes in three, doubts Elgin, and has nothing for the last.
TOWNS = Scene(
    GRAPH,
    "Name\nAlba\nBrenn\nBrenn\nCorvo\nDunmore\nElgin\nQuixhuzzy",
    {"alba": 0.5, "alba_film": 0.25, "brenn": 1, "corvo": 1, "dunmore": 1},
)
ALONE = Scene(GRAPH, "Name\nAlba", {"alba": 0.125, "alba_film": 0.25})
COUNTIES = Scene(GRAPH, "Name\nCook\nLake\nKane\nWill", {"lake_county": 1, "kane_county": 1, "will": 1})
VOTES = 3 + 0.5  # Of the towns, and of the counties.

# Stairs: of five other entities, all have the first type or property, four the second, and so on.
_STEPS = dict(enumerate(("Brenn", "Corvo", "Dunmore", "Elgin", "Falun"), 1))
_TYPES, _VALUES = [f"type{n}" for n in _STEPS], ("amber", "birch", "cedar", "delta", "ember")
_SURE = {"whole": 1} | dict.fromkeys(_STEPS.values(), 1)
TYPE_STAIRS = Scene(
    Dump(
        **{each: thing(each) for each in _TYPES},
        **{name: thing(name, kind=_TYPES[:size]) for size, name in _STEPS.items()},
        whole=thing("Alba", kind=_TYPES),
        last=thing("Alba", kind=_TYPES[-1]),
    ),
    [["Name"], ["Alba"], *([name] for name in _STEPS.values())],
    _SURE,
)
PROPERTY_STAIRS = Scene(
    Dump(
        **{name: thing(name, **{each: each for each in _VALUES[:size]}) for size, name in _STEPS.items()},
        whole=thing("Alba", **{each: each for each in _VALUES}),
        last=thing("Alba", ember="ember"),
    ),
    [["Name", *"ABCDE"], *([name, *_VALUES] for name in ("Alba", *_STEPS.values()))],
    _SURE,
)

# Three other rows agree in both columns. To those the prior adds one, of which 45% agree fully.
PEOPLE = Scene(
    GRAPH,
    """Name,Born,Country
    Ada Holt,1901-05-20,France
    Ben Lund,1912-06-21,Spain
    Cleo Wick,1923-07-22,Italy
    Dirk Ness,1934-08-23,Norway""",
    {"ada": 0.5, "other_ada": 0.5, "ben": 1, "cleo": 1, "dirk": 1},
    Country=PLACES,
)
M = (3 + 0.45) / (3 + 1)
SAME_DAY, SAME_COUNTRY = log(M / 0.0005), log(M / 0.05)
OTHER_DAY, OTHER_COUNTRY = -log(1 / (3 + 1)), -log(1 / (3 + 1 + 3))  # Countries start three rows ahead.
FOR, AGAINST = SAME_DAY + SAME_COUNTRY, OTHER_DAY + OTHER_COUNTRY
BIRTHS = Scene(
    GRAPH,
    "Name,Born\nAda Holt,1901-05-20\nBen Lund,1912-06-21\nCleo Wick,1923-07-22\nDirk Ness,1934-08-23",
    {"ada": 1, "ben": 1, "cleo": 1, "dirk": 1},
)
NEW_ALBA = Scene(GRAPH, "Name\nNew Alba", {"alba": 1})

CASES = {
    "cta_t1": [TYPE_STAIRS.gives(whole=5 / 5.5, last=1 / 5.5), TOWNS.gives(alba=2 / VOTES, alba_film=0)],
    "cta_t2": [TYPE_STAIRS.gives(whole=4 / 5.5, last=0)],
    "cta_t3": [TYPE_STAIRS.gives(whole=3 / 5.5, last=0)],
    "cta_t4": [TYPE_STAIRS.gives(whole=2 / 5.5, last=0)],
    "cta_t5": [TYPE_STAIRS.gives(whole=1 / 5.5, last=0)],
    # A relation's share is of all six entities.
    "cpa_t1": [PROPERTY_STAIRS.gives(whole=5 / 6, last=1 / 6), BIRTHS.gives(ada=3 / 4, other_ada=0)],
    "cpa_t2": [PROPERTY_STAIRS.gives(whole=4 / 6, last=0)],
    "cpa_t3": [PROPERTY_STAIRS.gives(whole=3 / 6, last=0)],
    "cpa_t4": [PROPERTY_STAIRS.gives(whole=2 / 6, last=0)],
    "cpa_t5": [PROPERTY_STAIRS.gives(whole=1 / 6, last=0)],
    # What the column has in common counts by the square of its votes: city 2, port 1, village 1.
    "column_type_recall": [TOWNS.gives(alba=(4 + 1) / (4 + 1 + 1), alba_film=0), ALONE.gives(alba=0)],
    "column_type_cover": [TOWNS.gives(alba=3 / 5.5, alba_film=0)],
    "column_class_best": [TOWNS.gives(alba=3 / VOTES, alba_film=0)],
    "column_class_recall": [TOWNS.gives(alba=(9 + 4 + 1) / (9 + 4 + 1 + 1), alba_film=0)],  # With settlement 3.
    "column_statement_best": [TOWNS.gives(alba=2 / VOTES, alba_film=0)],
    "column_property_mean": [PROPERTY_STAIRS.gives(whole=3 / 5.5, last=1 / 5.5)],
    "column_property_recall": [PROPERTY_STAIRS.gives(whole=1, last=1 / (25 + 16 + 9 + 4 + 1))],
    "column_description_best": [TOWNS.gives(alba=2 / VOTES, alba_film=0)],
    # Town 2, old 1, market 1, hamlet 1.
    "column_description_recall": [TOWNS.gives(alba=(4 + 1) / (4 + 1 + 1 + 1), alba_film=0)],
    "column_wording_best": [COUNTIES.gives(cook_county=2 / VOTES, old_cook_county=2 / VOTES, cook_islands=0)],
    "column_wording_mean": [COUNTIES.gives(cook_county=2 / VOTES, old_cook_county=1 / VOTES, cook_islands=0)],
    # A name that is not exact counts three quarters.
    "column_wording_cover": [COUNTIES.gives(cook_county=3 * 0.75 / 3.5, cook_islands=0)],
    "column_fit": [TOWNS.gives(alba_film=3 / VOTES), COUNTIES.gives(cook_islands=2 / VOTES), ALONE.gives(alba=0)],
    "left_in_mention": [NEW_ALBA.gives(alba=USUAL_RARITY), Scene(GRAPH, "Name\nOld Alba", {"alba": 1}).gives(alba=0)],
    "left_in_name": [COUNTIES.gives(cook_islands=USUAL_RARITY), NEW_ALBA.gives(alba=0)],
    "left_in_both": [
        Scene(GRAPH, "Name\nCook Counts Islands", {"cook_islands": 1}).gives(cook_islands=0),
        Scene(GRAPH, "Name\nCook Isle County", {"cook_county": 1}).gives(old_cook_county=USUAL_RARITY),
    ],
    # As if with ten more, whose names are exact.
    "column_habit": [COUNTIES.gives(cook_islands=2 / (3 + 10)), TOWNS.gives(alba=1), NEW_ALBA.gives(alba=0)],
    "column_place_best": [TOWNS.gives(alba=2 / VOTES, alba_film=0)],
    "column_mentions": [TOWNS.gives(alba=up_to(5, 100)), ALONE.gives(alba=0)],
    "column_found": [TOWNS.gives(alba=(3 + 6 * 3 / 4) / (5 + 6)), ALONE.gives(alba=3 / 4)],  # As if with six more.
    "column_repeats": [TOWNS.gives(alba=up_to(1 / 5, 20)), COUNTIES.gives(cook_county=0)],
    "column_record_gap": [
        TOWNS.gives(
            alba=up_to(5, 50) - (up_to(4, 50) + 2 * up_to(2, 50)) / 3,
            alba_film=up_to(1, 50) - (up_to(4, 50) + 2 * up_to(2, 50)) / 3,
        ),
        ALONE.gives(alba=0),
    ],
    "column_taken": [
        Scene(GRAPH, "Name\nDunmoore\nDunmore\nDunmorre", {"dunmore": 1}).gives(dunmore=up_to(2, 3)),
        Scene(GRAPH, "Name\nDunmore\nDunmoore", {"dunmore": 1}).gives(dunmore=0),
        COUNTIES.gives(cook_county=0),
    ],
    "column_mention_mean": [Scene(GRAPH, "Name\nAlba\nAlba", {"alba": (0.5, 1)}).gives(alba=0.75, alba_film=0)],
    "column_better_row": [
        Scene(GRAPH, "Name,People,Area\nAlba,,\nAlba,5400,310", {"alba": 1}).gives(alba=1, alba_film=0),
        Scene(GRAPH, "Name,People,Area\nAlba,5400,\nAlba,5400,310", {"alba": 1}).gives(alba=1 / 2),
        Scene(GRAPH, "Name,People,Area\nAlba,5400,310\nAlba,5400,", {"alba": 1}).gives(alba=0),
    ],
    # The table's shares are of all its votes, and one more: here of those for entities that lie anywhere.
    "table_place": [
        TOWNS.gives(alba=2 / (3.5 + 1), alba_film=0),
        Scene(GRAPH, "Name,To\nAlba,Corvo", {"corvo": 1}, To=NAMES).gives(alba=1 / (1 + 1)),
    ],
    "table_has_place": [ALONE.gives(alba=1, alba_film=0)],
    "table_topic": [
        TOWNS.gives(alba=sqrt(2 / (3.75 + 1)), alba_film=0),
        COUNTIES.gives(cook_county=sqrt(2 / (3 + 1)), cook_islands=0),
        Scene(GRAPH, "Name,To\nAlba,Corvo", {"corvo": 1}, To=NAMES).gives(alba=sqrt(1 / (1 + 1))),
    ],
    "weight_for": [PEOPLE.gives(ada=up_to(FOR, 30), other_ada=0, bare_ada=0)],
    "weight_against": [PEOPLE.gives(other_ada=up_to(AGAINST, 15), ada=0, bare_ada=0)],
    "weight_total": [PEOPLE.gives(ada=FOR / 10, other_ada=-AGAINST / 10, bare_ada=0)],
    "weight_lead": [
        BIRTHS.gives(ada=SAME_DAY / 10, other_ada=-(SAME_DAY + OTHER_DAY) / 10, bare_ada=-SAME_DAY / 10),
        PEOPLE.gives(ada=1, other_ada=-1),
    ],
    "weight_veto": [PEOPLE.gives(other_ada=OTHER_COUNTRY / 5, ada=0), BIRTHS.gives(other_ada=OTHER_DAY / 5)],
    "weight_other_place": [PEOPLE.gives(other_ada=OTHER_COUNTRY / 5, ada=0, bare_ada=0), BIRTHS.gives(other_ada=0)],
    "relation_agrees": [BIRTHS.gives(ada=up_to(sqrt(3 / 4), 4), other_ada=0)],  # By the root of its share.
    "relation_missed": [BIRTHS.gives(other_ada=3 / 4, bare_ada=3 / 4, ada=0), PROPERTY_STAIRS.gives(last=5 / 6)],
    # Six mentions more count, of which three are sure, and one of an inexact name.
    "column_sure": [TOWNS.gives(alba=(3 + 3) / (5 + 6)), ALONE.gives(alba=1 / 2)],
    "column_sure_inexact": [COUNTIES.gives(cook_county=sqrt((2 + 1) / (3 + 6))), TOWNS.gives(alba=1)],
    # No two of the list's names are near, so each typo has the lowest chance. Three other cells are inexact.
    "column_beyond_chance": [
        Scene(MILLS, "Name\nNorvax\nPelworth\nAldermor\nQuixhuzzy\nCorvane", {"norvex": 1}).gives(
            norvex=log((2 + 1) / (0.005 * 3 + 1)) / 3
        ),
        Scene(MILLS, "Name\nCorvane\nPelworth", {"corvane": 1}).gives(corvane=1),
        TOWNS.gives(alba=0),
    ],
    "column_pairing": [
        Scene(GRAPH, "Name\nCook Shire\nLake Shire\nKane County", {"lake_county": 1, "kane_county": 1}).gives(
            cook_county=sqrt(1 / 2.5), cook_islands=0
        )
    ],
    "column_chance_name": [
        Scene(GRAPH, "Name\nAlba Hansa\nBrenn Hansa\nCorvo", {"brenn": 1, "corvo": 1}, Name={"role": "text"}).gives(
            hansa=sqrt(1 / 2.5), alba=0
        )
    ],
    "rank_score": [TOWNS.gives(alba=0.5, alba_film=0.25)],
    # A thousandth on each side keeps them finite, and so within 7.
    "rank_log_odds": [
        TOWNS.gives(alba=0, alba_film=log(0.251 / 0.751) / 7),
        BIRTHS.gives(ada=log(1001) / 7, other_ada=-log(1001) / 7),
    ],
    "rank_top": [TOWNS.gives(alba_film=0.5), ALONE.gives(alba=0.25)],
    "rank_found": [TOWNS.gives(alba=0.75), ALONE.gives(alba=0.375)],
}


@pytest.mark.parametrize("feature", CASES)
def test_value(feature):
    check(feature, CASES[feature])


def test_every_feature_has_its_cases():
    assert set(CASES) == set(COLUMN_FEATURES.functions)
