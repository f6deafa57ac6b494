"""Object storage that fails for a moment, refuses us, or takes a request long after it was sent."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from alligator_tasks.errors import AlligatorError, TablesFailedError
from tests.faults.job import PATIENCE, TASKS
from tests.support.files import EXAMPLES, read_rows, write_rows
from tests.support.s3_server import s3_server

FILMS = EXAMPLES / "tables" / "films.csv"


@pytest.fixture
def s3(monkeypatch):
    with s3_server(monkeypatch) as server:
        yield server


def films_as(suffix, folder):
    path = folder / f"films.{suffix}"
    if suffix == "parquet":
        pd.read_csv(FILMS).to_parquet(path)
    elif suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in read_rows(FILMS):
            book.active.append(row)
        book.save(path)
    return (path if path.exists() else FILMS).read_bytes()


def test_a_passing_error_is_one_to_retry(job, s3):
    (s3.bucket / "films.csv").write_bytes(FILMS.read_bytes())
    s3.intercept = lambda request: request.method == "GET" and (500, "InternalError")
    with pytest.raises(AlligatorError, match=r"Cannot read s3://tables/films\.csv") as failure:
        replace(job, input="s3://tables/films.csv").task("onboard")
    assert failure.value.transient


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_passing_error_at_any_request_fails_the_task_and_blames_no_table(job, s3, tmp_path, suffix):
    (s3.bucket / "in" / "below" / f"films.{suffix}").write_bytes(films_as(suffix, tmp_path))
    for failing in itertools.count():
        requests = itertools.count()
        s3.intercept = lambda _, n=failing, seen=requests: next(seen) == n and (500, "InternalError")
        job = replace(job, input="s3://tables/in").afresh()
        try:
            assert job.task("onboard")["tables"] == 1, f"request {failing}"
        except AlligatorError as error:
            assert error.transient and str(error).startswith("Cannot read s3://tables/in"), f"request {failing}"
        if next(requests) <= failing:
            break
    assert failing > 5


def test_an_object_that_we_may_not_read_costs_only_its_table(job, s3):
    for name in ("open", "closed"):
        (s3.bucket / "in" / f"{name}.csv").write_bytes(FILMS.read_bytes())
    s3.intercept = lambda request: request.method == "GET" and "closed" in request.path and (403, "AccessDenied")
    with pytest.raises(TablesFailedError, match=r"1 of 2 tables failed: Cannot read s3://tables/in/closed\.csv"):
        replace(job, input="s3://tables/in").tasks([task for task in TASKS if not task[1]])
    assert sorted(job.written()) == ["open.annotations.json", "open.csv"]


@pytest.mark.slow
def test_an_edited_object_is_kept_even_by_a_server_without_conditional_writes(job, s3, capsys):
    def unconditional(request):
        return request.method == "PUT" and (request.if_match or request.if_none_match) and (501, "NotImplemented")

    job, result, s3.intercept = replace(job, output="s3://tables/out"), s3.bucket / "out" / "films.csv", unconditional
    assert job.command() == job.command("--force") == 0
    written = result.read_bytes()
    result.write_bytes(edited := written.replace(b"Titanic", b"Mine"))
    assert (job.command(), result.read_bytes()) == (1, edited)
    assert "s3://tables/out/films.csv has been changed" in capsys.readouterr().err
    assert (job.command("--overwrite"), result.read_bytes()) == (0, written)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["films.csv", "films.annotations.json"])
@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_an_upload_that_arrives_after_a_later_runs_changes_nothing(job, s3, name, earlier_runs):
    job, held, released = replace(job, output="s3://tables/out"), threading.Event(), threading.Event()

    def hold_once(request):
        if request.method == "PUT" and request.path.endswith(name) and not held.is_set():
            held.set()
            released.wait(PATIENCE)

    def edit():
        write_rows(job.input / "films.csv", read_rows(job.input / "films.csv")[:-1])

    for _ in range(earlier_runs):
        assert job.command() == 0
    edit()
    job.tasks(TASKS[:-1])
    s3.intercept = hold_once
    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(job.task, "output")
        try:
            assert held.wait(PATIENCE)
            edit()
            assert job.command() == 0
            newer = s3.bucket.fs.cat("tables/out/films*")
        finally:
            released.set()
        with pytest.raises(AlligatorError, match="A later run"):
            late.result()
    assert s3.bucket.fs.cat("tables/out/films*") == newer
