"""A setting is declared once, and every interface follows from that."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks import cli
from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.registry import source_of
from alligator_tasks.settings import NAMES, SECRETS, SETTINGS, Changes, Reach, Settings, convert, load_settings, offered
from alligator_tasks.settings.options import OPTIONS, add_settings, given_settings
from alligator_tasks.settings.setting import as_text
from tests.support.files import EXAMPLES, ROOT

NEW = 'patience: Share = MATCHING(0.25, LINKS, API, "Waits for 5% [more](speed.md).")'
# Prints what each interface makes of the new setting.
SURVEY = """
import json, sys
from fastapi.testclient import TestClient
from alligator_tasks import DataPipeline, cli
from alligator_tasks.airflow.form import link_params, triggered_settings
from alligator_tasks.settings import Settings, load_settings
from alligator_tasks.store.store import open_store
from alligator_tasks.web.app import create_app
from alligator_tasks.jobs.service import Service
from scripts.settings_page import page
from tests.web.client import TOKEN, Table

table, graph, output, report = sys.argv[1:]
found = {"runs": []}
for options in (["--patience", "0.5"], ["--patience", "0.50"], []):
    assert cli.main(["link", table, "--graph", graph, "--output", output, *options]) == 0
    found["runs"].append(json.load(open(f"{output}/countries.annotations.json"))["produced_by"])
found["field"] = link_params(Settings())["patience"].schema
found["triggered"] = DataPipeline(**triggered_settings({"patience": 1}, [])).settings.patience
settings = load_settings({"graph": graph})
with open_store(settings) as store:
    with TestClient(create_app(Service(settings, store), TOKEN), headers={"Authorization": f"Bearer {TOKEN}"}) as api:
        Table(api).link(settings={"patience": 0.125})
        found["uploaded"] = Table(api).get("/download", format="json")["produced_by"]["settings"]["patience"]
found["page"] = page()
json.dump(found, open(report, "w"))
cli.main(["link", "--help"])
"""


def run_with_declaration(folder, declaration, code, *arguments, **variables):
    """Runs the code on a copy of the project that has one more line, in one file."""
    for name in ("alligator_tasks", "scripts", "docs"):
        shutil.copytree(ROOT / name, folder / name)
    with (folder / "alligator_tasks" / "settings" / "declared.py").open("a") as file:
        file.write(f"    {declaration}\n")
    environment = os.environ | {"AIRFLOW_HOME": str(folder / "airflow_home"), "COLUMNS": "200"} | variables
    environment["PYTHONPATH"] = str(ROOT)  # For the tests' own helpers. The working folder comes before it.
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_adding_a_setting_touches_one_file(tmp_path, example_index, store):
    arguments = (EXAMPLES / "tables" / "countries.csv", example_index, tmp_path / "output", tmp_path / "report")
    done = run_with_declaration(tmp_path, NEW, SURVEY, *arguments, ALLIGATOR_PATIENCE="0.75")
    assert done.returncode == 0, done.stderr
    found = json.loads((tmp_path / "report").read_text())

    first, same, other = found["runs"]
    assert [run["settings"]["patience"] for run in found["runs"]] == [0.5, 0.5, 0.75]
    assert first["fingerprint"] == same["fingerprint"] != other["fingerprint"]
    assert re.search(r"Matching:\n(.+\n)+  --patience NUMBER +Waits for 5% more. Default: 0.25\n", done.stdout)
    assert found["field"] == {
        "type": ["string", "number", "null"],
        "examples": [],
        "title": "Patience",
        "description_md": "A number from 0 to 1. Waits for 5% more. Default: 0.25",
        "section": "Matching",
    }
    assert found["triggered"] == 1
    assert found["uploaded"] == 0.125
    row = "| `patience` | Waits for 5% [more](speed.md). | number from 0 to 1 | `0.25` | option, form, upload | links |"
    assert row in found["page"]


@pytest.mark.parametrize(
    "declaration",
    [
        "patience: float = 0.25",
        'patience: float = MATCHING(0.25, API, "Waits.")',
        'patience: float = MATCHING(0.25, API, "Waits.", "Patience")',
        'patience: float = MATCHING(0.25, API, LINKS, "Waits.")',
    ],
)
def test_a_setting_that_does_not_say_what_it_changes_stops_the_import(tmp_path, declaration):
    done = run_with_declaration(tmp_path, declaration, "import alligator_tasks.settings")
    assert re.search(r"^(Type|Value)Error: .*[Cc]hanges|^TypeError: .*'help'", done.stderr, re.M), done.stderr


def test_the_settings_that_have_always_decided_links_still_do():
    always = {"target_columns", "column_types", "target_rows", "correct_qids", "candidate_retrieval_limit"}
    always |= {"enrichment", "match_threshold", "match_margin_delta", "raw_min_confidence", "max_candidates_in_result"}
    live = {"wikidata_url", "wikidata_languages", "wikidata_namespace"}
    assert always <= Settings().answer_settings(source_of("index").own_settings).keys()
    assert not live & Settings().answer_settings(source_of("index").own_settings).keys()
    assert always | live <= Settings().answer_settings(source_of("wikidata").own_settings).keys()


def test_no_secret_is_offered_stored_or_shown():
    assert {"mongo_uri", "lamapi_token", "api_token", "airflow_password"} <= SECRETS
    assert not SECRETS & offered(Reach.VARIABLE).keys()
    settings = load_settings(dict.fromkeys(SECRETS, "hunter2") | {"graph": "wikidata"})
    assert "hunter2" not in f"{settings} {settings.answer_settings()}"
    for name in SECRETS:
        with pytest.raises(SettingsError, match=f"{name} cannot be that; give text") as refusal:
            convert(name, ["hunter2"])
        assert "hunter2" not in str(refusal.value)


def test_clients_cannot_choose_files_servers_or_the_database():
    operators = {"home", "db_name", "pipelines", "ranker_model_path", "reranker_model_path", "wikidata_url"}
    assert not operators & offered(Reach.FORM).keys()
    assert not {"input", "output", "graph", "corrections", "max_table_bytes"} & offered(Reach.API).keys()


def test_work_settings_leave_the_recipe_alone():
    changed = {
        name: 7 for name, each in SETTINGS.items() if each.changes is Changes.NOTHING and "minimum" in each.schema
    }
    assert "shards" in changed
    assert load_settings(changed).answer_settings() == Settings().answer_settings()


@pytest.mark.parametrize("name", [name for name in NAMES if SETTINGS[name].default is not None])
def test_a_default_can_be_typed_as_it_is_shown(name):
    assert convert(name, as_text(SETTINGS[name].default)) == getattr(Settings(), name)


@given(st.sampled_from([each for each in SETTINGS.values() if "maximum" in each.schema]), st.integers(-3, 1030))
def test_the_range_that_is_shown_is_the_one_that_is_enforced(setting, number):
    if setting.schema["minimum"] <= number <= setting.schema["maximum"]:
        assert setting.convert(str(number)) == number
    else:
        with pytest.raises(SettingsError, match=f"{setting.name} cannot be {number}; give a .*number from"):
            setting.convert(str(number))


def test_help_is_grouped_with_the_common_options_first(capsys):
    with pytest.raises(SystemExit):
        cli.main(["link", "--help"])
    text = capsys.readouterr().out
    flags = re.findall(r"^  --([\w-]+)", text.partition("\nWhat to link:\n")[2], re.M)
    assert flags[:2] == ["output", "graph"]
    assert sorted(flags) == sorted(name.replace("_", "-") for name in OPTIONS)
    assert text.index("\nHints:") < text.index("\nMatching:") < text.index("\nHow the work is done:")
    assert ".md" not in text


def test_json_may_come_from_a_file_but_other_text_is_taken_as_it_is(tmp_path):
    (tmp_path / "rows.json").write_text("[0, 2]", encoding="utf-8-sig")
    add_settings(parser := argparse.ArgumentParser())
    arguments = parser.parse_args(["--target-rows", f"@{tmp_path}/rows.json", "--sheet", "@home", "--no-enrichment"])
    settings = load_settings(given_settings(arguments))
    assert (settings.target_rows, settings.sheet, settings.enrichment) == ([0, 2], "@home", False)


def test_the_settings_import_nothing_of_ours_but_the_errors_and_nothing_heavy():
    code = "import sys, alligator_tasks.settings.options; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    ours = {name.split(".")[1] for name in modules if name.startswith("alligator_tasks.")}
    assert ours == {"errors", "settings"}
    assert not {"airflow", "numpy", "pandas", "pydantic", "pymongo"} & set(modules)
