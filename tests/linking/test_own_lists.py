"""Floors for each kind of table against somebody's own entity list, whose headers are plain words."""

import random

import pytest

from tests.linking.test_kinds_of_table import assert_linked
from tests.support import places
from tests.support.world import GIVEN_NAMES, STATES, words

COUNTRIES = ("Ukraine", "Spain", "Norway", "Chile")


def test_a_street_among_thousands_of_namesakes(against):
    towns = words(1200)
    graph = [
        ["id", "label", "type", "town"],
        *([f"s{n}", "Station Road", "street", each] for n, each in enumerate(towns)),
    ]
    graph += [[f"m{n}", "Mill Lane", "street", each] for n, each in enumerate(towns)]
    wanted = range(7, 1200, 150)
    result = against(graph)([["Street", "Town"], *(["Station Road", towns[n]] for n in wanted)])
    assert_linked(result, "Street", [f"s{n}" for n in wanted])


@pytest.mark.parametrize("header", ["P131", "located_in", "gehört zu"])
def test_a_link_to_a_region_counts_whatever_its_header(against, header):
    graph = [["id", "label", "type", header], *([code, name, "state", ""] for code, name in STATES.items())]
    names, codes = words(12), [*STATES] * 2
    graph += [[f"c{code}", f"{name}shire", "county", code] for code, name in zip(STATES, words(6, 1), strict=True)]
    graph += [[f"{name}-{code}", name, "town", f"c{code}"] for name in names for code in STATES]
    result = against(graph)([["Town", "State"], *zip(names, map(STATES.get, codes), strict=True)])
    assert_linked(result, "Town", list(map("-".join, zip(names, codes, strict=True))))


def test_countries_stay_evidence_against_a_list_of_places(against):
    names, countries = words(16), COUNTRIES * 4
    graph = [["id", "label", "country"], ["village", "Ukraine", "Spain"]]
    graph += [[f"{name}-{country}", name, country] for name in names for country in COUNTRIES]
    result = against(graph)([["Place", "Country"], *zip(names, countries, strict=True)])
    assert result.linked_columns == ["Place"]
    assert_linked(result, "Place", list(map("-".join, zip(names, countries, strict=True))))


def airports():
    rng = random.Random(0)
    codes = rng.sample([a + b + c for a in "BKQXZ" for b in "JQVWX" for c in "FJQWZ"], 40)
    towns, states = words(40), [*STATES] * 7
    return [
        [f"a{n}", f"{towns[n]} {rng.choice(['Municipal', 'Regional'])} Airport", codes[n], towns[n], STATES[states[n]]]
        for n in range(40)
    ]


AIRPORTS = [["id", "label", "iata", "city", "state"], *airports()]


def test_cities_stay_evidence_against_a_list_of_airports(against):
    codes = {name: code for code, name in STATES.items()}
    rows = [[row[1].removesuffix(" Airport"), row[3], codes[row[4]]] for row in AIRPORTS[1:15]]
    result = against(AIRPORTS)([["Airport", "City", "State"], *rows])
    assert result.linked_columns == ["Airport"]
    assert_linked(result, "Airport", [row[0] for row in AIRPORTS[1:15]])


def test_the_property_of_a_column_of_codes_is_worked_out(against):
    result = against(AIRPORTS)([["dest"], *([row[2].lower()] for row in AIRPORTS[1:15]), ["AAA"]])
    assert result.reading == {"dest": "identifiers (iata), linked"}
    assert_linked(result, "dest", [*(row[0] for row in AIRPORTS[1:15]), ""])


def test_codes_that_are_aliases(against):
    graph = [["id", "label", "aliases"], *(row[:3] for row in AIRPORTS[1:])]
    result = against(graph)([["code"], *([row[2]] for row in AIRPORTS[1:15])])
    assert_linked(result, "code", [row[0] for row in AIRPORTS[1:15]])


def test_model_numbers_inside_titles(against):
    models = [(brand, f"{brand[:2].upper()}X", n) for brand in words(4) for n in (820, 825, 1140, 3300)]
    graph = [["id", "label"], *([f"{b}{n}", f"{b} Portable DVD Player Black - {s}{n}"] for b, s, n in models)]
    result = against(graph)([["Title"], *([f"{b} {s}-{n} 8in portable player"] for b, s, n in models[:12])])
    assert result.ids("Title") == [f"{brand}{n}" for brand, _, n in models[:12]]


def test_long_titles(against):
    topics = words(60)
    titles = [
        f"On the cost of joins in {a} stores, with an application to {b} and its kin"
        for a, b in zip(topics[:30], topics[30:], strict=True)
    ]
    graph = [["id", "label", "year"], *([f"p{n}", title, 1990 + n] for n, title in enumerate(titles[:25]))]
    rows = [[title.replace(", with", " with").removesuffix(" and its kin"), 1990 + n] for n, title in enumerate(titles)]
    result = against(graph)([["Title", "Year"], *rows])
    assert result.ids("Title")[:25] == [f"p{n}" for n in range(25)]
    assert result.matches("Title")[25:] == [""] * 5


def test_records_with_typos_and_missing_names(against):
    rng, families, streets = random.Random(0), words(20), words(60, 1)
    people = [
        [GIVEN_NAMES[n % 4], families[n % 20], f"{rng.randint(1, 99)} {streets[n]} Street", rng.randint(10**6, 10**7)]
        for n in range(60)
    ]
    graph = [["id", "label", "address", "phone"], *([f"c{n}", f"{p[0]} {p[1]}", *p[2:]] for n, p in enumerate(people))]
    rows = [[*p[:2], p[2].replace("Street", "Stret"), p[3] if n % 2 else ""] for n, p in enumerate(people[:24])]
    rows[1][:2], rows[3][:2], rows[5][1] = ["", ""], rows[3][1::-1], rows[5][1][:-1]
    result = against(graph)([["given_name", "surname", "street", "tel"], *rows])
    assert_linked(result, "surname", [f"c{n}" for n in range(24)])


def test_a_misspelt_town_is_told_from_its_neighbours(against):
    """Its name finds only the many towns elsewhere that are spelt so, and its position finds ten alike."""
    graph = places.gazetteer(600)
    wanted = graph[10::40]
    graph += [
        [f"x{n}{own}", places.misspelt(name), "town", "Peru", -n, -n, ""] for own, name, *_ in wanted for n in (1, 2)
    ]
    rows = [[name, *rest[1:4]] for _, name, *rest in graph[2:600:10]]
    result = against(graph)([places.HEADER, *([places.misspelt(each[1]), *each[3:6]] for each in wanted), *rows])
    assert result.ids("name")[: len(wanted)] == [each[0] for each in wanted]


def test_a_row_that_names_one_entity_and_describes_another_is_linked_to_neither(against):
    header, *towns = places.gazetteer(600)
    towns = [[*each[:6], 3000 + number * 997] for number, each in enumerate(towns)]
    rows = [[name, *rest[1:]] for _, name, *rest in towns[1::10]]
    linker = against([[*header[:6], "population"], *towns])
    result = linker([[*places.HEADER, "population"], [towns[333][1], *towns[5][3:]], *rows])
    assert result.ids("name") == ["", *(each[0] for each in towns[1::10])]
