"""Against a list, a row's link stands under its name column, whether the name or an identifier found it."""

import pytest

from tests.support.world import words

OWNERS = ["Northside Family Services", "Lakeview Community Trust", "Bright Start Partnership"]
PLACES, NICKNAMES = words(40), words(40, 1)
SITES = [
    [f"N{100 + n}", f"{OWNERS[n % 3]} - {place} Day Nursery", f"{5_000_000 + 7919 * n}", f"GB{400 + 13 * n}X", f"K{n}Z"]
    for n, place in enumerate(PLACES)
]
HEADER = ["id", "name", "Phone", "Tax ID", "aliases"]
LIST, ENTERED_TWICE = [HEADER, *SITES], [HEADER, *SITES, *([f"D{row[0]}", *row[1:]] for row in SITES)]
IDS = [row[0] for row in SITES]


def short_name(n):
    return f"{OWNERS[n % 3].split()[0]} {PLACES[n]} centre".upper()


def visits(name, has_phone=lambda n: n % 5):
    """A row without a phone has the list's own name."""
    return [["Site", "Phone"], *([name(n), row[2]] if has_phone(n) else [row[1], ""] for n, row in enumerate(SITES))]


@pytest.mark.parametrize(
    "table",
    [
        visits(short_name),
        visits(NICKNAMES.__getitem__),
        visits(lambda n: ""),
        visits(short_name, lambda n: n % 20 == 1),
    ],
    ids=["shortened", "unlike", "blank", "few phones"],
)
def test_the_columns_do_not_depend_on_whether_the_lists_phones_are_unique(against, table):
    result = against(LIST)(table)
    assert result.linked_columns == against(ENTERED_TWICE)(table).linked_columns == ["Site"]
    assert result.reading["Phone"] == 'identifiers of "Site" (Phone)'
    assert result.ids("Site") == IDS


@pytest.mark.parametrize("place", [0, 3, 4], ids=["id", "property", "alias"])
def test_any_kind_of_identifier_belongs_to_the_names(against, place):
    result = against(LIST)([["Code", "Site"], *([row[place], short_name(n)] for n, row in enumerate(SITES))])
    assert (result.linked_columns, result.ids("Site")) == (["Site"], IDS)


def test_a_column_that_is_headed_name_holds_the_link_in_any_language(against):
    result = against(LIST)([["Name", "Tax ID"], *([NICKNAMES[n], row[3]] for n, row in enumerate(SITES))])
    assert (result.linked_columns, result.ids("Name")) == (["Name"], IDS)


def test_two_identifiers_of_one_entity_give_one_link(against):
    result = against(LIST)([["Tax ID", "Phone"], *([row[3] if n % 4 else "", row[2]] for n, row in enumerate(SITES))])
    assert (result.linked_columns, result.ids("Tax ID")) == (["Tax ID"], IDS)


def test_an_identifier_of_another_entity_keeps_a_link_of_its_own(against):
    linker, following = against(LIST), [*IDS[1:], IDS[0]]
    result = linker([["Site", "Moves to"], *zip((row[1] for row in SITES), following, strict=True)])
    assert (result.ids("Site"), result.ids("Moves to")) == (IDS, following)
    result = linker([["From", "To"], *zip(IDS, [*IDS[:-1], IDS[0]], strict=True)])
    assert result.linked_columns == ["From", "To"]


def test_names_of_something_else_do_not_get_the_identifiers_link(against):
    result = against(LIST)([["Inspector", "Tax ID"], *([NICKNAMES[n], row[3]] for n, row in enumerate(SITES))])
    assert (result.linked_columns, result.ids("Tax ID")) == (["Tax ID"], IDS)


@pytest.mark.parametrize("header", ["Size", "Label"])
def test_nor_does_a_word_for_many_of_the_entities(against, header):
    result = against(LIST)(
        [[header, "Tax ID"], *([["Bright", "Cosy", "Vast"][n // 14], SITES[n][3]] for n in range(40))]
    )
    assert result.linked_columns == ["Tax ID"]


def test_nor_does_a_fact_that_stands_in_the_lists_names(against):
    graph = [
        ["id", "name", "Tax ID", "town"],
        *([r[0], r[1], r[3], town] for r, town in zip(SITES, PLACES, strict=True)),
    ]
    table = [["Town", "Tax ID", "Site"], *([town, row[2], short_name(n)] for n, (*row, town) in enumerate(graph[1:]))]
    assert against(graph)([row[:2] for row in table]).linked_columns == ["Tax ID"]
    assert against(graph)(table).linked_columns == against(LIST)(table).linked_columns == ["Site"]
