"""An audit from the command to its report, and scoring a delivered file."""

import hashlib
import json

import pytest

from alligator_tasks import __version__, cli
from tests.support.files import read_records, write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS
from tests.web.client import Table

ROWS = [*ORDERS, ["7006", "<script>Pellworth</script>", "Bremen"]]
TRUTH = ["V-001", "V-003", "V-005", "V-006", "", "V-004"]  # The second is not what the linker says.


@pytest.fixture
def audited(start, link_files, tmp_path):
    graph = write_rows(tmp_path / "vendors.csv", VENDORS)
    output = link_files(write_rows(tmp_path / "orders.csv", ROWS), graph=graph, raw_min_confidence=0.85)
    assert [row["Supplier_id"] for row in read_records(output / "orders.csv")] == [*ORDERED, ""]
    return Table(start(graph=graph), "orders", "tables")


def answer_all(table):
    sheet = table.get("/audit")
    for number, question in enumerate(sheet["questions"]):
        answer = {"audit": sheet["key"], "id": TRUTH[question["row"]]}
        table.api.put(f"{table.url}/audit/answers/{number}", json=answer).raise_for_status()


def test_from_the_sample_to_the_report(each_server, audited, tmp_path, capsys):
    assert cli.main(["audit", "orders"]) == 0
    assert "0 of the audit's 6 cells are answered" in capsys.readouterr().out
    answer_all(audited)
    report = tmp_path / "audit.html"
    assert cli.main(["audit", "tables/orders", "--report", str(report)]) == 0
    assert "Precision of matches: 75.0% (75.0% to 75.0%)\n  Recall of matches: 60.0%" in capsys.readouterr().out
    page, checksum = report.read_text(), hashlib.sha256((tmp_path / "vendors.csv").read_bytes()).hexdigest()
    assert all(each in page for each in ("vendors.csv", checksum, __version__, "<svg", "&lt;script&gt;"))
    assert not any(each in page for each in ("<script", "src=", "href=", "http"))
    assert audited.api.get(f"{audited.url}/audit/report").text == page
    assert cli.main(["audit", "orders", "--report", str(tmp_path / "orders.csv")]) == 1


def test_a_question_tells_neither_outcome_nor_score_and_the_seed_fixes_the_order(audited):
    sheets = [audited.api.post(f"{audited.url}/audit", json={"seed": seed}).json() for seed in (1, 2, 1)]
    first, other, again = ([each["row"] for each in sheet["questions"]] for sheet in sheets)
    assert first == again != other and first != sorted(first) == sorted(other)
    assert not any(word in json.dumps(sheets) for word in ("score", "match", "outcome", "link"))
    assert (
        audited.api.put(f"{audited.url}/audit/answers/0", json={"audit": sheets[1]["key"], "id": ""}).status_code == 409
    )


def test_the_answers_change_no_link_and_outlast_a_relink(audited, capsys):
    cli.main(["audit", "orders"])
    before = audited.download()
    answer_all(audited)
    figures = audited.get("/audit/figures")
    assert audited.get("/corrections")["data"] == [] and audited.download() == before
    audited.decide(1, [1], "V-003")
    assert audited.relink().get("/audit/figures") == figures
    cli.main(["audit", "orders"])
    assert "has been linked again since" in capsys.readouterr().out


@pytest.mark.parametrize("output_format", ["csv", "xlsx", "parquet"])
def test_a_delivered_file_is_scored_as_a_run_would_be(link_files, tmp_path, capsys, output_format):
    folder = write_rows(tmp_path / "set" / "table.csv", ORDERS).parent
    gold = write_rows(
        folder / "gold.csv", [["row", "column", "id"], *([at, "Supplier", e] for at, e in enumerate(TRUTH[:5]))]
    )
    output = link_files(
        folder / "table.csv", graph=write_rows(folder / "graph.csv", VENDORS), new_ids=True, output_format=output_format
    )

    def scores(*arguments):
        assert cli.main(["evaluate", *map(str, arguments)]) == 0
        found = json.loads(capsys.readouterr().out.splitlines()[-1])
        return found["id"], found["match"], found["wrong_matches"]

    result = output / f"table.{output_format}"
    assert scores(gold, result) == scores(folder, result) == scores(folder)
    assert scores(gold, result)[1:] == ({"f1": 0.75, "precision": 0.75, "recall": 0.75}, 1)
    assert cli.main(["evaluate", str(gold), str(folder / "table.csv")]) == 1
