"""Workbooks: number formats, types on the way out, and sheets that are hidden, doubtful or not calculated."""

import datetime
import io
import json
import logging
import re
import subprocess
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from alligator_tasks.errors import InputError, TablesFailedError
from alligator_tasks.settings import ReadAs
from alligator_tasks.tables.number_formats import number_text
from alligator_tasks.tables.options import MOST_CELL_CHARACTERS, ReadOptions
from alligator_tasks.tables.sources import from_file
from tests.faults.mongod import require
from tests.support.files import as_xlsx, read_rows

ACCOUNTS = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
NUMBERS = [
    (5, "0.0\\%", "5.0%"),
    (5.25, '0.0"%"', "5.25%"),
    (0.05, "0.0%", "5.0%"),
    (0.12345, "0%;[Red]-0%", "12.345%"),
    (21341234, "00000\\-0000", "02134-1234"),
    (6175551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(617) 555-1234"),
    (42, '"ID-"0000', "ID-0042"),
    (9, "0.0", "9.0"),
    (2.345, '0.0" km"', "2.345 km"),
    (12325232, "#,##0", "12325232"),
    (-1234.5, '"$"#,##0.00', "-$1234.50"),
    (-1234.5, ACCOUNTS, "-1234.5"),
    (0, ACCOUNTS, "0"),
    (-3, "0.00;[Red]0.00", "-3"),
    (1500000, '0.0,,"M"', "1500000"),
    (12345, "0.00E+00", "12345"),
    (1.5, "# ?/?", "1.5"),
    (7, ";;;", "7"),
    (1.5, "[h]:mm", "36:00:00"),
    (0.4375, "h:mm AM/PM", "10:30:00"),
    (45323, "dd/mm/yy", "2024-02-01"),
    (1e9, "yyyy-mm-dd", "1000000000"),
]
TYPED = [
    ["Title", "Released", "Share", "Rating", "Seen", "Id", "Stock", "Ratio", "Zip", "Length", "Start", 2024],
    *(
        [
            title,
            (datetime.datetime(year, 3, 24), "d mmm yyyy"),
            (0.125, "0.0%"),
            (9, "0.0"),
            year > 1980,
            "007",
            "12",
            1 / 3,
            (21341234, "00000\\-0000"),
            (datetime.timedelta(hours=26), "[h]:mm:ss"),
            (datetime.time(20, 15), "h:mm"),
            (-1234.5, ACCOUNTS),
        ]
        for title, year in (("The Godfather", 1972), ("Titanic", 1997))
    ),
]
WIDTH = len(TYPED[0])
CITIES = [["City", "Country"], ["Tokyo", "Japan"], ["Amman", "Jordan"], ["Rabat", "Morocco"]]
PICKS = [["Our picks"], ["Opus", "Maker"], ["Titanic", "James Cameron"], ["Alien", "Ridley Scott"]]
TITLES = {"NE": {"0": "OTHER"}}


@pytest.fixture
def save(tmp_path):
    def save(content, name="book.xlsx"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def tables(path, **options):
    found = {source.name: source.read() for source in from_file(path, ReadOptions(**options))}
    return {name: [header, *rows] for name, (header, rows) in found.items()}


def typed_cells(path):
    rows = openpyxl.load_workbook(path).active.iter_rows(max_col=WIDTH)
    return [[(cell.value, cell.data_type, cell.number_format) for cell in row] for row in rows]


def test_a_number_reads_as_its_format_shows_it_with_nothing_lost(read):
    rows = read(as_xlsx(Data=[["Value"], *([(value, style)] for value, style, _ in NUMBERS)]), "t.xlsx")
    assert [text for (text,) in rows[1:]] == [text for *_, text in NUMBERS]


@given(
    st.decimals(-(10**9), 10**9, places=4),
    st.sampled_from(
        ["0", "0.00", "#,##0.0", "0%", '0.0" kg"', "0.0,", "0.0E+00", "0;[Red]0", "#.#", "0 ?/?", ACCOUNTS]
    ),
)
def test_no_format_changes_a_number(value, style):
    text = number_text(float(value), style)
    assert Decimal(re.sub(r"[$ kg%]", "", text)) == value * (100 if "%" in text else 1)


def test_dates_counted_from_1904_are_the_same_days(read):
    def from_1904(book):
        book.epoch = CALENDAR_MAC_1904

    content = as_xlsx(from_1904, Data=[["Day", "Time"], [datetime.date(1997, 12, 19), datetime.time(8)]])
    assert read(content, "t.xlsx")[1] == ["1997-12-19", "08:00:00"]


def test_a_workbook_comes_back_with_its_types_also_from_the_database(save, link_files, tmp_path):
    path = save(as_xlsx(Films=[["Films"], [], *TYPED]))
    expected = typed_cells(path)[2:]
    output = link_files(path, output_format="xlsx", target_columns=TITLES, dataset_name="d")
    assert typed_cells(output / "book.xlsx") == expected
    again = link_files("stored:d/book", output=tmp_path / "again", output_format="xlsx", target_columns=TITLES)
    assert typed_cells(again / "book.xlsx") == expected


@pytest.mark.slow
def test_libreoffice_shows_the_result_as_it_shows_the_input(save, link_files, tmp_path):
    def converted(path, target):
        profile, folder = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", path.parent / "converted"
        command = [require("soffice"), profile, "--headless", "--convert-to", target, "--outdir", folder, path]
        subprocess.run(command, check=True, capture_output=True)
        return folder / f"{path.stem}.{target.partition(':')[0]}"

    def shown(path):
        return [row[:WIDTH] for row in read_rows(converted(path, "csv:Text - txt - csv (StarCalc):44,34,76"))]

    formulas = ["Alien", "=DATE(1979,5,25)", ("=1/4", "0%"), '=""', "=1>0"]
    path = converted(save(as_xlsx(Films=[*TYPED, formulas])), "xlsx")
    result = link_files(path, output_format="xlsx", target_columns=TITLES) / "book.xlsx"
    assert shown(result) == shown(path)
    assert shown(result)[1][:4] == ["The Godfather", "24 Mar 1972", "12.5%", "9.0"]
    assert typed_cells(converted(result, "xlsx"))[:-1] == typed_cells(path)[:-1]
    assert "unsaved_formulas" not in from_file(path)[0].notes()


@pytest.mark.parametrize("look", ["merged", "bold"])
def test_looks_tell_a_title_from_a_header(read, look):
    def finish(book):
        if look == "merged":
            book.active.merge_cells("A1:B1")
        else:
            book.active["A2"].font = book.active["B2"].font = Font(bold=True)

    assert read(as_xlsx(finish, Films=PICKS), "t.xlsx") == PICKS[1:]


def test_a_doubtful_sheet_spares_the_others_and_its_advice_costs_them_nothing(save, link_files, tmp_path):
    path, output = save(as_xlsx(Films=PICKS, Cities=CITIES)), tmp_path / "output"
    with pytest.raises(TablesFailedError, match="1 of 2 tables failed") as refusal:
        link_files(path, target_columns=TITLES)
    assert [row[:2] for row in read_rows(output / "book_Cities.csv")] == CITIES
    link_files(path, target_columns=TITLES, read_as=re.search(r"read_as (\{.*\})", str(refusal.value))[1])
    assert [row[:2] for row in read_rows(output / "book_Films.csv")] == PICKS[1:]
    assert [row[:2] for row in read_rows(output / "book_Cities.csv")] == CITIES


def test_a_header_row_for_all_sheets_takes_no_row_from_one_that_has_no_title(save):
    films, cities = from_file(save(as_xlsx(Films=PICKS, Cities=CITIES)), ReadOptions(header_row=2))
    assert films.read()[0] == PICKS[1]
    with pytest.raises(InputError, match=r'looks like row 1.*{"Cities": {"header_row": 1}}'):
        cities.read()


def test_the_narrowest_key_of_read_as_wins(save):
    read_as = {
        "Films": ReadAs(header_row=0),
        "book.xlsx#Films": ReadAs(header_row=2),
        "other.xlsx": ReadAs(header_row=3),
    }
    found = tables(save(as_xlsx(Films=PICKS, Cities=CITIES)), read_as=read_as)
    assert found == {"book_Films": PICKS[1:], "book_Cities": CITIES}


def test_a_sheet_over_a_limit_spares_the_others(save):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        long, short = book.add_worksheet("Long"), book.add_worksheet("Short")
        long.xls_strmax = 2 * MOST_CELL_CHARACTERS
        long.write_column(0, 0, ["Text", "x" * (MOST_CELL_CHARACTERS + 1)])
        short.write_rich_string(0, 0, "Ci", book.add_format({"italic": True}), "ty")
    long, short = from_file(save(content.getvalue()))
    assert short.read()[0] == ["City"]
    with pytest.raises(InputError, match='sheet "Long": row 2 has a cell of over'):
        long.read()


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_out_unless_named(save, state, caplog):
    def hide(book):
        book["Pay"].sheet_state = state

    pay = [["Name", "Pay"], ["Ann", "1"]]
    path = save(as_xlsx(hide, Cities=CITIES, Pay=pay))
    with caplog.at_level(logging.INFO):
        assert tables(path) == {"book_Cities": CITIES}
    assert "hidden sheets are left out" in caplog.text and "'Pay'" in caplog.text
    assert tables(path, sheet="Pay") == {"book_Pay": pay}
    assert tables(path, read_as={"Pay": ReadAs()}) == {"book_Cities": CITIES, "book_Pay": pay}


def test_a_formula_with_no_saved_value_is_kept_as_text_and_reported(save, link_files, caplog):
    path = save(as_xlsx(Data=[["City", "Sum"], ["Tokyo", "=1+1"], ["Amman", "=2+2"]]))
    with caplog.at_level(logging.INFO):
        output = link_files(path, target_columns=TITLES)
    assert "book: 2 formulas, the first in B2, have no saved value" in caplog.text
    assert [row[1] for row in read_rows(output / "book.csv")] == ["Sum", "'=1+1", "'=2+2"]
    notes = json.loads((output / "book.annotations.json").read_text())["produced_by"]["read_as"]
    assert notes["unsaved_formulas"] == {"count": 2, "first": "B2"}


def test_the_zero_that_a_script_saves_for_a_formula_is_no_value(save):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Unknown", "Known", "Zero"])
        sheet.write_row(1, 0, ["=1+1", None, 0])
        sheet.write_formula(1, 1, "=2+2", value=4)
    (source,) = from_file(save(content.getvalue()))
    assert list(source.read()[1]) == [["'=1+1", "4", "0"]]
    assert source.notes()["unsaved_formulas"] == {"count": 1, "first": "A2"}
