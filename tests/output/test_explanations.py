import pytest

import alligator_tasks
from alligator_tasks.errors import AlligatorError
from tests.support.files import read_records, read_rows, write_rows
from tests.support.linker import index_of
from tests.support.world import words

FIRMS = [f"{each} Works" for each in words(30)]
LIST = [
    ["id", "label", "town"],
    *([f"f{at}", name, "Leeds"] for at, name in enumerate(FIRMS)),
    ["solar", "Corvane Solar 1", "Hull"],
    ["one", "=Twinned", "York"],
    ["two", "=Twinned", "Bath"],
]
ROWS = [["Firm"], *zip(FIRMS), ["Corvane Solar 2"], ["=Twinned"], ["Qqqzzz"], [" "]]


@pytest.fixture
def link(link_files, tmp_path):
    graph = index_of(tmp_path, LIST)
    return lambda *tables, **settings: link_files(*tables or [tmp_path / "t.csv"], graph=graph, **settings)


@pytest.fixture(autouse=True)
def _table(tmp_path):
    write_rows(tmp_path / "t.csv", ROWS)


def test_each_cell_that_is_no_match_has_its_reason_after_the_other_added_columns(link):
    output = link(explain=True, add_columns={"Firm": "town"})
    rows = read_records(output / "t.csv")
    assert list(rows[0])[-2:] == ["Firm_town", "Firm_reason"]
    assert {(row["Firm_town"], row["Firm_reason"]) for row in rows[:30]} == {("Leeds", "")}
    assert rows[30]["Firm_reason"].endswith('The cell has "2" where the name has "1"')
    assert rows[31]["Firm_reason"].startswith("'=Twinned (") and "fits nearly as well" in rows[31]["Firm_reason"]
    assert rows[32]["Firm_reason"] == "The graph has no name like it"


def test_the_candidates_file_has_what_link_returns_with_text_kept_as_text(link, tmp_path):
    written = read_records(link(explain=True) / "t.candidates.csv")
    frame = alligator_tasks.link(tmp_path / "t.csv", graph=tmp_path / "index").candidates
    assert list(written[0]) == list(frame.columns)
    assert [(int(each["row"]), each["id"], float(each["score"])) for each in written] == list(
        frame[["row", "id", "score"]].itertuples(index=False, name=None)
    )
    assert {each["name"] for each in written if each["row"] == "31"} == {"'=Twinned"}
    assert next(each["veto"] for each in written if each["id"] == "solar") == 'The cell has "2" where the name has "1"'


def test_explaining_links_nothing_again_and_the_reasons_are_no_input(link, tmp_path, caplog):
    plain = read_rows(link() / "t.csv")
    caplog.set_level("INFO", "alligator_tasks")
    output = link(explain=True)
    assert "0 of 1 tables to link" in caplog.text
    assert [row[:-1] for row in read_rows(output / "t.csv")] == plain
    again = read_rows(link(output / "t.csv", output=tmp_path / "again") / "t.csv")
    assert [row[-7:] for row in again[1:]] == [row[-7:] for row in plain[1:]]


def test_a_table_that_is_named_like_anothers_candidates_is_refused(link, tmp_path):
    with pytest.raises(AlligatorError, match="would replace the candidates of t"):
        link(tmp_path / "t.csv", write_rows(tmp_path / "t.candidates.csv", ROWS), explain=True)
