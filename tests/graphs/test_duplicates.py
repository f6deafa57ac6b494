"""Entries of a list that say the same are one entity."""

import logging
import random
from pathlib import Path

import pytest

from tests.support.files import read_records, write_rows
from tests.support.world import words

FIRMS = [[f"v{at}", f"{name} Power & Light Company", ""] for at, name in enumerate(words(30), 10)]
HEADER = ["id", "label", "city"]


def names(*cells):
    return [["Name"], *zip([*(each[1] for each in FIRMS[1:6]), *cells])]


@pytest.mark.parametrize("seed", range(3))
def test_the_lowest_id_is_matched_whatever_the_order_and_the_spelling(against, seed):
    name = FIRMS[0][1]
    rows = [*FIRMS, ["v100", name.upper(), ""], ["v9", name.replace("& Light Company", "and Light Co."), ""]]
    linker = against([HEADER, *random.Random(seed).sample(rows, len(rows))])
    assert linker(names(name, rows[-1][1])).matches("Name")[-2:] == ["v9", "v9"]


@pytest.mark.parametrize(
    "pair",
    [
        [["a", "Norvex Mining Ltd", "Leeds"], ["b", "Norvex Mining Ltd", "Derby"]],
        [["a", "Springfield", ""], ["b", "Springfield", ""]],
        [["a", "Graham Pike", ""], ["b", "Graham Pike", ""]],
    ],
)
def test_namesakes_that_differ_or_may_be_two_things_stay_apart(against, pair):
    assert against([HEADER, *FIRMS, *pair])(names(pair[0][1])).matches("Name")[-1] == ""


def test_a_name_that_several_entries_fit_is_a_suggestion_with_its_reason(link_files, tmp_path):
    graph = write_rows(tmp_path / "list.csv", [HEADER, *FIRMS, *([town, "Norvex Mining", town] for town in words(5))])
    output = link_files(write_rows(tmp_path / "t.csv", names("Norvex Mining")), graph=graph, explain=True)
    row = read_records(output / "t.csv")[-1]
    assert row["Name_id"] in words(5) and float(row["Name_score"]) < 0.4 and "nearly as well" in row["Name_reason"]


def test_another_legal_form_is_another_company(against):
    linker = against([HEADER, *FIRMS, ["a", "Norvex Mining Ltd", ""], ["b", "Norvex Mining GmbH", ""]])
    assert linker(names("Norvex Mining GmbH")).ids("Name")[-1] == "b"


@pytest.mark.parametrize("city", ["", "Leeds"])
def test_codes_still_identify_where_some_entities_are_entered_twice(against, city):
    coded = [[*row, f"K{at * 37}X"] for at, row in enumerate(FIRMS, 10)]
    linker = against([[*HEADER, "code"], *coded, *([f"{key}x", name, city, code] for key, name, _, code in coded[::3])])
    rows = [each for at, each in enumerate(coded) if at % 3]
    assert linker([["Code"], *(each[3:] for each in rows)]).matches("Code") == [each[0] for each in rows]


def test_the_run_names_the_duplicates_and_their_ids_still_serve_as_answers(link_files, tmp_path, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    graph = write_rows(tmp_path / "list.csv", [HEADER, *FIRMS, *([f"{key}x", *rest] for key, *rest in FIRMS[:5])])
    output = link_files(write_rows(tmp_path / "t.csv", names()), graph=graph, correct_qids={"0-0": "v11x"})
    assert [row["Name_id"] for row in read_records(output / "t.csv")] == ["v11x", "v12", "v13", "v14", "v15"]
    (note,) = (each for each in caplog.messages if "duplicates" in each)
    assert f"v10x as v10 ({FIRMS[0][1]})" in note
    report = read_records(Path(note.rpartition("all 5 are in ")[2]))
    assert [(each["id"], each["kept_id"]) for each in report] == [(f"v{n}x", f"v{n}") for n in range(10, 15)]
