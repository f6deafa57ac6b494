import io
import json

import openpyxl
import pandas as pd
import pytest

from tests.support.files import many_films, read_records, write_rows
from tests.web.client import (
    AMMAN,
    BOTH_ENTITIES,
    CITIES,
    FILM_CLASSES,
    FILMS,
    TOKYO,
    Table,
)


def pages(api, url, items=lambda page: page["data"], limit=2):
    """As upstream's clients read them."""
    cursor = None
    while True:
        page = api.get(url, params={"limit": limit} | ({"cursor": cursor} if cursor else {})).json()
        if (cursor := page["pagination"]["next_cursor"]) is None:
            assert items(page) == []
            return
        yield from items(page)


def test_json_upload_is_linked_and_read_in_upstreams_shapes(each_server, table):
    accepted = table.send_rows(CITIES)
    assert accepted.status_code == 201
    assert accepted.json().items() >= {"tableName": "t", "datasetName": "d"}.items()

    data = table.done().get()["data"]
    assert (data["datasetName"], data["tableName"], data["header"]) == ("d", "t", CITIES[0])
    assert [(row["idRow"], row["data"]) for row in data["rows"]] == [(str(n), row) for n, row in enumerate(CITIES[1:])]
    city, country = data["rows"][0]["linked_entities"]
    assert (city["idColumn"], country["idColumn"]) == (0, 1)
    best = city["candidates"][0]
    assert (best["id"], best["name"], best["description"]) == (
        TOKYO,
        "Tokyo",
        "capital of Japan",
    )
    assert best["types"] == [{"id": "Q515", "name": "city"}]
    assert best["match"] is (city["status"] == "matched") and 0 < best["score"] <= 1
    assert ("P17", 1, False) in [(each["id"], each["idColumn"], each["inverse"]) for each in best["evidence"]]

    (listed,) = table.api.get("/datasets/d/tables").json()["data"]
    assert listed == table.get("/status")
    assert (listed["status"], listed["total_rows"], sum(listed["cells"].values())) == ("done", 3, 6)
    assert listed["classified_columns"]["NE"] == BOTH_ENTITIES["NE"]
    assert (0, "Q515") in [(each["idColumn"], each["id"]) for each in listed["cta"]]
    assert (0, 1, "P17") in [(each["idSourceColumn"], each["idTargetColumn"], each["id"]) for each in listed["cpa"]]


def test_file_upload_is_classified_and_gives_the_same_file_as_the_command(table, link_files):
    assert table.send_file(FILMS.read_bytes()).status_code == 201
    assert table.done().get("/status")["classified_columns"]["NE"].keys() == {"0", "2"}
    assert table.api.get(f"{table.url}/download").content == (link_files(FILMS) / "films.csv").read_bytes()


def test_given_classes_are_used(table):
    table.send_file(FILMS.read_bytes(), column_classification=json.dumps({"NE": {"2": "PERSON"}, "IGNORED": ["0"]}))
    first = table.done().download()[0]
    assert first["Director_id"] == "Q42574" and "Title_id" not in first


def test_json_cells_come_back_as_written(table):
    table.link([["City", "a.b", "$c"], ["Tbilisi", "007", 1994], ["Paris", None, True]], {"NE": {"0": "LOCATION"}})
    assert [row["data"] for row in table.get()["data"]["rows"]] == [["Tbilisi", "007", "1994"], ["Paris", "", "true"]]


def test_each_sheet_of_a_workbook_becomes_a_table(table, store):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, CITIES[:2]), (book.create_sheet("More"), CITIES[::2])):
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    accepted = table.send_file(content.getvalue(), "book.xlsx", column_classification=json.dumps(BOTH_ENTITIES))
    assert accepted.json()["tableNames"] == ["t_Sheet", "t_More"]
    assert Table(table.api, "t_Sheet").done().ids() == [TOKYO]
    assert Table(table.api, "t_More").done().ids() == [AMMAN]


def test_downloads_in_every_format(table):
    def download(format):
        return table.api.get(f"{table.url}/download", params={"format": format}).raise_for_status().content

    expected = table.link().ids()
    assert list(pd.read_parquet(io.BytesIO(download("parquet")))["City_id"]) == expected
    assert list(pd.read_excel(io.BytesIO(download("xlsx")))["City_id"]) == expected
    assert all(TOKYO.encode() in download(format) for format in ("nt", "ttl"))
    assert json.loads(download("json"))["cta"][0]["id"] == "Q515"


def test_pages_cover_every_row_once_across_slices(start, tmp_path):
    table, path = Table(start(worker_batch_size=16)), many_films(tmp_path / "many.csv", 5)
    table.send_file(path.read_bytes(), column_classification=json.dumps(FILM_CLASSES))
    rows = list(pages(table.done().api, table.url, lambda page: page["data"]["rows"], 23))
    assert [row["data"] for row in rows] == [list(row.values()) for row in read_records(path)]
    assert all(len(row["linked_entities"]) == 2 for row in rows)


def test_datasets_keep_extra_keys_and_are_paged(each_server, api):
    for name in "cab":
        created = api.post("/datasets", json={"dataset_name": name, "$owner.x": {"n": 1}, "total_rows": "mine"})
        assert created.status_code == 201 and created.json()["dataset"]["total_tables"] == 0
    assert api.post("/datasets", json={"dataset_name": "a"}).status_code == 400
    for name in "zyx":
        Table(api, name, "b").link()
    listed = [(d["dataset_name"], d["total_tables"], d["total_rows"], d["$owner.x"]) for d in pages(api, "/datasets")]
    assert listed == [("a", 0, 0, {"n": 1}), ("b", 3, 9, {"n": 1}), ("c", 0, 0, {"n": 1})]
    assert [each["table_name"] for each in pages(api, "/datasets/b/tables")] == ["x", "y", "z"]


def test_tables_linked_by_the_command_show_up(api, link_files, tmp_path):
    output = link_files(write_rows(tmp_path / "cities.csv", CITIES), target_columns=BOTH_ENTITIES)
    assert Table(api, "cities", "tables").download() == read_records(output / "cities.csv")
    assert [each["total_tables"] for each in api.get("/datasets").json()["data"]] == [1]


def test_deleting_removes_rows_and_corrections_and_spares_the_rest(each_server, api, store):
    tables = [Table(api, name, dataset).link() for dataset, name in ("da", "db", "ea")]
    for table in tables:
        table.decide(0, [0], None)

    def stored():
        return [len(store.db[name].ids()) for name in ("datasets", "tables", "input_data", "corrections")]

    assert api.delete(tables[0].url).status_code == 204
    assert stored() == [2, 2, 2, 2] and api.get(tables[0].url).status_code == 404
    assert api.delete("/datasets/d").status_code == 204
    assert stored() == [1, 1, 1, 1] and tables[2].ids()[0] == ""
    assert tables[0].link().ids()[0] == TOKYO


def test_refusals_name_their_cause_and_change_nothing(table):
    api, other = table.link().api, Table(table.api, "other")
    refusals = [
        (table.send_rows(CITIES[:2]), 400, 'has a table "t" already'),
        (other.send_rows(CITIES, {"NE": {"Cty": "OTHER"}}), 400, "its columns are City, Country"),
        (other.send_rows(CITIES, {"NE": {"0": "PLANET"}}), 400, "PLANET"),
        (other.send_rows(CITIES, data=[{"Town": "Paris"}]), 400, '"Town", which is not in the header'),
        (other.send_rows(CITIES, settings={"graph": "elsewhere"}), 400, "cannot set graph"),
        (other.send_rows(CITIES, header="City"), 422, "header"),
        (other.send_file(b"", "empty.csv"), 400, "empty.csv"),
        (other.send_file(b"PK\3\4\0cut short", "fake.xlsx"), 400, "fake.xlsx"),
        (other.send_file(b"a,b\n", column_classification="{"), 400, "column_classification is not valid JSON"),
        (
            api.post("/datasets", content='{"dataset_name": "\\ud800"}', headers={"Content-Type": "application/json"}),
            422,
            "JSON",
        ),
        (api.post(f"{table.url}/relink", json={"classified_columns": {"NE": {"7": "OTHER"}}}), 400, "no column"),
        (api.post("/datasets", json={"dataset_name": "big", "note": "x" * 17_000_000}), 400, "16 MB"),
        (api.post("/datasets", json={"dataset_name": "deep", "x": json.loads("[" * 300 + "]" * 300)}), 422, "nested"),
        (other.send_file(b"a,b\n", settings=json.dumps({"encoding": "a\0"})), 400, "table.csv"),
        (api.get(other.url), 404, 'no table "other"'),
        (api.get("/datasets/none/tables"), 404, 'no dataset "none"'),
        (api.delete("/datasets/none"), 404, 'no dataset "none"'),
        *(
            (api.get(url, params={"cursor": "x"}), 400, "cursor")
            for url in (table.url, "/datasets", "/datasets/d/tables")
        ),
    ]
    for answer, status, cause in refusals:
        assert answer.status_code == status and cause in str(answer.json()["detail"]), answer.text
    (only,) = api.get("/datasets/d/tables").json()["data"]
    assert (only["status"], only["total_rows"]) == ("done", 3)


@pytest.mark.parametrize("name", ["../../up/50%2F ü?#", '{"$ne": null}'])
def test_names_stay_data(api, name):
    bystander, table = Table(api).link(), Table(api, name, name)
    table.send_file(b"City,Country\nTokyo,Japan\n", name, column_classification=json.dumps(BOTH_ENTITIES))
    assert table.done().relink().ids() == [TOKYO]
    assert (table.get("/status")["dataset_name"], table.get("/status")["table_name"]) == (name, name)
    assert "/" not in api.get(f"{table.url}/download").headers["Content-Disposition"]
    assert api.delete(table.url).status_code == 204
    assert len(bystander.ids()) == 3
