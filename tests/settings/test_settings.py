import pickle

import pytest

from alligator_tasks import DataPipeline, Settings, link
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import SettingsError
from alligator_tasks.pipeline import TableHead
from alligator_tasks.settings import SETTINGS, load_settings
from scripts.settings_page import PAGE, page
from tests.support.files import EXAMPLES


def test_the_manual_is_made_from_the_declarations():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run `make format`, which writes docs/settings.md again"


def test_options_override_the_pipeline_which_overrides_the_environment(monkeypatch):
    class Own(DataPipeline):
        sheet = "class"
        table_name = "class"

    for name in ("ENCODING", "SHEET", "TABLE_NAME"):
        monkeypatch.setenv(f"ALLIGATOR_{name}", "environment")
    settings = Own(table_name="option").settings
    assert (settings.encoding, settings.sheet, settings.table_name) == ("environment", "class", "option")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"delimeter": ";"}, "did you mean delimiter"),
        ({"delimiter": ";;"}, "delimiter cannot be ;;; give one character"),
        ({"wikidata_languages": "de;en"}, "cannot be de;en; give codes such as de,en"),
        ({"target_columns": {"NE": 1}}, "as NE has a wrong value; give JSON such as"),
        (
            {"target_columns": '{"Title": "OTHER"}'},
            'key "Title" does not belong there; give JSON such as {"NE": {"Title"',
        ),
        ({"target_rows": "first"}, r"cannot be first, which is not valid JSON; give JSON such as \[0, 5\]"),
        ({"match_threshold": "95"}, "cannot be 95; give a number from 0 to 1$"),
        ({"cache_max_bytes": "1.5"}, "give a whole number from 1 up$"),
        ({"force": "maybe"}, "give true or false"),
        ({"rdf": "xml"}, "give one of nt, ttl"),
        ({"add_columns": "{Title"}, "not valid JSON"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(given)


@pytest.mark.parametrize("setting", [each for each in SETTINGS.values() if each.is_json], ids=lambda each: each.name)
def test_the_example_in_a_refusal_is_a_right_value(setting):
    assert setting.convert(setting.wanted.removeprefix("JSON such as "))


def test_rows_and_delimiters_may_be_typed_as_people_say_them(example_index, tmp_path):
    (path := tmp_path / "films.csv").write_text("Title;Year\nTitanic;1997\nDune;1984\nPsycho;1960\n")
    table = link(path, example_index, delimiter="semicolon", target_rows="0, 2").table
    assert list(table["Title_match"]) == [True, False, True]
    assert next(iter(link(path, example_index, delimiter="comma").table)) == "Title;Year"


@pytest.mark.parametrize(
    "make",
    [dict, Settings, Settings().replace, lambda **given: pickle.loads(pickle.dumps(Settings(**given)))],
    ids=["mapping", "Settings", "replace", "pickled"],
)
def test_a_given_value_overrides_the_environment_even_if_it_is_the_default(monkeypatch, make):
    for name, value in {"SHARDS": "9", "FORCE": "true", "OUTPUT_FORMAT": "xlsx", "CACHE_TTL": "5"}.items():
        monkeypatch.setenv(f"ALLIGATOR_{name}", value)
    defaults = {name: getattr(Settings(), name) for name in ("shards", "force", "output_format")}
    settings = DataPipeline(make(**defaults)).settings
    assert {name: getattr(settings, name) for name in defaults} == defaults
    assert settings.cache_ttl == 5


@pytest.mark.parametrize("output", ["none", None])
def test_write_results_runs_without_an_output_folder_and_its_files_are_dropped(example_index, output):
    seen = {}

    class Loader(DataPipeline):
        pipeline_name = "loader"

        def write_results(self, tables, output_data_path):
            (path := output_data_path / "summary.txt").write_text("done")
            seen.update(path=path, rows=[len(list(table.rows())) for table in tables])
            return [path]

    link(EXAMPLES / "tables" / "films.csv", example_index, Loader, output=output)
    assert seen["rows"] == [14]
    assert not seen["path"].exists()


def test_the_films_pipeline_knows_its_columns_by_their_whole_headers():
    (films,) = get_pipeline_classes(["films"])
    titles = ["Title", "film", "Movie Title", "originalTitle"]
    people = ["Director", "Director(s)", "Stars", "Star1", "Starring", "actor_1_name", "Lead Actor", "Screenwriter"]
    others = ["Start Year", "Star rating", "Factor", "Subtitles", "Director's fee", "title_year", "Title type"]
    header = [*titles, *people, *others]
    found = films().classification(TableHead("t", header, []))["NE"]
    expected = dict.fromkeys(titles, "OTHER") | dict.fromkeys(people, "PERSON")
    assert {header[index]: label for index, label in found.items()} == expected
