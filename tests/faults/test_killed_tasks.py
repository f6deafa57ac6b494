"""kill -9, zombies and cleared tasks: each ends in the bytes of an undisturbed run."""

import itertools
import json
import os
import signal
from dataclasses import replace
from functools import partial

import psutil
import pytest

from alligator_tasks.errors import AlligatorError
from tests.airflow.client import wait_for
from tests.faults.job import TASKS, VICTIMS, contents, exit_code, in_child, slow
from tests.faults.trap import signal_at
from tests.support.files import read_rows, write_rows

pytestmark = pytest.mark.usefixtures("each_server")
each_stage = pytest.mark.parametrize("victim", VICTIMS, ids=lambda task: task[0])
# A step at which each stage has done some of its work.
MIDWAY = {"onboard": 3, "fetch-shard": 2, "rank": 4, "global-freq": 2, "rerank": 3, "output": 2}
RENAMES = ("films.csv", "films.annotations.json")


def killed_then_retried(job, log, victim, step):
    """False if the task has fewer steps, and so lived."""
    place = TASKS.index(victim)
    job.tasks(TASKS[:place])
    code = exit_code(in_child(log, partial(signal_at, step, signal.SIGKILL), job.task, *victim))
    assert code in (0, -signal.SIGKILL), log.read_text()
    job.tasks(TASKS[place:])
    return code != 0


def frozen(job, log, victim, step):
    """Runs the tasks up to this one, which is left stopped at that step. None if it has fewer."""
    with job.open():  # Others would wait for a task that is stopped while it makes the SQLite file.
        job.tasks(TASKS[: TASKS.index(victim)])
    child = in_child(log, partial(signal_at, step, signal.SIGSTOP), job.task, *victim)

    def settled():
        try:
            return psutil.Process(child.pid).status() == psutil.STATUS_STOPPED
        except psutil.NoSuchProcess:
            return child.exitcode is not None

    wait_for(settled, "the task to stop", pause=0.02)
    return child if child.exitcode is None else None


def woken_after(child, meanwhile):
    try:
        meanwhile()
    finally:
        os.kill(child.pid, signal.SIGCONT)
    return exit_code(child)


def drop_last_film(job):
    write_rows(job.input / "films.csv", read_rows(job.input / "films.csv")[:-1])


@each_stage
def test_task_killed_halfway_gives_the_same_output_on_retry(job, log, victim):
    assert killed_then_retried(job, log, victim, MIDWAY[victim[0]])
    assert job.written() == job.undisturbed()


@pytest.mark.slow
@each_stage
def test_task_killed_at_every_step_gives_the_same_output_on_retry(job, log, victim):
    expected = job.undisturbed()
    for step in itertools.count(1):
        job = job.afresh()
        killed = killed_then_retried(job, log, victim, step)
        assert job.written() == expected, f"step {step}"
        if not killed:
            break
    assert step > MIDWAY[victim[0]]


@pytest.mark.parametrize("steps", [range(20, 21), *slow(range(1, 200, 3))], ids=str)
def test_command_killed_then_the_same_command(job, log, steps):
    expected, kills = job.undisturbed(), 0
    for step in steps:
        job = job.afresh()
        code = exit_code(in_child(log, partial(signal_at, step, signal.SIGKILL), job.command))
        if code == 0:
            break
        assert code == -signal.SIGKILL, log.read_text()
        kills += 1
        assert job.command() == 0
        assert job.written() == expected, f"step {step}"
    assert kills >= min(len(steps), 10)


@each_stage
def test_zombie_that_writes_after_its_retry_changes_nothing(job, log, victim):
    zombie = frozen(job, log, victim, MIDWAY[victim[0]])
    assert woken_after(zombie, lambda: job.tasks(TASKS[TASKS.index(victim) :])) == 0, log.read_text()
    expected = job.undisturbed()
    assert job.written() == expected
    # Nor has it harmed what is stored.
    later = replace(job, run_id="later", output=job.output.with_name("later"))
    assert later.tasks()[-1]["linked"] == 0
    assert later.written() == expected


@pytest.mark.slow
@each_stage
def test_zombie_that_outlives_an_edit_does_not_bring_old_rows_back(job, log, victim):
    def retry_edit_and_link_again():
        job.tasks(TASKS[TASKS.index(victim) :])
        drop_last_film(job)
        replace(job, run_id="later").tasks()

    woken_after(frozen(job, log, victim, MIDWAY[victim[0]]), retry_edit_and_link_again)
    expected = job.undisturbed()
    assert job.written() == expected
    assert replace(job, run_id="next").tasks()[-1]["linked"] == 0
    assert job.written() == expected


def one_table_that_was_written_and_edited(job):
    job = replace(job, input=job.input / "films.csv").afresh()
    assert job.command() == 0
    write_rows(job.input, read_rows(job.input)[:-1])
    return job


@pytest.mark.parametrize("steps", [RENAMES[:1], *slow(RENAMES[1:], range(1, 12))], ids=str)
@pytest.mark.parametrize("undone", [False, *slow(True)], ids=["edited again", "edit undone"])
def test_output_task_that_wakes_at_any_step_leaves_the_later_runs_files(job, log, steps, undone):
    for step in steps:
        rows, later = read_rows(job.input / "films.csv"), one_table_that_was_written_and_edited(job)
        if zombie := frozen(later, log, ("output", None), step):
            write_rows(later.input, rows if undone else rows[:-2])
            woken_after(zombie, replace(later, run_id="later").tasks)
            assert later.written() == later.undisturbed(), f"step {step}"


def test_output_task_killed_between_a_table_and_its_annotations_is_not_taken_for_an_edit(job, log):
    job = one_table_that_was_written_and_edited(job)
    before = contents(job.output)
    job.tasks(TASKS[:-1])
    assert exit_code(in_child(log, partial(signal_at, RENAMES[1], signal.SIGKILL), job.task, "output")) < 0
    assert [(job.output / name).read_bytes() == before[name] for name in sorted(before)] == [True, False]
    assert job.command() == 0
    assert job.written() == job.undisturbed()


@pytest.mark.parametrize("step", [RENAMES[0], *slow(1, 4, RENAMES[1])])
def test_of_two_tables_that_race_for_one_name_only_one_is_written(job, log, tmp_path, step):
    alice = replace(job, input=job.input / "films.csv")
    bob = replace(job, input=write_rows(tmp_path / "bob" / "films.csv", read_rows(alice.input)[:3]))
    codes = []
    codes.append(woken_after(frozen(alice, log, ("output", None), step), lambda: codes.append(bob.command())))
    assert sorted(codes) == [0, 1]
    written, expected = job.written(), (alice if codes[0] else bob).undisturbed()
    assert (written.keys(), written["films.csv"]) == (expected.keys(), expected["films.csv"])
    assert json.loads(written["films.annotations.json"])["rows"] == len(read_rows(job.output / "films.csv")) - 1


def test_retry_of_rank_passes_over_what_is_ranked(job):
    first = job.tasks(TASKS[: TASKS.index(("rank", None)) + 1])[-1]
    assert (first["batches"], job.task("rank")["batches"]) == (4, 0)


def test_every_task_can_be_cleared_after_success(job):
    job.tasks()
    expected = job.written()
    for place, task in enumerate(TASKS):
        job.task(*task)
        assert job.written() == expected
        (job.output / "films.csv").unlink()
        job.tasks(TASKS[place:])
        assert job.written() == expected
    with job.open() as run:
        assert len(run.store.db.candidates.ids()) == 0


def test_working_data_lost_before_any_stage_is_made_again(job):
    for task in TASKS:
        job.task(*task)
        with job.open() as run:
            run.store.db.candidates.delete({})
    assert job.written() == job.undisturbed()


def test_cleared_task_of_a_replaced_table_fails_clearly_and_leaves_the_newer_output(job):
    job.tasks()
    drop_last_film(job)
    replace(job, run_id="later").tasks()
    newer = job.written()
    for stage in ("rank", "global-freq", "rerank", "output"):
        with pytest.raises(AlligatorError, match=r"A later run has replaced .* from its onboard stage") as failure:
            job.task(stage)
        assert not failure.value.transient
    assert job.written() == newer
    job.tasks()
    assert job.written() == newer


def test_task_without_its_run_says_that_workers_need_one_database(job, monkeypatch):
    monkeypatch.delenv("ALLIGATOR_MONGO_URI", raising=False)
    with pytest.raises(AlligatorError, match=r"no record of this run.*need one MongoDB"):
        job.task("rank")
