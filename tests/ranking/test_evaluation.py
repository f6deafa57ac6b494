import json

import pytest

from alligator_tasks.cli import main
from alligator_tasks.errors import AlligatorError
from alligator_tasks.evaluation.scores import Judged, calibration_error, score_submission
from alligator_tasks.tables.semtab import ENTITY_PREFIX
from tests.support.files import read_records, read_rows, write_rows
from tests.support.gold import gold_set


def test_the_semtab_pipeline_answers_its_targets_and_no_others(link_files, tmp_path):
    gold = gold_set(tmp_path / "gold")
    output = link_files(gold, pipeline="semtab")
    for task in ("cea", "cta", "cpa"):
        assert read_rows(output / f"{task}.csv") == read_rows(gold / f"gt/{task}_gt.csv")


def test_accuracy_is_measured_without_the_answers(tmp_path, lamapi, capsys):
    gold = gold_set(tmp_path / "gold")
    # An answer that the graph has, but that no search for the cell can find.
    write_rows(gold / "gt/cea_gt.csv", [["films", 1, 0, ENTITY_PREFIX + "Q994"], ["films", 6, 0, "Q163038"]])
    assert main(["evaluate", str(gold), "--graph", lamapi.url, "--report", str(tmp_path / "report")]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["cea"]["recall"] == 0.5
    assert "Q994" not in repr(lamapi.requests)
    (error,) = read_records(tmp_path / "report/errors.csv")
    assert (error["cell"], error["error"], error["truth"]) == ("Titanic", "wrong entity", "Q994")
    assert "data:image/png" in (tmp_path / "report/report.html").read_text()


def test_scoring_rules(tmp_path):
    gold, submission = tmp_path / "gold", tmp_path / "submission"
    write_rows(gold / "gt/cea_gt.csv", [["t", 1, 0, "Q1 Q2"], ["t", 2, 0, "NIL"], ["t", 3, 0, "Q3"], ["t", 4, 0, "Q4"]])
    write_rows(submission / "cea.csv", [["t", 1, 0, "q2"], ["t", 2, 0, "Q9"], ["t", 3, 0, "NIL"], ["t", 9, 0, "Q1"]])
    write_rows(gold / "gt/cta_gt.csv", [["t", 0, "Q10"], ["t", 1, "Q10"]])
    write_rows(submission / "cta.csv", [["t", 0, "Q11"], ["t", 1, "Q12"]])
    (gold / "gt/cta_gt_ancestor.json").write_text(json.dumps({"Q10": {"Q11": "2"}}))
    (gold / "gt/cta_gt_descendent.json").write_text(json.dumps({"Q10": {"Q12": "1"}}))
    assert score_submission(gold, submission) == {
        "cea": {"f1": 0.4, "precision": 0.5, "recall": 0.333},
        "cta": {"f1": 0.67, "precision": 0.67, "recall": 0.67},
    }
    write_rows(submission / "cea.csv", [["t", 1, 0, "Q1"], ["t", 1, 0, "Q2"]])
    with pytest.raises(AlligatorError, match="second answer"):
        score_submission(gold, submission)


def test_calibration_error_is_the_gap_between_score_and_share_right():
    def cells(score, right, wrong):
        return [Judged("t", 1, 0, "", ["Q1"], best, "", score, True, False) for best in ["Q1"] * right + ["Q2"] * wrong]

    assert calibration_error(cells(0.75, 3, 1)) == 0
    assert calibration_error(cells(0.75, 3, 1) + cells(1.0, 2, 2)) == 0.25
