"""What the cascade makes of a calibration sample, with scores that the tests choose."""

import numpy as np
import pytest

from alligator_tasks.cascade import precedents
from alligator_tasks.cascade.blocking import block
from alligator_tasks.cascade.levels import Scales
from alligator_tasks.linking.decide.rule import Scores
from alligator_tasks.scoring.linker import Ranked, rule_of
from alligator_tasks.settings import Settings
from tests.support.world import words

NAMES, STREETS = words(400), [f"{each} Street" for each in words(400, 1)]
ROWS = [list(each) for each in zip(NAMES, STREETS, strict=True)]
RULE = rule_of(Settings())


@pytest.fixture
def settled(against):
    """Which rows are settled, after a sample in which `score` gives each candidate's by its row and its id."""

    def settle(listed, sample, score, rows):
        linker = against([["id", "label", "street"], *([f"e{at}", *each] for at, each in enumerate(listed))])
        hint = {"target_columns": {"NE": {"name": "OTHER"}}}
        table, sampled = linker.read([["name", "street"], *sample], **hint)
        found = linker.candidates(table, sampled)
        pairs = zip(found.cells.row[found.pair_cell].tolist(), found.pair_hit.tolist(), strict=True)
        scores = np.array([score(row, found.entities[hit].id) for row, hit in pairs])
        scales = Scales.of(Ranked(found, scores).own_knowledge.frequencies.relations, np.array([]))

        def blocked(own):
            return block(linker.retriever, [(table, own)], scales.properties)

        cascade = precedents.learn(
            [precedents.Scored.of(found, Scores.without_vetoes(scores), blocked(sampled))], scales, RULE
        )
        asked = blocked(linker.read([["name", "street"], *rows], **hint)[1])
        return precedents.settle(asked, cascade, RULE, np.array([True, False, False, False])).rows.tolist()

    return settle


def own_entity(row, entity):
    return 0.999 * (entity == f"e{row}")


def test_a_contradiction_is_worse_than_a_blank(settled):
    sample = [[name, street * (at % 2)] for at, (name, street) in enumerate(ROWS[:300])]
    rows = [ROWS[350], [NAMES[351], ""], [NAMES[352], "Quux Wharf"]]
    assert settled(ROWS, sample, own_entity, rows) == [True, True, False]


def test_a_mention_that_the_networks_did_not_match_is_never_settled_by_its_likes(settled):
    def score(row, entity):
        return own_entity(row, entity) * (0.8 if row == 7 else 1)

    assert settled(ROWS, ROWS, score, ROWS[6:9]) == [True, False, True]


def test_a_mention_that_the_networks_linked_is_never_settled_as_not_found(settled):
    moved = [
        [name, f"{street} {at}x Wharf"] for at, (name, street) in enumerate(zip(NAMES, words(400, 2), strict=True))
    ]

    def score(row, entity):
        return own_entity(row, entity) if row < 200 else 0.5 * (row == 307 and entity == "e307")

    assert settled(ROWS, [*ROWS[:200], *moved[200:]], score, moved[306:309]) == [True, False, True]


def test_a_name_that_the_list_lacks_is_never_settled_as_not_found(settled):
    """A search finds names that blocking does not, such as one whose words are turned round."""
    strangers = [[f"Zq{at}x", ""] for at in range(300)]
    assert settled(ROWS, [*ROWS[:200], *strangers], own_entity, [ROWS[300], ["Zq7x", ""]]) == [True, False]


def test_a_number_that_folding_hides_is_not_settled(settled):
    hoses = [[f"{name} 25mm", street] for name, street in ROWS]
    rows = [hoses[350], [hoses[351][0].replace("25", "2.5"), STREETS[351]]]
    assert settled(hoses, hoses[:300], own_entity, rows) == [True, False]


def test_between_level_namesakes_other_names_are_no_precedents(settled):
    sample, rows = [[name, ""] for name in NAMES[:30]] * 10, [[NAMES[5], ""], [NAMES[50], ""]]
    namesakes = [[name, f"Old {street}"] for name, street in ROWS]
    assert settled(ROWS + namesakes, sample, lambda row, entity: 0.999, rows) == [True, False]


def test_a_typo_is_settled_unless_another_name_is_as_near(settled):
    long = [f"{name}ington" for name in NAMES]
    rivals = [f"{name}ingworth" for name in NAMES] + [f"{NAMES[351]}ingtan"]
    misspelt = [[f"{name}ingtin", ""] for name in NAMES]
    listed = [[name, ""] for name in long + rivals]
    assert settled(listed, misspelt[:300], own_entity, misspelt[350:352]) == [True, False]


@pytest.mark.parametrize(("score", "is_settled"), [(0.97, True), (0.91, False)])
def test_precedents_that_score_near_the_threshold_settle_nothing(settled, score, is_settled):
    assert settled(ROWS, ROWS[:300], lambda row, entity: score * (entity == f"e{row}"), [ROWS[350]]) == [is_settled]
