"""Two workers that share nothing but services."""

import asyncio
import json
import threading

import fsspec
import pytest

from alligator_tasks.airflow.standalone import end
from tests.airflow.client import wait_for
from tests.airflow.cluster import WORKERS, celery_cluster
from tests.airflow.environment import linked_locally
from tests.faults.job import COLUMNS, write_tables
from tests.support.files import write_rows
from tests.support.lamapi_server import TOKEN

pytestmark = pytest.mark.slow
HELD = {"Titanic 400", "Titanic 1090"}  # In two shards.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def cluster(folder):
    with celery_cluster(folder) as running:
        account = {"login": "dummy-key", "password": "dummy-secret"}
        extra = json.dumps({"endpoint_url": running.s3_url, "region_name": "us-east-1"})
        add_connection(running, "tables_bucket", "aws", extra=extra, **account)
        yield running


def add_connection(cluster, conn_id, conn_type, **fields):
    cluster.airflow.call("POST", "connections", {"connection_id": conn_id, "conn_type": conn_type, **fields})


def test_workers_without_a_common_database_are_refused(cluster, folder, example_index):
    run = cluster.airflow.trigger("link_tables", input=folder, graph=example_index)
    assert run.wait() == "failed"
    assert (run.task("onboard")["state"], run.task("onboard")["try_number"]) == ("failed", 1)
    (log,) = folder.glob(f"*/logs/*/run_id={run.id}/*/*.log")
    assert "Under CeleryExecutor, each worker would keep a database of its own" in log.read_text()
    assert run.note().startswith("**Failed:** Under CeleryExecutor")
    assert list(folder.glob("*/alligator")) == []


def test_run_gives_the_local_bytes_although_a_worker_is_killed(cluster, folder, lamapi, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    tables = write_tables(tmp_path / "input")
    # Names that onboarding has not seen, so that each shard must ask the graph.
    write_rows(tables / "a.csv", [["Title", "Year", "Director"], *([f"Titanic {n}", 1997, ""] for n in range(1100))])
    bucket = fsspec.filesystem("s3", key="dummy-key", secret="dummy-secret", endpoint_url=cluster.s3_url)
    bucket.mkdir("tables")
    bucket.pipe({f"tables/in/{path.name}": path.read_bytes() for path in tables.iterdir()})
    add_connection(cluster, "alligator_mongo", "mongo", host=cluster.mongo_uri)
    add_connection(cluster, "alligator_lamapi", "http", host=lamapi.url, password=TOKEN)
    released = threading.Event()

    async def hold_shards(request):
        while request.query.get("name") in HELD and not released.is_set():
            await asyncio.sleep(0.1)

    lamapi.fault = hold_shards
    conf = {"input": "s3://tables/in", "output": "s3://tables/out", "target_columns": COLUMNS, "shards": 7}
    run = cluster.airflow.trigger("link_tables", **conf)

    def both_workers_are_held():
        assert cluster.airflow.get(run.path)["state"] != "failed"
        return {query["name"] for query in list(lamapi.searches)} >= HELD

    try:
        wait_for(both_workers_are_held, "two shards to be under way")
        end([cluster.workers["one"]], grace=0)
    finally:
        released.set()
    assert run.wait() == "success"

    assert sum(each["try_number"] > 1 for each in run.tasks("fetch_shard")) >= 1
    assert all(list((folder / name).glob(f"logs/*/run_id={run.id}/*fetch_shard*")) for name in WORKERS)
    assert list(folder.glob("*/alligator")) == []
    written = {key.rpartition("/")[2]: content for key, content in bucket.cat("tables/out/*").items()}
    local = linked_locally(tables, lamapi.url, tmp_path / "local", "--target-columns", json.dumps(COLUMNS))
    # The receipt, which ends the annotations, depends on where the table lies.
    there, here = (
        {name: each.partition(b'"receipt"')[0] for name, each in files.items()} for files in (written, local)
    )
    assert there == here
