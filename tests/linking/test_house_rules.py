import re
import shutil
from pathlib import Path

import alligator_tasks
from alligator_tasks.running import run
from alligator_tasks.running.run import code_digest
from tests.support.files import EXAMPLES

PACKAGE = Path(alligator_tasks.__file__).parent


def test_the_linking_logic_names_no_property_or_class_of_any_graph():
    """Comments and docstrings may give examples."""
    for path in (PACKAGE / "linking").rglob("*.py"):
        code = re.sub(r'(?s:""".*?""")|#.*', "", path.read_text())
        assert not re.findall(r"\b[PQ]\d+\b|wikibase\.profile", code), path


def test_edited_linking_code_never_returns_a_stored_result(link_files, tmp_path, monkeypatch, caplog):
    edited = shutil.copytree(PACKAGE, tmp_path / "edited", ignore=shutil.ignore_patterns("__pycache__"))
    with (edited / "linking" / "features" / "names.py").open("a") as file:
        file.write("EDITED = True\n")
    caplog.set_level("INFO", "alligator_tasks")
    for package in (PACKAGE, PACKAGE, edited):
        monkeypatch.setattr(run, "code_digest", lambda package=package: code_digest(package))
        link_files(EXAMPLES / "tables" / "films.csv")
    assert re.findall(r"(\d) of 1 tables to link", caplog.text) == ["1", "0", "1"]
