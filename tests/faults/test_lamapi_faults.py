"""LamAPI misbehaves: the output is that of an undisturbed run, or there is none."""

import asyncio
import itertools
import random
from dataclasses import replace

import pytest
from aiohttp import web

from alligator_tasks.errors import GraphUnavailableError, SettingsError
from alligator_tasks.store.database import CACHES
from tests.faults.job import TASKS, slow
from tests.support.lamapi_server import LamApiServer


async def too_many(request):
    return web.Response(status=429, headers={"Retry-After": "0"})


async def server_error(request):
    return web.json_response({"error": "boom", "stacktrace": None}, status=500)


async def silence(request):
    await asyncio.sleep(3)
    return web.json_response([])  # Wrong, if anybody were still waiting.


async def cut_off(request):
    response = web.StreamResponse(headers={"Content-Type": "application/json", "Content-Length": "5000"})
    await response.prepare(request)
    await response.write(b'[{"id": "Q1", "name"')
    request.transport.close()
    return response


async def html(request):
    return web.Response(text="<html><body>Back soon</body></html>", content_type="text/html")


async def null(request):
    return web.json_response(None)


async def empty(request):
    return web.json_response([])


async def dead_engine(request):
    return await empty(request) if request.path.startswith("/lookup") else None


def a_third_of(faults, sprung):
    chance = random.Random(5)

    async def fault(request):
        if chance.random() < 1 / 3:
            sprung.append(chance.choice(faults))
            return await sprung[-1](request)

    return fault


@pytest.fixture
def job(job, lamapi):
    return replace(job, graph=lamapi.url)


def cached(job):
    with job.open() as run:
        return {name: len(run.store.db[name].ids()) for name in CACHES}


@pytest.mark.parametrize(
    "faults",
    [
        [too_many, server_error, cut_off, html, null],
        *slow(*([each] for each in (too_many, server_error, cut_off, html, null, empty))),
        *slow([too_many, server_error, silence, cut_off, html, null]),
    ],
    ids=lambda faults: "+".join(each.__name__ for each in faults),
)
def test_faults_in_a_third_of_requests_change_nothing(job, lamapi, faults):
    expected, sprung = job.undisturbed(), []
    lamapi.fault = a_third_of(faults, sprung)
    assert job.command(*["--http-timeout", "2"] * (silence in faults)) == 0
    assert set(sprung) == set(faults)
    assert job.written() == expected


@pytest.mark.parametrize("fault", [empty, *slow(dead_engine, server_error, null)], ids=lambda fault: fault.__name__)
def test_outage_fails_the_run_and_leaves_the_cache_clean(job, lamapi, fault, capsys):
    expected = job.undisturbed()
    lamapi.fault = fault
    assert job.command() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"LamAPI at {lamapi.url} failed" in line
    assert not job.output.exists()
    assert cached(job) == dict.fromkeys(CACHES, 0)
    lamapi.fault = None
    assert job.command() == 0
    assert job.written() == expected


def test_engine_that_dies_in_the_middle_of_a_shard_fails_it_for_a_retry(job, lamapi):
    expected, requests = job.undisturbed(), itertools.count()

    async def dies_soon(request):
        return await dead_engine(request) if next(requests) > 5 else None

    job.task("onboard")
    lamapi.fault = dies_soon
    with pytest.raises(GraphUnavailableError, match="dead search engine") as failure:
        job.task("fetch-shard", 0)
    assert failure.value.transient
    with job.open() as run:
        (logged,) = run.store.db.error_logs.find()
    assert (logged["task"], logged["message"]) == ("fetch-shard 0", str(failure.value))
    lamapi.fault = None
    job.tasks(TASKS[1:])
    assert job.written() == expected


def test_engine_that_is_back_before_it_is_probed_loses_nothing(job, lamapi):
    expected, requests = job.undisturbed(), itertools.count()

    async def hiccup(request):
        return await dead_engine(request) if 2 <= next(requests) < 7 else None

    job.task("onboard")
    lamapi.fault = hiccup
    job.tasks(TASKS[1:])
    assert job.written() == expected


def test_shards_of_a_local_run_share_one_limit(job, lamapi):
    async def lag(request):
        await asyncio.sleep(0.005)

    lamapi.fault = lag
    assert job.command("--http-session-limit", "3") == 0
    assert lamapi.most_in_flight == 3


def test_token_does_not_go_to_the_old_graph_when_the_setting_changes_during_a_run(job, lamapi, example_index):
    job.task("onboard")
    lamapi.requests.clear()
    successor = LamApiServer(example_index)
    try:
        with pytest.raises(SettingsError, match="needs a token"):
            replace(job, graph=successor.url).task("fetch-shard", 0)
    finally:
        successor.close()
    assert lamapi.requests == successor.requests == []
