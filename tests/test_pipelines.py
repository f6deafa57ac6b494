"""A mistake in one pipeline costs only that one."""

import pytest

from alligator_tasks.cli import main
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import SettingsError
from tests.support.files import EXAMPLES, read_records
from tests.support.mistakes import MISTAKES, write_mistakes


@pytest.fixture
def command(tmp_path, monkeypatch, example_index):
    monkeypatch.setenv("ALLIGATOR_PIPELINES", str(write_mistakes(tmp_path / "pipelines")))
    places = [EXAMPLES / "tables" / "films.csv", "--graph", example_index, "--output", tmp_path / "output"]
    return lambda name: main(["link", *map(str, places), "--pipeline", name])


@pytest.mark.parametrize("name", ["tables", "sound"])
def test_the_other_pipelines_run(command, tmp_path, name):
    assert command(name) == 0
    assert len(read_records(tmp_path / "output" / "films.csv")) == 14


@pytest.mark.parametrize(("name", "cause"), MISTAKES.items())
def test_a_pipeline_in_error_fails_under_its_own_name(command, capsys, name, cause):
    assert command(name) == 1
    line = capsys.readouterr().err.splitlines()[-1]
    assert line.startswith(f'alligator: The pipeline "{name}" is in error: ')
    assert cause in line


def test_a_package_that_cannot_be_imported_puts_its_own_pipelines_in_error(tmp_path, monkeypatch):
    (write_mistakes(tmp_path / "our_pipelines") / "__init__.py").write_text("import not_installed")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ALLIGATOR_PIPELINES", "our_pipelines")
    assert get_pipeline_classes(["tables"])[0].pipeline_name == "tables"
    with pytest.raises(SettingsError, match=r'"sound" is in error: .*__init__\.py, line 1: ModuleNotFoundError'):
        get_pipeline_classes(["sound"])


@pytest.mark.parametrize("place", ["no_such_package", "./no/such/folder"])
def test_a_place_that_does_not_exist_is_a_wrong_setting(monkeypatch, place):
    monkeypatch.setenv("ALLIGATOR_PIPELINES", place)
    with pytest.raises(SettingsError, match="is no folder, and no package"):
        get_pipeline_classes(["tables"])
