import pytest

from alligator_tasks.linking.table import COUNTRY_CODES
from alligator_tasks.linking.text.places import codes_of, names_of, places_in, places_in_qualifier, places_named


@pytest.mark.parametrize(
    ("text", "codes", "places"),
    [
        ("GA", "", ()),
        ("GA", "US", ("US-GA",)),
        ("ga", COUNTRY_CODES, ("GA",)),
        ("DEU", COUNTRY_CODES, ("DE",)),
        ("UK", COUNTRY_CODES, ("GB",)),
        ("CH-ZH", "", ("CH-ZH",)),
        ("Allemagne", "", ("DE",)),
        ("Ivory Coast", "", ("CI",)),
        ("Georgia", "", ("GE", "US-GA")),
        ("Atlantis", "", ()),
    ],
)
def test_what_a_cell_may_mean(text, codes, places):
    assert places_named(text, codes) == places


def test_the_usual_name_comes_first():
    assert [names_of(each)[0] for each in ("US", "RU", "KR", "US-TX")] == [
        "United States",
        "Russia",
        "South Korea",
        "Texas",
    ]


def test_places_beside_a_name_and_in_a_description():
    assert places_in_qualifier(" TX") == ("US-TX",)
    assert places_in("city in Arkansas, United States") == ("US-AR", "US")
    assert places_in("Chad") == ()


@pytest.mark.parametrize(
    ("header", "values", "codes"),
    [
        ("x", "TX OH OR ME UT NA", "US"),
        ("x", "ZH BE GE VD TI UR", "CH"),
        ("x", "FR DE IT ES NA", ""),
        ("x", "FR DE IT ES JP NA", COUNTRY_CODES),
        ("x", "FRA DEU", COUNTRY_CODES),
        ("State", "CA DE", "US"),
        ("Country", "CA DE", COUNTRY_CODES),
        ("Size", "SM MD", ""),
        ("State", "Texas Ohio", ""),
    ],
)
def test_whose_codes_a_column_holds(header, values, codes):
    assert codes_of(header, values.split()) == codes
