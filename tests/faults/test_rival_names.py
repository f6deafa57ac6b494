"""Two different files of one name, linked for the first time at once."""

from dataclasses import replace

import pytest

from alligator_tasks.errors import AlligatorError
from alligator_tasks.store.work import Names
from tests.support.files import read_records, read_rows, write_rows

pytestmark = pytest.mark.usefixtures("each_server")


@pytest.fixture
def rivals(job, tmp_path):
    rows = read_rows(job.input / "films.csv")
    inputs = {"alice": rows[:6], "bob": [rows[0], rows[1], *rows[7:12]]}
    return [
        replace(job, input=write_rows(tmp_path / name / "films.csv", own), output=tmp_path / f"{name}-output")
        for name, own in inputs.items()
    ]


def stored(job):
    with job.open() as run:
        assert run.store.db.names.ids() == []
        return run.store.tables.origins(run.dataset), run.store.corrections.of_dataset(run.dataset)


@pytest.mark.parametrize("bob_comes", ["before the claim", "after the claim"])
def test_each_gets_a_name_and_corrections_of_its_own(rivals, tmp_path, monkeypatch, bob_comes):
    (alice, bob), claim = rivals, Names.claim
    title = read_rows(bob.input)[1][0]
    fixes = write_rows(tmp_path / "fixes.csv", [["column", "value", "id"], ["Title", title, "none"]])

    def interrupted(*arguments):
        monkeypatch.setattr(Names, "claim", claim)
        early = claim(*arguments) if bob_comes == "after the claim" else None
        assert bob.command("--corrections", str(fixes)) == 0
        return claim(*arguments) if early is None else early

    monkeypatch.setattr(Names, "claim", interrupted)
    assert alice.command() == alice.command() == bob.command() == 0
    origins, corrections = stored(alice)
    assert sorted(origins.values()) == [str(alice.input), str(bob.input)]
    assert origins["films"] == str((alice if bob_comes == "after the claim" else bob).input)
    assert [origins[name] for name in corrections] == [str(bob.input)]
    assert [bool(read_records(each.output / "films.csv")[0]["Title_id"]) for each in rivals] == [True, False]


def test_a_run_that_fails_leaves_the_name_free(rivals, tmp_path):
    alice, bob = rivals
    assert alice.command("--corrections", str(tmp_path / "missing.csv")) == 1
    write_rows(alice.input, [["Title"], ["Titanic"]])
    with pytest.raises(AlligatorError, match="has no column"):
        alice.tasks()
    assert bob.command() == 0
    assert stored(bob)[0] == {"films": str(bob.input)}
