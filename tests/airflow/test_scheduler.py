"""`alligator airflow`, with its real scheduler, used as an operator would."""

import asyncio
import re
import shutil
import subprocess
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from alligator_tasks.graphs.index.layout import read_manifest
from tests.airflow.browser import logged_in, trigger_from_form
from tests.airflow.client import alligator_airflow, wait_for
from tests.airflow.environment import PIPELINES, clean_environment, linked_locally
from tests.faults.job import contents
from tests.ids.test_grouping import FIRMS
from tests.support.files import ALLIGATOR, EXAMPLES, many_films, read_records, read_rows, write_rows
from tests.support.lamapi_server import TOKEN, LamApiServer
from tests.support.rdf_graphs import EX, THESAURUS, turtle
from tests.support.sparql_server import SparqlServer, loaded, oxigraph
from tests.support.stores import STORES, store_environment
from tests.support.vendors import ORDERS, VENDORS

pytestmark = pytest.mark.slow
LIMIT = 6


@pytest.fixture(scope="module", params=STORES)
def site(request, tmp_path_factory, example_index):
    folder = tmp_path_factory.mktemp("site")
    environment = clean_environment(
        **store_environment(request.param),
        ALLIGATOR_HOME=folder,
        ALLIGATOR_PIPELINES=PIPELINES,
        ALLIGATOR_GRAPH=example_index,
        ALLIGATOR_HTTP_SESSION_LIMIT=LIMIT,
        ALLIGATOR_MAX_PARALLEL_SHARDS=2,
        AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION=True,
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{folder / 'another.db'}",
    )
    with alligator_airflow(environment, folder) as (airflow, process):
        yield SimpleNamespace(airflow=airflow, process=process, home=folder, environment=environment)
        family = psutil.Process(process.pid).children(recursive=True)
    # Ctrl-C has ended all of it.
    assert process.returncode == 0
    _, alive = psutil.wait_procs(family, 10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.fixture
def airflow(site):
    return site.airflow


@pytest.fixture
def films(tmp_path):
    return many_films(tmp_path / "films.csv", 40)


@pytest.fixture
def connected_lamapi(airflow, lamapi):
    connection = {"connection_id": "alligator_lamapi", "conn_type": "http", "host": lamapi.url, "password": TOKEN}
    airflow.call("POST", "connections", connection)
    yield lamapi
    airflow.call("DELETE", "connections/alligator_lamapi")


def link(airflow, source, output, dag_id="link_tables", **conf):
    """In a dataset of its own, like the first run of a new database."""
    return airflow.trigger(dag_id, input=source, output=output, dataset_name=output.parent.name, **conf)


def local(source, graph, output, *options):
    return linked_locally(source, graph, output.with_name("local"), "--dataset-name", output.parent.name, *options)


def assert_failed_at_once(run, cause):
    assert run.wait() == "failed"
    (failed,) = (each for each in run.tasks() if each["state"] == "failed")
    assert failed["try_number"] == 1
    assert re.search(cause, run.log(failed))
    assert re.search(cause, run.note().replace("\\", ""))


def test_it_listens_on_loopback_only_and_keeps_to_its_own_files(site):
    family = psutil.Process(site.process.pid).children(recursive=True)
    listening = [
        each for each in psutil.net_connections() if each.status == "LISTEN" and each.pid in {p.pid for p in family}
    ]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert (site.home / "airflow").stat().st_mode & 0o077 == 0
    assert not (site.home / "another.db").exists()


def test_a_task_does_not_share_the_server_that_takes_triggers(airflow, site, films, tmp_path):
    """There, either could wait for the other's lock on SQLite until the trigger failed."""
    link(airflow, films, tmp_path / "output").succeeds()
    own, of_tasks = ((site.home / "airflow" / f"{name}.log").read_text() for name in ("api-server", "task-api-server"))
    assert ("/task-instances/" in own, "/task-instances/" in of_tasks) == (False, True)


def test_second_start_is_refused_in_one_line(site):
    done = subprocess.run([ALLIGATOR, "airflow", "--port", "0"], env=site.environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"alligator: An Airflow is already running from {site.home}/airflow\n")


def test_trigger_from_the_form_goes_green(airflow, example_index, tmp_path):
    # The name would be 49 if it were ever taken for a template.
    films, output = many_films(tmp_path / "{{ 7 * 7 }}.csv", 40), tmp_path / "output"
    columns = '{"NE": {"Title": "OTHER"}, "rest": "LIT"}'
    with logged_in(airflow, "link_tables") as page:
        fields = {"input": films, "output": output, "graph": example_index, "target_columns": columns}
        run = trigger_from_form(page, airflow, "link_tables", **fields)
        run.succeeds()
        page.get_by_test_id("header-card").get_by_text("success").first.wait_for()
    assert contents(output) == linked_locally(films, example_index, tmp_path / "local", "--target-columns", columns)
    labels = [each["rendered_map_index"] for each in run.tasks("fetch_shard")]
    assert labels == [f"{{{{ 7 * 7 }}}} rows {start}-{start + 139}" for start in range(0, 560, 140)]
    assert "rerank: 4 of 4 batches" in run.log(run.task("rerank"))
    assert re.search(r"560 rows, .* matched(.|\n)*Results in ", run.log(run.task("write_output")))


def test_wrong_values_fail_at_once_with_what_to_change(airflow, films, tmp_path):
    (tmp_path / "empty").mkdir()
    cases = [
        ({"input": films, "shards": 0}, '"Shards" cannot be'),
        ({"input": films, "grpah": "x"}, "cannot set grpah; did you mean graph"),
        ({"input": films, "target_columns": {"NE": {"Directr": "PERSON"}}}, 'has no column "Directr"'),
        (
            {"input": films, "column_types": '{"Title": '},
            '"Column types" cannot be .* not valid JSON; give JSON such as',
        ),
        ({"input": films, "graph": tmp_path}, "is not a graph index"),
        ({"input": tmp_path / "flims.csv"}, r"flims\.csv.* does not exist"),
        ({"input": tmp_path / "empty"}, "There is no table in"),
        ({"input": films, "output": films / "out"}, r'"Output" cannot be .*films\.csv is not a folder'),
    ]
    runs = [airflow.trigger("link_tables", **{"output": tmp_path / "output"} | conf) for conf, _ in cases]
    for run, (_, cause) in zip(runs, cases, strict=True):
        assert_failed_at_once(run, cause)
        assert run.task("onboard")["state"] == "failed"


def test_bad_table_fails_the_run_after_the_others_are_written(airflow, tmp_path):
    shutil.copytree(EXAMPLES / "tables", tmp_path / "input")
    write_rows(tmp_path / "input" / "narrow.csv", [["Title"], ["Titanic"]])
    run = link(airflow, tmp_path / "input", tmp_path / "output", target_columns={"NE": {"2": "OTHER"}})
    assert_failed_at_once(run, "1 of 4 tables failed: narrow")
    assert re.search(r"cells matched(.|\n)*3 tables", run.note())
    assert sorted(path.stem for path in (tmp_path / "output").glob("*.csv")) == ["cities", "countries", "films"]


def test_every_stage_killed_once_then_tasks_cleared(airflow, films, example_index, tmp_path):
    output = tmp_path / "output"
    run = link(airflow, films, output, "link_fragile", shards=2).succeeds()
    retried = {each["task_id"].split(".")[1] for each in run.tasks() if each["try_number"] == 2}
    assert retried == {"onboard", "fetch-shard", "rank", "global-freq", "rerank", "output"}
    expected = local(films, example_index, output, "--pipeline", "tables")
    assert contents(output).keys() == expected.keys()
    assert contents(output)["films.csv"] == expected["films.csv"]

    first = contents(output)
    shutil.rmtree(output)
    run.clear("fetch_shard").succeeds()
    assert run.task("write_output")["try_number"] == 3
    assert contents(output) == first
    assert (run.task("publish")["state"], len(airflow.events("linked_fragile"))) == ("skipped", 1)

    write_rows(films, read_rows(films)[:10])
    link(airflow, films, output).succeeds()
    newer = contents(output)
    assert run.clear("write_output").wait() == "failed"
    assert run.task("write_output")["try_number"] == 4
    assert "A later run has replaced" in run.log(run.task("write_output"))
    assert "Failed" in run.note() and "cells matched" not in run.note()
    assert contents(output) == newer


def test_a_list_is_the_graph_as_it_is(airflow, tmp_path):
    orders, vendors = write_rows(tmp_path / "orders.csv", ORDERS), write_rows(tmp_path / "vendors.csv", VENDORS)
    link(airflow, orders, tmp_path / "output", graph=vendors, id_column="Tax ID").succeeds()
    assert [row["Supplier_id"] for row in read_records(tmp_path / "output" / "orders.csv")][:2] == ["GB104", "GB218"]


def test_overlapping_runs_announce_one_output_once(airflow, films, tmp_path):
    runs = [link(airflow, films, tmp_path / "output") for _ in range(2)]
    ids = {run.id for run in runs if run.wait()}
    assert sum(each["source_run_id"] in ids for each in airflow.events("linked_tables")) == 1


def test_weekly_editions_of_a_list_and_a_growing_table_list_every_id_that_changes(airflow, tmp_path):
    """Each week one vendor gets another id, one leaves the list, and the list takes in a supplier that had a new id."""
    listed, output, before = dict(enumerate(FIRMS[:12])), tmp_path / "output", {}
    for week in range(4):
        vendors = write_rows(tmp_path / "vendors.csv", [["id", "label"], *([f"v{n}", v] for n, v in listed.items())])
        orders = [["Order", "Supplier"], *([f"o{n}", name] for n, name in enumerate(FIRMS[: 16 + 2 * week]))]
        table = write_rows(tmp_path / "orders.csv", orders)
        run = link(airflow, table, output, graph=vendors, new_ids=True, key_column="Order").succeeds()
        now = {row["Order"]: row["Supplier_id"] for row in read_records(output / "orders.csv")}
        assert all(now.values())
        if before:
            changed = {(key, old, now[key]) for key, old in before.items() if old != now[key]}
            changes = read_records(output / "orders.changes.csv")
            assert {(each["key"], each["old_id"], each["new_id"]) for each in changes} == changed
            assert len(changed) == 3 and "3 changed since the last result" in run.note()
        before = now
        listed |= {100 + week: listed.pop(week), 12 + week: FIRMS[12 + week]}
        del listed[4 + week]


def test_shards_share_one_limit_and_the_token_stays_secret(site, connected_lamapi, tmp_path):
    async def slow(request):
        await asyncio.sleep(0.05)

    # Distinct names, so that every shard has many to look up.
    table = write_rows(tmp_path / "names.csv", [["Title"], *([f"Titanic {n}"] for n in range(448))])
    connected_lamapi.fault, output = slow, tmp_path / "output"
    conf = {"graph": connected_lamapi.url, "shards": 7, "target_columns": {"NE": {"0": "OTHER"}}}
    run = link(site.airflow, table, output, **conf).succeeds()
    assert len(run.tasks("fetch_shard")) == 7
    assert LIMIT / 2 <= connected_lamapi.most_in_flight <= LIMIT
    logs = (site.home / "airflow").rglob("*.log")
    assert [path for path in [*logs, *output.iterdir()] if b"t0ken" in path.read_bytes()] == []


def test_form_cannot_send_the_token_to_another_server(airflow, connected_lamapi, example_index, films, tmp_path):
    other = LamApiServer(example_index)
    try:
        assert_failed_at_once(link(airflow, films, tmp_path / "output", graph=other.url), "a token goes only to")
    finally:
        other.close()
    assert other.requests == []


def test_schedule_links_what_is_new_and_announces_only_changes(site, airflow):
    inbox, output = site.home / "data" / "inbox", site.home / "output" / "inbox"
    inbox.mkdir(parents=True)
    shutil.copy(EXAMPLES / "tables" / "films.csv", inbox)
    seen = []

    def next_run():
        seen.append(wait_for(lambda: airflow.runs("link_inbox")[len(seen) :], "the schedule", pause=1)[0].succeeds())
        return seen[-1].summary()

    for dag_id in ("link_follower", "link_inbox"):
        airflow.call("PATCH", f"dags/{dag_id}", {"is_paused": False})
    try:
        assert next_run()["linked"] == 1
        stamp = (output / "films.csv").stat().st_mtime_ns
        shutil.copy(EXAMPLES / "tables" / "cities.csv", site.home)
        (site.home / "cities.csv").rename(inbox / "cities.csv")
        summary = wait_for(lambda: (summary := next_run())["tables"] == 2 and summary, "the new file")
        assert (summary["linked"], summary["written"]) == (1, 1)
        summary = next_run()
    finally:
        airflow.call("PATCH", "dags/link_inbox", {"is_paused": True})
    assert (summary["linked"], summary["written"], seen[-1].task("publish")["state"]) == (0, 0, "skipped")
    assert (output / "films.csv").stat().st_mtime_ns == stamp
    assert all(run.id.startswith("scheduled__") for run in seen)
    assert [event["extra"]["tables"] for event in airflow.events("linked_inbox")] == [1, 2]
    assert airflow.runs("link_follower")[0].succeeds().id.startswith("asset_triggered__")


def test_graph_dag_merges_validates_and_swaps(airflow, tmp_path):
    index, graph = tmp_path / "index", str(EXAMPLES / "graph.csv")
    extra = str(
        write_rows(tmp_path / "extra.csv", [["id", "label", "aliases"], ["Q44578", "Titanic", "The Big Boat Film"]])
    )
    conf = {"output": index, "lookups": {"The Big Boat Film": "Q44578"}}
    built = airflow.trigger("build_graph", sources=[graph, extra], **conf).succeeds().summary("build")
    assert built["identity"] == read_manifest(index).identity
    assert f"{built['entities']:,} entities" in airflow.runs("build_graph")[-1].note()
    without_alias, shrunk = (airflow.trigger("build_graph", sources=[each], **conf) for each in (graph, extra))
    assert_failed_at_once(without_alias, 'a search for "The Big Boat Film" does not find Q44578')
    assert_failed_at_once(shrunk, "it has 1 entities, down from")
    assert built["identity"] == read_manifest(index).identity
    assert_failed_at_once(airflow.trigger("build_graph", sources=[graph], output=extra), "a file is in the way")
    again = airflow.trigger("build_graph", sources=[f" {graph} ", "", extra], **conf).succeeds()
    assert again.task("publish")["state"] == "skipped"
    with closing(SparqlServer(oxigraph(loaded(turtle(tmp_path / "crops.ttl", THESAURUS))))) as server:
        conf = {"output": index, "max_shrink": 1, "types": [EX + "fruit"], "lookups": {"orange": EX + "orange-fruit"}}
        fruit = airflow.trigger("build_graph", sources=[f"sparql:{server.url}"], **conf).succeeds().summary("build")
    assert fruit["names"] == 2
    assert [event["extra"] for event in airflow.events("built_graph")] == [built, fruit]
