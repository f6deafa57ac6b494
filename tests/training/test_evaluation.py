import json

import pytest

from alligator_tasks.cli import main
from alligator_tasks.errors import AlligatorError
from alligator_tasks.tables.semtab import ENTITY_PREFIX
from alligator_tasks.training.evaluation.scores import Judged, calibration_error, score_submission
from benchmarks.accuracy import overall, shortfalls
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


def answered(folder, gold, options=""):
    """Against a list of its own."""
    names = ["Aldermoor", "Brackenfield", "Corvane", "Dunwater"]
    write_rows(folder / "graph.csv", [["id", "label"], *([name[0].lower(), name] for name in names)])
    cells = ["Aldermoor", "Brackenfield; Corvane", "Dunwater", "Zyx Quuq", "Corvane; Dunwater"]
    write_rows(folder / "table.csv", [["Town"], *([cell] for cell in cells)])
    write_rows(folder / "gold.csv", [["row", "column", "id", "match"], *gold])
    (folder / "options.txt").write_text(options)
    return folder


def test_answered_tables_are_scored_as_their_output_reads(tmp_path, capsys, store):
    right = [[0, "Town", "x a", "true"], [1, "Town", "b|c", ""], [3, "Town", "", ""]]
    answered(tmp_path / "gold/towns/right", right)
    answered(tmp_path / "gold/towns/wrong", [[0, "Town", "a", ""], [2, "Town", "", ""], [3, "Town", "d", ""]])
    answered(tmp_path / "gold/unread", right, """--target-columns '{"IGNORED": ["Town"]}'""")
    assert main(["evaluate", str(tmp_path / "gold"), "--match-threshold", "0.4", "--report", str(tmp_path)]) == 0
    towns, unread = map(json.loads, capsys.readouterr().out.splitlines()[:2])
    assert towns["id"] == towns["match"] == {"f1": 0.75, "precision": 0.75, "recall": 0.75}
    assert (towns["set"], towns["wrong_matches"], towns["failed"]) == ("towns", 1, 2)
    assert (unread["id"]["f1"], unread["match"]["precision"], unread["failed"]) == (0, 1, 2)
    assert [each["cell"] for each in read_records(tmp_path / "errors.csv")][:2] == ["Dunwater", "Zyx Quuq"]
    assert store.db.tables.ids() == []


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ([[5, "Town", "a", ""]], "", "names row 5, but the table has 5 rows"),
        ([["first", "Town", "a", ""]], "", 'a row is a number from 0, not "first"'),
        ([[0, "City", "a", ""]], "", 'no column "City"; its columns are Town'),
        ([[0, "Town", "a", ""], [0, "Town", "b", ""]], "", "a second answer for row 0"),
        ([], "--output elsewhere", "has --output, but takes only --target-columns"),
    ],
)
def test_faulty_gold_is_refused(tmp_path, caplog, gold, options, message):
    assert main(["evaluate", str(answered(tmp_path, gold, options))]) == 1
    assert message in caplog.text


def test_the_accuracy_check_names_each_figure_beyond_its_limit():
    sets = {"a": {"f1": 0.5, "calibration": 0.06, "wrong": 2}, "b": {"f1": 0.9, "calibration": 0.05, "wrong": 1}}
    sets["all"] = overall("field", sets)
    assert sets["all"] == {"f1": 0.7, "wrong": 3, "calibration": 0.055}
    limits = {"all": {"f1": 0.71, "recall": 0.1}, "each": {"f1": 0.9, "calibration": 0.05}, "a": {"f1": 0.5}}
    assert list(shortfalls(limits, sets)) == [
        "a: calibration is 0.06, and should be 0.05 or better",
        "all: f1 is 0.7, and should be 0.71 or better",
        "all: recall was not measured",
    ]
