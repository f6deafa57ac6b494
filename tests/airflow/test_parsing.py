"""The DAGs, as Airflow reads them."""

import itertools
import json
import subprocess
import sys

import pytest

from alligator_tasks.discovery import get_pipeline_classes
from tests.airflow.environment import PIPELINES, clean_environment
from tests.support.files import ROOT
from tests.support.mistakes import IN_AIRFLOW, MISTAKES, write_mistakes

PARSE = """
import json, sys

events = []
sys.addaudithook(lambda event, _: events.append(event))
from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import DagSerialization

events.clear()
bag = DagBag(sys.argv[1])
dags = {
    name: {
        "edges": {task.task_id: sorted(task.downstream_task_ids) for task in dag.tasks},
        "mapped": [[task.task_id, task.max_active_tis_per_dagrun, task.pool] for task in dag.tasks if task.is_mapped],
        "retries": sorted({task.retries for task in dag.tasks if not task.inherits_from_empty_operator}),
        "outlets": [asset.name for task in dag.tasks for asset in task.outlets],
        "params": {key: dag.params.get_param(key).schema for key in dag.params},
        "doc": dag.doc_md,
        "schedule": str(dag.schedule),
        "error": dag.description if "in error" in dag.tags else None,
    }
    for name, dag in bag.dags.items()
}
with open(sys.argv[2], "w") as file:
    json.dump({"dags": dags, "errors": bag.import_errors, "modules": list(sys.modules), "events": events}, file)
for dag in bag.dags.values():
    DagSerialization.to_dict(dag)
"""
GROUP = "tables_dataset_pipeline_task_group"


def parse(folder, pipelines, **variables):
    environment = clean_environment(
        AIRFLOW_HOME=folder,
        ALLIGATOR_HOME=folder / "alligator",
        ALLIGATOR_PIPELINES=pipelines,
        ALLIGATOR_HTTP_SESSION_LIMIT=3,
        ALLIGATOR_POOL="graph",
        AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT=300,
        **variables,
    )
    subprocess.run([sys.executable, "-P", "-c", PARSE, ROOT / "dags", folder / "out"], env=environment, check=True)
    assert not (folder / "alligator").exists()
    return json.loads((folder / "out").read_text())


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    return parse(tmp_path_factory.mktemp("parse"), PIPELINES)


def test_there_is_a_dag_for_each_pipeline_and_one_for_the_graph(parsed):
    assert parsed["errors"] == {}
    pipelines = ("tables", "semtab", "films", "inbox", "follower", "fragile")
    assert set(parsed["dags"]) == {"build_graph", *(f"link_{name}" for name in pipelines)}


def test_parsing_loads_nothing_heavy_and_opens_no_connection(parsed):
    assert "alligator_tasks.airflow.taskgroup" in parsed["modules"]
    assert not {"tensorflow", "keras", "spacy", "pandas", "numpy", "pymongo", "tantivy"} & set(parsed["modules"])
    assert "import" in parsed["events"]
    assert not {"socket.connect", "socket.getaddrinfo", "sqlite3.connect", "subprocess.Popen"} & set(parsed["events"])


def test_stages_are_task_groups_in_order(parsed):
    dag = parsed["dags"]["link_tables"]
    inner = ["onboard.onboard", "fetch-shard.fetch_shard", "rank.rank", "global-freq.count_frequencies"]
    inner += ["rerank.rerank", "output.write_output", "publish", "complete"]
    order = ["init", *(f"{GROUP}.{name}_tables" for name in inner), "finish"]
    assert set(dag["edges"]) == set(order)
    assert all(later in dag["edges"][earlier] for earlier, later in itertools.pairwise(order))
    assert dag["outlets"] == ["linked_tables"]
    assert dag["retries"] == [3]


def test_no_more_shards_run_at_once_than_there_are_connections(parsed):
    assert parsed["dags"]["link_tables"]["mapped"] == [[f"{GROUP}.fetch-shard.fetch_shard_tables", 3, "graph"]]


def test_form_is_typed_titled_and_explained(parsed):
    wanted = {"input", "output", "graph", "force", "target_columns", "column_types", "match_threshold", "shards"}
    assert wanted <= set(parsed["dags"]["link_tables"]["params"])
    for dag in parsed["dags"].values():
        assert all(field["type"] and field["title"] and field["description_md"] for field in dag["params"].values())
    (films,) = get_pipeline_classes(["films"])
    threshold = parsed["dags"]["link_films"]["params"]["match_threshold"]
    assert threshold["description_md"].endswith(f"Default: {films.match_threshold}")
    assert threshold["description_md"].startswith("A number from 0 to 1") and threshold["section"] == "Matching"
    assert "conn://" in parsed["dags"]["link_tables"]["params"]["input"]["description_md"]
    # Airflow stars a field that cannot be null.
    assert all("null" in field["type"] for field in parsed["dags"]["link_tables"]["params"].values())


def test_dag_has_its_pipelines_docstring_and_schedule(parsed):
    inbox, follower = parsed["dags"]["link_inbox"], parsed["dags"]["link_follower"]
    assert (inbox["doc"].partition("\n")[0], inbox["schedule"]) == ("Whatever arrives in the inbox.", "* * * * *")
    assert all(words in inbox["doc"] for words in ("/data/inbox", "/output/inbox", "the Asset `linked_inbox`"))
    assert "linked_inbox" in follower["schedule"]
    assert parsed["dags"]["link_tables"]["schedule"] == "None"


def test_a_mistake_puts_only_its_pipeline_in_error(tmp_path):
    found = parse(tmp_path, write_mistakes(tmp_path / "pipelines"))
    assert found["errors"] == {}
    errors = {name.removeprefix("link_"): dag["error"] for name, dag in found["dags"].items()}
    assert {name for name, error in errors.items() if not error} == {"build_graph", "tables", "semtab", "sound"}
    for name, cause in (MISTAKES | IN_AIRFLOW).items():
        assert errors[name.replace(" ", ".")].startswith(f'The pipeline "{name}" is in error: ')
        assert cause in errors[name.replace(" ", ".")]
    schedules = [found["dags"][f"link_{name}"]["schedule"] for name in ("syntax", "cron", "misspelt")]
    assert schedules == ["* * * * *", "@daily", "None"]


@pytest.mark.parametrize(
    ("dag_id", "task_id"), [("link_tables", f"{GROUP}.rank.rank_tables"), ("link_timetable", "report_mistake")]
)
def test_a_task_gets_only_its_own_dag_and_the_one_that_the_scheduler_has(tmp_path, dag_id, task_id):
    context = {"_AIRFLOW_PARSING_CONTEXT_DAG_ID": dag_id, "_AIRFLOW_PARSING_CONTEXT_TASK_ID": task_id}
    found = parse(tmp_path, write_mistakes(tmp_path / "pipelines"), **context)
    assert found["dags"].keys() == {"build_graph", dag_id}
    assert task_id in found["dags"][dag_id]["edges"]
