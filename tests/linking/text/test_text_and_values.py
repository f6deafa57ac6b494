import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.text import folding
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.forms import CODES, NAMES, PROSE, form_of
from alligator_tasks.linking.text.mentions import read_mention
from alligator_tasks.linking.text.values import read_angle, read_values
from scripts import month_names


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Amélie", "AMELIE"),
        ("Łódź", "Lodz"),
        ("J. K. Rowling", "J.K. Rowling"),
        ("Withnail & I", "Withnail and I"),
        ("Star Wars – Episode IV", "star wars: episode 4"),
        ("Saint Louis", "St. Louis"),
        ("O’Hare", "O'Hare"),
    ],
)
def test_spellings_of_one_name_fold_alike(one, other):
    assert compact(fold(one)) == compact(fold(other))


def test_other_scripts_keep_their_letters():
    assert fold("किला") != fold("कला")
    assert fold("東京") == "東京"


@given(st.text())
def test_any_text_folds_to_single_spaced_words_and_can_be_read(text):
    assert fold(text) == " ".join(fold(text).split())
    assert bool(read_mention(text).text) <= bool(text.strip())
    assert all(abs(number) < float("inf") for number, _ in read_values(text).numbers)


@given(st.integers(-(10**9), 10**9), st.integers(0, 99), st.sampled_from([",.", ".,", " ,", "'."]))
def test_every_way_of_grouping_a_number_has_its_value_among_the_readings(whole, cents, marks):
    text = f"{whole:,}.{cents:02}".translate(str.maketrans(",.", marks))
    assert float(f"{whole}.{cents:02}") in [number for number, _ in read_values(text).numbers]


@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2100, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%Y年%m月%d日", "%b %d, %Y", "%Y-%m-%dT10:00:00Z"]
    ),
)
def test_every_spelling_of_a_date_has_its_value_among_the_readings(date, spelling):
    values = read_values(date.strftime(spelling))
    assert values.is_date
    assert date.year * 10000 + date.month * 100 + date.day in values.dates


@pytest.mark.parametrize(
    ("cell", "header", "value"),
    [
        ("1.2 million", "", 1.2e6),
        ("$5,845", "", 5845),
        ("3 km", "", 3000),
        ("2", "Area (km²)", 2e6),
        ("1e5", "", 1e5),
        ("１，２５０．５", "", 1250.5),
        ("(1’234)", "", -1234),
    ],
)
def test_units_and_multipliers_are_applied(cell, header, value):
    assert pytest.approx(value) in [number for number, _ in read_values(cell, header).numbers]


def test_coordinates_in_degrees_and_minutes():
    assert read_values("48°51′N 2°21′W").point == pytest.approx((48.85, -2.35))


@pytest.mark.parametrize(
    ("sample", "form"),
    [
        (["1,200", "35.5", "7 km"], "NUMBER"),
        (["1994", "2001", "3 May 1970"], "DATETIME"),
        (["AB-1234", "tt0111161", "X9"], CODES),
        (["https://example.org/a", "a@example.org"], CODES),
        (["yes", "no"], "STRING"),
        (["Two men bond over a number of years and find solace through decency"], PROSE),
        (["Alien", "1917", "Up", "東京"], NAMES),
    ],
)
def test_columns_that_are_not_names_are_told_by_their_form(sample, form):
    assert form_of(sample) == form


@pytest.mark.parametrize("cell", ["16 août 1954", "16. August 1954", "16 de agosto de 1954", "19540816", "16/8/54"])
def test_dates_as_other_countries_write_them(cell):
    assert 19540816 in read_values(cell).dates


@given(st.integers(0, 89), st.integers(1, 59), st.integers(0, 59))
def test_a_minus_sign_holds_for_the_minutes_and_seconds_too(degrees, minutes, seconds):
    expected = pytest.approx(-(degrees + minutes / 60 + seconds / 3600))
    angle = f"{degrees}°{minutes}'{seconds}\""
    assert [read_angle(each) for each in (f"-{angle}", f"{angle} S", f"W {angle}")] == [expected] * 3
    assert read_values(f"-{angle}, -{angle}").point == (expected, expected)


@pytest.mark.parametrize(
    ("cell", "angle"),
    [
        ("48,85", 48.85),
        ("−33.5", -33.5),
        ("33° 30′ 0″ N", 33.5),
        ("33°30'36''S", -33.51),
        ("13°24' E", 13.4),
        ("n/a", None),
    ],
)
def test_angles(cell, angle):
    assert read_angle(cell) == pytest.approx(angle)


@pytest.mark.parametrize(
    ("cell", "point"),
    [
        ("POINT (2.35 48.85)", (48.85, 2.35)),
        ("SRID=4326;Point(-70.6 -33.4)", (-33.4, -70.6)),
        ("(48.85, 2.35)", (48.85, 2.35)),
        ("POINT (0 0)", None),
        ("POINT (2.35 148.85)", None),
    ],
)
def test_points(cell, point):
    assert read_values(cell).point == point


@pytest.mark.parametrize(
    ("cell", "date"),
    [
        ("384 BC", -3840000),
        ("c. 384 B.C.E.", -3840000),
        ("384 av. J.-C.", -3840000),
        ("AD 79", 790000),
        ("-0044-03-15", -440000 + 315),
        ("15 March 44 BC", -440000),
    ],
)
def test_dates_with_an_era(cell, date):
    assert read_values(cell).is_date
    assert date in read_values(cell).dates


def test_what_is_memoized_is_bounded(monkeypatch):
    monkeypatch.setattr(folding, "_MOST_TEXTS", 2)
    asked, long = [], "x" * 1000
    upper = folding.memoized(lambda text: asked.append(text) or text.upper())
    texts = ["a", "a", long, long, "b", "a", "c", "a"]
    assert list(map(upper, texts)) == [each.upper() for each in texts]
    assert asked == ["a", long, long, "b", "c", "a"]


@pytest.mark.parametrize("cell", ["16 sierpnia 1954", "16 sie 1954", "16 августа 1954 г.", "16 Ağustos 1954"])
def test_a_date_keeps_its_day_in_the_languages_of_the_cldr(cell):
    assert (read_values(cell).dates, read_values(cell).is_date) == ((19540816,), True)


def test_the_month_names_are_babels():
    assert month_names.FILE.read_text(encoding="utf-8") == month_names.text(), "Run `make format`"
