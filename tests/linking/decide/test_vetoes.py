"""What the graph lacks is not matched to the entity that it is named after, however well the rest of its row agrees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.compare.words import words_clash
from alligator_tasks.linking.decide.vetoes import MOST_VETOED_SCORE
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
    result = world(last_renamed(with_column(FILMS, "Year", [each["P577"][1:5] for each in WORLD.films]), form))
    assert result.ids("Title") == [each.id for each in WORLD.films]
    assert matched(result, "Title") == [True] * (len(WORLD.films) - 1) + [False]


@pytest.mark.parametrize("form", ["{} Jr.", "{}, Sr.", "{} III"])
def test_a_son_or_a_father_is_matched_only_by_his_year(world, form):
    assert matched(world(last_renamed(AUTHORS, form)), "Author")[-2:] == [True, False]
    dated = with_column(AUTHORS, "Born", [each["P569"][1:5] for each in WORLD.lone_people])
    assert world(last_renamed(dated, form)).matches("Author")[-1] == WORLD.lone_people[-1].id


@pytest.mark.parametrize("form", ["Port {}", "{} (airport)"])
def test_a_place_that_is_named_after_a_town_is_not_the_town(world, form):
    assert matched(world(last_renamed(TOWNS, form)), "Town")[-2:] == [True, False]


def test_a_subsidiary_is_not_its_parent(world):
    firms = [["Company"], *([each.name] for each in WORLD.firms)]
    assert matched(world(last_renamed(firms, "{} Ltd")), "Company")[-2:] == [True, True]
    assert matched(world(last_renamed(firms, "{} UK Ltd")), "Company")[-2:] == [True, False]


def test_a_word_that_the_record_accounts_for_does_no_harm(world):
    result = world(last_renamed(FILMS, "{} (film)"), match_threshold=MOST_VETOED_SCORE + 0.01)
    assert result.matches("Title") == [each.id for each in WORLD.films]


def test_nor_does_one_that_the_whole_column_adds(world):
    result = world([FILMS[0], *([f"{title} (DVD)", director] for title, director in FILMS[1:])])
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


@given(*[st.lists(st.sampled_from(["east", "west", "b", "5", "v", "men", "cup", "of"]), max_size=4).map(" ".join)] * 2)
def test_a_clash_needs_a_word_on_each_side(one, other):
    assert words_clash(one, other) == words_clash(other, one)
    assert not words_clash(one, f"{one} {other}")
