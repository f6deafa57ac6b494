"""In a list whose names are often a letter apart, a near name is a typo only if the column has more than by chance."""

import random
from contextlib import closing

import pytest

from alligator_tasks.candidates.crowding import nearest_neighbours
from tests.support.linker import Linker, index_of

SYLLABLES = [consonant + vowel for consonant in "bdgklmnrst" for vowel in "aiou"]


def names(count, syllables):
    rng = random.Random(0)
    return list(dict.fromkeys("".join(rng.choices(SYLLABLES, k=syllables)).title() for _ in range(count)))


def as_list(labels):
    return [["id", "label"], *([f"e{at}", each] for at, each in enumerate(labels))]


def crowding(folder, labels):
    with closing(Linker(index_of(folder, as_list(labels)))) as linker:
        return nearest_neighbours(linker.graph.values)


def test_short_names_are_nearer_to_each_other_than_long_ones(tmp_path_factory):
    short, long = (crowding(tmp_path_factory.mktemp("list"), names(3000, each)) for each in (3, 6))
    assert (short >= 0.8).mean() > 0.5
    assert (long >= 0.8).mean() < 0.05


@pytest.mark.parametrize("labels", [["Wind Farm 1", "Wind Farm 2", "Wind Farm 3"], ["Norvex", "NORVEX"], ["Norvex"]])
def test_namesakes_and_other_numbers_of_a_series_are_no_near_names(tmp_path, labels):
    assert not crowding(tmp_path, labels).any()


def test_what_a_crowded_list_lacks_is_not_matched_to_a_near_name(against):
    listed, absent = (own := names(3000, 3))[100:], own[:100]
    result = against(as_list(listed))([["Name"], *([each] for each in listed[:200] + absent)])
    assert result.matches("Name") == [f"e{at}" for at in range(200)] + [""] * 100


def test_typos_are_matched_in_a_list_that_is_not_crowded(against):
    listed = names(3000, 5)
    misspelt = [each[:4] + "e" + each[5:] for each in listed[:100]]
    found = against(as_list(listed))([["Name"], *([each] for each in misspelt + listed[100:300])]).matches("Name")
    assert sum(own == f"e{at}" for at, own in enumerate(found[:100])) >= 90
    assert all(own in ("", f"e{at}") for at, own in enumerate(found))


def test_a_name_with_square_brackets_is_not_matched_to_the_name_without(against):
    listed = names(40, 4)
    estates = [f"{each} [Estate]" for each in listed[:5]]
    result = against(as_list(listed + estates))([["Name"], *([each] for each in estates + listed)])
    assert result.matches("Name") == [f"e{at}" for at in (*range(40, 45), *range(40))]


def test_the_namesake_at_the_rows_place_stays_although_another_has_its_figure(against):
    rng, header = random.Random(0), ["label", "population", "latitude", "longitude"]
    labels = [*names(100, 4), *["Bristol"] * 14]
    towns = [[name, str(3000 + 211 * at), f"{rng.uniform(10, 60):.3f}", f"{at}.5"] for at, name in enumerate(labels)]
    listed = [["id", *header], *([f"e{at}", *each] for at, each in enumerate(towns))]
    link = against(listed)
    for at, (name, _, latitude, longitude) in enumerate(towns[101:], 101):
        row = [name, towns[100][1], f"{float(latitude) + 0.025:.3f}", longitude]
        assert link([header, row, *towns[:100]]).ids("label")[0] == f"e{at}"
