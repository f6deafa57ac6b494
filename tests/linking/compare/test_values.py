import numpy as np
import pytest

from alligator_tasks.linking.compare.parsed import PARSE, YEAR_STEP
from alligator_tasks.linking.compare.values import numbers_agree, points_agree
from alligator_tasks.linking.compare.words import align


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


def test_a_number_is_no_typo_of_another():
    ours, _ = align(["corvane", "20150"], ["corvana", "20151"], None)
    assert (ours.met > 0).tolist() == [True, False]
