"""How far feedback goes, with scores that the tests choose."""

import numpy as np
import pytest

from alligator_tasks.linking.decide.feedback import adapted, learn
from alligator_tasks.linking.decide.rule import Rule, Scores
from tests.support.linker import Linker, index_of

RULE = Rule(match_threshold=0.85, match_margin_delta=None, raw_min_confidence=0.4, max_candidates_in_result=5)
NAMES = ["Aldersey", "Bramwick", "Corvath", "Dunmarrow", "Elsgarth", "Fenholt", "Garrowby", "Hexley", "Ivermoor"]
SHIRES = ("Northshire", "Southshire")
DECIDED = 7  # Rows, of the first column.


def after_feedback(candidates, values, answers):
    scores = Scores.without_vetoes(values)
    return adapted(candidates, scores, learn(candidates, scores, answers, RULE), RULE).values


@pytest.fixture(scope="module")
def teach(tmp_path_factory):
    graph = [["id", "label", "type"], *([name.lower(), name, "village"] for name in NAMES)]
    linker = Linker(index_of(tmp_path_factory.mktemp("villages"), graph))
    table = [["From", "To"], *zip(NAMES, NAMES[1:] + NAMES[:1], strict=True)]
    candidates = linker(table, target_columns={"NE": {"0": "OTHER", "1": "OTHER"}}).candidates
    linker.close()
    candidates = candidates.of_pairs(candidates.feature("name_exact") > 0)
    cells, cell = candidates.cells, candidates.pair_cell
    row, column = cells.row[cell], cells.column_number[cells.column[cell]]

    def scores_after(right, decided, rest):
        """Of the first column's other rows, and of the second column."""
        scores = np.array([decided] * DECIDED + rest)[row]
        examples = np.flatnonzero((row < DECIDED) & (column == 0))
        answers = {int(cell[at]): NAMES[row[at]].lower() * right for at in examples}
        after = after_feedback(candidates, scores, answers)
        return after[column == 0][DECIDED:].tolist(), after[column == 1][DECIDED:].tolist()

    return scores_after


def test_wrong_weak_suggestions_withdraw_their_like_but_not_a_far_stronger_one(teach):
    (weak, strong), _ = teach(right=False, decided=0.5, rest=[0.5, 0.8])
    assert weak < 0.2 and RULE.raw_min_confidence < strong < 0.8


def test_wrong_strong_suggestions_withdraw_a_strong_one(teach):
    assert max(teach(right=False, decided=0.8, rest=[0.5, 0.8])[0]) < RULE.raw_min_confidence


def test_right_candidates_raise_their_like_short_of_a_match(teach):
    (weak, strong), _ = teach(right=True, decided=0.3, rest=[0.3, 0.8])
    assert RULE.raw_min_confidence < weak <= strong < RULE.match_threshold


def test_feedback_stays_in_its_column(teach):
    assert teach(right=False, decided=0.5, rest=[0.5, 0.8])[1] == [0.5, 0.8]


def test_decided_matches_teach_nothing(teach):
    assert teach(right=False, decided=0.95, rest=[0.5, 0.8])[0] == [0.5, 0.8]


@pytest.mark.parametrize("shire", SHIRES)
def test_namesakes_of_one_class_are_told_apart_by_their_descriptions(tmp_path, shire):
    villages = ([f"{each}-{name}", name, "village", f"village in {each}"] for name in NAMES for each in SHIRES)
    linker = Linker(index_of(tmp_path, [["id", "label", "type", "description"], *villages]))
    candidates = linker([["Name"], *zip(NAMES)], target_columns={"NE": {"0": "OTHER"}}).candidates
    linker.close()
    candidates = candidates.of_pairs(candidates.feature("name_exact") > 0)
    cell, scores = candidates.pair_cell, np.full(len(candidates.pair_cell), 0.35)
    answers = {int(at): f"{shire}-{NAMES[row]}" for at in cell if (row := candidates.cells.row[at]) < DECIDED}
    after = after_feedback(candidates, scores, answers)
    linked = [candidates.entities[hit].id for hit in candidates.pair_hit[after >= RULE.raw_min_confidence]]
    assert linked == [f"{shire}-{name}" for name in NAMES]
