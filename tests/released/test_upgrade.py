"""What each release stored opens whole, and still links. Scores may change; rows, decisions and facts may not."""

import pytest
from fastapi.testclient import TestClient

from alligator_tasks.cli import main
from alligator_tasks.jobs.service import Service
from alligator_tasks.settings import load_settings
from alligator_tasks.store.store import open_store
from alligator_tasks.web.app import create_app
from tests.released.make import COMMITS, SUPPLIER_COLUMNS, TOWN_COLUMNS
from tests.support.files import read_records
from tests.support.released import in_its_place, unpack, upgraded
from tests.web.client import TOKEN, Table, records

# Rows 3 and 5 were decided in a file, and 6 and 7 in review.
TOWNS = ["Q101", "Q102", "Q103", "Q104", "Q105", "Q103", "", "Q102"]
SUPPLIERS = ["c1", "c2", "17", "https://example.org/tidewater", "c4", "c3"]
LINK_TOWNS = ["link", "inputs/towns.csv", "--graph", "dump-index", "--target-columns", TOWN_COLUMNS]
LINK_SUPPLIERS = ["link", "inputs/suppliers.csv", "--graph", "list-index", "--target-columns", SUPPLIER_COLUMNS]


@pytest.fixture(params=COMMITS)
def release(request):
    return request.param


@pytest.fixture
def old(release, each_server, tmp_path, monkeypatch):
    with upgraded(tmp_path, monkeypatch) if release == "0.1.0" else in_its_place(release, monkeypatch) as folder:
        yield folder


@pytest.fixture
def again(release):
    """Runs a command as it ran before the upgrade. The results of 0.1.0 have no receipt, and need --overwrite once."""
    return lambda *words: main([*words, *["--overwrite"] * (release == "0.1.0")])


@pytest.fixture
def api(old):
    settings = load_settings({"graph": old / "dump-index"})
    with open_store(settings) as store:
        app = create_app(Service(settings, store), TOKEN)
        with TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
            yield client


def column(path, name):
    return [row[name] for row in read_records(path)]


def test_stored_tables_come_back_with_their_rows_links_and_annotations(old, api):
    towns, suppliers = Table(api, "towns", "tables"), Table(api, "suppliers", "tables")
    assert towns.download() == read_records(old / "output" / "towns.csv")
    assert suppliers.ids("Supplier") == SUPPLIERS
    assert [each["id"] for each in towns.get("/download", format="json")["cta"]] == ["Q3957", "Q82794"]
    assert "P1082" in api.get(f"{towns.url}/cells/4/0").raise_for_status().text  # Its evidence.


def test_corrections_from_a_file_and_from_review_are_all_there(api):
    listed = records(api.get(f"{Table(api, 'towns', 'tables').url}/corrections.csv").text)
    assert {each["value"]: each["id"] for each in listed} == {
        "The Old Capital": "Q103",
        "Newbridge": "Q104",
        "Dunwater": "none",
        "Our depot": "Q102",
    }


def test_an_upload_is_linked_again_with_the_decision_that_was_waiting(api):
    assert Table(api, "visits", "uploads").relink().ids("Place") == ["Q101", "Q106", "Q103"]


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_the_same_commands_keep_every_correction_and_the_output_folder(old, again, options):
    for command in (LINK_TOWNS, LINK_SUPPLIERS):
        assert again(*command, "--output", "output", *options) == 0
    assert column(old / "output" / "towns.csv", "Town_id") == TOWNS
    assert column(old / "output" / "suppliers.csv", "Supplier_id") == SUPPLIERS
    assert column(old / "output" / "suppliers.csv", "Order") == ["007", "008", "009", "010", "011", "012"]


@pytest.mark.parametrize(("format", "rdf"), [("xlsx", "ttl"), ("parquet", "nt")])
def test_results_in_the_other_formats_are_replaced_too(old, again, format, rdf):
    result = old / f"output-{format}" / "towns.annotations.json"
    before = result.read_bytes()
    assert again(*LINK_TOWNS, "--output", f"output-{format}", "--output-format", format, "--rdf", rdf) == 0
    assert result.read_bytes() != before


def test_a_table_that_has_grown_since_keeps_its_corrections(old, again):
    with (old / "inputs" / "towns.csv").open("a") as file:
        file.write("Alder Moor,Westmarch,48200,\n")
    assert again(*LINK_TOWNS, "--output", "output") == 0
    assert column(old / "output" / "towns.csv", "Town_id") == [*TOWNS, "Q101"]


def test_an_index_of_a_dump_keeps_its_names_and_facts(release, tmp_path, link_files):
    old, facts = unpack(tmp_path / "old", release), {"Town": ["P131", "P1082", "P571", "P281", "P625"]}
    settings = {"graph": old / "dump-index", "target_columns": TOWN_COLUMNS, "add_columns": facts}
    rows = read_records(link_files(old / "inputs" / "towns.csv", **settings) / "towns.csv")
    assert [row["Town_id"] for row in rows[:5]] == TOWNS[:5]
    assert list(rows[0].values())[-6:] == ["Westmarch", "48200", "1204-05-17", "01234", "54.5, -2.25", "Q201"]
    assert (rows[0]["Town_desc"], rows[1]["Town_inception"]) == ("town in Westmarch", "1611")


def test_an_index_of_an_entity_list_keeps_its_ids_links_numbers_and_dates(release, tmp_path, link_files):
    old, facts = unpack(tmp_path / "old", release), {"Supplier": ["parent", "flagship", "founded", "staff", "phone"]}
    settings = {"graph": old / "list-index", "target_columns": SUPPLIER_COLUMNS, "add_columns": facts}
    rows = read_records(link_files(old / "inputs" / "suppliers.csv", **settings) / "suppliers.csv")
    assert [row["Supplier_id"] for row in rows[:4]] == SUPPLIERS[:4]
    assert list(rows[0].values())[-7:-3] == ["", "Anvil Mark Two", "1949-03-14", "1200"]
    assert list(rows[1].values())[-7:-2] == ["Northwind Forge", "Skylark Booster", "1958", "85", "01234"]
