"""New ids last, until the list has the entity."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from alligator_tasks import link
from alligator_tasks.store.catalog import Catalog
from tests.ids.test_grouping import FIRMS, shape
from tests.support.databases import Sqlite
from tests.support.files import read_records, read_rows, write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS

UNKNOWN = [
    *ORDERS,
    ["7006", "ZYXT QUARRY LTD", "Oslo"],
    ["7007", "Zyxt Qarry", "Oslo"],
    ["7008", "Wexcombe Glass", "Turin"],
]


def names(*cells):
    return [["Supplier"], *zip(cells)]


def test_only_what_has_no_link_gets_one(run):
    result = run([*UNKNOWN, ["7009", "Pellworth Foods", ""]], graph=VENDORS, new_ids=True)
    rows = result()
    assert [row["Supplier_id"] for row in rows[:4]] == ORDERED[:4]
    assert shape(row["Supplier_id"] for row in rows[4:8]) == "aaab"
    assert [rows[6][f"Supplier_{each}"] for each in ("name", "score", "match")] == ["Zyxt Quarry", "", "false"]
    assert rows[8]["Supplier_id"] in ("V-004", "V-005") and rows[8]["Supplier_match"] == "false"
    assert [list(each.values()) for each in result(".new-entities")] == [
        [rows[4]["Supplier_id"], "Zyxt Quarry", "Oslo", "", ""],
        [rows[7]["Supplier_id"], "Wexcombe Glass", "Turin", "", ""],
    ]


def test_the_new_entities_can_be_appended_to_the_list(run):
    first = run(UNKNOWN, graph=VENDORS, new_ids=True)
    before, added = first(), [list(each.values()) for each in first(".new-entities")]
    second = run(UNKNOWN, graph=VENDORS + added, new_ids=True)
    assert [row["Supplier_id"] for row in second()] == [row["Supplier_id"] for row in before]
    assert second()[4]["Supplier_match"] == "true" and second(".new-entities") == []


def test_without_a_graph_they_are_a_list_with_aliases_and_the_commonest_values(run, link_files, tmp_path):
    rows = [
        ["Firm", "City", "Paid"],
        ["Zyxt Quarry", "", "1"],
        ["Zyxt Quarry", "Oslo", "2"],
        ["Zyxt Qarry", "Oslo", "3"],
    ]
    (entity,) = run(rows, new_ids=True)(".new-entities")
    assert list(entity.items())[1:] == [("label", "Zyxt Quarry"), ("aliases", "Zyxt Qarry"), ("City", "Oslo")]
    output = link_files(tmp_path / "t.csv", graph=tmp_path / "output" / "t.new-entities.csv", output=tmp_path / "again")
    assert {row["Firm_id"] for row in read_records(output / "t.csv")} == {entity["id"]}


def test_the_lists_id_takes_over_and_the_change_is_listed(run):
    old = run(UNKNOWN, graph=VENDORS, new_ids=True)()[4]["Supplier_id"]
    changes = run(UNKNOWN, graph=[*VENDORS, ["V-007", "Zyxt Quarry", "Oslo", "", ""]], new_ids=True)(".changes")
    assert [(e["row"], e["old_id"], e["old_outcome"], e["new_id"]) for e in changes] == [
        (row, old, "new", "V-007") for row in "456"
    ]


def test_they_last_through_reruns_and_rows_that_come_and_go(each_server, ids):
    first = ids(names(*FIRMS[:10]))
    assert ids(names(*FIRMS[:10]), force=True, shards=3) == first
    later = ids(names(f"{FIRMS[3].upper()} LTD", FIRMS[20], *FIRMS[4:0:-1]))
    assert later[:1] + later[2:] == [first[3], *first[4:0:-1]] and later[1] not in first
    assert ids(names(FIRMS[9][:-1], FIRMS[20], FIRMS[0])) == [first[9], later[1], first[0]]


def test_the_tables_of_a_dataset_share_them_and_other_datasets_do_not(ids):
    orders = ids([["Supplier", "Town"], ["Zyxt Quarry", "Oslo"], ["Wexcombe Glass", "Turin"]], name="orders")
    invoices = [["No", "City", "Vendor"], ["1", "Oslo", "ZYXT QARRY LTD"], ["2", "Lyon", "Wexcombe Glass"]]
    assert shape(orders + ids(invoices, name="invoices")) == "abac"
    assert ids(names("Zyxt Quary"), name="bare") == orders[:1]
    assert ids(names("Zyxt Quary"), name="other", dataset_name="other") != orders[:1]


def test_tables_of_one_run_and_columns_of_one_table_share_them(link_files, tmp_path):
    write_rows(tmp_path / "in" / "a.csv", [["Payer", "Payee"], FIRMS[:2], FIRMS[1:3]])
    write_rows(tmp_path / "in" / "b.csv", [["Payer", "Payee"], [FIRMS[2].upper(), f"{FIRMS[0]} Ltd"]])
    output = link_files(tmp_path / "in", graph=None, new_ids=True, target_columns={"NE": {"0": "OTHER", "1": "OTHER"}})
    rows = [row for name in "ab" for row in read_records(output / f"{name}.csv")]
    assert shape(row[f"{each}_id"] for row in rows for each in ("Payer", "Payee")) == "abbcca"


def test_runs_side_by_side_give_one_thing_one_id(each_server, link_files, tmp_path):
    def link_one(number):
        table = write_rows(tmp_path / f"t{number}.csv", names("Wexcombe Glassworks"[: 19 - number % 2], FIRMS[number]))
        return read_records(link_files(table, graph=None, new_ids=True) / table.name)[0]["Supplier_id"]

    link_files(write_rows(tmp_path / "first.csv", names(FIRMS[9])), graph=None, new_ids=True)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(link_one, range(4)))) == 1


def test_when_a_row_joins_two_groups_the_older_id_stays(ids, tmp_path):
    header = ["Name", "Phone", "Email"]
    old, young = ["Jonathan Wexcombe", "0113 496 0123", ""], ["J Wexcombe", "", "jw@example.org"]
    (oldest,) = ids([header, old])
    assert shape(both := ids([header, young, old])) == "ab"
    assert ids([header, young, old, [old[0], old[1], young[2]]]) == [oldest] * 3
    assert [(each["old_id"], each["new_id"]) for each in read_records(tmp_path / "output" / "t.changes.csv")] == [
        (both[0], oldest)
    ]


def test_corrections_split_and_merge_until_they_are_withdrawn(ids, tmp_path):
    rows = names("Zyxt Quarry", "Zyxt Qarry", "Wexcombe Glass", "WG Group")
    first = ids(rows)
    lines = [["column", "value", "id"], ["Supplier", "Zyxt Qarry", "new-mine"], ["Supplier", "WG Group", first[2]]]
    corrections = write_rows(tmp_path / "fixes.csv", lines)
    assert shape(first) == "aabc"
    assert ids([*rows, ["WG Group Ltd"]], corrections=corrections) == [first[0], "new-mine", *[first[2]] * 3]
    assert ids(rows, corrections=write_rows(corrections, lines[:1])) == first


def test_a_suggestion_gets_one_once_it_is_decided_to_be_none(run, tmp_path):
    corrections = write_rows(
        tmp_path / "fixes.csv", [["column", "value", "id"], ["Supplier", "Pellworth Foods", "none"]]
    )
    assert run(ORDERS, graph=VENDORS, new_ids=True, corrections=corrections)()[2]["Supplier_id"].startswith("new-")


def test_deleting_a_table_deletes_the_names_that_were_remembered(ids, store):
    ids(names("Zyxt Quarry"), name="a"), ids(names("Wexcombe Glass"), name="b")
    Catalog(store).delete("tables", "a")
    assert {each.get("table_name") for each in store.db.new_ids.find()} == {None, "b"}
    Catalog(store).delete("tables")
    assert store.db.new_ids.ids() == []


@pytest.mark.parametrize("rows", [[["Supplier"]], [["Amount"], ["1"], ["2"]]])
def test_a_table_with_nothing_to_group_comes_back_whole(run, tmp_path, rows):
    run(rows, new_ids=True)
    assert read_rows(tmp_path / "output" / "t.csv") == rows


def test_python_gives_the_commands_ids_and_the_entities_and_changes(ids, tmp_path):
    frame = pd.DataFrame(UNKNOWN[1:], columns=UNKNOWN[0], index=list("abcdefgh"))
    result = link(frame, new_ids=True)
    assert list(result.table["Supplier_id"]) == ids(UNKNOWN)
    assert set(result.new_entities["id"]) == set(result.table["Supplier_id"]) and "new id" in result._repr_html_()
    link(frame, new_ids=True, table_name="kept")
    changes = link(frame, graph=write_rows(tmp_path / "v.csv", VENDORS), new_ids=True, table_name="kept").changes
    assert list(zip(changes["row"], changes["new_id"], strict=True)) == list(zip("abcd", ORDERED, strict=False))


def test_a_sql_output_has_its_new_entities_and_changes_beside_it(link_files, tmp_path):
    db = Sqlite(tmp_path / "shop.db")
    db("CREATE TABLE orders (no text, supplier text, town text)")
    db("INSERT INTO orders VALUES (?, ?, ?)", UNKNOWN[1:])

    def link_to(rows):
        graph = write_rows(tmp_path / "list.csv", rows)
        link_files(db.url("orders"), output=db.url("linked"), graph=graph, new_ids=True, key_column="no")

    link_to(VENDORS)
    assert [each["Vendor Name"] for each in db.records("linked_new_entities", "2")] == ["Wexcombe Glass", "Zyxt Quarry"]
    db("INSERT INTO orders VALUES ('7009', 'Wexcombe Glas', 'Turin')")
    link_to(VENDORS)
    assert shape(each["supplier_id"] for each in db.records("linked")[4:]) == "aaabb"
    link_to([*VENDORS, ["V-007", "Wexcombe Glass", "Turin", "", ""]])
    assert db("SELECT key, new_id FROM linked_changes") == [("7008", "V-007"), ("7009", "V-007")]
    assert db("SELECT count(*) FROM linked_new_entities") == [(1,)]
