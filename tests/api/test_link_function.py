"""`alligator_tasks.link`, as a program and a notebook use it."""

import pickle
import re
import subprocess
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest

from alligator_tasks import AlligatorError, Linked, link
from tests.support.files import EXAMPLES, ROOT, write_rows
from tests.support.vendors import ORDERED, ORDERS, VENDORS

FILMS = EXAMPLES / "tables" / "films.csv"


def frame_of(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def test_a_dataframe_is_a_graph_and_what_is_not_found_is_null():
    vendors = frame_of(VENDORS).set_index("Vendor No")
    vendors["aliases"] = [[], ["Old Mills", "AMM"], None, [], [], []]
    orders = frame_of([*ORDERS, ["7006", "Old Mills", "Bristol"]])
    table = link(orders, vendors, add_columns={"Supplier": ["Parent", "City"]}).table
    assert table["Supplier_id"].fillna("").tolist() == [*ORDERED, "V-002"]
    assert table.loc[4].drop([*ORDERS[0], "Supplier_match"]).isna().all()
    assert table.join(vendors, on="Supplier_Parent_id")["City"].dropna().tolist() == ["Leeds", "Cork", "Leeds"]
    assert list(table)[-3:] == ["Supplier_Parent", "Supplier_City", "Supplier_Parent_id"]


def test_the_manuals_examples_run():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(code, names)
    assert names["joined"]["City"].tolist() == ["Leeds", "Lyon"]


def test_parquet_has_nulls_too_but_keeps_the_users_own_blanks(link_files, tmp_path):
    orders, vendors = (
        write_rows(tmp_path / "t.csv", [*ORDERS, ["7006", "", ""]]),
        write_rows(tmp_path / "v.csv", VENDORS),
    )
    rows = pq.read_table(link_files(orders, graph=vendors, output_format="parquet") / "t.parquet").to_pylist()
    assert [(row["Supplier"], row["Supplier_id"]) for row in rows[-2:]] == [("Zyxt Quarry", None), ("", None)]


def test_the_result_is_three_frames_and_knows_the_runners_up(example_index):
    frame = pd.read_csv(FILMS).set_axis(list("abcdefghijklmn"))
    result = pickle.loads(pickle.dumps(link(frame, example_index, match_threshold=1)))
    table, cta, cpa = result
    assert isinstance(result, Linked) and table is result.table and cta is result[1] and cpa is result.cpa
    first, second, *_ = result.candidates.query("row == 'b' and column == 'Title'").itertuples()
    assert (first.mention, first.rank, first.id, first.types) == ("Titanic", 1, "Q1197729", "film")
    assert first.evidence == "Year: publication date; Director: director"
    assert (second.rank, second.match) == (2, False) and second.score < first.score == table.loc["b", "Title_score"]
    best = result.candidates.query("rank == 1 and column == 'Director'").set_index("row")["id"]
    found = table["Director_id"].dropna()
    assert best[found.index].tolist() == found.tolist()
    again = link(frame, example_index, match_threshold=1, target_columns=result.reading)
    pd.testing.assert_frame_equal(again.table, table)


def test_a_table_without_rows_or_entities_still_gives_every_frame(example_index):
    for frame in (pd.DataFrame({"Title": []}), pd.DataFrame({"n": [1, 2]})):
        result = link(frame, example_index)
        assert result.candidates.empty and "evidence" in result.candidates and "<table>" in result._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": pd.Series(["Alien"])}, 'data cannot be of the type Series; .* link(names.to_frame(), graph="'),
        ({"data": [{"Title": "Alien"}]}, "as in link(pd.DataFrame(rows), "),
        ({"graph": 5}, 'graph cannot be of the type int; .* graph="vendors.xlsx")'),
        ({"graph": None}, 'No graph is set. .* as in link(orders, graph="vendors.xlsx")'),
        ({"graph": frame_of([["a", "b"], ["x", "y"]])}, 'The headers of the graph\'s DataFrame do not .*id_column="a"'),
        ({"pipeline": object}, 'give a pipeline.s name or its class, as in .*pipeline="films")'),
        ({"sample": 0.5}, "sample cannot be 0.5; .* sample=50)"),
        ({"input": "films.csv"}, "is the first argument"),
        ({"match_threshold": 95}, "cannot be 95.* 0 to 1"),
        ({"target_columns": ["Title"]}, '{"NE": {"Title": "OTHER"}}'),
        ({"add_columns": ["date of birth"]}, '{"Director": ."date of birth".}'),
        ({"treshold": 0.5}, "did you mean match_threshold"),
    ],
)
def test_a_wrong_argument_gets_a_sentence_with_an_example(example_index, arguments, message):
    with pytest.raises(AlligatorError, match=re.sub(r"([(){}])", r"\\\1", message)):
        link(**{"data": FILMS, "graph": example_index} | arguments)


@pytest.mark.slow
def test_a_type_checker_knows_the_arguments_and_the_result(tmp_path):
    (program := tmp_path / "program.py").write_text("""
from alligator_tasks import Linked, link
result = link("films.csv", match_threshold="high")
if isinstance(found := link("films.csv", sample=5), Linked):
    table, types, relations = found
    reveal_type(found.summary)
""")
    checked = subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True)
    assert re.findall(r"program.py:(\d): error", checked.stdout) == ["3"], checked.stdout + checked.stderr
    assert re.search(r'Revealed type is "(builtins\.)?str"', checked.stdout)


@pytest.mark.slow
def test_a_notebook_shows_the_links_and_runs_nothing_of_the_table(lamapi, tmp_path):
    """A kernel has an event loop running, which a remote graph's client has to live with."""
    import nbformat
    from nbclient import NotebookClient

    code = f"""
import pandas as pd, alligator_tasks
films = pd.read_csv({str(FILMS)!r}).assign(**{{"<b>Note</b>": "<script>alert(1)</script>"}})
alligator_tasks.link(films, graph={lamapi.url!r}, target_columns={{"NE": {{"Title": "OTHER"}}}})
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    (shown,) = (each.data for each in notebook.cells[0].outputs if each.output_type == "execute_result")
    assert re.search(r"Titanic<br><small>Titanic \(Q44578\), [01]\.\d\d: match", shown["text/html"])
    assert "&lt;script&gt;" in shown["text/html"] and not re.search("<script|<b>", shown["text/html"])
    assert shown["text/plain"].startswith("14 rows, ") and "Title: names, linked; type film" in shown["text/plain"]
