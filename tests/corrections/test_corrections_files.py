"""A corrections file: what its ids meant, which lines are its own, and which tables they are for."""

import logging
import shutil
from itertools import count

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from alligator_tasks import link
from alligator_tasks.corrections.changes import in_force, with_decisions, with_file
from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.corrections import Kept, Meaning
from alligator_tasks.store.database import LAYOUTS
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

COLUMNS = {"NE": {"supplier": "OTHER"}, "rest": "IGNORED"}
NOVEX, ORBIT, PILOT = ["Novex Ltd", "Leeds"], ["Orbit Foods", "York"], ["Pilot Steel", "Hull"]
NVX, ORB = "supplier,NVX,V1", "supplier,ORB,V2"


class Office:
    """A list of firms, monthly tables whose suppliers only a correction can link, and files of corrections."""

    def __init__(self, folder, link_files, caplog):
        self.folder, self._link_files, self._caplog, self._runs = folder, link_files, caplog, count()
        self.graph = folder / "index"
        self.number(NOVEX, ORBIT, PILOT)

    def number(self, *firms):
        rows = [[f"V{number}", *firm] for number, firm in enumerate(firms, 1) if firm]
        build_index([write_rows(self.folder / "firms.csv", [["id", "label", "city"], *rows])], self.graph)

    def table(self, month):
        rows = [[name, f"{month} {name}"] for name in ("NVX", "ORB")]
        return write_rows(self.folder / f"{month}.csv", [["supplier", "order"], *rows])

    def file(self, *lines, name="fixes.csv", header="column,value,id"):
        (path := self.folder / name).write_text("\n".join([header, *lines, ""]))
        return path

    def link_all(self, months, corrections=None, **settings):
        """For each month, the ids that NVX and ORB are matched to."""
        self._caplog.clear()
        settings |= {"graph": self.graph, "target_columns": COLUMNS, "output": self.folder / f"{next(self._runs)}"}
        output = self._link_files(*map(self.table, months), corrections=corrections, **settings)
        results = (read_records(output / f"{month}.csv") for month in months)
        return [[row["supplier_id"] * (row["supplier_match"] == "true") for row in rows] for rows in results]

    def link(self, month, corrections=None, **settings):
        return self.link_all([month], corrections, **settings)[0]

    def link_frame(self, corrections, **settings):
        frame = pd.DataFrame({"supplier": ["NVX"]})
        table = link(frame, self.graph, target_columns=COLUMNS, corrections=corrections, **settings).table
        return table["supplier_id"].fillna("")[0]


@pytest.fixture
def office(tmp_path, link_files, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    return Office(tmp_path, link_files, caplog)


def decide(store, value, entity_id, month="jan"):
    """As the review page does."""
    graph, kept = store.tables.find({})[-1].produced_by["graph"], store.corrections.of_table("tables", month)
    name = {"V1": NOVEX, "V2": ORBIT, "V3": PILOT}[entity_id][0]
    decision = Kept(Correction("supplier", value, entity_id), Meaning(graph, name))
    store.corrections.change("tables", month, kept, with_decisions(kept, kept, [], [decision]))


@pytest.mark.parametrize("since", ["nothing", "copied", "another dataset", "deleted", "stored without notes"])
def test_a_line_does_not_follow_its_id_to_another_firm_in_the_next_table(each_server, office, store, caplog, since):
    fixes = office.file(NVX, ORB)
    assert office.link("jan", fixes) == ["V1", "V2"]
    office.number(PILOT, ORBIT, NOVEX)
    settings = {"dataset_name": "other"} if since == "another dataset" else {}
    if since == "copied":
        fixes = shutil.copy(fixes, office.folder / "copy.csv")
    elif since == "deleted":
        Catalog(store).delete("tables", "jan")
    elif since == "stored without notes":
        store.db.meta.delete({"_id": {"$ne": "format"}})
    for _ in range(2):
        assert office.link("feb", fixes, **settings) == ["", "V2"]
        assert 'here is "Pilot Steel"' in caplog.text and "--confirm-corrections" in caplog.text
    office.number(NOVEX, ORBIT)
    assert office.link("feb", **settings) == office.link("mar", fixes, **settings) == ["V1", "V2"]


def test_a_line_is_confirmed_or_mended_once_for_all_tables(office, caplog):
    office.link_all(["jan", "feb"], fixes := office.file(NVX, ORB))
    office.number(PILOT, NOVEX, ORBIT)
    assert office.link("mar", office.file(NVX, "supplier,ORB,V3"), confirm_corrections=True) == ["V1", "V3"]
    for _ in range(2):
        assert office.link_all(["jan", "mar", "apr"], fixes) == [["V1", "V3"]] * 3
        assert "not applied" not in caplog.text


def test_a_line_keeps_its_meaning_while_it_waits_for_its_table(office):
    fixes = office.file(f"jan,{NVX}", f"feb,{ORB}", header="table,column,value,id")
    office.link("jan", fixes)
    office.number(NOVEX, PILOT, ORBIT)
    assert office.link("feb", fixes) == ["", ""]


def test_a_frame_that_is_not_stored_is_as_safe_and_leaves_no_text(office, store):
    fixes = office.file(NVX)
    assert office.link_frame(fixes) == "V1"
    office.number(NOVEX, PILOT)
    assert office.link_frame(fixes) == "V1"
    office.number(PILOT, NOVEX)
    assert office.link_frame(fixes) == ""
    assert office.link_frame(fixes, confirm_corrections=True) == office.link_frame(fixes) == "V1"
    stored = str([store.db[name].find() for name in LAYOUTS]).casefold()
    assert [text for text in ("nvx", "novex", "leeds", "fixes") if text in stored] == []


@pytest.mark.parametrize("month", ["jan", "feb"])
def test_a_downloaded_decision_means_what_it_meant_on_the_page(office, store, month):
    office.link("jan")
    decide(store, "NVX", "V1")
    office.number(PILOT, NOVEX)
    assert office.link(month, office.file(NVX)) == ["", ""]


@pytest.mark.parametrize("seen_before", [True, False])
def test_a_retired_id_is_left_out_with_a_warning_and_never_taken_for_its_heir(office, caplog, seen_before):
    fixes = office.file(NVX, ORB)
    if seen_before:
        office.link("jan", fixes)
    office.number(None, ORBIT)
    for month, file in (("jan", fixes), ("jan", None), ("feb", fixes)):
        assert office.link(month, file) == ["", "V2"]
        assert '1 correction kept but not applied: "NVX" as V1: this graph has no such entity' in caplog.text
    office.number(PILOT, ORBIT)
    assert office.link_all(["jan", "mar"], fixes) == [["", "V2"]] * 2
    assert office.link("jan", fixes, confirm_corrections=True) == ["V1", "V2"]


def test_a_line_that_came_before_its_entity_applies_if_that_has_the_cells_name(office, example_index):
    fixes = office.file("supplier,NVX,V4", "supplier,ORB,Q90")
    assert office.link("jan", fixes) == ["", ""]
    office.number(NOVEX, ORBIT, PILOT, ["nvx", "Bath"])
    assert office.link("jan", fixes) == ["V4", ""]
    office.graph = example_index
    assert office.link("jan", fixes) == ["", ""]


def test_a_wikidata_id_that_an_index_lacked_applies_once_it_is_there(office, example_index):
    build_index([write_rows(office.folder / "part.csv", read_rows(EXAMPLES / "graph.csv")[:20])], office.graph)
    fixes = office.file("supplier,NVX,Q994")
    assert office.link("jan", fixes) == ["", ""]
    office.graph = example_index
    assert office.link("jan", fixes) == ["Q994", ""]


def test_a_file_withdraws_only_its_own_lines_and_says_so(office, caplog):
    office.link("jan", office.file(NVX))
    assert office.link("jan", office.file(ORB, name="second.csv")) == ["V1", "V2"]
    assert "withdrawn" not in caplog.text and "1 correction from other files" in caplog.text
    assert office.link("jan", office.file()) == office.link("jan") == ["", "V2"]
    office.link("jan", office.file(name="second.csv"))
    assert 'jan: 1 correction withdrawn, as second.csv no longer has the line: "ORB" as V2' in caplog.text


def test_a_line_of_two_files_stays_until_both_drop_it(office, caplog):
    for name in ("a.csv", "b.csv"):
        office.link("jan", office.file(NVX, name=name))
    assert office.link("jan", office.file(name="a.csv")) == ["V1", ""]
    assert "gone from a.csv, but kept" in caplog.text
    assert office.link("jan", office.file(name="b.csv")) == ["", ""]


def test_a_moved_file_is_still_the_owner_of_its_lines(office):
    office.link("jan", fixes := office.file(NVX, ORB))
    fixes.unlink()
    assert office.link("jan", office.file(ORB, name="moved.csv")) == ["", "V2"]
    assert office.link("jan", office.file(name="moved.csv")) == ["", ""]


@pytest.mark.parametrize("second", ["second.csv", "fixes.csv"])
def test_a_decision_outlasts_the_file_that_it_was_downloaded_to(office, store, second):
    office.link("jan")
    decide(store, "NVX", "V1")
    office.link("jan", office.file(NVX))
    assert office.link("jan", office.file(ORB, name=second)) == ["V1", "V2"]


def test_a_later_decision_overrules_a_downloaded_line_until_the_line_changes(office, store, caplog):
    office.link("jan")
    decide(store, "NVX", "V1")
    office.link("jan", fixes := office.file(NVX))
    decide(store, "NVX", "V3")
    assert office.link("jan", fixes) == ["V3", ""]
    assert office.link("jan", office.file("supplier,NVX,V2")) == ["V2", ""]
    assert 'jan: 1 correction replaced by a line of fixes.csv: "NVX" as V3' in caplog.text


ANSWERS = st.dictionaries(st.sampled_from("xyz"), st.sampled_from(["V1", "V2", ""]))


@given(st.lists(st.tuples(st.sampled_from(["/a.csv", "/b.csv", "page"]), ANSWERS), max_size=8))
def test_a_cell_loses_its_answer_only_when_all_who_gave_it_have_taken_it_back(steps):
    kept, givers = [], {}
    for source, answers in steps:
        before = {each.value: each.id for each in in_force(kept)}
        lines, reported = [Correction("c", *each) for each in answers.items()], []
        if source == "page":
            lines = [each for each in lines if before.get(each.value) != each.id]
            kept = with_decisions(kept, kept, [], list(map(Kept, lines)))
        else:
            found = with_file(kept, [source], [("", e) for e in lines], bool, lambda new: [Meaning("g")] * len(new))
            kept, reported = found.kept, [each.correction.value for each in (*found.withdrawn, *found.replaced)]
        kept = [replace(each, key=str(number)) for number, each in enumerate(kept)]
        after = {each.value: each.id for each in in_force(kept)}
        for value, answer in before.items():
            if after.get(value) != answer:
                assert value in answers or givers[value] <= {source}
                assert source == "page" or value in reported
                givers[value] = set()
            elif answers.get(value) != answer:
                givers[value] -= {source} - {"page"}
        for each in (each for each in lines if after.get(each.value) == each.id):
            givers.setdefault(each.value, set()).add(source)
        assert answers.keys() <= after.keys()


@pytest.mark.parametrize("table", ["Jan", "jan.csv", " JAN.CSV", "./jan.csv", "{folder}/jan.csv", "tables/jan"])
def test_a_table_goes_by_its_name_or_its_file_in_any_case(office, table):
    fixes = office.file(f"{table.format(folder=office.folder)},{NVX}", f"feb,{ORB}", header="table,column,value,id")
    assert office.link_all(["jan", "feb"], fixes) == [["V1", ""], ["", "V2"]]


@pytest.mark.parametrize("table", ["jna", "elsewhere/jan.csv"])
def test_lines_for_a_table_that_is_not_there_are_pointed_out(office, caplog, table):
    assert office.link("jan", office.file(f"{table},{NVX}", f",{ORB}", header="table,column,value,id")) == ["", "V2"]
    assert f'fixes.csv: 1 correction not applied, as the input has no table "{table}"' in caplog.text


def test_two_spellings_of_one_cell_cannot_disagree(office):
    fixes = office.file(f"jan,{NVX}", "Jan.csv,Supplier,NVX ,V2", header="table,column,value,id")
    with pytest.raises(InputError, match=r'fixes\.csv gives "NVX" in jan two ids, V. and V.'):
        office.link("jan", fixes)


def test_columns_of_ones_own_are_not_read(office, caplog):
    fixes = office.file(f"{NVX},asked Jo,Al,,x", header="column,value,id,remarks,Checked by,remarks,date")
    assert office.link("jan", fixes) == ["V1", ""]
    assert "fixes.csv: not read: remarks, checked by, date" in caplog.text


@pytest.mark.parametrize("column", ["Order", "tabel", "where order", "were:order", "occurence", "sheet", "Row number"])
def test_a_column_that_seems_to_narrow_a_line_is_not_passed_over(office, column):
    with pytest.raises(InputError, match=f'has a column "{column.lower()}", which.*where:<header>'):
        office.link("jan", office.file(f"{NVX},2", header=f"column,value,id,{column}"))
