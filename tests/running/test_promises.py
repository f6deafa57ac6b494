"""What every run promises, whatever the table."""

import json
import os
import random
import subprocess
import sys
import uuid

import pandas as pd
import pytest

import alligator_tasks
from alligator_tasks.errors import AlligatorError
from tests.faults.trap import WRITES, watch
from tests.support.files import ALLIGATOR, EXAMPLES, many_films, read_records, read_rows, write_rows

FILMS = EXAMPLES / "tables" / "films.csv"


def fresh():
    return {"db_name": f"test_{uuid.uuid4().hex}"}


def shuffled_cities(path, rows):
    header, *known = read_rows(EXAMPLES / "tables" / "cities.csv")
    rng = random.Random(0)
    # Each row mostly right, with a cell from another now and then.
    mixed = [
        [(row if rng.random() < 0.8 else rng.choice(known))[i] for i in range(4)] for row in rng.choices(known, k=rows)
    ]
    return write_rows(path, [header, *mixed])


@pytest.mark.parametrize("remote", [False, True])
def test_results_do_not_depend_on_shard_count_or_batch_size(link_files, tmp_path, lamapi, remote):
    table = shuffled_cities(tmp_path / "large.csv", 900)
    graph = {"graph": lamapi.url} if remote else {}
    outputs = [
        link_files(
            table,
            EXAMPLES / "tables",
            output=tmp_path / f"{shards}-{size}",
            shards=shards,
            worker_batch_size=size,
            **graph,
            **fresh(),
        )
        for shards, size in ((1, 1000), (7, 97), (3, 13))
    ]
    files = [{path.name: path.read_bytes() for path in folder.iterdir()} for folder in outputs]
    assert len(files[0]) == 8
    assert files[0] == files[1] == files[2]


def test_a_large_table_gives_the_same_bytes_on_several_processes_as_on_threads(link_files, example_index, tmp_path):
    table = shuffled_cities(tmp_path / "large.csv", 3000)
    command = [ALLIGATOR, "link", table, "--graph", example_index, "--output", tmp_path / "forked"]
    subprocess.run(command, check=True, capture_output=True)
    threaded = link_files(table, worker_batch_size=333, **fresh())
    assert (tmp_path / "forked/large.csv").read_bytes() == (threaded / "large.csv").read_bytes()


def test_a_reader_that_stops_early_does_not_stop_the_run(tmp_path):
    command = [ALLIGATOR, "link", "--examples", "--output", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert (tmp_path / "films.csv").exists()


def test_results_do_not_depend_on_the_cache_or_on_other_tables(link_files, lamapi, each_server, tmp_path):
    cold = (link_files(EXAMPLES / "tables", graph=lamapi.url) / "films.csv").read_bytes()
    asked, anew = len(lamapi.searches), {"dataset_name": "other", "output": tmp_path / "other"}
    assert (link_files(FILMS, graph=lamapi.url, **anew) / "films.csv").read_bytes() == cold
    assert len(lamapi.searches) - asked < asked / 3


def test_cells_come_back_as_written(link_files, lamapi, tmp_path):
    rows = [["City", "Code"], ["Tbilisi", "007"], ["NA", "1e5"], ["", "1994"], [" Athens ", ""], ['a "b",\nc', "x\ry"]]
    output = link_files(write_rows(tmp_path / "t.csv", rows), graph=lamapi.url, target_columns={"NE": {"City": "LOC"}})
    assert [row[:2] for row in read_rows(output / "t.csv")] == rows
    asked = {query["name"] for query in lamapi.searches}
    assert "Athens" in asked
    assert not asked & {"NA", "nan", "", "None"}


def test_edited_file_is_linked_afresh(link_files, tmp_path, store):
    table, hints = tmp_path / "t.csv", {"target_columns": {"NE": {"0": "LOCATION"}}}
    link_files(write_rows(table, [["City"], ["Athens"], ["Paris"]]), **hints)
    output = link_files(write_rows(table, [["City"], ["Tbilisi"]]), **hints)
    assert [row["City_id"] for row in read_records(output / "t.csv")] == ["Q994"]
    assert [*{each["table"] for each in store.db.input_data.find()}] == store.db.tables.ids()


def test_existing_id_column_survives_output(link_files, tmp_path):
    table = write_rows(tmp_path / "t.csv", [["City", "City_id"], ["Tbilisi", "17"]])
    (row,) = read_records(link_files(table) / "t.csv")
    assert (row["City_id"], row["City_2_id"]) == ("17", "Q994")


def test_working_data_is_dropped_and_annotations_stay(each_server, link_files, store):
    link_files(FILMS)
    assert len(store.db.candidates.ids()) == 0
    assert [(each["status"], "cea" in each) for each in store.db.input_data.find()] == [("DONE", True)]


def test_round_trips_grow_with_batches_not_rows(link_files, lamapi, tmp_path, monkeypatch):
    calls = []
    watch((*WRITES, "_find"), lambda: calls.append(1), monkeypatch.setattr)
    trips = []
    for copies in (1, 30):
        before = len(calls), len(lamapi.requests)
        link_files(many_films(tmp_path / "t.csv", copies), graph=lamapi.url, shards=1, **fresh())
        trips.append((len(calls) - before[0], len(lamapi.requests) - before[1]))
    assert 0 < trips[1][0] <= trips[0][0] + 5
    assert 0 < trips[1][1] <= trips[0][1] + 5  # The sample that is read holds other rows.


def test_import_opens_no_socket():
    script = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and print(event))\n"
        "import alligator_tasks.cli, alligator_tasks.discovery\n"
        "alligator_tasks.discovery.get_pipeline_classes()\n"
        "print(*{'tensorflow', 'spacy', 'pandas', 'airflow'} & set(sys.modules), end='')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == ""


def test_a_local_run_imports_no_airflow_tensorflow_or_pymongo(example_index, tmp_path):
    heavy = {"airflow", "keras", "pymongo", "secantus"}
    script = f"import sys; from alligator_tasks.cli import main; main(); print({heavy} & set(sys.modules))"
    command = [sys.executable, "-c", script, "link", FILMS, "--graph", example_index, "--output", tmp_path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("set()\n")


def test_the_examples_link_offline_with_a_summary(tmp_path):
    result = subprocess.run([ALLIGATOR, "link", "--examples", "--output", tmp_path], capture_output=True, text=True)
    assert result.returncode == 0
    title = "Title: names, linked; type film (Q11424)"
    for expected in ("films: 14 rows", "matched", "suggested", "not found", title, str(tmp_path)):
        assert expected in result.stdout


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        ([], {}, "`alligator index`, the URL of a LamAPI server, or `wikidata`"),
        (["--graph", "nowhere"], {}, "nowhere is not a graph index"),
        (["--pipeline", "flims"], {}, "the pipelines are films, semtab, tables"),
        (["--shards", "0"], {}, "shards cannot be 0"),
        (["--target-columns", "{"], {}, "not valid JSON"),
        ([], {"ALLIGATOR_GRPAH": "x"}, "did you mean ALLIGATOR_GRAPH?"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(tmp_path, options, variables, message):
    command = [ALLIGATOR, "link", FILMS, "--output", tmp_path / "out", *options]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_misspelt_column_lists_the_real_ones(link_files):
    with pytest.raises(AlligatorError, match='no column "Directr"; its columns are Title, Year, Director'):
        link_files(FILMS, target_columns={"NE": {"Directr": "PERSON"}})


def test_settings_are_layered(monkeypatch):
    class Strict(alligator_tasks.DataPipeline):
        pipeline_name = "strict"
        match_threshold = 0.97
        shards = 3

    for name, value in (("MATCH_THRESHOLD", "0.5"), ("SHARDS", "2"), ("WORKER_BATCH_SIZE", "9")):
        monkeypatch.setenv(f"ALLIGATOR_{name}", value)
    settings = Strict(shards=5).settings
    assert (settings.worker_batch_size, settings.match_threshold, settings.shards) == (9, 0.97, 5)
    with pytest.raises(AlligatorError, match="did you mean shards"):
        Strict(shard=5)
    with pytest.raises(AlligatorError, match="did you mean match_threshold"):
        type("Typo", (Strict,), {"match_treshold": 0.9})


def test_a_dataframe_keeps_its_index_and_types_and_gets_the_files_links(link_files, example_index):
    frame = pd.read_csv(FILMS).set_axis(range(100, 114))
    table, cta, cpa = alligator_tasks.link(frame, graph=example_index)
    pd.testing.assert_frame_equal(table[list(frame)], frame)
    from_file = read_records(link_files(FILMS) / "films.csv")
    assert table["Title_id"].fillna("").tolist() == [row["Title_id"] for row in from_file]
    assert table["Title_match"].tolist() == [row["Title_match"] == "true" for row in from_file]
    assert "Q11424" in cta["id"].tolist()
    assert "P57" in cpa["id"].tolist()


def test_the_worked_example_uses_both_hooks(link_files, tmp_path):
    for name in ("list.csv", "draft.csv"):
        write_rows(tmp_path / "in" / name, [["Film", "Country"], ["Psycho", "France"]])
    output = link_files(tmp_path / "in", pipeline="films")
    assert not (output / "draft.csv").exists()
    assert [each["class"] for each in json.loads((output / "list.annotations.json").read_text())["columns"]] == [
        "NE",
        "LIT",
    ]


def test_the_users_target_columns_win_over_a_pipelines_classification(example_index):
    class Titles(alligator_tasks.DataPipeline):
        pipeline_name = "titles"

        def classification(self, table):
            return {"NE": {"Title": "OTHER"}}

    def linked(pipeline, **hints):
        table = alligator_tasks.link(FILMS, example_index, pipeline, **hints).table
        return [name for name in table if name.endswith("_id")]

    assert linked(Titles) == linked(type("Own", (Titles,), {"target_columns": {"NE": {2: "PERSON"}}})) == ["Title_id"]
    assert linked(Titles, target_columns={"NE": {"Director": "PERSON"}}) == ["Director_id"]
