"""What the linker makes of small tables, against small graphs written for each case."""

import csv
import io
import json
import subprocess
import sys
from contextlib import closing

import pytest

from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.output.table import tables_of
from tests.support.files import EXAMPLES, read_records, write_rows
from tests.support.linker import index_of


@pytest.fixture
def link(link_files, tmp_path):
    def run(table, graph=None, **settings):
        if graph:
            write_rows(tmp_path / "graph.csv", csv.reader(io.StringIO(graph)) if isinstance(graph, str) else graph)
            build_index([tmp_path / "graph.csv"], tmp_path / "graph")
            settings["graph"] = tmp_path / "graph"
        rows = csv.reader(io.StringIO(table)) if isinstance(table, str) else table
        return read_records(link_files(write_rows(tmp_path / "t.csv", rows), **settings) / "t.csv")

    return run


def first(column="0"):
    return {"target_columns": {"NE": {column: "OTHER"}, "rest": "LIT"}}


def test_the_examples_are_linked_by_their_rows(link_files):
    output = link_files(EXAMPLES / "tables")
    films = {(row["Title"], row["Year"]): row for row in read_records(output / "films.csv")}
    assert films["Titanic", "1997"]["Title_id"] == "Q44578"
    assert films["Titanic", "1953"]["Title_id"] == "Q1197729"
    assert films["The Godfater", "1972"]["Title_id"] == "Q47703"
    assert (films["Wadjda", "2012"]["Title_id"], films["Wadjda", "2012"]["Title_match"]) == ("", "false")
    cities = {(row["City"], row["State"]): row for row in read_records(output / "cities.csv")}
    assert cities["Athens", "Georgia"]["State_id"] == "Q1428"
    assert cities["Tbilisi", ""]["Country_id"] == "Q230"
    assert len({row["City_id"] for (city, _), row in cities.items() if city == "Springfield"}) == 3
    assert cities["Tucumcari", "New Mexico"]["State_match"] == "false"
    annotations = json.loads((output / "films.annotations.json").read_text())
    assert [(each["column"], each["id"]) for each in annotations["cta"]] == [(0, "Q11424"), (2, "Q5")]
    assert (0, 2, "P57") in [(each["subject"], each["object"], each["id"]) for each in annotations["cpa"]]


def test_a_bare_namesake_is_no_match_but_one_row_of_context_settles_it(link):
    assert link("Title\nTitanic", **first())[0]["Title_match"] == "false"
    assert link("Title,Director\nTitanic,Jean Negulesco", **first())[0]["Title_id"] == "Q1197729"


def test_a_famous_namesake_in_another_country_is_no_match(link):
    rows = link("City,Country\nTbilisi,Georgia\nAthens,Greece\nPortland,United States\nParis,Morocco")
    assert [row["City_match"] for row in rows[:2] + rows[3:]] == ["true", "true", "false"]


@pytest.mark.parametrize("cell", ["Springfield, Missouri", "Springfield (Missouri)", "Springfield, Missouri[3]"])
def test_a_qualifier_is_evidence(link, cell):
    assert link([["City"], [cell]], **first())[0]["City_id"] == "Q135615"


@pytest.mark.parametrize("cell", ["Hitchcock, Alfred", "A. Hitchcock", "ALFRED HITCHCOCK", "Alfrde Hitchcock"])
def test_a_name_survives_reordering_initials_and_typos(link, cell):
    assert link([["Director", "Film"], [cell, "Psycho"]], **first())[0]["Director_id"] == "Q7374"


def test_an_id_or_entity_url_resolves_directly(link):
    rows = link("Thing\nQ830149\nhttp://www.wikidata.org/entity/Q230\nQ999999999")
    assert [(row["Thing_id"], row["Thing_match"]) for row in rows] == [
        ("Q830149", "true"),
        ("Q230", "true"),
        ("", "false"),
    ]


def test_disambiguation_and_list_pages_are_never_answers(link):
    graph = "id,label,description,type\nQ1,Orla,,Q4167410\nQ2,Brenn,Wikimedia list article,\nQ3,Tarvik,,Q515"
    assert [row["Name_id"] for row in link("Name\nOrla\nBrenn\nTarvik", graph, **first())] == ["", "", "Q3"]


def test_the_row_reaches_one_among_hundreds_of_namesakes(link):
    graph = [["id", "label", "type", "region"]]
    graph += [[f"r{n}", name, "region", ""] for n, name in enumerate(["Northmark", "Southmark"])]
    graph += [[f"v{n}", "Newtown", "village", "r1" if n == 217 else "r0"] for n in range(300)]
    assert link("Village,Region\nNewtown,Southmark", graph, **first())[0]["Village_id"] == "v217"


def test_the_columns_type_wins_over_an_exact_namesake(link):
    names = ["Aitkin", "Becker", "Carver", "Dodge", "Fillmore", "Goodhue", "Hubbard", "Isanti", "Kittson", "Cook"]
    graph = [["id", "label", "type"], ["job", "cook", "occupation"]]
    graph += [[f"county-{name}", f"{name} County", "county"] for name in names]
    graph += [[f"person-{n}", f"Cook Number{n}", "person"] for n in range(60)]
    rows = link([["County"], *([name] for name in names)], graph, **first())
    assert [row["County_id"] for row in rows] == [f"county-{name}" for name in names]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Staff", "12.480,5", "b"),
        ("Staff", "12,500", "b"),
        ("Founded", "7 March 1994", "a"),
        ("Founded", "2020", "b"),
        ("Code", "xk-77", "a"),
        ("Place", "59.3301, 18.0602", "b"),
    ],
)
def test_values_are_compared_by_meaning(link, header, cell, expected):
    graph = [
        ["id", "label", "type", "staff", "founded", "code", "place"],
        ["a", "Norvex", "firm", "310", "1994-03-07", "XK 77", "48.85,2.35"],
        ["b", "Norvex", "firm", "12480.5", "2020-06-01", "QJ 12", "59.33,18.06"],
    ]
    assert link([["Firm", header], ["Norvex", cell]], graph, **first())[0]["Firm_id"] == expected


def test_years_are_not_alike_for_being_close(link):
    graph = "id,label,type,year\na,Norvex,firm,2020"
    assert link("Firm,Year\nNorvex,1994", graph, raw_min_confidence=0, **first())[0]["Firm_predicates"] == ""
    assert link("Firm,Year\nNorvex,2020", graph, **first())[0]["Firm_predicates"] == "year"


def test_same_mention_under_two_type_filters_gets_two_candidate_lists(link):
    (row,) = link("A,B\nGeorgia,Georgia", column_types={"A": "Q6256", "B": ["Q35657"]}, raw_min_confidence=0)
    assert (row["A_id"], row["B_id"]) == ("Q230", "Q1428")


def test_a_type_filter_admits_subclasses(link):
    graph = "id,label,type,P279\nanimal,animal,,\ndog,dog,,animal\nrex,Rex,dog,\nfilm,Rex,movie,"
    assert link("Name\nRex", graph, column_types={0: "animal"})[0]["Name_id"] == "rex"


def test_a_known_answer_is_the_answer_and_informs_its_row(link):
    hints = {"target_columns": {"NE": {"0": "LOCATION", "1": "LOCATION"}}}
    (row,) = link("City,State\nSpringfield,Unreadable", correct_qids={"0-1": "Q1581"}, **hints)
    assert (row["State_id"], row["State_score"], row["State_match"]) == ("Q1581", "1.0000", "true")
    assert row["City_id"] == "Q135615"
    assert link("City,State\nTbilisi,", correct_qids={"0-0": "NIL"}, **hints)[0]["City_id"] == ""


def test_rows_outside_target_rows_come_back_unlinked(link):
    rows = link("City\nTbilisi\nTbilisi", target_rows=[1], **first())
    assert [row["City_id"] for row in rows] == ["", "Q994"]


def test_ignored_column_changes_nothing(link):
    hints = {"target_columns": {"NE": {"0": "OTHER"}, "IGNORED": [1]}, "raw_min_confidence": 0}
    one, other = (link(f"Title,Year\nTitanic,{year}", **hints)[0] for year in (1953, 1997))
    assert one | {"Year": ""} == other | {"Year": ""}


def test_the_match_rule_follows_its_settings(link):
    def outcome(**rule):
        (row,) = link("Title,Year\nTitanic,1997", **first(), **rule)
        return bool(row["Title_id"]), row["Title_match"]

    assert outcome(match_threshold=1, match_margin_delta=1) == (True, "false")
    assert outcome(match_threshold=1, match_margin_delta=0.05) == (True, "true")
    assert outcome(match_threshold=0.05, match_margin_delta=1) == (True, "true")
    assert outcome(match_threshold=0, raw_min_confidence=1) == (False, "false")


def test_a_link_keeps_its_rivals_and_its_evidence(link, store):
    link("Title,Year,Director\nTitanic,1997,James Cameron", match_threshold=1, match_margin_delta=1)
    ((_, links),) = next(tables_of(store, store.work.plan(store.db.runs.find()[0]["_id"]))).slices
    best, *rivals = links.cells[0].choices
    assert {(each.column, each.property) for each in best.evidence} == {(1, key_of("P577")), (2, key_of("P57"))}
    assert "Q1197729" in [links.entities[each.entity].id for each in rivals]
    assert sum(each.score for each in (best, *rivals)) <= 1.0001


def test_the_type_is_the_most_specific_that_covers_the_column(link, tmp_path):
    graph = "id,label,type,P279\nthing,thing,,\nboat,boat,,thing\nyacht,yacht,,boat\nferry,ferry,,boat\ntug,tug,,boat\n"
    graph += "a,Albatross,yacht,\nb,Borealis,yacht,\nc,Calypso,ferry,\nd,Dauntless,tug,\ne,Endeavour,ferry,"
    for names, expected in (
        ("Albatross\nBorealis", "yacht"),
        ("Albatross\nBorealis\nCalypso\nDauntless\nEndeavour", "boat"),
    ):
        link(f"Vessel\n{names}", graph, **first())
        assert json.loads((tmp_path / "output/t.annotations.json").read_text())["cta"][0]["id"] == expected


def test_column_classifiers_warning_filter_does_not_leak():
    script = (
        "import warnings\n"
        "from alligator_tasks.candidates.probing import ner_model\n"
        "ner_model()\n"
        "warnings.warn('still heard')"
    )
    assert "still heard" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


def test_a_place_in_one_of_an_entitys_names_does_not_reach_its_other_hits(tmp_path):
    graph = [["id", "label", "aliases"], ["k", "Sabaudia", "Kingdom of Italy"]]
    with closing(LocalIndex(index_of(tmp_path, graph))) as index:
        table = Table("t", (Column("state", "NE", "OTHER", looked_up=True),), 2)

        def traits(*names):
            found = build_candidates(Retriever(index, 20).findings([(table, Rows(0, [[name] for name in names]))]))
            return found.traits.select(found.pair_hit[-1:]).values.tolist()

        assert traits("Kingdom of Italy", "Sabaudia") == traits("Sabaudia")
        assert traits("Sabaudia", "Kingdom of Italy") == traits("Kingdom of Italy")
