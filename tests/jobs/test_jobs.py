import asyncio
import io
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from alligator_tasks.store.database import CHUNKS
from alligator_tasks.store.jobs import Job, Jobs
from tests.faults.mongod import Mongod
from tests.support.files import ALLIGATOR
from tests.web.client import (
    AMMAN,
    CITIES,
    RABAT,
    TOKEN,
    TOKYO,
    Table,
    served,
    wait_for,
)

RIGHT = [TOKYO, AMMAN, RABAT]


@pytest.fixture
def held(lamapi):
    """While it is set, the graph keeps every search for Rabat waiting."""
    holding = threading.Event()
    holding.reached = threading.Event()

    async def hold(request):
        while holding.is_set() and request.query.get("name", "").lower() == "rabat":
            holding.reached.set()
            await asyncio.sleep(0.01)

    lamapi.fault = hold
    holding.set()
    yield holding
    holding.clear()


def leftovers(store):
    names = ("jobs", CHUNKS, "candidates")
    return [name for name in names if store.db[name].ids()]


def test_a_slow_table_shows_its_progress_and_holds_up_nothing(start, lamapi, held):
    slow = Table(start(graph=lamapi.url))
    slow.send_rows(CITIES)
    wait_for(held.reached.is_set)
    status = slow.get("/status")
    assert (status["status"], status["progress"]) == ("processing", {"stage": "fetch-shard", "fraction": 0})
    assert [(row["data"], row["linked_entities"]) for row in slow.get()["data"]["rows"]] == [
        (r, []) for r in CITIES[1:]
    ]
    assert slow.api.get(f"{slow.url}/download").status_code == 409
    assert Table(slow.api, "quick").link(CITIES[:2]).ids() == RIGHT[:1]
    held.clear()
    assert slow.done().ids() == RIGHT


def test_an_outage_is_reported_and_a_relink_retries_with_the_same_hints(start, lamapi, store):
    async def down(request):
        return web.Response(status=500)

    table, lamapi.fault = Table(start(graph=lamapi.url)), down
    table.send_rows(CITIES, {"NE": {"0": "LOCATION"}, "LIT": {"1": "STRING"}})
    status = table.ended()
    assert status["status"] == "failed" and "500" in status["error"]
    lamapi.fault = None
    assert table.relink().ids() == RIGHT and "Country_id" not in table.download()[0]
    assert leftovers(store) == []


def test_a_fault_found_while_linking_is_reported_and_leaves_the_name_free(table, store):
    table.send_rows(CITIES, settings={"target_rows": [7]})
    assert "no row 7" in table.ended()["error"]
    assert table.link().ids() == RIGHT
    assert leftovers(store) == []


def test_deleting_a_table_under_way_leaves_nothing_behind(start, lamapi, held, store):
    table = Table(start(graph=lamapi.url))
    table.send_rows(CITIES)
    wait_for(held.reached.is_set)
    threading.Timer(0.3, held.clear).start()
    assert table.api.delete("/datasets/d").status_code == 204
    assert [len(store.db[name].ids()) for name in ("datasets", "tables", "input_data")] == [0, 0, 0]
    assert leftovers(store) == []


def test_uploads_at_once_each_get_their_own_results_and_one_name_is_given_once(each_server, api, store):
    tables = [Table(api, f"t{number // 2}") for number in range(12)]
    rows = [[CITIES[0], CITIES[1 + number % 3]] for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        answers = [answer.status_code for answer in pool.map(Table.send_rows, tables, rows)]
    assert sorted(answers) == [201] * 6 + [400] * 6
    for number in (number for number, status in enumerate(answers) if status == 201):
        assert tables[number].done().ids() == [RIGHT[number % 3]]
    wait_for(lambda: not leftovers(store))


def test_a_table_that_keeps_killing_the_server_is_given_up(start, store):
    Jobs(store.db).add(Job(dataset_name="d", table_name="t", hints="{}", status="DOING", starts=5))
    assert "died 5 times" in Table(start()).ended()["error"]


def test_a_file_that_never_got_its_job_is_swept_once_it_is_old(each_server, start, store):
    recent = Jobs(store.db).put_file(io.BytesIO(b"on its way"))
    store.db[CHUNKS].add([{"_id": "a", "files_id": "2020-01-01T00:00:00+00:00 cut-short", "n": 0, "data": b"half"}])
    start()
    assert [each["files_id"] for each in store.db[CHUNKS].find()] == [recent]


@pytest.mark.slow
def test_a_table_is_finished_after_the_database_has_died(start, lamapi, held, tmp_path):
    with Mongod(tmp_path / "mongod") as server:
        table = Table(start(graph=lamapi.url, mongo_uri=server.uri))
        table.send_rows(CITIES)
        wait_for(held.reached.is_set)
        os.kill(int(server.pid_file.read_text()), signal.SIGKILL)
        held.clear()
        wait_for(lambda: table.api.get(f"{table.url}/status").json().get("status") == "done")
        assert table.ids() == RIGHT


@pytest.mark.slow
def test_accepted_uploads_survive_kill_9(lamapi, held, monkeypatch, store):
    with served("--graph", lamapi.url) as (process, link, api):
        assert link.startswith("http://127.0.0.1:") and len(link.partition("#token=")[2]) >= 32
        # More than the server links at once, so some are under way and some are waiting.
        for name in "abcd":
            assert Table(api, name).send_rows(CITIES).status_code == 201
        wait_for(held.reached.is_set)
        process.kill()
    held.clear()
    monkeypatch.setenv("ALLIGATOR_API_TOKEN", TOKEN)
    with served("--graph", lamapi.url) as (process, link, api):
        assert TOKEN not in link
        assert [Table(api, name).done().ids() for name in "abcd"] == [RIGHT] * 4

        rival = subprocess.run([ALLIGATOR, "serve", "--port", str(api.base_url.port)], capture_output=True, text=True)
        assert rival.returncode == 1 and rival.stderr.count("\n") == 1 and "in use" in rival.stderr
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert len(store.db.tables.ids()) == 4 and leftovers(store) == []
