"""How far decisions move the other cells, with scores that the tests choose."""

import numpy as np
import pytest

from alligator_tasks.linking.decide.adaptation import Reranked, adapted, learn
from alligator_tasks.linking.decide.rule import normalise
from tests.support.files import read_records, write_rows
from tests.support.world import words

NAMES = words(60)
SHIRES = ("Northshire", "Southshire")
DECIDED = 20  # Rows, of the first column.
SUGGESTED, MATCHED = 0.4, 0.85


def exact_pairs(linker, table):
    candidates = linker(table, target_columns={"NE": dict.fromkeys(table[0], "OTHER")}).candidates
    return candidates.of_pairs(candidates.feature("name_exact") > 0)


def after_adapting(candidates, log_odds, answers):
    """The one feature is the score itself, as the ranker's is among the reranker's."""
    pairs = Reranked(candidates, np.tanh(log_odds / 4)[:, None], log_odds, np.zeros(len(log_odds), bool))
    return normalise(candidates, adapted(pairs, learn(pairs, answers)))


@pytest.fixture
def teach(against):
    linker = against([["id", "label", "type"], *([name.lower(), name, "village"] for name in NAMES)])
    candidates = exact_pairs(linker, [["From", "To"], *zip(NAMES, NAMES[1:] + NAMES[:1], strict=True)])
    cells, cell = candidates.cells, candidates.pair_cell
    row, column = cells.row[cell], cells.column_number[cells.column[cell]]

    def scores_after(right, decided, rest):
        """Of the first column's next two rows, and of the second column's. The other rows are like the second."""
        scores = np.array([decided] * DECIDED + [rest[0]] + [rest[1]] * (len(NAMES) - DECIDED - 1))[row]
        examples = np.flatnonzero((row < DECIDED) & (column == 0))
        answers = {int(cell[at]): NAMES[row[at]].lower() * right for at in examples}
        after = after_adapting(candidates, np.log(scores / (1 - scores)), answers)
        return [after[column == each][DECIDED : DECIDED + 2].tolist() for each in (0, 1)]

    return scores_after


def test_wrong_suggestions_withdraw_their_like_but_leave_the_matches(teach):
    (weak, sure), _ = teach(right=False, decided=0.5, rest=[0.5, 0.99])
    assert weak < SUGGESTED and sure > MATCHED


def test_right_suggestions_make_matches_of_their_like(teach):
    (like, sure), _ = teach(right=True, decided=0.6, rest=[0.6, 0.99])
    assert MATCHED < like < sure


def test_wrong_matches_make_the_other_matches_less_sure(teach):
    (like, _), _ = teach(right=False, decided=0.9, rest=[0.9, 0.999])
    assert like < MATCHED


def test_one_none_for_a_certain_match_leaves_the_other_matches_of_a_short_table(against):
    linker = against([["id", "label"], *([name.lower(), name] for name in NAMES)])
    candidates = exact_pairs(linker, [["Name"], *zip(NAMES[:3])])
    log_odds = np.array([8.0, 4.0, 4.0])
    features = np.ones((3, 40))  # The networks have many, in which exact names are alike.
    pairs = Reranked(candidates, features, log_odds, np.zeros(3, bool))
    after = normalise(candidates, adapted(pairs, learn(pairs, {int(candidates.pair_cell[0]): ""})))
    assert (after[1:] > MATCHED).all()


def test_decisions_stay_in_their_column(teach):
    assert teach(right=False, decided=0.5, rest=[0.5, 0.8])[1] == [0.5, 0.8]


@pytest.mark.parametrize("shire", SHIRES)
def test_namesakes_of_one_class_are_told_apart_by_their_descriptions(against, shire):
    villages = ([f"{each}-{name}", name, "village", f"village in {each}"] for name in NAMES for each in SHIRES)
    candidates = exact_pairs(against([["id", "label", "type", "description"], *villages]), [["Name"], *zip(NAMES)])
    cell = candidates.pair_cell
    answers = {int(at): f"{shire}-{NAMES[row]}" for at in cell if (row := candidates.cells.row[at]) < DECIDED}
    after = after_adapting(candidates, np.zeros(len(cell)), answers)
    linked = [candidates.entities[hit].id for hit in candidates.pair_hit[after >= SUGGESTED]]
    assert linked == [f"{shire}-{name}" for name in NAMES]


def test_decided_cells_teach_the_tables_words_as_sure_ones_do(link_files, tmp_path):
    graph = write_rows(tmp_path / "list.csv", [["id", "label"], *([name, f"{name} Road Clinic"] for name in NAMES)])
    forms = ["{} Road Annex"] * 4 + ["{} Road Clinic"] * (len(NAMES) - 4)
    table = write_rows(tmp_path / "t.csv", [["Name"], *zip(map(str.format, forms, NAMES))])

    def fourth(answers):
        output = link_files(table, graph=graph, corrections=write_rows(tmp_path / "fixes.csv", answers))
        return read_records(output / "t.csv")[3]["Name_match"]

    header = ["column", "value", "id"]
    assert fourth([header, *(["Name", f"{name} Road Annex", "none"] for name in NAMES[:3])]) == "false"
    assert fourth([header, *(["Name", f"{name} Road Annex", name] for name in NAMES[:3])]) == "true"
