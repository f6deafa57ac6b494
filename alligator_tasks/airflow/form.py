"""The trigger form of a link DAG, and what a trigger may set."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from airflow.sdk import Param

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import NAMES, Reach, Setting, Settings, offered
from alligator_tasks.settings.declared import MAIN
from alligator_tasks.tables.sql.address import has_query, is_sql

ONE_PER_LINE = " Give one on each line."
_FIELDS = offered(Reach.FORM)
_LIMITS = ("minimum", "exclusiveMinimum", "maximum", "items")


def _param(setting: Setting, value: Any) -> Param:
    text = setting.explain(value) + (ONE_PER_LINE if setting.name == "input" else "")
    field = {key: setting.schema[key] for key in _LIMITS if key in setting.schema}
    field |= {"title": setting.title or setting.name.replace("_", " ").capitalize(), "description_md": text}
    if setting.group is not MAIN:
        field["section"] = setting.group.title
    if "enum" in setting.schema:
        field["enum"] = [None, *setting.schema["enum"]]
    if isinstance(value, bool):
        return Param(value, type="boolean", **field)
    # Admitting text gets a plain box. Airflow's JSON editor drops a value that does not parse, and triggers without it.
    return Param(None, type=[*setting.schema["type"], *["string"] * setting.is_json, "null"], **field)


def link_params(settings: Settings) -> dict[str, Param]:
    """Every field is optional. Left empty, it keeps the value that the worker has for the pipeline."""
    return {name: _param(setting, getattr(settings, name)) for name, setting in _FIELDS.items()}


def refuse_unknown(params: Mapping[str, Any], known: Collection[str]) -> None:
    """Airflow passes on whatever a trigger's configuration holds, misspellings included."""
    for name in params:
        if name not in known:
            close = [] if name in NAMES else difflib.get_close_matches(name, known, 1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}"
            raise SettingsError(f"A trigger of this DAG cannot set {name}; {advice}")


def _inputs(text: str) -> list[str]:
    """One on each line, but a query runs on until the next database is named."""
    found: list[str] = []
    for line in text.split("\n"):
        if found and has_query(found[-1]) and not is_sql(line):
            found[-1] += f"\n{line}"
        else:
            found.append(line)
    return [each.strip() for each in found if each.strip()]


def triggered_settings(params: Mapping[str, Any], declared: Collection[str]) -> dict[str, Any]:
    """The settings among a run's params: those of our form, and those that the DAG's author has declared.

    The others, such as the database or a model file, are not for whoever may press the trigger button.
    """
    refuse_unknown(params, list(dict.fromkeys([*_FIELDS, *declared])))
    given = {name: value for name, value in params.items() if name in NAMES}
    if isinstance(given.get("input"), str):
        lines = _inputs(given["input"])
        given["input"] = lines[0] if len(lines) == 1 else lines
    # A form sends a field that was opened and left blank as empty, rather than as null.
    return {name: value for name, value in given.items() if value not in (None, "", [], {})}
