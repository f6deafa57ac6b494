"""Only a table's own unedited result is ever replaced."""

import json
import os
import shutil
import stat
import uuid

import pandas as pd
import pytest

from alligator_tasks import link
from alligator_tasks.cli import main
from alligator_tasks.errors import InputError, TablesFailedError
from alligator_tasks.steps import write_output
from tests.faults.job import contents
from tests.released.make import TOWN_COLUMNS
from tests.support.files import EXAMPLES, read_records, read_rows, write_rows
from tests.support.released import unpack

HEADER, *FILMS = read_rows(EXAMPLES / "tables" / "films.csv")
COLUMNS = {"NE": {"0": "OTHER"}, "rest": "LIT"}


@pytest.fixture
def output(tmp_path):
    return tmp_path / "output"


@pytest.fixture
def run(link_files):
    return lambda *inputs, **settings: link_files(*inputs, **{"target_columns": COLUMNS} | settings)


@pytest.fixture
def refused(run, output):
    def check(path, message, **settings):
        before = contents(settings.get("output", output))
        with pytest.raises(TablesFailedError, match=f"{message}.*--overwrite"):
            run(path, **settings)
        assert contents(settings.get("output", output)) == before

    return check


@pytest.fixture(params=["same home", "new home"])
def later(request, monkeypatch):
    """Call it between two runs."""
    return lambda: request.param == "new home" and monkeypatch.setenv("ALLIGATOR_DB_NAME", f"test_{uuid.uuid4().hex}")


@pytest.fixture
def alice(tmp_path):
    return write_rows(tmp_path / "alice" / "data.csv", [HEADER, *FILMS[:8]])


def titles(path):
    return [row["Title"] for row in read_records(path)]


def edit(path, old, new):
    """Only the content tells: the file keeps its time."""
    status, content = path.stat(), path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new, 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("data.csv", {}),
        ("data.xlsx", {"output_format": "xlsx"}),
        ("data.ttl", {"rdf": "ttl"}),
        ("data.annotations.json", {}),
    ],
)
def test_an_unrelated_file_is_refused_before_linking(run, refused, alice, output, store, name, settings):
    output.mkdir()
    (output / name).write_text("mine")
    refused(alice, f"{name} is not an earlier result of this table", **settings)
    assert store.tables.find({}) == []
    run(alice, overwrite=True, **settings)
    assert (output / name).read_bytes() != b"mine"
    run(alice, force=True, **settings)


def test_the_command_says_so_in_a_line_and_links_the_other_tables(alice, output, example_index, capsys):
    write_rows(output / "data.csv", [["mine"]])
    other = write_rows(alice.with_name("other.csv"), [HEADER, *FILMS[8:]])
    command = ["link", str(alice.parent), "--graph", str(example_index), "--output", str(output)]
    assert main(command) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"1 of 2 tables failed: {output / 'data.csv'} is not an earlier result" in line
    assert (read_rows(output / "data.csv"), titles(output / "other.csv")) == ([["mine"]], titles(other))
    assert main([*command, "--overwrite"]) == 0
    assert titles(output / "data.csv") == titles(alice)


@pytest.mark.parametrize("rows", [FILMS[8:], FILMS[1:9]], ids=["other rows", "nearly the same rows"])
def test_another_table_of_the_same_name_is_refused(run, refused, later, alice, output, tmp_path, rows):
    bob = write_rows(tmp_path / "bob" / "data.csv", [HEADER, *rows])
    run(alice)
    later()
    refused(bob, "data.csv is the result of another table")
    refused(bob, "data.annotations.json is the result of another table", output_format="xlsx")
    run(bob, overwrite=True)
    assert titles(output / "data.csv") == titles(bob)
    refused(alice, "data.csv is the result of another table")


def test_a_copy_is_another_table_while_the_original_is_there(run, refused, alice, tmp_path):
    run(alice)
    refused(write_rows(tmp_path / "bob" / "data.csv", [HEADER, *FILMS]), "is the result of another table")


@pytest.mark.parametrize("name", ["data.csv", "data.nt", "data.annotations.json"])
def test_an_edited_result_is_kept(run, refused, later, alice, output, name):
    run(alice, rdf="nt")
    written = contents(output)
    edit(output / name, b"Q", b"P")
    later()
    refused(alice, f"{name} has been changed since it was written", rdf="nt")
    run(alice, rdf="nt", overwrite=True)
    assert contents(output) == written


def test_an_edit_during_the_run_is_kept_too(run, alice, output, monkeypatch):
    run(alice)
    # The first thing that the output stage does to the folder.
    monkeypatch.setattr(write_output, "remove_partials", lambda _: edit(output / "data.csv", b"Titanic", b"Mine"))
    with pytest.raises(TablesFailedError, match="has been changed since it was written"):
        run(alice, force=True)
    assert titles(output / "data.csv")[0] == "Mine"


@pytest.mark.parametrize(
    "rows",
    [[HEADER, *FILMS[8:]], [["title", "year", "director"], *FILMS[:3]], [[*row, "x"] for row in (HEADER, *FILMS)]],
    ids=["the next export", "other headers", "a new column"],
)
def test_a_changed_table_replaces_its_result(run, later, alice, output, rows):
    run(alice)
    later()
    run(write_rows(alice, rows))
    assert [row[: len(rows[0])] for row in read_rows(output / "data.csv")] == rows


def test_an_unrelated_table_at_the_same_path_is_refused(run, refused, alice):
    run(alice)
    shutil.copy(EXAMPLES / "tables" / "cities.csv", alice)
    refused(alice, "is the result of another table")


def test_a_table_that_was_misread_replaces_its_result(run, alice, output):
    run(alice, delimiter="|")
    assert titles(run(alice) / "data.csv") == titles(alice)


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_table_keeps_its_result_when_both_are_moved(run, later, alice, output, tmp_path, format):
    run(alice, output_format=format)
    later()
    moved = write_rows(alice.parent.rename(tmp_path / "renamed") / alice.name, [HEADER, *FILMS])
    copied = shutil.copytree(output, tmp_path / "copied", copy_function=shutil.copy)
    run(moved, output=copied, output_format=format)
    assert json.loads((copied / "data.annotations.json").read_text())["rows"] == len(FILMS)


def test_a_moved_table_that_has_lost_a_row_is_known_to_its_home(run, alice, output, tmp_path):
    run(alice)
    moved = write_rows(alice.parent.rename(tmp_path / "renamed") / alice.name, [HEADER, *FILMS[1:8]])
    assert titles(run(moved) / "data.csv") == titles(moved)


def test_a_result_in_an_earlier_format_is_still_known(run, later, alice, output):
    for format in ("csv", "xlsx", "parquet"):
        run(alice, output_format=format)
    later()
    assert titles(run(write_rows(alice, [HEADER, *FILMS])) / "data.csv") == titles(alice)


@pytest.mark.parametrize("name", ["data.csv", "data.annotations.json"])
def test_a_deleted_file_is_written_again(run, alice, output, name):
    written = contents(run(alice))
    (output / name).unlink()
    assert contents(run(alice)) == written


def test_annotations_do_not_tell_where_the_table_lies(run, alice):
    assert "alice" not in (run(alice) / "data.annotations.json").read_text()


def test_nameless_frames_do_not_replace_each_others_results(example_index, output):
    first, second = (pd.DataFrame(rows, columns=HEADER) for rows in (FILMS[:8], FILMS[8:]))
    settings = {"graph": example_index, "output": output, "target_columns": COLUMNS}
    link(first, **settings)
    link(first, **settings, match_threshold=0.5)
    with pytest.raises(TablesFailedError, match="is the result of another table"):
        link(second, **settings)
    for frame in (first, second):
        link(frame, **settings, table_name="mine")
    assert (titles(output / "dataframe.csv"), titles(output / "mine.csv")) == (list(first.Title), list(second.Title))


def test_not_even_overwrite_replaces_an_input(run, alice, output):
    fixes = write_rows(output / "data.csv", [["column", "value", "id"]])
    for settings in ({"output": alice.parent}, {"corrections": fixes}):
        with pytest.raises(TablesFailedError, match="would replace an input"):
            run(alice, overwrite=True, **settings)
    assert (len(read_rows(alice)), len(read_rows(fixes))) == (9, 1)


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_replaced_file_keeps_its_permissions(run, alice, output, format):
    run(alice, output_format=format, rdf="nt")
    owner = (4321, 8765) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    modes = dict(zip(sorted(output.iterdir()), (0o600, 0o664, 0o440), strict=True))
    for path, mode in modes.items():
        os.chown(path, *owner)
        path.chmod(mode)
    before = contents(output)
    run(write_rows(alice, [HEADER, *FILMS]), output_format=format, rdf="nt")
    for path, mode in modes.items():
        status = path.stat()
        assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (mode, *owner)
        assert path.read_bytes() != before[path.name]


def test_a_semtab_submission_is_replaced_only_if_it_is_these_tables_unedited_one(link_files, later, output, tmp_path):
    def challenge(name):
        write_rows(tmp_path / name / "tables" / f"{name}.csv", [HEADER, *FILMS])
        write_rows(tmp_path / name / "targets" / "cea_targets.csv", [[name, 1, 0]])
        return tmp_path / name

    write_rows(output / "cea.csv", [["the answers"]])
    with pytest.raises(InputError, match=r"cea\.csv is not an earlier result"):
        link_files(challenge("one"), pipeline="semtab")
    assert list(contents(output)) == ["cea.csv"]
    link_files(challenge("one"), pipeline="semtab", overwrite=True)
    later()
    link_files(challenge("one"), pipeline="semtab")
    with pytest.raises(InputError, match=r"cea\.csv is not an earlier result"):
        link_files(challenge("two"), pipeline="semtab")
    edit(output / "cea.csv", b"Q", b"P")
    with pytest.raises(InputError, match=r"cea\.csv has been changed"):
        link_files(challenge("one"), pipeline="semtab")


def test_a_result_without_a_receipt_is_kept_until_it_is_overwritten_once(run, refused, tmp_path):
    old = unpack(tmp_path / "old", "0.1.0")
    towns, settings = old / "inputs" / "towns.csv", {"graph": old / "dump-index", "target_columns": TOWN_COLUMNS}
    refused(towns, "towns.csv is not an earlier result", output=old / "output", **settings)
    run(towns, output=old / "output", overwrite=True, **settings)
    write_rows(towns, read_rows(towns)[:-1])
    assert len(read_records(run(towns, output=old / "output", **settings) / "towns.csv")) == 7
