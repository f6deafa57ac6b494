"""What the graph lacks is not matched to the entity that it is named after, however well the rest of its row agrees."""

import pytest

from tests.support.files import read_records, write_rows
from tests.support.world import STATES, WORLD, words

FILMS = [["Title", "Director"], *([each.name, each["P57"].name] for each in WORLD.films)]
AUTHORS = [["Author", "Occupation"], *([each.name, "writer"] for each in WORLD.lone_people)]
TOWNS = [["Town", "State"], *([each.name, STATES[each["code"]]] for each in WORLD.lone_towns)]


def last_renamed(table, form):
    return [*table[:-1], [form.format(table[-1][0]), *table[-1][1:]]]


def with_column(table, header, values):
    return [[*row, value] for row, value in zip(table, [header, *values], strict=True)]


def matched(result, column):
    return list(map(bool, result.matches(column)))


@pytest.mark.parametrize("form", ["{} 2", "{} III", "{}: Part Two", "{} (soundtrack)", "{} Reloaded", "Captain {}"])
def test_a_sequel_by_the_same_director_in_the_same_year_is_only_suggested(world, form):
    dated = with_column(FILMS, "Year", [each["P577"][1:5] for each in WORLD.films])
    result = world(last_renamed(dated, form), raw_min_confidence=0.2, match_threshold=0.2)
    assert result.ids("Title") == [each.id for each in WORLD.films]
    assert matched(result, "Title") == [True] * (len(WORLD.films) - 1) + [False]


@pytest.mark.parametrize("form", ["{} Jr.", "{}, Sr.", "{} III"])
def test_a_son_or_a_father_is_matched_only_by_his_year(world, form):
    assert matched(world(last_renamed(AUTHORS, form)), "Author")[-2:] == [True, False]
    dated = with_column(AUTHORS, "Born", [each["P569"][1:5] for each in WORLD.lone_people])
    lenient = world(last_renamed(dated, form), raw_min_confidence=0.2, match_threshold=0.2)
    assert lenient.matches("Author")[-1] == WORLD.lone_people[-1].id


@pytest.mark.parametrize("form", ["Port {}", "{} (airport)"])
def test_a_place_that_is_named_after_a_town_is_not_the_town(world, form):
    assert matched(world(last_renamed(TOWNS, form)), "Town")[-2:] == [True, False]


def test_a_subsidiary_is_not_its_parent(world):
    firms = [["Company"], *([each.name] for each in WORLD.firms)]
    assert matched(world(last_renamed(firms, "{} Ltd")), "Company")[-2:] == [True, True]
    assert matched(world(last_renamed(firms, "{} UK Ltd")), "Company")[-2:] == [True, False]


def test_a_word_that_the_record_accounts_for_does_no_harm(world):
    result = world(last_renamed(FILMS, "{} (film)"), match_threshold=0.5)
    assert result.matches("Title") == [each.id for each in WORLD.films]


def test_nor_does_one_that_the_whole_column_adds(world):
    result = world([FILMS[0], *([f"{title} (DVD)", director] for title, director in FILMS[1:])], match_threshold=0.5)
    assert result.matches("Title") == [each.id for each in WORLD.films]


def test_a_closing_sign_is_part_of_a_name(against):
    names = ["C", "C++", "C#", "F", "F#", "Objective-C", "Objective-C++", "Visual J", "Fortran", "Pascal"]
    languages = against([["id", "label"], *([f"l{at}", name] for at, name in enumerate(names))])
    result = languages([["Language"], *([each] for each in [*names, "C♯", "Visual J++"])])
    assert result.matches("Language") == [*(f"l{at}" for at in range(len(names))), "l2", ""]


@pytest.mark.parametrize(("listed", "written"), [("{}", "New {}"), ("{}", "{} Heights"), ("{} Heights", "{}")])
def test_in_a_list_a_word_more_or_less_is_another_town(against, listed, written):
    towns = [["Town", "County"], *zip(words(60), words(30, 1) * 2, strict=True)]
    rows = [[f"t{at}", *row] for at, row in enumerate(last_renamed(towns, listed)[1:])]
    result = against([["id", "label", "county"], *rows])(last_renamed(towns, written))
    assert result.matches("Town") == [*(row[0] for row in rows[:-1]), ""]


@pytest.mark.parametrize(
    ("listed", "written", "same"),
    [
        ("Eastern {} Railway", "Western {} Railway", False),
        ("{} Cup, Group A", "{} Cup, Group B", False),
        ("Henry IV of {}", "Henry V of {}", False),
        ("117th {} Rifles", "118th {} Rifles", False),
        ("Eastern {} Railway", "Eastren {} Railway", True),
        ("Eastern {} Railway", "East {} Railway", True),
    ],
)
def test_an_alternative_to_a_word_is_no_typo(against, listed, written, same):
    things = [["Name", "County"], *zip(words(60), words(60, 1), strict=True)]
    rows = [[f"t{at}", *row] for at, row in enumerate(last_renamed(things, listed)[1:])]
    result = against([["id", "label", "county"], *rows])(last_renamed(things, written))
    assert (result.ids("Name")[-1], matched(result, "Name")[-1]) == (rows[-1][0], same)


GIVEN = ["Ada", "Ben", "Cora", "Dev", "Eli", "Faye", "Gus", "Hana", "Ivan", "June"]
PEOPLE = [
    [f"{GIVEN[n % 10]} {family}", f"{1950 + n}-{n % 12 + 1:02}-{n % 27 + 2:02}", f"{n + 3} {street} Road", f"LS{n} 4AB"]
    for n, (family, street) in enumerate(zip(words(50), words(50, 1), strict=True))
]


def listed(against, header, rows):
    return against([["id", "label", *header], *([f"e{at}", *row] for at, row in enumerate(rows))])


def test_no_agreement_outweighs_a_twins_name_whatever_the_threshold(against):
    people, (name, *household) = listed(against, ["born", "street", "postcode"], PEOPLE), PEOPLE[30]
    table = [["Name", "Born", "Street", "Postcode"], *PEOPLE[:25], [name.replace("Ada", "Zoe"), *household]]
    result = people(table, match_threshold=0.01, raw_min_confidence=0.01)
    assert result.matches("Name") == [*(f"e{n}" for n in range(25)), ""]
    assert result.ids("Name")[-1] == "e30"


def test_a_middle_name_does_no_harm_in_a_list_of_people_but_a_word_more_does_elsewhere(against):
    def last_match(names, written):
        return listed(against, [], zip(names))([["Name"], *zip([*names[:-1], written])], match_threshold=0.4).matches(
            "Name"
        )

    people, clinics = [each[0] for each in PEOPLE], [f"{each} Clinic" for each in words(49)]
    assert last_match(people, people[-1].replace(" ", " Marie "))[-1] == "e49"
    assert last_match([*clinics, "Victoria Clinic"], "Victoria Marie Clinic")[-2:] == ["e48", ""]


@pytest.mark.parametrize(
    ("size", "right"), [("1.5 m", "e0"), ("150cm", "e0"), ("15m", "e1"), ("2.5m", ""), ("0.15m", "")]
)
def test_a_size_is_compared_as_a_quantity(against, size, right):
    goods = [["Garden hose 1.5m"], ["Garden hose 15m"], ["Garden hose 25m"], *zip(words(30))]
    assert listed(against, [], goods)([["Item"], *goods[3:], [f"Garden hose {size}"]]).matches("Item")[-1] == right


def test_lookalikes_do_not_pass_for_typos_by_being_many(against):
    listed_as, written = ([f"{name}{ending} tablets" for name in words(24)] for ending in ("solone", "sone"))
    result = listed(against, [], zip(listed_as))([["Drug"], *zip([*listed_as[:16], *written[16:]])])
    assert matched(result, "Drug") == [True] * 16 + [False] * 8


def test_a_town_is_no_match_under_a_header_that_names_its_county(against):
    places = listed(against, [], [*zip(words(8)), *([f"{each} County"] for each in words(8))])
    towns = {f"e{n}" for n in range(8)}
    assert towns.isdisjoint(places([["County"], *zip(words(8))], match_threshold=0.4).matches("County"))
    assert set(places([["Place"], *zip(words(8))]).matches("Place")) <= {"", *towns}


def test_no_veto_holds_against_a_persons_decision(link_files, tmp_path):
    graph = write_rows(
        tmp_path / "list.csv", [["id", "label", "born"], *([f"e{n}", *e[:2]] for n, e in enumerate(PEOPLE))]
    )
    table = write_rows(
        tmp_path / "t.csv", [["Name", "Born"], [PEOPLE[0][0], "1801-02-03"], *(e[:2] for e in PEOPLE[1:])]
    )
    first = read_records(link_files(table, graph=graph, correct_qids={"0-Name": "e0"}) / "t.csv")[0]
    assert (first["Name_id"], first["Name_match"]) == ("e0", "true")


def test_placeholders_are_blanks_on_both_sides(against):
    unknown = ["1900-01-01", "unknown", "99999"]

    def scores(values):
        people = listed(against, ["born", "street", "postcode"], [*PEOPLE, ["Calvin Ellis", *values]])
        rows = [*PEOPLE[:25], ["Edith Ellis", *values], [PEOPLE[40][0], *values], ["Calvin Ellis", *PEOPLE[0][1:]]]
        return people([["Name", "Born", "Street", "Postcode"], *rows]).scores("Name")

    assert scores(unknown) == scores(["", "", ""])


def test_a_date_chooses_between_the_periods_of_one_name(against):
    old, new = ([[name, *days] for name in words(20)] for days in (("1950-01-01", "1999-12-31"), ("2000-01-01", "")))
    rows = [[name, f"{1985 + 2 * n}-03-04"] for n, name in enumerate(words(20))]
    result = listed(against, ["valid_from", "valid_to"], old + new)([["Parish", "Date"], *rows])
    assert result.ids("Parish") == [f"e{n + 20 * (n > 7)}" for n in range(20)]


def test_a_phone_number_tells_namesakes_apart_with_or_without_its_country_code(against):
    rows = [[name, f"(773) 555-{1000 + 37 * n}"] for n, name in enumerate([each[0] for each in PEOPLE[:20]] * 2)]
    table = [[name, f"+1773555{phone[-4:]}"] for name, phone in rows[10:30]]
    assert listed(against, ["phone"], rows)([["Name", "Mobile"], *table]).matches("Name") == [
        f"e{n}" for n in range(10, 30)
    ]


def test_an_identifier_overrules_the_name_but_a_thing_of_another_kind_is_no_match(against):
    codes = [f"X{n:03}Q" for n in range(30)]
    airports = [[f"{name} Field", "airport", code] for name, code in zip(words(30), codes, strict=True)]
    places = listed(against, ["type", "code"], [*airports, ["Quuxton", "town", ""]])
    rows = [
        *([name, code] for name, _, code in airports[:25]),
        [f"{words(30)[26]} Aerodrome", codes[26]],
        ["Quuxton", ""],
    ]
    result = places([["Airport", "Code"], *rows], match_threshold=0.05, raw_min_confidence=0.05)
    assert (result.matches("Airport")[-2:], result.ids("Airport")[-1]) == (["e26", ""], "e30")


@pytest.mark.parametrize("change", [str.upper, str.lower])
def test_letter_case_changes_no_link(world, change):
    assert world([TOWNS[0], *(list(map(change, row)) for row in TOWNS[1:])]).matches("Town") == world(TOWNS).matches(
        "Town"
    )
