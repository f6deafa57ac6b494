"""The match rule, with scores that the tests choose."""

import numpy as np
import pytest

from alligator_tasks.linking.decide.rule import Rule, Scores, decide, shares


@pytest.mark.parametrize(
    ("scores", "rule", "outcome"),
    [
        ((0.85, 0.1), Rule(0.85, None, 0.4, 5), "match"),
        ((0.8499, 0.1), Rule(0.85, None, 0.4, 5), "suggestion"),
        ((0.3999, 0.1), Rule(0.85, None, 0.4, 5), "none"),
        ((0.6, 0.1), Rule(0.85, 0.5, 0.4, 5), "match"),
        ((0.6, 0.2), Rule(0.85, 0.5, 0.4, 5), "suggestion"),
        ((0.3, 0.0), Rule(0.2, None, 0.4, 5), "none"),
    ],
)
def test_the_outcome_of_two_namesakes(against, scores, rule, outcome):
    linker = against([["id", "label"], ["a", "Aldermoor"], ["b", "Aldermoor"]])
    candidates = linker.candidates(*linker.read([["Name"], ["Aldermoor"]]))
    ((link,),) = (each.cells for each in decide(candidates, Scores.without_vetoes(np.array(scores)), rule, 1))
    assert (link.linked, link.match) == (outcome != "none", outcome == "match")


@pytest.mark.parametrize(("vetoed", "is_match"), [(0, False), (1, True)])
def test_a_vetoed_candidate_keeps_its_score_and_is_no_match_at_any_threshold(against, vetoed, is_match):
    linker = against([["id", "label"], ["a", "Aldermoor"], ["b", "Aldermoor"]])
    scores = Scores(np.array([0.99, 0.01]), np.arange(2) == vetoed, {vetoed: "Why"})
    (links,) = decide(linker.candidates(*linker.read([["Name"], ["Aldermoor"]])), scores, Rule(0.0, 0.0, 0.4, 0), 1)
    (link,) = links.cells
    assert (link.linked, link.match, link.choices[0].score, link.choices[vetoed].veto) == (True, is_match, 0.99, "Why")


def test_candidates_compete_with_each_other_and_with_none():
    assert shares(np.array([0, 1, 1]), np.zeros(3), 2).tolist() == [0.5, 0.3333, 0.3333]
