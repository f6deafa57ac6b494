"""Settings as command-line options."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import Reach, Setting, offered

# The input is an argument of its own.
OPTIONS = {name: setting for name, setting in offered(Reach.OPTION).items() if name != "input"}
_EPILOG = "A setting is also a variable: ALLIGATOR_ and its name, as in ALLIGATOR_HOME. JSON may be given as @FILE."
_METAVARS = {"integer": "N", "number": "NUMBER", "object": "JSON", "array": "JSON"}


def _shape(setting: Setting) -> dict[str, Any]:
    """Values stay text: they are checked in one place, whichever way they come in."""
    kind = setting.schema["type"][0]
    if kind == "boolean":
        return {"action": argparse.BooleanOptionalAction}
    choices = "|".join(setting.schema.get("enum", ()))
    return {"metavar": choices or _METAVARS.get(kind) or setting.name.rpartition("_")[2].upper()}


def add_settings(parser: argparse.ArgumentParser, names: Iterable[str] = OPTIONS) -> None:
    parser.epilog = _EPILOG
    settings = [OPTIONS[name] for name in names]
    groups = {group: parser.add_argument_group(group.title) for group in dict.fromkeys(s.group for s in settings)}
    for setting in settings:
        text = setting.explain(setting.default).replace("%", "%%")
        groups[setting.group].add_argument(f"--{setting.name.replace('_', '-')}", help=text, **_shape(setting))


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in OPTIONS if (value := getattr(arguments, name, None)) is not None}
    for name, value in given.items():
        if OPTIONS[name].is_json and value.startswith("@"):
            try:
                given[name] = Path(value[1:]).read_text(encoding="utf-8-sig")
            except (OSError, UnicodeDecodeError) as error:
                raise SettingsError(f"{name}: {error}") from None
    return given
