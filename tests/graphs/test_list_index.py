"""Somebody's own file as the graph, with no index built by hand."""

import os
import shutil
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.cli import main
from alligator_tasks.errors import GraphError, InputError, SettingsError, TablesFailedError
from alligator_tasks.graphs.building.list_columns import find_columns
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.settings import load_settings
from tests.support.files import as_xlsx, read_records, write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS

CODES, NAMES = ["A17", "B29", "C31"], ["Norvex Mining", "Aldermoor Mills", "Corvane Software"]


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLIGATOR_HOME", str(tmp_path / "home"))
    return lambda: sorted((tmp_path / "home" / "indexes" / "lists").iterdir())


def opened(location, **settings):
    return closing(open_graph(str(location), load_settings(settings)))


def ids_of(graph, name):
    return [each.id for each in graph.search([Search(name, 5)])[0]]


def chosen(headers, file="list.csv", id_column=None, label_column=None):
    """A header with a # has codes under it, and any other has names."""
    rows = list(zip(*(CODES if "#" in each else NAMES for each in headers), strict=True))
    header = [each.removesuffix("#") for each in headers]
    columns = find_columns(file, header, rows, id_column, label_column)
    return header[columns.id], "+".join(header[at] for at in columns.label)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("ID#,Label,Name", ("ID", "Label")),
        ("Tax ID#,Vendor code#,Vendor name,Contact name", ("Vendor code", "Vendor name")),
        ("customerId#,Contact name,Customer", ("customerId", "Customer")),
        ("Zip code#,Name,SKU#", ("SKU", "Name")),
        ("Customer ##,Name,Street", ("Customer #", "Name")),
        ("Nr#,Name,Ort", ("Nr", "Name")),
        ("Employee No#,Title,First name,Last name", ("Employee No", "First name+Last name")),
        ("Account number#,Company name,City,Short name", ("Account number", "Company name")),
        ("id#,Supplier,Phone#", ("id", "Supplier")),
    ],
)
def test_the_headers_tell_the_columns(headers, expected):
    assert chosen(headers.split(",")) == expected


@pytest.mark.parametrize(
    ("headers", "advice"),
    [
        ("Kreditor#,Name", 'its columns are Kreditor, Name. Name it, as in --id-column "Kreditor"'),
        ("Name,Tax ID#,Phone number#", '--id-column "Tax ID"'),
        ("No#,Vendor code#,Vendor name", 'they may be in "No" or "Vendor code"'),
        ("id#,Firma,Ort", 'which column has its labels; its columns are id, Firma, Ort. .*--label-column "Firma"'),
        ("id#,Name,Title", 'they may be in "Name" or "Title"'),
    ],
)
def test_headers_that_leave_a_doubt_get_the_option_that_settles_it(headers, advice):
    with pytest.raises(InputError, match=advice):
        chosen(headers.split(","))


@given(st.permutations(["Tax ID#", "Vendor No#", "Vendor name", "Contact name", "Zip code#", "City"]))
def test_the_order_of_the_columns_changes_nothing(headers):
    assert chosen(headers, "vendors.xlsx") == ("Vendor No", "Vendor name")


def test_columns_that_are_given_win_and_those_passed_over_stay_as_properties():
    header, row = ["id", "Kreditor", "Label", "Firma", "AKA"], ["1", "K7", "gold", "Norvex", "NVX"]
    cells = find_columns("list.csv", header, [row], "kreditor", "Firma").cells(row)
    assert cells == {"id": "K7", "label": "Norvex", "other id": "1", "other label": "gold", "AKA": "NVX"}
    assert find_columns("list.csv", header[3:], [row[3:]], "Firma", "Firma").cells(row[3:])["aliases"] == "NVX"
    assert chosen(["Key#", "Given", "Sur"], label_column="Given+Sur") == ("Key", "Given+Sur")
    with pytest.raises(InputError, match=r'id_column: list\.csv has no column "Kredit"; its columns are id, Kreditor'):
        find_columns("list.csv", header, [row], "Kredit", None)


def test_a_workbook_is_linked_to_as_it_is_and_left_as_it_was(tmp_path, capsys):
    (vendors := tmp_path / "vendors.xlsx").write_bytes(content := as_xlsx(Vendors=[["Our vendors"], [], *VENDORS]))
    command = ["link", str(write_rows(tmp_path / "orders.csv", ORDERS)), "--graph", str(vendors)]
    assert main([*command, "--output", str(tmp_path / "out"), "--add-columns", '{"Supplier": "Parent"}']) == 0
    assert 'vendors.xlsx: its ids are in "Vendor No", its labels in "Vendor Name"' in capsys.readouterr().out
    rows = read_records(tmp_path / "out" / "orders.csv")
    assert [row["Supplier_id"] for row in rows] == ORDERED
    assert (rows[1]["Supplier_Parent"], rows[1]["Supplier_Parent_id"]) == ("Norvex Mining", "V-001")
    assert main([*command, "--output", "none"]) == 0
    assert "Indexing" not in (again := capsys.readouterr().out) and "unchanged since its last run" in again
    assert vendors.read_bytes() == content


def test_an_edit_is_seen_at_once_but_not_by_a_run_that_has_begun(tmp_path, kept):
    path = write_rows(tmp_path / "vendors.csv", VENDORS)
    with opened(path) as first:
        before = path.stat()
        path.write_text(path.read_text().replace("V-001", "V-901"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        with opened(path) as edited, opened(first.location) as pinned:
            assert (ids_of(edited, "Norvex Mining"), ids_of(pinned, "Norvex Mining")) == (["V-901"], ["V-001"])
            assert edited.identity != pinned.identity == first.identity
    # As a worker on another machine finds things.
    for folder in kept():
        shutil.rmtree(folder)
    with opened(edited.location) as rebuilt:
        assert rebuilt.identity == edited.identity
    with pytest.raises(GraphError, match="has changed since this run began"):
        opened(first.location)


def test_unused_indexes_are_removed_and_those_of_earlier_versions_sooner(tmp_path, kept):
    def use(name, rows, days_ago=0):
        with opened(write_rows(tmp_path / name, VENDORS[:rows])) as graph:
            (folder,) = (each for each in kept() if graph.location.endswith(each.name))
        os.utime(folder, (time.time() - days_ago * 86400,) * 2)
        return folder

    staying = [use("other.csv", 3, days_ago=29), use("vendors.csv", 3, days_ago=0.5)]
    use("vendors.csv", 4, days_ago=2)
    use("gone.csv", 3, days_ago=31)
    staying.append(use("vendors.csv", 5))
    assert kept() == sorted(staying)


def test_a_sheet_and_its_way_of_reading_can_be_named(tmp_path, link_files, caplog):
    (book := tmp_path / "book.xlsx").write_bytes(as_xlsx(Orders=ORDERS, Vendors=VENDORS))
    output = link_files(book, sheet="Orders", graph=f"{book}#Vendors")
    assert [row["Supplier_id"] for row in read_records(output / "book_Orders.csv")] == ORDERED
    (path := tmp_path / "firms.csv").write_bytes("Code;Name\nF1;Łódź\n".encode("cp1250"))
    how = {"read_as": {"firms.csv": {"encoding": "cp1250"}}, "delimiter": ",", "target_columns": {"NE": {0: "ORG"}}}
    output = link_files(write_rows(tmp_path / "t.csv", [["Firm"], ["Łódź"]]), graph=path, **how)
    assert read_records(output / "t.csv")[0]["Firm_name"] == "Łódź" and "read_as names" not in caplog.text


def test_advice_on_reading_the_list_names_the_setting_that_reaches_it(tmp_path):
    (path := tmp_path / "towns.csv").write_bytes("Code,Name\nT1,Tromsø\nT2,Bodø\n".encode("cp1252"))
    with pytest.raises(InputError, match=r'For a graph, .* read_as \{"towns.csv": \{"encoding": "cp1252"'):
        opened(path)


def test_no_result_replaces_the_list(tmp_path, link_files):
    vendors = write_rows(tmp_path / "output" / "vendors.csv", VENDORS)
    content = vendors.read_bytes()
    with pytest.raises(TablesFailedError, match="input"):
        link_files(write_rows(tmp_path / "vendors.csv", ORDERS), graph=vendors, overwrite=True)
    assert vendors.read_bytes() == content


def test_a_file_that_is_no_list_gets_no_advice_to_write_over_it(tmp_path):
    (dump := tmp_path / "dump.json").write_text("[]")
    with pytest.raises(SettingsError, match=r"dump\.json --output my-index"):
        opened(dump)
    with pytest.raises(InputError, match=r"Cannot read the graph .*vendors\.xlsx: it does not exist"):
        opened(tmp_path / "vendors.xlsx")


def test_the_index_command_takes_the_same_columns(tmp_path):
    path = write_rows(tmp_path / "list.csv", [["Kreditor", "Firma", "Ort"], ["K7", "Norvex", "Bonn"]])
    options = ["--id-column", "Kreditor", "--label-column", "Firma"]
    assert main(["index", str(path), "--output", str(tmp_path / "index"), *options]) == 0
    with opened(tmp_path / "index") as graph:
        assert ids_of(graph, "Norvex") == ["K7"]
