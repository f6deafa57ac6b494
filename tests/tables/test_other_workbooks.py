"""XLS and ODS workbooks, as LibreOffice saves them, read as the same workbook does in XLSX."""

import datetime
import io
import subprocess
import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from alligator_tasks.errors import InputError
from tests.faults.mongod import require
from tests.support.files import as_xlsx, read_records, write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS
from tests.tables.test_workbooks import CITIES, NUMBERS, PICKS, TITLES, TYPED, tables

TEXTS = ["  two  spaces ", "a\tb", "line\nbreak", "São Tomé 東京", "007", "linked", "noted", "same", "same"]
VALUES = [
    *TEXTS,
    None,
    None,
    True,
    "=1/0",
    '="a"&"b"',
    "=0.1+0.2",
    (2134, "00000"),
    datetime.datetime(1997, 12, 19, 8, 30, 15),
    (datetime.timedelta(seconds=90061.5), "[h]:mm:ss.0"),
    *((value, style) for value, style, _ in NUMBERS[:-1]),
]
SHOWN = [*TEXTS, "", "", "TRUE", "#DIV/0!", "ab", "0.3", "02134", "1997-12-19 08:30:15", "25:01:01.500"]
SHOWN += [text for *_, text in NUMBERS[:-1]]


def _dress(book):
    book["Values"]["A7"].hyperlink, book["Values"]["A8"].comment = "https://example.org/", Comment("A note", "Ann")
    book["Merged"].merge_cells("A1:B1")
    book["Bold"]["A2"].font = book["Bold"]["B2"].font = Font(bold=True)
    book["Pay"].sheet_state = "hidden"


def _from_1904(book):
    book.epoch = CALENDAR_MAC_1904


@pytest.fixture(scope="module", params=["xls", "ods"])
def saved(request, tmp_path_factory):
    """The path of a workbook, by its name."""
    folder, values = tmp_path_factory.mktemp("saved"), [["Value", "A", "B"], *([each, "x", "x"] for each in VALUES)]
    books = {
        "book": as_xlsx(_dress, Values=values, Merged=PICKS, Bold=PICKS, Pay=CITIES, Empty=[]),
        "gaps": as_xlsx(Data=[["City", "", "", "Size"], ["Tokyo"], [], [], ["Oslo", 1, 1, 1], ["Oslo", 1, 1, 1]]),
        "mac": as_xlsx(_from_1904, Data=[["Day", "Time"], [datetime.date(1997, 12, 19), datetime.time(8)]]),
        "typed": as_xlsx(Films=TYPED),
        "vendors": as_xlsx(Notes=CITIES, Vendors=VENDORS),
    }
    for name, content in books.items():
        (folder / f"{name}.xlsx").write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [require("soffice"), profile, "--headless", "--convert-to", request.param, "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True)
    return lambda name: folder / "out" / f"{name}.{request.param}"


@pytest.mark.slow
def test_every_cell_reads_as_it_is_shown(saved):
    found = tables(saved("book"))
    assert [row[0] for row in found.pop("book_Values")[1:]] == SHOWN
    assert found == {"book_Merged": PICKS[1:], "book_Bold": PICKS[1:]}
    assert tables(saved("book"), sheet="Pay") == {"book_Pay": CITIES}
    assert tables(saved("mac"))["mac"][1] == ["1997-12-19", "08:00:00"]
    blank, oslo = [""] * 4, ["Oslo", "1", "1", "1"]
    assert tables(saved("gaps"))["gaps"] == [["City", "", "", "Size"], ["Tokyo", "", "", ""], blank, blank, oslo, oslo]


@pytest.mark.slow
def test_cells_go_out_with_their_types(saved, link_files):
    output = link_files(saved("typed"), output_format="xlsx", target_columns=TITLES)
    row = [cell.value for cell in openpyxl.load_workbook(output / "typed.xlsx").active[2]]
    assert row[: len(TYPED[0])] == [pytest.approx(each) if type(each) is float else each for each in _values(TYPED[1])]


def _values(row):
    return [each[0] if isinstance(each, tuple) else each for each in row]


@pytest.mark.slow
def test_it_is_found_in_a_folder_and_serves_as_a_list(saved, link_files, tmp_path):
    orders = write_rows(tmp_path / "in" / "orders.csv", ORDERS)
    (orders.parent / saved("mac").name).write_bytes(saved("mac").read_bytes())
    output = link_files(orders.parent, graph=f"{saved('vendors')}#Vendors")
    assert [row["Supplier_id"] for row in read_records(output / "orders.csv")] == ORDERED
    assert read_records(output / "mac.csv") == [{"Day": "1997-12-19", "Time": "08:00:00"}]


@pytest.mark.slow
def test_a_truncated_file_is_refused(saved, read):
    with pytest.raises(InputError, match="cannot be read as an XLSX, XLS or ODS"):
        read(saved("book").read_bytes()[:3000], saved("book").name)


def ods(*rows, manifest=""):
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table", "text")
    )
    table, content = f'<table:table table:name="Data">{"".join(rows)}</table:table>', io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", manifest)
        archive.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    return content.getvalue()


def row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def cell(text="", times=1, kind="", value=""):
    typed = f'office:value-type="{kind}" office:{"date-" * (kind == "date")}value="{value}"' if kind else ""
    shown = f"<text:p>{text}</text:p>" if text else ""
    return f'<table:table-cell table:number-columns-repeated="{times}" {typed}>{shown}</table:table-cell>'


def test_the_blank_rest_of_an_ods_sheet_is_no_rows(read):
    content = ods(row(cell("City"), cell(times=16383)), row(cell("Oslo"), times=2), row(cell(times=16384), times=10**9))
    assert read(content, "t.ods") == [["City"], ["Oslo"], ["Oslo"]]


def test_an_ods_formula_with_no_saved_value_is_kept_as_text(read):
    content = ods(row(cell("Sum")), row('<table:table-cell table:formula="of:=1+1"/>'))
    assert read(content, "t.ods") == [["Sum"], ["'=1+1"]]


def test_numbers_that_another_locale_shows_keep_their_values(read):
    cells = [("1.234,50 €", "currency", "1234.5"), ("1.200", "float", "1200"), ("12,5 %", "percentage", "0.125")]
    cells += [("1,234", "float", "1.234"), ("14.07.1789", "date", "1789-07-14")]
    rows = read(ods(row(cell("Value")), *(row(cell(text, 1, *value)) for text, *value in cells)), "t.ods")
    assert [text for (text,) in rows[1:]] == ["1234.5", "1200", "12.5%", "1.234", "1789-07-14"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ods(row(cell("a", times=10**9))), "columns; the limit is"),
        (ods(row(cell(times=10**9), cell("a"))), "columns; the limit is"),
        (ods(row(cell('a<text:s text:c="9000000000"/>'))), "a row of over"),
        (ods(manifest="<manifest:encryption-data/>"), "locked by a password"),
    ],
    ids=["cells", "blanks", "spaces", "password"],
)
def test_an_ods_file_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "t.ods")
