"""Uploaded lists, new ids, groups and added columns, through the REST API."""

import csv
import io

import pytest

from tests.ids.test_grouping import shape
from tests.ids.test_lasting import UNKNOWN
from tests.support.files import as_xlsx
from tests.support.vendors import ORDERED, ORDERS, VENDORS
from tests.web.client import Table, records


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def upload_list(api, rows, name="vendors.xlsx"):
    return api.post("/lists", files={"file": (name, as_xlsx(Vendors=rows) if name.endswith("xlsx") else as_csv(rows))})


@pytest.fixture
def bare(start):
    api = start(graph=None)
    assert upload_list(api, VENDORS).json()["label_column"] == "Vendor Name"
    return api


def linked(api, rows=UNKNOWN, graph="list:vendors", **settings):
    return Table(api).link(rows, None, graph=graph, settings=settings)


def download(table, format):
    return records(table.api.get(f"{table.url}/download", params={"format": format}).raise_for_status().text)


def test_a_table_is_linked_to_an_uploaded_list_and_to_its_next_edition(each_server, bare, store):
    table = linked(bare, ORDERS)
    assert table.ids("Supplier") == ORDERED and table.get("/reading")["graph_name"] == "vendors"
    assert table.get("/search", text="corvane")["data"][0]["id"] == "V-003"
    upload_list(bare, [*VENDORS, ["V-007", "Zyxt Quarry", "Oslo", "NO711", ""]]).raise_for_status()
    assert table.relink().get("/status")["changes"] == {"changed": 1, "kept": 0}
    assert [each["new_id"] for each in download(table, "changes.csv")] == ["V-007"]
    assert bare.delete("/lists/vendors").status_code == 204 and store.db["uploads.chunks"].ids() == []
    assert table.ids("Supplier")[-1] == "V-007" and bare.post(f"{table.url}/relink").status_code == 404


def test_a_list_whose_columns_are_unclear_waits_for_them(bare):
    rows = [["Kreditor", "Firma", "Ort"], *(each[:3] for each in VENDORS[1:])]
    assert "do not tell" in upload_list(bare, rows, "kreditoren.csv").json()["error"]
    assert Table(bare).send_rows(ORDERS, None, graph="list:kreditoren").status_code == 409
    columns = {"id_column": "Kreditor", "label_column": "Firma"}
    assert bare.patch("/lists/kreditoren", json=columns).json()["error"] is None
    assert upload_list(bare, rows, "kreditoren.csv").json()["error"] is None
    assert linked(bare, ORDERS, "list:kreditoren").ids("Supplier") == ORDERED


def test_a_broken_edition_leaves_the_list_as_it_was(bare):
    refusal = upload_list(bare, [*VENDORS, ["", "No Id Ltd", "", "", ""]])
    assert refusal.status_code == 400 and "stays as it was" in refusal.json()["detail"]
    assert linked(bare, ORDERS).ids("Supplier") == ORDERED


@pytest.mark.parametrize("graph", ["/etc/passwd", "wikidata", "http://127.0.0.1:1", "list:../x"])
def test_a_client_can_choose_no_other_graph(bare, graph):
    assert Table(bare).send_rows(ORDERS, None, graph=graph).status_code in (400, 404)


def test_chosen_properties_are_in_every_download(bare):
    table = linked(bare, ORDERS)
    offered = table.get("/properties", column=1)
    city = next(each for each in offered["data"] if each["name"] == "City")
    assert dict(zip(offered["examples"], city["values"], strict=True))["Norvex Mining"] == "Leeds"
    bare.put(f"{table.url}/added-columns", json={"add_columns": {"1": ["Tax ID"]}}).raise_for_status()
    assert bare.put(f"{table.url}/added-columns", json={"add_columns": {"1": ["Colour"]}}).status_code == 400
    assert [row["Supplier_Tax_ID"] for row in table.relink().download()] == ["GB104", "GB218", "FR569", "AT630", ""]


def test_a_synonym_and_new_ids_are_switched_on_by_a_relink(bare):
    table = linked(bare, [*ORDERS, ["7006", "CSW", ""]])
    assert table.ids("Supplier")[-2:] == ["", ""]
    found = table.relink(synonyms=[["CSW", "Corvane Software"]], new_ids=True).relink().ids("Supplier")
    assert found[-2].startswith("new-") and found[-1] == "V-003"


@pytest.mark.parametrize("graph", ["none", "list:vendors"])
def test_a_group_is_split_and_merged_at_once_and_for_good(bare, graph):
    table = linked(bare, graph=graph, new_ids=True)
    group, other = (table.get("/groups", text=text)["data"][0] for text in ("zyxt", "wexcombe"))
    assert (group["cells"], [each["rows"] for each in group["spellings"]]) == (3, [[4], [5], [6]])

    def post(route, **body):
        return bare.post(f"{table.url}/groups/{route}", json=body)

    def shapes():
        """Before a relink, and after it."""
        return {shape(table.ids("Supplier")[4:]), shape(table.relink().ids("Supplier")[4:])}

    mentions = [{name: each[name] for name in ("idColumn", "rows", "text")} for each in group["spellings"]]
    assert post("split", id=group["id"], leaving=mentions).status_code == 400
    split = post("split", id=group["id"], leaving=mentions[2:]).json()
    assert table.download()[6]["Supplier_name"] == "Zyxt Qarry" and shapes() == {"aabc"}
    assert post("split", id=group["id"], leaving=mentions[2:]).status_code == 409
    merged = post("merge", ids=[split["id"], other["id"]]).json()
    assert merged["id"] == other["id"] and shapes() == {"aabb"}
    assert [next(iter(each.values())) for each in download(table, "new-entities.csv")[-2:]] == [
        group["id"],
        other["id"],
    ]
    table.change(merged["undo"])
    table.change(split["undo"])
    assert shapes() == {"aaab"} and table.ids("Supplier")[4] == group["id"]


def test_a_table_that_the_command_has_grouped_is_relinked_by_a_server_with_a_graph(api, ids):
    before = ids(UNKNOWN)
    assert Table(api, "t", "tables").relink().ids("Supplier") == before


def test_deciding_all_can_be_taken_back_later(bare):
    table = linked(bare, ORDERS)
    bare.post(f"{table.url}/decisions/all", json={"action": "accept", "filter": {"min_score": 0}}).raise_for_status()
    (batch,) = table.relink().get("/decisions/all")["data"]
    assert (batch["action"], batch["corrections"]) == ("accept", 4)
    table.change(batch["undo"])
    assert table.get("/corrections")["data"] == table.get("/decisions/all")["data"] == []
