"""A large table is linked in worker processes, whichever program asks, and to the same result."""

import gc
import os
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from alligator_tasks.errors import AlligatorError, InputError
from alligator_tasks.plumbing.processes import Pool, process_count, without_collections
from tests.support import places
from tests.support.files import ALLIGATOR, read_records, write_rows
from tests.support.linker import index_of

pytestmark = pytest.mark.skipif(process_count() < 2, reason="There is one core")
# With no guard for __main__, a pipeline that no other process can import, and a thread that holds the store's lock.
SCRIPT = """
import resource, sys, threading
from alligator_tasks import DataPipeline, link

class Mine(DataPipeline):
    pipeline_name = "mine"

print("started")
thread = threading.Thread(target=lambda: link(sys.argv[1], sys.argv[2], Mine, output=sys.argv[3]))
thread.start()
thread.join()
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > 1)
"""


@pytest.mark.slow
def test_a_script_gets_the_commands_result_from_processes_that_do_not_run_it_again(tmp_path):
    gazetteer = places.gazetteer(3000)
    index, (rows, ids) = index_of(tmp_path, gazetteer), places.table(gazetteer, 9000)
    table = write_rows(tmp_path / "t.csv", [places.HEADER, *rows])
    (script := tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, script, table, index, tmp_path / "a"], capture_output=True, text=True)
    assert (ran.stdout.split(), ran.stderr) == (["started", "True"], "")
    subprocess.run([ALLIGATOR, "link", table, "--graph", index, "--output", tmp_path / "b"], check=True)
    linked = read_records(tmp_path / "a" / "t.csv")
    assert linked == read_records(tmp_path / "b" / "t.csv")
    assert sum(row["name_id"] == own for row, own in zip(linked, ids, strict=True)) > 0.99 * len(ids)


def test_workers_write_the_lines_that_one_process_writes(tmp_path, link_files):
    gazetteer = places.gazetteer(300)
    rows = [[*row, f'="a,\r{number}"'] for number, row in enumerate(places.table(gazetteer, 2600)[0])]
    table = write_rows(tmp_path / "t.csv", [[*places.HEADER, "note"], *rows])
    index, options = (
        index_of(tmp_path, gazetteer),
        ["--worker-batch-size", "100", "--add-columns", '{"name": ["country"]}'],
    )
    subprocess.run([ALLIGATOR, "link", table, "--graph", index, "--output", tmp_path / "b", *options], check=True)
    alone = link_files(table, graph=index, add_columns={"name": ["country"]}, force=True)
    assert (alone / "t.csv").read_bytes() == (tmp_path / "b" / "t.csv").read_bytes()


@pytest.mark.parametrize("enabled", [False, True])
def test_the_callers_garbage_collection_is_left_as_it_was(enabled, request):
    request.addfinalizer(gc.enable)
    (gc.enable if enabled else gc.disable)()
    with suppress(InputError), without_collections():
        during = gc.isenabled()
        refuse(1)
    assert (during, gc.isenabled()) == (False, enabled)


def refuse(number):
    raise InputError(f"Not {number}")


def test_a_failure_keeps_its_cause_and_a_killed_worker_is_named():
    with closing(Pool()) as pool:
        assert list(pool.map(abs, range(-20, 0))) == list(range(20, 0, -1))
        with pytest.raises(InputError, match="Not 1"):
            list(pool.map(refuse, [1, 2]))
        with pytest.raises(AlligatorError, match="worker process was killed"):
            list(pool.map(os._exit, [1]))


def test_workers_end_with_a_killed_parent():
    program = "from alligator_tasks.plumbing.processes import Pool; import time; p = Pool(); list(p.map(abs, [1]))"
    with subprocess.Popen(
        [sys.executable, "-uc", f"{program}; print(); time.sleep(60)"], stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) >= 2
    deadline = time.monotonic() + 30
    while (left := [each for each in children if _lives(each)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not left


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
