"""Numbers and ids come out as what they are: fit to be summed, and to be joined on."""

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.tables.number_formats import number_text, stored_number
from alligator_tasks.tables.read import read_table
from tests.support.files import read_records, write_rows

FIRMS = {"NE": {"Firm": "ORGANIZATION"}}
NAMES = ["Calder Mills", "Norvex Mining", "Pellworth Foods", "Corvane Software"]
SUMMED = {
    "Rating": ["8.1", "8.0", "7", "7.50"],
    "Change": ["-0.50", "0.0", "0.00001", "120000000000000"],
    "Gaps": ["1.10", "", "n/a", "pending"],
}
KEPT_AS_TEXT = {
    "Zip": ["10001", "02134", "94103", "60601"],
    "Account": ["1", "2", "3", "12345678901234567890"],
    "Size": ["900", "1,200", "30", "4"],
    "Room": ["12", "12a", "14", "15"],
}


def firms(folder, ids, **more):
    columns = {"id": ids, "label": NAMES} | more
    return write_rows(folder / "firms.csv", [columns, *zip(*columns.values(), strict=True)])


def table_of(folder, **more):
    columns = {"Firm": NAMES} | more
    return write_rows(folder / "t.csv", [columns, *zip(*columns.values(), strict=True)])


def test_a_workbooks_column_has_all_its_numbers_as_numbers_or_none(link_files, tmp_path):
    graph = firms(tmp_path, ["7", "8", "009", "10"], price=["19.90", "5", "0.10", "2.5"])
    table, given = table_of(tmp_path, **SUMMED, **KEPT_AS_TEXT), SUMMED | KEPT_AS_TEXT
    output = link_files(table, graph=graph, target_columns=FIRMS, output_format="xlsx", add_columns={"Firm": "price"})
    stored = {
        name: cells for name, *cells in openpyxl.load_workbook(output / "t.xlsx").active.iter_cols(values_only=True)
    }
    assert [stored[name] for name in (*SUMMED, "Firm_price")] == [
        [8.1, 8, 7, 7.5],
        [-0.5, 0, 0.00001, 120000000000000],
        [1.1, None, "n/a", "pending"],
        [19.9, 5, 0.1, 2.5],
    ]
    assert {name: stored[name] for name in KEPT_AS_TEXT} == KEPT_AS_TEXT
    assert stored["Firm_id"] == ["7", "8", "009", "10"]
    header, rows = read_table(output / "t.xlsx")
    shown = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    assert {name: shown[name] for name in given} == given


@given(st.from_regex(r"-?[0-9]{1,17}(\.[0-9]{1,17})?", fullmatch=True))
def test_a_text_that_is_stored_as_a_number_reads_back_digit_for_digit(text):
    stored = stored_number(text)
    assert number_text(*stored) == text if stored else len(text) > 15 or text.lstrip("-").startswith("0")


def test_ids_are_written_as_the_list_has_them(link_files, tmp_path):
    ids = ["@calder", "+4420", "-x7", "c4"]
    graph = firms(tmp_path, ids, parent=["+4420", "@calder|-x7", "@calder", ""], description=["@home"] * 4)
    rows = read_records(link_files(table_of(tmp_path), graph=graph, add_columns={"Firm": "parent"}) / "t.csv")
    assert [row["Firm_id"] for row in rows] == ids
    assert [row["Firm_parent_id"] for row in rows] == ["+4420", "@calder|-x7", "@calder", ""]
    assert rows[0]["Firm_desc"] == "'@home"


def test_the_ids_of_a_cells_members_are_too(link_files, tmp_path):
    table = write_rows(tmp_path / "t.csv", [["Firm"], ["Calder Mills; Norvex Mining"]])
    roles = {"roles": {"Firm": {"role": "list"}}}
    output = link_files(table, graph=firms(tmp_path, ["@calder", "@norvex", "c3", "c4"]), target_columns=roles)
    assert read_records(output / "t.csv")[0]["Firm_id"] == "@calder|@norvex"


@pytest.mark.parametrize("formula", ["=1+1", "@SUM(1)", '+HYPERLINK("x")', "-2+cmd|' /c calc'!A0"])
def test_an_id_that_a_spreadsheet_would_run_stays_text(link_files, tmp_path, formula):
    output = link_files(table_of(tmp_path), graph=firms(tmp_path, [formula, "c2", "c3", "c4"]), target_columns=FIRMS)
    assert read_records(output / "t.csv")[0]["Firm_id"] == f"'{formula}"
