"""Writes docs/settings.md from the declarations in alligator_tasks/settings/declared.py."""

from pathlib import Path

from alligator_tasks.settings import SETTINGS
from alligator_tasks.settings.setting import LIMITS, Reach, Setting, as_text

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
_INTRODUCTION = """\
<!-- Made by scripts/settings_page.py, which `make format` runs. Edit alligator_tasks/settings/declared.py instead. -->
# Settings

Every setting can be given as an environment variable, as an attribute of a [pipeline](pipelines.md) or as a keyword of
`link()`. The column "also" names the other ways. For `match_threshold`, they are:

| way | example |
|---|---|
| variable | `ALLIGATOR_MATCH_THRESHOLD=0.99` |
| attribute or keyword | `match_threshold = 0.99` |
| option of `alligator link` | `--match-threshold 0.99`. A switch has two, as in `--force` and `--no-force`. |
| form that [triggers a DAG](airflow.md#the-trigger-form) | `--conf '{"match_threshold": 0.99}'` |
| upload to the [REST API](api.md) | `"settings": {"match_threshold": 0.99}` |

A pipeline overrides the environment, and the other ways override both. An unknown name is an error. A secret has no
option, since others can read a command line.

The column "changes" says what a new value does to a table that is already linked:

| changes | the next run |
|---|---|
| links | Links the table again. "To live Wikidata" means only if that is the graph. |
| what is read | Links it again if that gives it other rows, another graph, other models or other corrections. |
| files | Keeps the links, and at most writes the files again. |
| nothing | Gives the same results. |
"""
_ADDING = """\
## Adding a setting

[Contributing](contributing.md#adding-a-setting) shows how. It takes one line.
"""
_WAYS = {Reach.OPTION: "option", Reach.FORM: "form", Reach.API: "upload"}


def _values(setting: Setting) -> str:
    schema = setting.schema
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    kinds = "JSON" if setting.is_json else " or ".join(schema["type"])
    return " ".join([kinds, *(f"{word} {schema[key]}" for key, word in LIMITS.items() if key in schema)])


def _row(setting: Setting) -> str:
    default = "" if setting.default in (None, {}) else f"`{as_text(setting.default)}`"
    ways = ", ".join(way for reach, way in _WAYS.items() if setting.reach >= reach)
    meaning = setting.help + (" Secret." if setting.reach is Reach.SECRET else "")
    cells = (f"`{setting.name}`", meaning, _values(setting), default, ways, setting.changes.value)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page() -> str:
    lines = [_INTRODUCTION]
    for group in dict.fromkeys(setting.group for setting in SETTINGS.values()):
        title = (PAGE.parent / group.page.partition("#")[0]).read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        lines += [f"## {group.title}\n", f"See [{title}]({group.page}).\n"]
        lines += ["| setting | meaning | values | default | also | changes |", "|---|---|---|---|---|---|"]
        lines += [*(_row(setting) for setting in SETTINGS.values() if setting.group is group), ""]
    return "\n".join([*lines, _ADDING])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
