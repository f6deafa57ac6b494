"""A table's own words, the user's synonyms, and what a run that links little advises."""

import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.errors import SettingsError
from alligator_tasks.linking.text.mentions import read_mention
from alligator_tasks.linking.text.synonyms import Synonyms
from tests.support.files import as_xlsx, read_records, write_rows
from tests.support.world import words

PLACES = words(60)
IDS = [f"h{at}" for at in range(len(PLACES))]


@pytest.fixture
def link(link_files, tmp_path):
    """To a list of clinics, each with its town. Gives the matches and the annotations."""

    def run(rows, **settings):
        clinics = (
            [key, f"{name} Medical Practice", town] for key, name, town in zip(IDS, PLACES, words(60, 1), strict=True)
        )
        graph = write_rows(tmp_path / "list.csv", [["id", "label", "town"], *clinics])
        output = link_files(write_rows(tmp_path / "t.csv", rows), graph=graph, **settings)
        matches = [row["Name_id"] * (row["Name_match"] == "true") for row in read_records(output / "t.csv")]
        return matches, json.loads((output / "t.annotations.json").read_text())

    return run


def named(form, count):
    """The first so many in that form, the others as the list has them."""
    forms = [form] * count + ["{} Medical Practice"] * (len(PLACES) - count)
    return [["Name", "Town"], *zip(map(str.format, forms, PLACES), words(60, 1), strict=True)]


def shown(annotations):
    return [(each["of_cell"], each["of_name"], each["is_learnt"]) for each in annotations["words"]]


def test_words_that_stand_for_each_other_in_several_sure_rows_are_learnt_and_shown(link):
    matches, annotations = link(named("{} Surgery", 8))
    assert matches == IDS
    assert shown(annotations) == [("surgery", "medical practice", True)]


def test_one_row_teaches_nothing(link):
    matches, annotations = link(named("{} Surgery", 1))
    assert (matches, shown(annotations)) == (["", *IDS[1:]], [])


def test_a_usual_leftover_is_shown(link):
    assert shown(link(named("{} Medical Practice Reception", 12))[1]) == [("reception", "", True)]


@pytest.mark.parametrize("content", ["Surgery,Medical Practice\n", "short;long\nGP;surgery;medical practice\nFT;Trust"])
def test_a_synonym_of_the_users_makes_a_match_and_an_edit_to_it_is_seen(link, tmp_path, content):
    (synonyms := tmp_path / "synonyms.csv").write_text(content)
    assert link(named("{} Surgery", 1), synonyms=synonyms)[0] == IDS
    synonyms.write_text("Ave,Avenue\n")
    assert link(named("{} Surgery", 1), synonyms=synonyms)[0][0] == ""


def test_synonyms_may_be_a_workbook(link, tmp_path):
    (synonyms := tmp_path / "synonyms.xlsx").write_bytes(as_xlsx(Words=[["Surgery", "Medical Practice"]]))
    assert link(named("{} Surgery", 1), synonyms=synonyms)[0] == IDS


def test_a_synonym_that_stands_alone_and_a_missing_file_are_refused(link, tmp_path):
    with pytest.raises(SettingsError, match=r"synonyms: .*nowhere\.csv"):
        link(named("{}", 0), synonyms=tmp_path / "nowhere.csv")
    with pytest.raises(SettingsError, match='"FT = Trust" stands alone'):
        link(named("{}", 0), synonyms=write_rows(tmp_path / "s.csv", [["GP", "Surgery"], ["FT = Trust"]]))


@given(st.lists(st.sampled_from(["ft", "Foundation", "Trust", "Leeds"]), min_size=1, max_size=3))
def test_synonyms_hold_in_both_directions(cell):
    synonyms, text = Synonyms([["FT", "Foundation Trust"]]), " ".join(cell)
    spelt = {each.text.lower() for each in synonyms.added_to(read_mention(text)).spellings}
    assert {text.lower().replace("ft", "foundation trust"), text.lower().replace("foundation trust", "ft")} <= spelt


def test_a_run_that_links_little_names_a_synonym_that_it_suspects(link, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    strangers = ([f"{each} Bakery", ""] for each in words(30, 2))
    _, annotations = link([*named("{} Surgery", 2)[:9], *strangers], target_columns={"NE": {"Name": "OTHER"}})
    assert annotations["advice"][0] == 'If "surgery" means "medical practice", say so in a file for --synonyms'
    assert annotations["advice"][1].startswith("The graph has no name like 94% of the other cells")
    assert annotations["advice"][0] in caplog.text


def test_it_asks_for_a_column_and_a_review_where_namesakes_are_in_the_way(link_files, tmp_path):
    names = words(120)
    graph = [["id", "label", "size"], *([f"{name}{n}", name, f"{n}-{name}"] for name in names for n in (1, 2))]
    table = write_rows(tmp_path / "t.csv", [["Name"], *zip(names)])
    output = link_files(table, graph=write_rows(tmp_path / "list.csv", graph))
    column, review = json.loads((output / "t.annotations.json").read_text())["advice"]
    assert column.startswith("100% of the other cells fit several entities") and review.startswith("Decide 50 cells")


def test_a_run_that_links_most_gives_no_advice(link):
    assert link(named("{} Surgery", 2))[1]["advice"] == []
