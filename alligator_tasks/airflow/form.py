"""The trigger form of a link DAG, and what a trigger may set."""

import difflib
import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from airflow.sdk import Param

from alligator_tasks.airflow.pages import EXAMPLES
from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import NAMES, PREFIX, SETTINGS, Reach, Setting, Settings, offered
from alligator_tasks.settings.declared import MAIN
from alligator_tasks.tables.sql.address import has_query, is_sql

ONE_PER_LINE = " Give one on each line."
_FIELDS = offered(Reach.FORM)
_RANGE = ("minimum", "exclusiveMinimum", "maximum")
_TYPED_SHARE = r"0*[.,]\d+|0+[.,]?|0*1(?:[.,]0*)?"
_UNTRIMMED = ("delimiter", "sheet")  # A space may be meant.
_OPTION = re.compile(r"(?<![\w/-])--([a-z][a-z-]*[a-z])\b(?![/.]\w)")
# Only where a message gives advice or begins a complaint, since a column or a folder may have a setting's name.
_AFTER_SET = r"(?<=\bset )(?<!cannot set )"
_NAME = re.compile(
    rf"(?:^|{_AFTER_SET}|(?<=[;:] )|(?<=\bgive )|(?<=\braise )|(?<=\bchange ))[a-z]+(?:_[a-z]+)+(?![\w/=]|\.\w)"
    rf"|(?:^|{_AFTER_SET})[a-z]+(?= cannot be | needs | must |$|[;,] | to )"
)


def _digits_up_to(most: int) -> str:
    """A pattern for the shorter numbers, those that first differ by a lower digit, and the number itself."""
    digits = str(most)
    lower = (
        rf"{digits[:at]}[0-{int(digit) - 1}]\d{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if int(digit)
    )
    return "|".join([*(rf"\d{{{size}}}" for size in range(1, len(digits))), *lower, digits])


def _typed_pattern(schema: Mapping[str, Any]) -> str:
    """For a number in its range, as text. Ranges begin at 0 or 1. The first task checks what this lets through."""
    if schema["type"] == ["number"]:
        return _TYPED_SHARE if schema.get("maximum") == 1 else r"[\d.,]+"
    digits = _digits_up_to(schema["maximum"]) if "maximum" in schema else r"\d+"
    return r"(?!0+\s*$)" * (schema.get("minimum") == 1) + f"0*(?:{digits})"


def field_schema(setting: Setting) -> dict[str, Any]:
    """Numbers and JSON get a box for text. Airflow's own editors for them drop what they cannot parse, or move it into
    range, and start the run all the same."""
    own = setting.schema
    if limits := {key: own[key] for key in _RANGE if key in own}:
        refusal = f"{setting.label} must be {setting.wanted}"
        check = limits | {"pattern": rf"^\s*(?:{_typed_pattern(own)})?\s*$", "description": refusal}
        # Without `examples`, a field of two types is rewritten at each key, which makes 05 of 0.05.
        return {"type": ["string", *own["type"]], "examples": [], "allOf": [check]}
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
    if "allOf" in schema:
        field["description_md"] = f"{setting.wanted.capitalize()}. {field['description_md']}"
    schema["type"].append("null")
    return Param(value if isinstance(value, bool) else None, **field, **schema)


def link_params(settings: Settings, with_examples: bool = False) -> dict[str, Param]:
    """Every field is optional. Left empty, it keeps the value that the worker has for the pipeline."""
    remarks = {"input": ONE_PER_LINE + f" **{EXAMPLES}**" * with_examples}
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
    # A form sends a field that was opened and left blank as empty, rather than as null.
    return {name: value for name, value in given.items() if value not in (None, "", [], {})}


def _as_field(name: str, otherwise: str) -> str:
    if not (setting := SETTINGS.get(name)):
        return otherwise
    return f'"{setting.label}"' if setting.reach >= Reach.FORM else PREFIX + name.upper()


def _without_options(text: str) -> str:
    return _OPTION.sub(lambda found: _as_field(found[1].replace("-", "_"), found[0]), text)


def in_form_words(message: str) -> str:
    """A setting that the form lacks is called by its variable."""
    return _without_options(_NAME.sub(lambda found: _as_field(found[0], found[0]), message))


@contextmanager
def logging_in_form_words() -> Iterator[None]:
    make = logging.getLogRecordFactory()

    def make_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make(*arguments, **options)
        if (record.name or "").startswith("alligator_tasks."):
            record.msg, record.args = _without_options(record.getMessage()), ()
        return record

    logging.setLogRecordFactory(make_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make)
