"""Corrections follow their table, and reach no other."""

import json
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import openpyxl
import pandas as pd
import pytest

from alligator_tasks import link
from alligator_tasks.cli import main
from alligator_tasks.corrections.recognition import Placement
from alligator_tasks.errors import AlligatorError
from alligator_tasks.store.database import LAYOUTS
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

FILMS = read_rows(EXAMPLES / "tables" / "films.csv")
HEADER, *ROWS = FILMS
SHIP = "Q25173"  # What no run would take the film for.
COLUMNS = {"NE": {"0": "OTHER"}, "rest": "LIT"}
OTHER_FILMS = [HEADER, ROWS[0], *([f"Film {n}", "1999", f"Someone {n}"] for n in range(9))]
FIXES = f"column,value,id,where:Year\nTitle,Titanic,{SHIP},1997\n"


@pytest.fixture
def fixes(tmp_path):
    (path := tmp_path / "fixes.csv").write_text(FIXES)
    return path


@pytest.fixture
def corrected(link_files, tmp_path, caplog):
    """Links, and gives the names of the results that have the correction."""
    runs = count()
    caplog.set_level(logging.INFO, "alligator_tasks")

    def run(*inputs, **settings):
        caplog.clear()
        output = link_files(*inputs, **{"target_columns": COLUMNS, "output": tmp_path / f"{next(runs)}"} | settings)
        return sorted(path.stem for path in output.glob("*.csv") if SHIP in path.read_text() and "." not in path.stem)

    return run


@pytest.fixture
def films(corrected, tmp_path, fixes):
    path = write_rows(tmp_path / "alice" / "films.csv", FILMS)
    assert corrected(path, corrections=fixes) == ["films"]
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def stored(store):
    return {name: len(store.corrections.of_table("tables", name)) for name in store.tables.origins("tables")}


def test_they_follow_a_renamed_folder_even_if_the_table_was_edited(corrected, films, store, caplog):
    moved = films.parent.rename(films.parent.with_name("2024")) / "films.csv"
    assert corrected(moved) == ["films"]
    assert "1 correction applied" in caplog.text and "unchanged" in caplog.text
    moved = moved.parent.rename(films.parent.with_name("2025")) / "films.csv"
    assert corrected(write_rows(moved, [HEADER, *ROWS[-3::-1], ["Alien", "1979", "Ridley Scott"]])) == ["films"]
    assert store.tables.origins("tables") == {"films": str(moved)} and stored(store) == {"films": 1}


def test_they_follow_a_renamed_file_and_not_the_one_that_takes_its_place(corrected, films, store):
    films.rename(films.with_name("archive.csv"))
    write_rows(films, OTHER_FILMS)
    assert corrected(films.parent) == corrected(films.parent) == ["archive"]
    assert sorted(stored(store).values()) == [0, 1]


def test_an_earlier_export_hands_on_its_corrections_and_keeps_its_rows(corrected, films, store):
    films.unlink()
    assert corrected(write_rows(films.with_name("february.csv"), FILMS[:-2])) == ["february"]
    assert stored(store) == {"films": 0, "february": 1}


def test_they_follow_their_sheet_when_others_come_and_go(corrected, tmp_path, fixes, store, caplog):
    fixes.write_text(f"table,column,value,id\nbook,Title,Titanic,{SHIP}\n")
    path = tmp_path / "book.xlsx"
    assert corrected(workbook(path, Films=FILMS), corrections=fixes) == ["book"]
    assert corrected(workbook(path, New=OTHER_FILMS, Films=FILMS)) == ["book_Films"]
    assert corrected(path, corrections=fixes) == corrected(path, sheet="Films") == ["book_Films"]
    assert stored(store) == {"book_Films": 1, "book_New": 0}
    path = path.rename(tmp_path / "diary.xlsx")
    assert corrected(path, sheet="New") == []
    assert corrected(path) == ["diary_Films"] and "not applied" not in caplog.text
    assert corrected(workbook(path, New=OTHER_FILMS, Seen=FILMS)) == ["diary_Seen"]
    assert corrected(workbook(path, Seen=FILMS)) == ["diary"]


@pytest.mark.parametrize("header", [["title", "YEAR", "director"], ["Film", "Released", "Director"]])
def test_they_follow_their_columns(corrected, films, header):
    write_rows(films, [header, *ROWS])
    with pytest.raises(AlligatorError, match="no column"):
        corrected(films, target_columns={"NE": {"Titel": "OTHER"}})
    assert corrected(films) == corrected(write_rows(films, FILMS)) == ["films"]


def test_a_file_of_corrections_still_fits_when_the_headers_change_case(corrected, films, fixes, store):
    assert corrected(write_rows(films, [list(map(str.lower, HEADER)), *ROWS]), corrections=fixes) == ["films"]
    assert stored(store) == {"films": 1}


@pytest.mark.parametrize(
    "rows", [OTHER_FILMS, [["Title", "Year", "Yard", "Tons"], ["Titanic", "1997", "Rosarito", "1"]]]
)
def test_another_table_at_the_same_path_does_not_get_them_and_does_not_cost_them(corrected, films, rows, caplog):
    assert corrected(write_rows(films, rows)) == []
    assert "0 corrections applied" in caplog.text and "--adopt-corrections films" in caplog.text
    assert corrected(films) == []
    assert corrected(write_rows(films, FILMS)) == ["films"]


def test_a_table_in_doubt_can_adopt_them(corrected, films, store, caplog):
    assert corrected(write_rows(films, OTHER_FILMS)) == corrected(films, adopt_corrections="flims") == []
    assert "those that have: films" in caplog.text
    assert corrected(films, adopt_corrections="films") == corrected(films) == ["films"]
    assert "not applied" not in caplog.text and stored(store) == {"films": 1}


def test_a_doubt_is_told_until_it_is_settled(corrected, films, caplog):
    films.unlink()
    write_rows(films.with_name("all.csv"), [*FILMS[:6], *OTHER_FILMS[2:]])
    write_rows(films.with_name("cities.csv"), [["City"], ["Tokyo"]])
    for _ in range(2):
        assert corrected(films.parent) == []
        assert caplog.text.count("--adopt-corrections films") == 1
    assert corrected(films.parent, adopt_corrections="films") == ["all"]


def test_a_copy_is_another_table_until_it_adopts_them_or_the_original_goes(corrected, films, store, caplog):
    bob, carol = (shutil.copytree(films.parent, films.parent.with_name(name)) for name in ("bob", "carol"))
    assert corrected(bob) == []
    assert f'"films" ({films}), which is still there' in caplog.text
    assert corrected(carol, adopt_corrections="films") == corrected(films) == ["films"]
    assert sorted(stored(store).values()) == [0, 1, 1]
    films.unlink()
    assert corrected(bob) == ["films"]


def test_where_two_tables_could_be_the_one_neither_is(corrected, films, caplog):
    for name in ("a", "b"):
        write_rows(films.with_name(f"{name}.csv"), FILMS)
    films.unlink()
    assert corrected(films.parent) == []
    assert caplog.text.count("--adopt-corrections films") == 2


def test_they_stay_when_a_namesake_joins_the_run(corrected, films, tmp_path):
    other = write_rows(tmp_path / "bob" / "films.csv", OTHER_FILMS)
    assert corrected(films, other) == ["alice_films"]
    assert corrected(films) == ["films"]


def test_a_line_has_to_say_which_of_two_namesakes_it_is_for(corrected, tmp_path, fixes):
    both = [write_rows(tmp_path / each / "films.csv", FILMS) for each in ("alice", "bob")]
    fixes.write_text(f"table,column,value,id\nfilms.csv,Title,Titanic,{SHIP}\n")
    with pytest.raises(AlligatorError, match=r'"films\.csv" may be alice_films or bob_films'):
        corrected(*both, corrections=fixes)
    fixes.write_text(f"table,column,value,id\nbob/films.csv,Title,Titanic,{SHIP}\n")
    assert corrected(*both, corrections=fixes) == ["bob_films"]


@pytest.mark.parametrize(
    ("table", "sheets"), [("seen", ["Seen"]), ("book.xlsx#New", ["New"]), ("Book", ["New", "Seen"])]
)
def test_a_line_may_name_a_sheet_or_its_whole_workbook(corrected, tmp_path, fixes, table, sheets):
    fixes.write_text(f"table,column,value,id\n{table},Title,Titanic,{SHIP}\n")
    path = workbook(tmp_path / "book.xlsx", New=OTHER_FILMS, Seen=FILMS)
    assert corrected(path, corrections=fixes) == [f"book_{each}" for each in sheets]


def test_a_daily_export_with_a_standing_file_stays_one_table(corrected, films, fixes, store, caplog):
    assert corrected(write_rows(films, OTHER_FILMS), corrections=fixes) == ["films"]
    assert "not applied" not in caplog.text and stored(store) == {"films": 1}


def test_a_run_that_fails_stores_no_correction_for_the_next_table(corrected, tmp_path, fixes):
    path = write_rows(tmp_path / "films.csv", FILMS)
    with pytest.raises(AlligatorError, match="has no row 99"):
        corrected(path, corrections=fixes, target_rows=[99])
    assert corrected(write_rows(path, OTHER_FILMS)) == []


def test_every_run_counts_them(corrected, films, fixes, tmp_path, caplog):
    fixes.write_text(FIXES + "Title,Dune,none,\nTitle,Alien,none,\n")
    for _ in range(2):
        corrected(films, corrections=fixes, output=tmp_path / "out")
        assert "2 corrections applied, and 1 that fit no cell" in caplog.text
    assert json.loads((tmp_path / "out" / "films.annotations.json").read_text())["corrections"] == {"applied": 2}


def contents(store):
    """Without the notes of what ids have meant, which hold no text and belong to no table."""
    found = {name: [each for each in store.db[name].find() if "meanings" not in each] for name in LAYOUTS}
    return {name: documents for name, documents in found.items() if documents}


def test_nameless_frames_in_threads_keep_to_themselves_and_leave_nothing(each_server, example_index, fixes, store):
    frame, before = pd.DataFrame(ROWS[:3], columns=HEADER), contents(store)

    def is_corrected(number):
        table = link(frame, example_index, target_columns=COLUMNS, corrections=fixes if number % 2 else None).table
        return table["Title_id"][0] == SHIP, table.attrs["corrections_applied"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(is_corrected, range(12))) == [(False, 0), (True, 1)] * 6
    with pytest.raises(AlligatorError, match="has no row 99"):
        link(frame, example_index, target_columns=COLUMNS, target_rows=[99])
    assert contents(store) == before


def test_link_applies_a_files_stored_corrections_and_changes_nothing(example_index, films, fixes, store):
    before = contents(store)
    moved = films.parent.rename(films.parent.with_name("bob")) / "films.csv"
    assert link(moved, example_index, target_columns=COLUMNS).table["Title_id"][0] == SHIP
    fixes.write_text("column,value,id\n")
    assert link(moved, example_index, target_columns=COLUMNS, corrections=fixes).table["Title_id"][0] != SHIP
    assert link(pd.read_csv(moved), example_index, target_columns=COLUMNS).table["Title_id"][0] != SHIP
    assert contents(store) == before


def test_a_named_frame_is_kept_with_its_corrections(example_index, fixes, store):
    def first_id(rows, **more):
        frame = pd.DataFrame(rows[1:], columns=rows[0])
        return link(frame, example_index, target_columns=COLUMNS, table_name="seen", **more).table["Title_id"][0]

    assert first_id(FILMS, corrections=fixes) == first_id(FILMS[:6]) == SHIP
    assert stored(store) == {"seen": 1}
    assert first_id(OTHER_FILMS) != SHIP


def test_tables_lists_and_deletes(each_server, corrected, films, link_files, store, capsys):
    link_files(films, target_columns=COLUMNS, dataset_name="old", output="none")
    capsys.readouterr()
    assert main(["tables"]) == 0
    _, *lines = map(str.split, capsys.readouterr().out.splitlines())
    assert [[*line[:4], line[-1]] for line in lines] == [
        ["old", "films", "14", "0", str(films)],
        ["tables", "films", "14", "1", str(films)],
    ]
    assert [main(["tables", "--delete", name]) for name in ("flims", "films", "old/films", "films")] == [1, 1, 0, 0]
    assert "say which with --dataset-name" in capsys.readouterr().err
    assert contents(store).keys().isdisjoint({"tables", "input_data", "corrections"})
    assert read_records(films) and corrected(films) == []


@pytest.mark.parametrize("change", ["moved", "renamed", "renamed and edited", "sheets"])
@pytest.mark.slow
def test_many_tables_that_move_at_once_are_each_compared_with_a_few(corrected, tmp_path, fixes, monkeypatch, change):
    def tables(folder, name, *more):
        rows = {
            f"{name}{n}": [HEADER, ROWS[0], *([f"Film {n}", "1999", f"Someone {m}"] for m in range(4)), *more]
            for n in range(many)
        }
        (tmp_path / folder).mkdir()
        if change == "sheets":
            return workbook(tmp_path / folder / "book.xlsx", **rows).parent
        for each, own in rows.items():
            write_rows(tmp_path / folder / f"{each}.csv", own)
        return tmp_path / folder

    many, compared, likeness = 60, [], Placement.likeness
    before = tables("before", "a")
    assert len(corrected(before, corrections=fixes)) == many
    shutil.rmtree(before)
    after = tables("after", "a" if change == "moved" else "b", *ROWS[2:3] * change.endswith("edited"))
    monkeypatch.setattr(Placement, "likeness", lambda *given, **named: compared.append(1) or likeness(*given, **named))
    assert len(corrected(after)) == many
    assert many <= len(compared) <= 20 * many
