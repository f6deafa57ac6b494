"""The CSV that the page offers for Excel, and a list as the server's graph."""

import csv
import io
import subprocess

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.output.columns import as_inert_text
from tests.faults.mongod import require
from tests.support.files import write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS
from tests.web.client import Table

NOTES = ["=1+1", "+SUM(1)", "@SUM(1)", "-2+3", " =1+1", "a;=1+1;b", "São Tomé", "-5"]
ROWS = [["City", "=2+2"], *(["Tokyo", note] for note in NOTES)]


def download(api, name="t", **query):
    table = Table(api, name).link(ROWS, {"NE": {"0": "LOCATION"}})
    return api.get(f"{table.url}/download", params=query).raise_for_status().content


def test_the_plain_download_has_every_cell_as_written(api):
    assert [row[:2] for row in csv.reader(io.StringIO(download(api).decode()))] == ROWS


@given(st.text('=+-@ ;(|a1"\t\n', max_size=8))
def test_only_apostrophes_are_added_and_no_piece_begins_with_an_equals_sign(text):
    inert = as_inert_text(text)
    assert inert.replace("'", "") == text
    assert not any(piece.lstrip(' "').startswith("=") for piece in inert.replace("\n", ";").split(";"))


def opened(path, content, separator):
    """The cells that LibreOffice makes of it, told no encoding, and set to trim cells and to run formulas."""
    path.write_bytes(content)
    how = f"--infilter=Text - txt - csv (StarCalc):{ord(separator)},34,,1,,0,false,true,false,false,true,0,true"
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = [require("soffice"), profile, "--headless", how, "--convert-to", "xlsx", "--outdir", path.parent, path]
    subprocess.run(command, check=True, capture_output=True)
    return [cell for row in openpyxl.load_workbook(path.with_suffix(".xlsx")).active.rows for cell in row]


@pytest.mark.slow
@pytest.mark.parametrize("separator", [",", ";"])
def test_a_spreadsheet_finds_the_accents_and_no_formula(api, tmp_path, separator):
    plain = opened(tmp_path / "plain.csv", download(api), separator)
    assert "=1+1" in [cell.value for cell in plain if cell.data_type == "f"]
    cells = opened(tmp_path / "excel.csv", download(api, "other", excel=True), separator)
    assert [cell.value for cell in cells if cell.data_type == "f"] == []
    assert any("São Tomé" in str(cell.value) for cell in cells)
    assert separator != "," or -5 in [cell.value for cell in cells]


def test_the_server_links_to_a_list_and_follows_its_edits(start, tmp_path):
    api = start(graph=(path := write_rows(tmp_path / "vendors.csv", VENDORS)), id_column="Vendor No")
    assert Table(api).link(ORDERS, {"NE": {"1": "ORGANIZATION"}, "rest": "LIT"}).ids("Supplier") == ORDERED
    write_rows(path, [*VENDORS, ["V-007", "Zyxt Quarry", "Oslo", "NO711", ""]])
    assert Table(api).relink(change_graph=True).ids("Supplier") == [*ORDERED[:-1], "V-007"]
