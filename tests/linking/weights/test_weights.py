"""Fellegi and Sunter's weights, as a table teaches them. The ranker's scores are given, so no model has a say."""

import numpy as np
import pytest

from alligator_tasks.linking.weights.fellegi_sunter import Relations, Weighing
from alligator_tasks.linking.weights.votes import count_votes
from tests.support.world import words

NAMES = words(30)
GRAPH = [["id", "label", "born", "team"]]
GRAPH += [[name, name, f"{1900 + n}-05-20", "Rovers" if n % 10 else f"Team {name}"] for n, name in enumerate(NAMES)]
GRAPH[-1][2] = ""
BORN = [row[2] or "1999-01-30" for row in GRAPH[1:]]
WRONG = [f"{1700 + n}-11-13" for n in range(len(NAMES))]


@pytest.fixture
def weigh(against):
    """For each row, what the other column weighs for and against the entity of that name."""
    linker = against(GRAPH)

    def run(values):
        rows = [["Name", "Other"], *zip(NAMES, values, strict=False)]
        candidates = linker.candidates(*linker.read(rows, target_columns={"NE": {"Name": "OTHER"}}))
        row = candidates.cells.row[candidates.pair_cell]
        right = np.array([candidates.entities[hit].id for hit in candidates.pair_hit]) == np.array(NAMES)[row]
        scores = right.astype(float)
        pair, _, *weights = Weighing(candidates, scores, Relations(count_votes(candidates, scores))).by_column
        return [np.bincount(row[pair], each * right[pair], len(values)) for each in weights]

    return run


def test_an_agreement_weighs_for_a_contradiction_against_and_a_missing_value_neither(weigh):
    support, against = weigh([WRONG[0], "", *BORN[2:]])
    assert (support > 0).tolist() == [False, False, *[True] * 27, False]
    assert (against > 0).tolist() == [True, *[False] * 29]


def test_a_contradiction_weighs_by_how_reliable_its_column_is(weigh):
    reliable, doubtful, unrelated = (weigh(WRONG[:wrong] + BORN[wrong:])[1][0] for wrong in (1, 15, 30))
    assert reliable > np.log(10) > np.log(3) > doubtful > unrelated == 0


def test_a_longer_table_is_surer_of_its_columns(weigh):
    short, long = (weigh([WRONG[0], *BORN[1:size]]) for size in (3, 25))
    assert 0 < short[1][0] < long[1][0]
    assert 0 < short[0][1] < long[0][1]


def test_a_value_that_most_rows_share_says_next_to_nothing(weigh):
    support, _ = weigh([row[3] for row in GRAPH[1:]])
    assert support[1] < 0.5 < 3 < support[0]


def test_a_rows_agreement_counts_for_the_other_rows_alone(weigh):
    against = weigh(BORN[:1] + WRONG[1:])[1]
    assert against[1] > 0
    assert weigh(BORN[:1])[0][0] == pytest.approx(weigh(BORN[:1] + [""] * 29)[0][0])
    assert weigh(BORN[:1] + WRONG[1:])[0][0] < weigh(BORN[:1])[0][0] < weigh(BORN[:2])[0][0]
