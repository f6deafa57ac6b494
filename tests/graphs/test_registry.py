import os
import subprocess
import sys

import pytest

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.registry import source_of
from tests.support.files import example_in, read_records

PLANETS = example_in("contributing.md", "class Planets")
NAMES = ["Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn", "Uranus", "Neptune"]


def as_another_package(folder):
    (metadata := folder / "planets-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: planets\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[alligator_tasks.graphs]\nplanets = planets:Planets\n")
    return ""


def as_one_of_ours(folder):
    return f"from alligator_tasks.graphs import sources; sources.__path__.append({str(folder)!r}); "


@pytest.mark.parametrize("install", [as_another_package, as_one_of_ours])
def test_a_new_graph_source_is_one_module(install, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "planets.py").write_text(PLANETS)
    (tmp_path / "t.csv").write_text("\n".join(["Planet", *NAMES, "Vulcan"]))
    script = f"{install(site)}from alligator_tasks.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", script, "link", tmp_path / "t.csv", "--graph", f"planets:{','.join(NAMES)}"]
    subprocess.run([*command, "--output", tmp_path / "out"], env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert [row["Planet_id"] for row in read_records(tmp_path / "out/t.csv")] == [*(f"planet/{n}" for n in NAMES), ""]


@pytest.mark.parametrize("folder", ["index", "lamapi", "http", "./wikidata", "backup:2026", "wikidata:old"])
def test_a_folder_may_have_any_other_name(folder):
    assert source_of(folder) is LocalIndex


def test_a_url_that_no_source_reads_is_refused():
    with pytest.raises(SettingsError, match="No graph source reads s3://"):
        source_of("s3://bucket/index")
