"""Floors for each kind of table, with no hints, against a graph of everything.

The right id is asked of every row, no wrong match is allowed, and most rows must be matches. Scores are not pinned.
"""

from urllib.parse import quote

import pytest

from tests.support.world import STATES, WORLD

LEAST_MATCHED = 0.75
CYRILLIC = str.maketrans("abvgdeziklmnoprstufABVGDEZIKLMNOPRSTUF", "абвгдезиклмнопрстуфАБВГДЕЗИКЛМНОПРСТУФ")


def table(header, things, cells):
    return [header.split(","), *map(cells, things)]


def assert_linked(result, column, ids):
    ids = [each if isinstance(each, str) else each.id for each in ids]
    assert column in result.linked_columns, result.reading
    assert result.ids(column) == ids
    assert sum(map(bool, result.matches(column))) >= LEAST_MATCHED * sum(map(bool, ids))


def given_name(person):
    return person.name.split()[0]


def family_name(person):
    return person.name.split()[1]


def life(person):
    return f"{person['P569'][1:5]}-{person['P570'][1:5]}"


def in_minutes(angle, sides="+-"):
    degrees, minutes = divmod(round(abs(angle) * 60), 60)
    side = sides[angle < 0].strip("+")
    return f"{side}{degrees}°{minutes:02}'" if sides == "+-" else f"{degrees}°{minutes:02}′{side}"


PEOPLE_SPELLINGS = {
    "inverted": lambda p: f"{family_name(p)}, {given_name(p)}",
    "capitals": lambda p: f"{family_name(p).upper()}, {given_name(p)}",
    "title": lambda p: f"Dr. {p.name}",
    "foreign title": lambda p: f"Herr Prof. {p.name}",
    "middle initial": lambda p: f"{given_name(p)} K. {family_name(p)}",
    "article": lambda p: "https://en.m.wikipedia.org/wiki/" + quote(p.name.replace(" ", "_")) + "#Life",
}


@pytest.mark.parametrize("spelling", PEOPLE_SPELLINGS)
def test_a_persons_name_however_it_is_written(world, spelling):
    result = world(table("Author", WORLD.lone_people, lambda p: [PEOPLE_SPELLINGS[spelling](p)]))
    assert_linked(result, "Author", WORLD.lone_people)


@pytest.mark.parametrize(
    "spell",
    [
        lambda p: f"{family_name(p)} {p.name[0]}",
        lambda p: f"{p.name[0]}. {family_name(p)}",
        lambda p: p.name[:-3] + p.name[-2] + p.name[-3] + p.name[-1],
    ],
    ids=["initial last", "initial first", "typo"],
)
def test_initials_and_typos_with_a_birthday(world, spell):
    assert_linked(
        world(table("Author,Born", WORLD.people, lambda p: [spell(p), p["P569"][1:]])), "Author", WORLD.people
    )


def test_a_name_in_another_alphabet(world):
    people = [each for each in WORLD.lone_people if not set(each.name.translate(CYRILLIC)) & set("cwyhjCWYHJx")]
    assert len(people) >= 3
    result = world(table("Автор,Родился", people, lambda p: [p.name.translate(CYRILLIC), p["P569"][1:]]))
    assert_linked(result, "Автор", people)


@pytest.mark.parametrize("header", ["first_name,last_name", "Vorname,Nachname", "Prénom,Nom", "a,b"])
def test_a_name_in_parts_is_one_link_under_the_family_name(world, header):
    result = world(table(header, WORLD.lone_people, lambda p: p.name.split()))
    assert result.linked_columns == header.split(",")[1:]
    assert_linked(result, result.linked_columns[0], WORLD.lone_people)


def test_life_dates_in_the_cell_outweigh_fame(world):
    result = world(table("Heading", WORLD.people, lambda p: [f"{family_name(p)}, {given_name(p)}, {life(p)}"]))
    assert_linked(result, "Heading", WORLD.people)


@pytest.mark.parametrize("form", ["{} Inc.", "{} GmbH", "{} S.p.A.", "{} Co., Ltd."])
def test_legal_forms(world, form):
    assert_linked(world(table("Supplier", WORLD.firms, lambda f: [form.format(f.name)])), "Supplier", WORLD.firms)


@pytest.mark.parametrize("form", ["City of {}", "Ville de {}", "Stadt {}"])
def test_city_of(world, form):
    result = world(table("Operator", WORLD.lone_towns, lambda t: [form.format(t.name)]))
    assert_linked(result, "Operator", WORLD.lone_towns)


@pytest.mark.parametrize("separator", ["; ", ", ", "|", " / ", " and ", " & ", " und ", "\n"])
def test_each_member_of_a_list_is_linked(world, separator):
    pairs = list(zip(WORLD.lone_people, WORLD.lone_people[3:], strict=False))
    result = world(table("Writers", pairs, lambda pair: [separator.join(each.name for each in pair)]))
    assert_linked(result, "Writers", [f"{one.id}|{other.id}" for one, other in pairs])


def test_a_name_that_looks_like_a_list_stays_whole_among_lists(world):
    one, other, *rest = WORLD.lone_people
    cells = [WORLD.band.name, f"{WORLD.band.name}; {one.name}", *(f"{other.name}, {each.name}" for each in rest)]
    result = world([["Performers"], *([cell] for cell in cells)])
    assert result.ids("Performers")[:3] == [WORLD.band.id, f"{WORLD.band.id}|{one.id}", f"{other.id}|{rest[0].id}"]


def test_identifiers_alone_get_a_group_of_their_own(world):
    result = world(table("ticker", WORLD.firms, lambda f: [f["P249"]]))
    assert result.reading == {"ticker": "identifiers (P249), linked"}
    assert_linked(result, "ticker", WORLD.firms)


def test_a_rare_identifier_outweighs_a_different_name(world):
    rows = table("Company,Symbol", WORLD.firms, lambda f: [f.name, f["P249"]])
    rows[1][0], rows[2][0] = f"{WORLD.strangers[0]} Holdings", WORLD.strangers[1]
    result = world(rows)
    assert result.linked_columns == ["Company"]
    assert_linked(result, "Company", WORLD.firms)


def test_quarters_are_not_ids(world):
    result = world([["Quarter", "Company"], *([f"Q{n % 3 + 1}", each.name] for n, each in enumerate(WORLD.firms))])
    assert result.linked_columns == ["Company"]
    assert world([["wikidata_id"], ["Q1"], ["Q2"]]).matches("wikidata_id") == ["Q1", "Q2"]


TOWN_ROWS = {
    "City,State": lambda t: [t.name, STATES[t["code"]]],
    "City,St": lambda t: [t.name, t["code"]],
    "Place": lambda t: [f"{t.name}, {t['code']}"],
    "City,State,Country": lambda t: [t.name, t["code"], "USA"],
    "City,lat,lon": lambda t: [t.name, *(round(each + 0.01, 2) for each in t["P625"])],
    "City,Longitude,Latitude": lambda t: [t.name, *map(in_minutes, t["P625"][::-1])],
    "City,Position": lambda t: [t.name, " ".join(map(in_minutes, t["P625"], ("NS", "EW")))],
    "City,geometry": lambda t: [t.name, "POINT ({1} {0})".format(*t["P625"])],
}


@pytest.mark.parametrize("header", TOWN_ROWS)
def test_where_a_town_lies_outweighs_fame(world, header):
    assert_linked(world(table(header, WORLD.towns, TOWN_ROWS[header])), header.split(",")[0], WORLD.towns)


def test_na_among_state_codes_is_a_blank(world):
    rows = table("City,State", WORLD.lone_towns, TOWN_ROWS["City,St"])
    rows[1][1] = "NA"
    result = world(rows)
    assert_linked(result, "City", WORLD.lone_towns)
    assert result.ids("State")[:2] == ["", WORLD.states[rows[2][1]].id]


@pytest.mark.parametrize("era", ["BC", "BCE", "v. Chr."])
def test_years_before_the_common_era(world, era):
    result = world(table("Thinker,Born", WORLD.ancients, lambda p: [p.name, f"{int(p['P569'][1:5])} {era}"]))
    assert_linked(result, "Thinker", WORLD.ancients)


def test_a_link_to_another_cells_entity_outweighs_fame(world):
    assert_linked(world(table("Film,Director", WORLD.films, lambda f: [f.name, f["P57"].name])), "Film", WORLD.films)


def test_a_reliable_column_vetoes_the_only_bearer_of_a_name(world):
    rows = table("Author,Born", WORLD.lone_people, lambda p: [p.name, p["P569"][1:]])
    result = world([*rows[:-1], [WORLD.lone_people[-1].name, "1988-02-03"]])
    assert result.matches("Author") == [*(each.id for each in WORLD.lone_people[:-1]), ""]


def test_a_true_extra_column_never_lowers_a_right_link(world):
    headers = ("City,St", "City,State,Country")
    plain, extended = (world(table(header, WORLD.towns, TOWN_ROWS[header])) for header in headers)
    assert all(
        after >= before - 0.05 for before, after in zip(plain.scores("City"), extended.scores("City"), strict=True)
    )
    assert all(after for before, after in zip(plain.matches("City"), extended.matches("City"), strict=True) if before)


def test_names_that_the_graph_lacks_are_not_found_and_cost_the_others_nothing(world):
    strangers = [f"Maria {each}" for each in WORLD.strangers[:6]]
    result = world([["Author", "Country"], *([each, "United States"] for each in strangers)])
    assert result.matches("Country") == [WORLD.usa.id] * len(strangers)
    result = world([["Author"], *([each] for each in strangers), *([each.name] for each in WORLD.lone_people)])
    assert_linked(result, "Author", [""] * len(strangers) + WORLD.lone_people)


def test_with_nothing_else_to_go_by_the_famous_namesake_comes_first(world):
    result = world(table("Name", WORLD.stars, lambda p: [p.name]), raw_min_confidence=0)
    assert result.ids("Name") == [each.id for each in WORLD.stars]


@pytest.mark.parametrize("kind", ["company", "film"])
def test_the_header_tells_namesakes_of_different_kinds_apart(world, kind):
    things = [each[kind] for each in WORLD.twins]
    result = world(table(kind, things, lambda each: [each.name]), raw_min_confidence=0)
    assert result.ids(kind) == [each.id for each in things]


@pytest.mark.parametrize(("kind", "others"), [("company", WORLD.firms), ("film", WORLD.films)])
def test_so_do_the_columns_other_cells(world, kind, others):
    things = [each[kind] for each in WORLD.twins]
    result = world(table("Name", [*things, *others], lambda each: [each.name]))
    assert result.ids("Name")[:3] == [each.id for each in things]


def test_a_column_that_states_the_kind(world):
    things = [(each["city"].name, *own) for each in WORLD.cantons for own in (("canton", each), ("city", each["city"]))]
    things = things[::3]
    result = world(table("Name,Country,Type", things, lambda each: [each[0], "Switzerland", each[1]]))
    assert result.ids("Name") == [each[2].id for each in things]


def test_a_town_in_another_state_is_no_match(world):
    rows = table("City,State", WORLD.lone_towns, TOWN_ROWS["City,State"])
    rows[-1][1] = rows[1][1]
    assert world(rows).matches("City") == [*(each.id for each in WORLD.lone_towns[:-1]), ""]
