"""The trigger form of a link DAG, and what a trigger may set."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from airflow.sdk import Param

from alligator_tasks.airflow.pages import EXAMPLES
from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import NAMES, Reach, Setting, Settings, offered
from alligator_tasks.settings.declared import MAIN
from alligator_tasks.settings.setting import LIMITS
from alligator_tasks.tables.sql.address import has_query, is_sql

ONE_PER_LINE = " Give one on each line."
_FIELDS = offered(Reach.FORM)
_UNTRIMMED = ("delimiter", "sheet")  # A space may be meant.
_PATHS = ("input", "output", "graph", "corrections", "synonyms")
_QUOTED = re.compile(r"""["'\u201c\u2018](.*)["'\u201d\u2019]""", re.DOTALL)
_CONNECTION = " A table in a database is `conn://CONN_ID?table=NAME`."


def is_number(setting: Setting) -> bool:
    return not LIMITS.keys().isdisjoint(setting.schema)


def field_schema(setting: Setting) -> dict[str, Any]:
    """Numbers and JSON get a box for text, which the first task checks. Airflow's own editors drop what they cannot
    parse and start the run all the same, and its refusal of a value is a bare "Bad Request"."""
    own = setting.schema
    if is_number(setting):
        # Without `examples`, a field of two types is rewritten at each key, which makes 05 of 0.05.
        return {"type": ["string", "number"], "examples": []}
    schema = {"type": [*own["type"], *["string"] * setting.is_json]}
    if "items" in own:
        schema["items"] = own["items"]
    if "enum" in own:
        schema["enum"] = [None, *own["enum"]]
    return schema


def _param(setting: Setting, value: Any, remark: str) -> Param:
    field: dict[str, Any] = {"title": setting.label, "description_md": setting.explain(value, as_code=True) + remark}
    if setting.group is not MAIN:
        field["section"] = setting.group.title
    schema = field_schema(setting)
    if is_number(setting):
        field["description_md"] = f"{setting.wanted.capitalize()}. {field['description_md']}"
    schema["type"].append("null")
    return Param(value if isinstance(value, bool) else None, **field, **schema)


def link_params(settings: Settings, with_examples: bool = False) -> dict[str, Param]:
    """Every field is optional. Left empty, it keeps the value that the worker has for the pipeline."""
    remarks = {"input": ONE_PER_LINE + _CONNECTION + f" **{EXAMPLES}**" * with_examples, "output": _CONNECTION}
    return {name: _param(each, getattr(settings, name), remarks.get(name, "")) for name, each in _FIELDS.items()}


def refuse_unknown(params: Mapping[str, Any], known: Collection[str]) -> None:
    """Airflow passes on whatever a trigger's configuration holds, misspellings included."""
    for name in params:
        if name not in known:
            close = [] if name in NAMES else difflib.get_close_matches(name, known, 1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}"
            raise SettingsError(f"A trigger of this DAG cannot set {name}; {advice}")


def _trimmed(value: Any) -> Any:
    """A path that is pasted often brings a space along."""
    if isinstance(value, list):
        return list(map(_trimmed, value))
    return value.strip() if isinstance(value, str) else value


def unquoted(path: Any) -> Any:
    """As Windows and shells copy it."""
    if isinstance(path, list | tuple):
        return list(map(unquoted, path))
    return found[1].strip() if isinstance(path, str) and (found := _QUOTED.fullmatch(path)) else path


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
    given = {name: value if name in _UNTRIMMED else _trimmed(value) for name, value in params.items() if name in NAMES}
    if isinstance(given.get("input"), str):
        lines = _inputs(given["input"])
        given["input"] = lines[0] if len(lines) == 1 else lines
    given |= {name: unquoted(given[name]) for name in _PATHS if name in given}
    # A form sends a field that was opened and left blank as empty, rather than as null.
    return {name: value for name, value in given.items() if value not in (None, "", [], {})}
