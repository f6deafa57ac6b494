import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.audit.estimates import MEASURES, Verdict, estimate, tallied
from alligator_tasks.audit.sample import allotted, sampled
from alligator_tasks.linking.links import OUTCOMES

PRECISION, RECALL, *_ = MEASURES.values()


def cells(*sizes):
    return dict(zip(OUTCOMES, sizes, strict=True))


def test_a_hundred_right_matches_of_very_many_give_clopper_and_pearsons_bound():
    found = estimate(PRECISION, cells(0, 0, 10**6), tallied([("matched", Verdict.RIGHT)] * 100))
    assert (found.value, found.high) == (1, 1) and found.low == pytest.approx(0.025 ** (1 / 100), abs=0.003)


def test_a_whole_table_leaves_no_doubt_but_what_nobody_could_tell():
    answers = [("matched", Verdict.RIGHT)] * 6 + [("matched", Verdict.ABSENT), ("not_found", Verdict.OTHER)] * 2
    assert estimate(PRECISION, cells(2, 0, 8), tallied(answers)) == (0.75, 0.75, 0.75)
    assert estimate(RECALL, cells(2, 0, 8), tallied(answers)) == (0.75, 0.75, 0.75)
    assert estimate(PRECISION, cells(2, 0, 10), tallied(answers + [("matched", Verdict.UNSURE)] * 2)) == (
        0.75,
        0.6,
        0.8,
    )


def test_nothing_is_said_of_what_has_no_answers_or_no_cells():
    counts = tallied([("matched", Verdict.RIGHT)])
    assert estimate(RECALL, cells(5, 0, 5), counts).value is None
    assert estimate(PRECISION, cells(5, 0, 0), tallied([])) is None


@given(st.tuples(*[st.integers(0, 300)] * 3), st.integers(1, 400))
def test_a_sample_has_its_size_and_every_outcome(sizes, size):
    shares = allotted(cells(*sizes), size)
    assert sum(shares.values()) == min(size, sum(sizes))
    assert all(min(own, size // 4) <= shares[name] <= own for name, own in cells(*sizes).items())


@pytest.mark.parametrize("wrong", [0.01, 0.3])
def test_the_intervals_cover_the_truth_and_are_not_vacuous(wrong):
    random = np.random.default_rng(0)
    outcomes = random.choice(3, 3000, p=[0.2, 0.1, 0.7])
    chances = [[0, 0.15, 0.85], [0.6, 0.2, 0.2], [1 - wrong, wrong / 2, wrong / 2]]
    verdicts = np.array([random.choice(3, p=chances[each]) for each in outcomes])
    right = ((outcomes == 2) & (verdicts == 0)).sum()
    for measure, truth in ((PRECISION, right / (outcomes == 2).sum()), (RECALL, right / (verdicts < 2).sum())):
        samples = (sampled(outcomes, 200, seed) for seed in range(100))
        tallies = (tallied((OUTCOMES[outcomes[at]], verdicts[at]) for at in own) for own in samples)
        found = [estimate(measure, cells(*np.bincount(outcomes)), each) for each in tallies]
        assert sum(each.low <= truth <= each.high for each in found) >= 92
        assert np.mean([each.high - each.low for each in found]) < 0.22
