"""The package as users install it: outside the checkout, and without the spaCy model."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support.files import EXAMPLES, ROOT, read_records, write_rows

pytestmark = pytest.mark.slow


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_clean_install_indexes_and_links(origin, tmp_path):
    uv, python = ROOT / "scripts/uv.sh", tmp_path / "env/bin/python"
    run("git", "clone", "--quiet", ROOT, "clone", cwd=tmp_path)
    package = f"alligator-tasks @ git+{(tmp_path / 'clone').as_uri()}"
    if origin == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path / "dist", tmp_path / "clone", cwd=tmp_path)
        (package,) = (tmp_path / "dist").glob("*.whl")
    run(uv, "venv", "--no-project", "--python", sys.executable, tmp_path / "env", cwd=tmp_path)
    run(uv, "pip", "install", "--python", python, "--constraint", ROOT / "requirements.lock", package, cwd=tmp_path)

    alligator = python.with_name("alligator")
    run(alligator, "index", EXAMPLES / "graph.csv", "--output", "graph", cwd=tmp_path)
    result = run(alligator, "link", EXAMPLES / "tables/films.csv", "--graph", "graph", "--output", "out", cwd=tmp_path)
    assert read_records(tmp_path / "out/films.csv")[0]["Title_id"] == "Q44578"
    assert result.stderr == ""
    # The model is asked only about names that a graph of the world does not know.
    run(alligator, "index", ROOT / "tests/released/inputs/dump.json", "--output", "world", cwd=tmp_path)
    write_rows(tmp_path / "staff.csv", [["Name"], ["Zelda Quorn"], ["Ivo Brandlewick"], ["Petra Oxendale"]])
    result = run(alligator, "link", "staff.csv", "--graph", "world", "--output", "out", cwd=tmp_path)
    (advice,) = (line for line in result.stderr.splitlines() if "spaCy" in line)
    assert "spacy download en_core_web_sm" in advice
    (site,) = (tmp_path / "env/lib").glob("python*/site-packages")
    assert not [each for name in ("secantus*", "shapely*", "tantivy*") for each in site.glob(name)]
    assert not [each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in str(each.info["cmdline"])]
    assert (site / "alligator_tasks/dags/link.py").exists()
    (record,) = site.glob("alligator_tasks-*.dist-info/RECORD")
    claimed = {line.partition("/")[0] for line in record.read_text().splitlines()}
    assert claimed == {"..", "alligator_tasks", record.parent.name}  # ".." is the command.
