import numpy as np
import pytest

from alligator_tasks.linking.compare.parsed import PARSE, YEAR_STEP
from alligator_tasks.linking.compare.values import dates_agree, dates_within, numbers_agree, points_agree, texts_agree
from alligator_tasks.linking.text.folding import fold


def parse(value, step=1, key=0):
    return np.array([(0, 0, key, value, step, 0)], PARSE)


@pytest.mark.parametrize(("stated", "agrees"), [(1000, True), (1025, True), (1040, False), (960, False)])
def test_amounts_agree_within_three_percent(stated, agrees):
    assert (numbers_agree(parse(1000), parse(stated))[0] > 0) == agrees


def test_years_are_not_alike_for_being_close():
    assert [numbers_agree(parse(1990, YEAR_STEP), parse(each))[0] for each in (1990, 1991)] == [1, 0]


def test_a_degree_of_longitude_is_shorter_in_the_north():
    def one_apart(latitude):
        return points_agree(parse(latitude, key=0), parse(latitude, key=1_000_000))[0]

    assert one_apart(0) == 0
    assert one_apart(85) > 0.55


def test_a_day_and_a_month_may_be_swapped():
    swapped, other = (dates_agree(parse(19870901), parse(each))[0] for each in (19870109, 19870110))
    assert swapped > 0.55 > other


@pytest.mark.parametrize(
    ("one", "other", "agreement"),
    [
        ("+17735550147", "(773) 555-0147", 1),
        ("+44 20 7946 0018", "020 7946 0018", 1),
        ("+44 (0)20 7946 0018", "020-7946-0018", 1),
        ("0049 30 901820", "030 901820", 1),
        ("+17735550148", "(773) 555-0147", 0),
        ("12345", "2345", 0),
    ],
)
def test_a_phone_number_is_the_same_with_its_country_code(one, other, agreement):
    assert texts_agree([fold(one), fold(other)], [fold(other), fold(one)]).tolist() == [agreement] * 2


@pytest.mark.parametrize(
    ("date", "first", "last", "within"),
    [
        (20050607, 19990101, 20101231, True),
        (20110101, 19990101, 20101231, False),
        (19981231, 19990101, np.inf, False),
        (20250101, 19990101, np.inf, True),
        (19990000, 19990601, np.inf, True),
        (20101105, -np.inf, 20100000, True),
        (20101105, -np.inf, np.inf, False),
    ],
)
def test_a_date_within_a_period(date, first, last, within):
    assert (dates_within(*(np.array([each], float) for each in (date, first, last)))[0] > 0) == within
