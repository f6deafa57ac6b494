"""How the live source finds names that it does not have exactly, with few of its slow searches."""

import random
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.candidates import lacking, nearby
from alligator_tasks.candidates.retriever import open_retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.graphs.sources.wikidata import service
from alligator_tasks.settings import load_settings
from tests.graphs.test_wikidata_service import connect, searches
from tests.linking.test_texts import AFFILIATIONS, TOWNS, UNIVERSITIES, column
from tests.support.engine_habits import TIME_OUTS
from tests.support.files import read_records, write_rows
from tests.support.sparql_server import behind, virtuoso
from tests.support.wikibase_rdf import lines

HEADER = ["id", "label", "type", "P57"]


def name(number, words=2):
    """Far from that of any other number."""
    chance = random.Random(number)
    syllables = ((chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4)) for _ in range(words))
    return " ".join("".join(each).title() for each in syllables)


def misspelt(text):
    return f"{text[:4]}x{text[5:]}"


@pytest.fixture
def link(link_files, tmp_path):
    def run(rows, **settings):
        options = {"graph": "wikidata", "target_columns": {"NE": dict.fromkeys(rows[0][:2], "OTHER")}} | settings
        return read_records(link_files(write_rows(tmp_path / "t.csv", rows), **options) / "t.csv")

    return run


@pytest.fixture
def films(wikibase_of):
    """Of no type, so that only their directors lead to them."""
    titles = ([f"Q{100 + n}", name(n), "", f"Q{10 + n % 2}"] for n in range(8))
    return wikibase_of([HEADER, ["Q10", "Agnes Varda", "", ""], ["Q11", "Satyajit Ray", "", ""], *titles])


def test_a_misspelt_name_is_found_among_those_that_its_row_leads_to(films, link):
    rows = [
        ["Film", "Director"],
        [misspelt(name(0)), "Agnes Varda"],
        [name(1), "Satyajit Rai"],
        [name(2), "Agnes Varda"],
    ]
    linked = link(rows)
    assert [(row["Film_id"], row["Director_id"]) for row in linked] == [
        ("Q100", "Q10"),
        ("Q101", "Q11"),
        ("Q102", "Q10"),
    ]
    assert not searches(films)


@pytest.mark.parametrize("trouble", ["too many", "time-out"])
def test_a_name_is_searched_for_if_its_rows_neighbours_cannot_be_listed(films, link, monkeypatch, trouble):
    if trouble == "too many":
        monkeypatch.setattr(service, "_MOST_AROUND", 5)
    else:
        films.query_fault = lambda query: TIME_OUTS["QLever"](b"") if "?way" in query else None
    assert link([["Film", "Director"], [misspelt(name(0)), "Agnes Varda"]])[0]["Film_id"] == "Q100"
    assert len(searches(films)) == 1


def test_what_one_row_leads_to_is_not_offered_to_another_whatever_the_batches(films, link):
    lost = f"Xx{name(0)[2:]}"  # No search forgives two wrong first letters.
    rows = [["Film", "Director"], [lost, "Agnes Varda"], [lost, "Satyajit Ray"], [misspelt(name(3)), "Satyajit Ray"]]
    together = link(rows)
    assert [row["Film_id"] for row in together] == ["Q100", "", "Q103"]
    assert link(rows, worker_batch_size=1, force=True) == together


@pytest.mark.parametrize("members_per_search", [500, 5])
def test_a_columns_type_is_listed_if_that_is_quicker_than_searching(wikibase_of, link, monkeypatch, members_per_search):
    monkeypatch.setattr(nearby, "_MEMBERS_PER_SEARCH", members_per_search)
    server = wikibase_of([HEADER, *([f"Q{100 + n}", name(n), "Q7", ""] for n in range(200))])
    linked = link([["Lake"], *([misspelt(name(n)) if n % 3 == 1 else name(n)] for n in range(60))])
    assert [row["Lake_id"] for row in linked] == [f"Q{100 + n}" for n in range(60)]
    assert (len(searches(server)) <= 3) == (members_per_search == 500)
    assert any("wd:Q299" in each for each in server.queries) == (members_per_search == 500)


@pytest.mark.parametrize("search_all", [False, True])
def test_a_column_that_the_graph_lacks_is_searched_only_on_trial_and_the_run_says_so(
    wikibase_of, link, caplog, search_all
):
    server = wikibase_of([HEADER, ["Q1", name(7), "", ""], ["Q2", name(500), "", ""]])
    linked = link(
        [["Customer"], *([name(n)] for n in range(80)), [misspelt(name(500))]], wikidata_search_all=search_all
    )
    assert [row["Customer_id"] for row in linked if row["Customer_id"]] == ["Q1", "Q2"][: 1 + search_all]
    assert len(searches(server)) >= 80 if search_all else lacking.TRIED <= len(searches(server)) <= 33
    assert ('"Customer", searches found next to nothing' in caplog.text) != search_all


def test_a_column_of_typos_is_searched_to_its_end_but_for_a_kind_of_name_that_the_graph_lacks(
    wikibase_of, link, caplog
):
    server = wikibase_of([HEADER, *([f"Q{100 + n}", name(n), "", ""] for n in range(40))])
    typos, schools = ([misspelt(name(n))] for n in range(40)), ([f"{name(n, 1)} School"] for n in range(100, 170))
    linked = link([["Operator"], *typos, *schools])
    assert [row["Operator_id"] for row in linked[:40]] == [f"Q{100 + n}" for n in range(40)]
    assert sum("school" in each["srsearch"] for each in searches(server)) <= lacking.TRIED + 2
    assert 'with the word "school"' in caplog.text


def test_a_short_column_whose_exact_names_agree_with_their_rows_needs_no_search(films, link):
    rows = [["Film", "Director"], *([name(n), ["Agnes Varda", "Satyajit Ray"][n % 2]] for n in range(8))]
    assert [row["Film_id"] for row in link(rows)] == [f"Q{100 + n}" for n in range(8)]
    assert not searches(films)


def test_towns_in_the_right_state_do_not_hide_the_counties_of_their_names(wikibase_of, link):
    towns = ([f"Q{100 + n}", name(n, 1), "Q6", "Q1"] for n in range(8))
    counties = ([f"Q{200 + n}", f"{name(n, 1)} County", "Q7", "Q1"] for n in range(8))
    server = wikibase_of([["id", "label", "type", "P131"], ["Q1", "Ohio", "", ""], *towns, *counties])
    rows = [["County", "State"], *([name(n, 1), "Ohio"] for n in range(8))]
    assert not [row for row in link(rows) if row["County_id"] < "Q200" and row["County_match"] == "true"]
    assert len(searches(server)) == 8


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("Pokemon Emerald", "Pokémon Emerald"),
        ("Planescape Torment", "Planescape: Torment"),
        ("Robin Hood - Men in Tights", "Robin Hood: Men in Tights"),
        ("Cars!2", "Cars 2"),
        ("The world is yours", "The World Is Yours"),
        ("Kolding Kommune", "Kolding Municipality"),
        ("City of Hammond", "Hammond"),
    ],
)
def test_other_spellings_that_need_no_search(wikibase_of, store, cell, label):
    server = wikibase_of([["id", "label"], ["Q1", label], ["Q2", "Kolding"]])
    with open_retriever("wikidata", load_settings(), store) as retriever:
        assert "Q1" in [hit.entity.id for hit in retriever.lookup.shortlists([Request(cell)])[0].hits]
    assert not searches(server)


def test_a_person_with_an_initial_is_searched_for_beside_a_namesake_without_it(wikibase_of, link):
    server = wikibase_of([["id", "label"], ["Q1", "George Bush"], ["Q2", "George Walker Bush"]])
    link([["Name"], ["George W. Bush"]])
    assert [each["srsearch"] for each in searches(server)] == ["george bush"]


@pytest.mark.parametrize(("languages", "count"), [("en", 1), ("ja", 2)])
def test_a_missing_word_costs_one_search_unless_no_name_can_be_like_it(wikidata, link, languages, count):
    link([["Name"], ["Zzyzx"], ["富山市"]], wikidata_languages=languages)
    assert len(searches(wikidata)) == count


@given(st.integers(0, 49), st.integers(0, 16), st.sampled_from(["", "x", "xx"]), st.randoms(use_true_random=False))
def test_a_typo_finds_its_name_in_whatever_order_the_names_came(number, at, slip, chance):
    names = list(map(name, range(50)))
    text = (names[number][:at] + slip + names[number][at + 1 :]).lower()
    found = nearby.Names(names).near(text)
    assert names[number] in found.names and found.suffices
    assert nearby.Names(chance.sample(names, len(names))).near(text) == found


@pytest.mark.parametrize("engine", ["oxigraph", pytest.param("virtuoso", marks=pytest.mark.slow)])
def test_members_and_neighbours_are_listed_alike_by_each_engine(wikibase_of, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "MOST_MEMBERS", 3)
    rows = [
        ["Q1", "Cleo", "Q7", "Q10"],
        ["Q2", "Vagabond", "Q7", "Q10"],
        ["Q3", "Charulata", "Q8", "Q11"],
        ["Q8", "drama", "", ""],
    ]
    crowd = ([f"Q{20 + n}", name(n), "Q9", ""] for n in range(5))
    server = wikibase_of([HEADER, *rows, *crowd, ["Q10", "Varda", "", ""], ["Q11", "Ray", "", ""]])
    (triples := tmp_path / "graph.nt").write_text("".join(lines(server.entities())))
    with virtuoso(tmp_path / "v", [triples]) if engine == "virtuoso" else nullcontext() as url, connect() as graph:
        server.engine = behind(url) if url else server.engine
        assert graph.count_members([7, 8, 9, 99]) == [2, 1, None, 0]
        assert graph.member_names([7, 8]) == [["Cleo", "Vagabond"], ["Charulata"]]
        assert graph.names_around([10, 3, 99]) == [["Cleo", "Vagabond"], ["Ray", "drama"], []]


def test_a_text_is_linked_by_its_segments_with_no_search(wikibase_of, link_files, tmp_path):
    towns = [[f"Q{200 + at}", town, "Q2", ""] for at, town in enumerate(TOWNS)]
    universities = [[f"Q{100 + at}", each[1], "Q1", f"Q{200 + at}"] for at, each in enumerate(UNIVERSITIES)]
    kinds = [["Q1", "university", "", ""], ["Q2", "town", "", ""], ["Q3", "Department of Physics", "", ""]]
    server = wikibase_of([["id", "label", "type", "P131"], *kinds, *towns, *universities])
    output = link_files(write_rows(tmp_path / "t.csv", column("Affiliation", *AFFILIATIONS)), graph="wikidata")
    assert [row["Affiliation_id"] for row in read_records(output / "t.csv")] == [each[0] for each in universities]
    assert not server.requests
