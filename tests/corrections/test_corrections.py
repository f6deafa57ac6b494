import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks import link
from alligator_tasks.corrections.file import corrections_csv, read_corrections
from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction, Corrector
from alligator_tasks.store.corrections import Kept
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

HEADER, *ROWS = read_rows(EXAMPLES / "tables" / "films.csv")
COLUMNS = {"NE": {"Title": "OTHER", "Director": "PERSON"}, "LIT": {"Year": "DATETIME"}}


@pytest.fixture
def run(link_files, tmp_path):
    def run(text=None, rows=ROWS):
        (path := tmp_path / "fixes.csv").write_text(text or "")
        table = write_rows(tmp_path / "films.csv", [HEADER, *rows])
        output = link_files(table, target_columns=COLUMNS, corrections=path if text else None)
        return {(row["Title"], row["Year"]): row for row in read_records(output / "films.csv")}

    return run


def test_corrections_follow_their_cells_and_stay_until_their_line_goes(run, store):
    plain = run()
    text = (
        "column;value;id;where:Year\nTitle;Titanic;http://www.wikidata.org/entity/Q25173;1953.0\n2;David Lynch;None;\n"
    )
    moved = [["Eraserhead", "1977", " David  Lynch"], *reversed(ROWS)]
    for rows in (run(text), run(text, moved), run(None, moved[::-1])):
        assert (rows["Titanic", "1953"]["Title_id"], rows["Titanic", "1953"]["Title_match"]) == ("Q25173", "true")
        assert rows["Titanic", "1997"]["Title_id"] == plain["Titanic", "1997"]["Title_id"]
        assert {row["Director_id"] for row in rows.values() if "Lynch" in row["Director"]} == {""}
    assert run("column,value,id\n") == plain


def test_an_unchanged_file_links_nothing_again_and_spares_other_corrections(run, store):
    run()
    store.corrections.change("tables", "films", [], [Kept(Correction("Title", "Dune", "Q90"))])
    text = "column,value,id\nTitle,Titanic,Q25173\n"
    run(text)
    (first,) = store.tables.find({})
    assert run(text)["Dune", "1984"]["Title_id"] == "Q90"
    assert store.tables.find({}) == [first]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("column,value,id\nTitle,Dune,", "data row 1 has no id"),
        ("column,value,id\nTitle,Dune,Q90\nTitel,Dune,Q90", 'no column "Titel"; its columns are Title, Year, Director'),
        ("column,value,id,where:Jahr\nTitle,Dune,Q90,1984", 'no column "Jahr"'),
        ("column,value,id,row\nTitle,Dune,Q90,3", 'has a column "row".*where:<header>'),
        ("column,id\nTitle,Q90", 'no column "value"'),
        ("column,value,id\nTitle,Dune,Q90\nTitle,Dune,Q64", "another id than an earlier row"),
        ("table,column,value,id\nfilm,Title,Dune,Q90", 'is for the table "film", but the input has films'),
    ],
)
def test_a_faulty_file_is_refused_whole(run, store, text, message):
    with pytest.raises(InputError, match=f"^fixes.csv.*{message}"):
        run(text)
    assert store.corrections.of_dataset("tables") == {}


@pytest.mark.parametrize("given", ["the old one", "Q99999999999", "P57"])
def test_a_line_whose_id_is_no_entity_is_pointed_out_and_costs_no_decision(run, store, caplog, given):
    run()
    store.corrections.change("tables", "films", [], [Kept(Correction("Title", "Dune", "Q90"))])
    for text in (f"column,value,id\nTitle,Dune,{given}", "column,value,id"):
        assert run(text)["Dune", "1984"]["Title_id"] == "Q90"
    assert f'not applied: "Dune" as {given}: this graph has no such entity' in caplog.text


def test_a_line_that_fits_no_cell_is_pointed_out(run, caplog):
    run("column,value,id\nTitle,Dune,Q90\nTitle,Titanik,Q25173\n")
    assert "no cell fits 1 of the corrections, such as that of 'Titanik'" in caplog.text


TEXT = st.text(st.sampled_from("aé'=-@,;\"\n"), min_size=1, max_size=4).filter(str.strip) | st.just("(blank)")
CORRECTIONS = st.builds(
    Correction,
    TEXT,
    TEXT,
    st.sampled_from(["", "Q25173", "=x"]),
    st.dictionaries(TEXT, TEXT | st.just(""), max_size=2),
    st.integers(0, 2),
)


@given(st.lists(CORRECTIONS, min_size=1, max_size=4, unique_by=lambda each: each.value))
def test_a_written_file_reads_back_and_holds_no_formula(tmp_path_factory, corrections):
    path = tmp_path_factory.getbasetemp() / "corrections.csv"
    path.write_bytes(corrections_csv("=films", corrections))
    assert read_corrections(path) == {"=films": corrections}
    assert not [cell for row in read_rows(path) for cell in row if cell.startswith(("=", "-", "@"))]


@given(st.permutations(ROWS))
def test_the_order_of_rows_changes_no_decision(rows):
    corrector = Corrector(
        HEADER, [Correction("Title", "Titanic", "Q2", {"Year": "1953"}), Correction("Title", "Titanic", "Q1")]
    )
    decided = {rows[number][1]: entity_id for (number, _), entity_id in corrector.decisions(0, rows).items()}
    assert decided == {"1953": "Q2", "1997": "Q1"}


def test_a_dataframes_corrections_do_not_reach_the_next_dataframe(example_index, tmp_path):
    (path := tmp_path / "fixes.csv").write_text("column,value,id\nTitle,Titanic,Q25173\n")
    frame = pd.DataFrame(ROWS[:1], columns=HEADER)
    ids = [link(frame, example_index, corrections=each).table["Title_id"][0] for each in (None, path, None)]
    assert ids[0] == ids[2] != ids[1] == "Q25173"
