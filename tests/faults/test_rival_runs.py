"""Runs that meet, tables that share a name, one bad table, and a full disk."""

import resource
import shutil
import sys
from dataclasses import replace
from functools import partial

import pytest

from alligator_tasks.running import changes
from alligator_tasks.running.changes import standings_of
from tests.faults.job import TASKS, contents, exit_code, in_child, slow
from tests.faults.trap import WRITES, watch
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows

pytestmark = pytest.mark.usefixtures("each_server")


def no_fault():
    pass


def limit_file_size(size):
    """Writes then fail half-way, as on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def fill_the_disk_of(folder, size):
    """But not that of the database."""

    def audited(event, arguments):
        if event == "open" and str(arguments[0]).startswith(f"{folder}/"):
            limit_file_size(size)

    sys.addaudithook(audited)
    watch(WRITES, partial(limit_file_size, resource.RLIM_INFINITY))


@pytest.mark.parametrize("extra", [(), *slow(("--force",), ("--worker-batch-size", "100"))], ids=str)
def test_commands_at_once_on_the_same_tables_and_output(job, log, extra):
    children = [in_child(log, no_fault, job.command, *flags) for flags in ((), extra, extra)]
    assert [exit_code(child) for child in children] == [0, 0, 0], log.read_text()
    assert job.written() == job.undisturbed()


@pytest.mark.parametrize("lead", [4, *slow(1, 6, 7)])
def test_run_that_is_overtaken_by_another_on_the_same_tables(job, lead):
    other = replace(job, run_id="other", output=job.output.with_name("other"))
    job.tasks(TASKS[:lead])
    other.tasks()
    job.tasks(TASKS[lead:])
    assert job.written() == other.written() == job.undisturbed()


def test_forced_run_that_is_overtaken_with_the_same_result_leaves_the_later_runs_files(job, monkeypatch):
    """Only one of them has an earlier result to list its changes from."""
    monkeypatch.setenv("ALLIGATOR_FORCE", "true")
    job.tasks(TASKS[:-1])
    replace(job, run_id="later").tasks()
    written = contents(job.output)
    assert job.tasks(TASKS[-1:])[0]["failed"] == []
    assert contents(job.output) == written


def test_the_last_result_may_be_replaced_while_a_run_compares_with_it(job, monkeypatch):
    job.tasks()
    write_rows(job.input / "films.csv", read_rows(job.input / "films.csv")[:5])
    (slower := replace(job, run_id="slower")).tasks(TASKS[:-1])

    def overtaken(*arguments):
        monkeypatch.setattr(changes, "standings_of", standings_of)
        replace(job, run_id="faster").tasks()
        return standings_of(*arguments)

    monkeypatch.setattr(changes, "standings_of", overtaken)
    slower.tasks(TASKS[-1:])
    assert job.written() == job.undisturbed()


def test_slow_run_keeps_its_rows_and_spares_those_of_a_later_edit(job):
    before = job.undisturbed()
    job.tasks(TASKS[:2])
    write_rows(job.input / "films.csv", read_rows(job.input / "films.csv")[:5])
    later = replace(job, run_id="later", output=job.output.with_name("later"))
    later.tasks()
    job.tasks(TASKS[2:])
    assert job.written() == before
    assert replace(later, run_id="next").tasks()[-1]["linked"] == 0
    assert later.written() == job.undisturbed()
    with job.open() as run:
        assert [each.table.total_rows for each in run.store.tables.find({"table_name": "films"})] == [4]


def test_tables_of_one_name_in_different_folders_stay_apart(job, tmp_path):
    jobs = {}
    for name in ("films", "cities"):
        (tmp_path / "both" / name).mkdir(parents=True)
        path = shutil.copy(EXAMPLES / "tables" / f"{name}.csv", tmp_path / "both" / name / "data.csv")
        jobs[name] = replace(job, input=path, output=tmp_path / f"{name}-output", run_id=name)
    for task in TASKS:  # In step, and in one database.
        for each in jobs.values():
            each.task(*task)
    together = replace(job, input=tmp_path / "both")
    assert together.command() == 0
    for name, each in jobs.items():
        alone = each.undisturbed()["data.csv"]
        assert each.written()["data.csv"] == together.written()[f"{name}_data.csv"] == alone


@pytest.mark.slow
def test_one_bad_table_among_500_costs_only_itself(job, tmp_path, capsys):
    job = replace(job, input=tmp_path / "many")
    for number in range(499):
        rows = [["Title", "Year", "Director", "Copy"], ["Titanic", 1997, "James Cameron", number]]
        write_rows(job.input / f"table{number:03}.csv", rows)
    write_rows(job.input / "table250b.csv", [["Title"], ["Titanic"]])
    assert job.command() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "1 of 500 tables failed" in line
    assert "table250b" in line
    assert "has no column" in line
    written = sorted(job.output.glob("*.csv"))
    assert len(written) == 499
    assert {read_records(path)[0]["Title_id"] for path in written} == {"Q44578"}


def test_full_disk_at_output_time_leaves_the_earlier_output_whole(job, log):
    job = replace(job, input=job.input / "films.csv")  # One table, and so one thread: the limit is the process's.
    assert job.command() == 0
    earlier = job.written()
    write_rows(job.input, read_rows(job.input)[:-1])
    full = partial(fill_the_disk_of, job.output, len(earlier["films.csv"]) // 2)
    assert exit_code(in_child(log, full, job.command)) == 1
    assert log.read_text().splitlines()[-1].startswith(f"alligator: Cannot write {job.output / 'films.csv'}: ")
    assert job.written() == earlier
    assert job.command() == 0
    assert job.written() == job.undisturbed() != earlier


def test_full_disk_under_the_sqlite_file_fails_in_one_line_and_loses_nothing(job, log, monkeypatch):
    monkeypatch.delenv("ALLIGATOR_MONGO_URI", raising=False)
    assert job.command() == 0
    earlier = job.written()
    assert exit_code(in_child(log, partial(limit_file_size, 40_000), job.command, "--force")) == 1
    assert log.read_text().splitlines()[-1].startswith("alligator: The database failed: ")
    assert job.tasks()[-1]["linked"] == 0
    assert job.written() == earlier


def test_output_is_announced_once_even_if_a_failed_run_wrote_it(job):
    def is_news(run_id):
        with replace(job, run_id=run_id).open() as run:
            return run.is_news()

    (job.input / "narrow.csv").write_text("Title\nTitanic\n")
    with pytest.raises(Exception, match="1 of 4 tables failed"):
        job.tasks()
    (job.input / "narrow.csv").unlink()
    assert replace(job, run_id="second").tasks()[-1]["written"] == 0
    assert is_news("second")
    assert is_news("second"), "a retry must reach the same verdict"
    replace(job, run_id="third").tasks()
    assert not is_news("third")
