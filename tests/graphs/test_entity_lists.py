"""What an index makes of somebody's own lists: which values are links, which ids clash, and what comes back."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alligator_tasks.candidates.terms import property_of
from alligator_tasks.cli import main
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.entity_list import ListOptions
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.entities import key_of
from tests.graphs.test_dump import dump
from tests.support.files import read_records, write_rows
from tests.support.linker import Linker, index_of, rows_of

NUMBERED = """id,label,floor,parent,phone,zip,price
    1,Norvex Mining,3,,+441234567,01234,19.90
    2,Aldermoor Mills,1,1,+15550100,00501,5.00
    3,Corvane Software,2,1,,90210,1e3"""


def values(index, entity_id, *headers):
    with closing(LocalIndex(index)) as graph:
        found = facts(graph, [key_of(entity_id)], list(map(key_of, headers)))
    return ["|".join(found.get((key_of(entity_id), key_of(each)), ())) for each in headers]


def found(index, name, spare=None):
    with closing(LocalIndex(index, spare)) as graph:
        return [hit.id for hit in graph.search([Search(name, 5)])[0] if hit.name == name]


def test_plain_numbers_are_no_links_and_added_values_come_back_as_written(link_files, tmp_path):
    table = write_rows(tmp_path / "t.csv", [["Firm", "Tel"], ["Norvex Mining", "+441234567"]])
    wanted = {"Firm": ["floor", "Phone", "zip", "price"]}
    (row,) = read_records(link_files(table, graph=index_of(tmp_path, NUMBERED), add_columns=wanted) / "t.csv")
    # The apostrophe keeps a spreadsheet from taking it for a formula.
    assert list(row.values())[-4:] == ["3", "'+441234567", "01234", "19.90"]


@settings(max_examples=20)
@given(st.lists(st.from_regex(r"[-+]?0?\d{1,18}([.,]\d{1,3}0?)?( km|e5|%)?|\d{4}-0\d-1\d", fullmatch=True), max_size=8))
def test_any_number_or_date_comes_back_as_written(tmp_path_factory, texts):
    headers = [f"h{number}" for number in range(len(texts))]
    index = index_of(tmp_path_factory.mktemp("list"), [["id", "label", *headers], ["1", "Norvex", *texts]])
    assert values(index, "1", *headers) == texts


def test_link_columns_says_which_numbers_are_ids(tmp_path):
    path = write_rows(tmp_path / "list.csv", rows_of(NUMBERED))
    assert main(["index", str(path), "--output", str(tmp_path / "index"), "--link-columns", "parent"]) == 0
    assert values(tmp_path / "index", "2", "parent", "floor") == ["Norvex Mining", "1"]
    with pytest.raises(SettingsError, match='link_columns names "owner"'):
        index_of(tmp_path, NUMBERED, list_options=ListOptions(link_columns=("owner",)))


def test_whether_a_column_holds_links_is_a_fact_about_all_of_it(tmp_path):
    index = index_of(tmp_path, "id,label,parent,grade\nA,Norvex,,B\nB,Corvane,A,X\nC,Aldermoor,A,Y\nD,Dunwater,Z,Z")
    assert [values(index, each, "parent", "grade") for each in "ABD"] == [["", "B"], ["Norvex", "X"], ["Z", "Z"]]


def test_a_numbered_type_is_not_the_entity_of_that_number(tmp_path):
    with closing(Linker(index_of(tmp_path, "id,label,type\n1,Norvex,2\n2,Corvane,1"))) as linker:
        (kind,) = linker.graph.entities([key_of("1")])[key_of("1")].types
        assert linker.graph.entities([kind])[kind].label == "2"


@pytest.mark.parametrize(
    ("lists", "rows"),
    [
        (["id,label\n1,Norvex\n2,Corvane\n1,Ann Lee"], ("list0.csv, data row 1", "list0.csv, data row 3")),
        (["id,label\n1,Norvex", "id,label\n7,Bo Ek\n1,Ann Lee"], ("list0.csv, data row 1", "list1.csv, data row 2")),
        (["id,label\nQ7,Norvex", "id,label\nQ7,Ann Lee"], ("list0.csv, data row 1", "list1.csv, data row 1")),
        (["id,label,type\n1,Morgan,firm", "id,label,type\n1,Morgan,person"], ("list0.csv", "list1.csv")),
    ],
)
def test_different_things_with_one_id_are_refused_and_both_rows_named(tmp_path, lists, rows):
    with pytest.raises(InputError, match="stands for both .*{}.* and .*{}".format(*rows)):
        index_of(tmp_path, *lists)
    assert not (tmp_path / "index").exists()


def test_a_row_is_not_fused_with_a_dumps_entity_that_merely_has_its_id(tmp_path):
    (tmp_path / "dump.json").write_bytes(dump())
    own = write_rows(tmp_path / "own.csv", [["id", "label"], ["Q1", "First quarter"]])
    with pytest.raises(InputError, match=r'"Munich" \(the dump\) and "First quarter" \(own.csv, data row 1\)'):
        build_index([tmp_path / "dump.json", own], tmp_path / "index")


def test_rows_about_one_thing_are_pooled(tmp_path):
    index = index_of(tmp_path, "id,label,city\n1,Norvex,Oslo\n1,NORVEX,Bergen", "id,label,staff\n1,,40")
    assert values(index, "1", "city", "staff") == ["Oslo|Bergen", "40"]


def test_ids_like_wikidatas_are_ordinary_ids(tmp_path):
    graph = "id,label,replaces\nP1001,Hex bolt,\nP31,Wing nut,P1001\nQ5,Spring washer,P31\nQ4167410,Cotter pin,Q5"
    with closing(Linker(index_of(tmp_path, graph))) as linker:
        result = linker("Part\nHex bolt\nWing nut\nSpring washer\nCotter pin")
        assert result.ids("Part") == ["P1001", "P31", "Q5", "Q4167410"]
        assert linker("Part id\nP1001\nQ5").matches("Part id") == ["P1001", "Q5"]
    assert values(tmp_path / "index", "Q5", "replaces") == ["Wing nut"]


def test_the_encoding_of_a_list_can_be_given(tmp_path):
    (path := tmp_path / "list.csv").write_bytes("id,label\n1,Łódź\n".encode("cp1250"))
    assert main(["index", str(path), "--output", str(tmp_path / "index"), "--encoding", "cp1250"]) == 0
    assert found(tmp_path / "index", "Łódź") == ["1"]


def test_a_property_is_named_by_id_or_label_and_an_unknown_one_is_refused(tmp_path, example_index):
    with closing(LocalIndex(example_index)) as graph:
        assert property_of(graph, "Director") == property_of(graph, "P57") == ("P57", "director")
        with pytest.raises(SettingsError, match='"P9999" is not a property of the graph'):
            property_of(graph, "P9999")
    with closing(LocalIndex(index_of(tmp_path, NUMBERED))) as graph, pytest.raises(SettingsError) as refusal:
        property_of(graph, "flor")
    assert "its entities have floor, parent, phone, price, zip" in str(refusal.value)


def test_the_profile_is_inferred_from_headers_and_values(tmp_path):
    graph = """id,label,type,nation,inside,Breite,Länge,code,staff
        no,Norway,land,,,,,,
        a,Vestmark,shire,no,,60.1,7.2,XK-1,20
        b,Aldermoor,borough,no,a,60.2,7.3,XK-2,3
        c,Corvane,village,no,b,60.3,7.4,XK-3,100"""
    with closing(LocalIndex(index_of(tmp_path, graph))) as index:
        profile = index.profile
    assert (profile.countries[-1], profile.regions[-1]) == (key_of("nation"), key_of("inside"))
    assert (profile.latitude, profile.longitude) == (key_of("Breite"), key_of("Länge"))
    assert (profile.identifiers, profile.is_list, profile.wikibase_ids) == ((key_of("code"),), True, False)


@pytest.mark.parametrize(
    "spell",
    [
        lambda angle: f"{angle:.3f}".replace(".", ","),
        lambda angle: f"{angle:.3f}".replace("-", "−"),
        lambda angle: f"{int(angle)}°{abs(angle) % 1 * 60:.0f}'",
    ],
    ids=["decimal comma", "minus sign", "minutes"],
)
def test_a_lists_positions_count_however_they_are_written(tmp_path, spell):
    points = [(10.25 + 7 * n, -20.5 - 9 * n) for n in range(6)]
    graph = [["id", "label", "lat", "lon"], *([n, "Newtown", *map(spell, each)] for n, each in enumerate(points))]
    with closing(Linker(index_of(tmp_path, [*graph, ["x", "Nowhere", "9999", "9999"]]))) as linker:
        assert linker.graph.profile.latitude == key_of("lat")
        result = linker([["Town", "Position"], *(["Newtown", f"{north}, {east}"] for north, east in points)])
    assert result.ids("Town") == list("012345")
    assert values(tmp_path / "index", "0", "lon") == [spell(-20.5)]


@pytest.mark.parametrize("amounts", [["1,200", "85", "19"], ["$1200", "$85", "$19"], ["12kg", "850kg", "7kg"]])
def test_amounts_are_no_identifiers_for_being_distinct(tmp_path, amounts):
    graph = [["id", "label", "size"], *([n, f"Firm {n}", each] for n, each in enumerate(amounts))]
    with closing(LocalIndex(index_of(tmp_path, graph))) as index:
        assert index.profile.identifiers == ()
