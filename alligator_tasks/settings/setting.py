"""What is known of one setting. Its option, its field of the form and its line of the manual are made from this."""

import json
import os
import re
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings.kinds import without_passwords

_MARKDOWN_LINK = re.compile(r"\[([^]]+)]\([^)]+\)")
_JSON_EXAMPLE = re.compile(r"`([{\[][^`]*)`")
# Not 1,000, which may be one or a thousand.
_DECIMAL = re.compile(r"(?![1-9]\d{0,2},\d{3}\Z)(?:\d*[.,]\d+|\d+[.,])")
_KINDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}
LIMITS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to"}


class Changes(Enum):
    """What depends on a setting. In doubt, choose LINKS: at worst, a table is linked once more."""

    LINKS = "links"  # Stored links are reused only while it keeps its value.
    GRAPH_LINKS = "links to that graph"  # The same, but only for the graph source whose group it is in.
    SOURCES = "what is read"  # The table, graph, model or corrections that it leads to have checksums of their own.
    FILES = "files"  # A table's files are written again when its annotations differ, so those must show its effect.
    NOTHING = "nothing"


class Reach(IntEnum):
    """The last interface that offers a setting. Those before it do too, so a server can pass its clients' on."""

    SECRET = 0  # As VARIABLE, and never shown. Other users of a machine can read command lines.
    VARIABLE = 1  # The environment, a pipeline's attribute, or a keyword.
    OPTION = 2
    FORM = 3  # Whoever may trigger a DAG.
    API = 4  # Whoever may upload a table.


class Group(NamedTuple):
    title: str
    page: str  # Of the manual.

    def __call__(self, default: Any, changes: Changes, reach: Reach, help: str, title: str = "") -> Any:
        """Declares a setting of this group. `help` is Markdown; `title` is for a name that makes a poor label."""
        changes, reach = Changes(changes), Reach(reach)  # Refuses arguments that are out of place.
        about = {"group": self, "default": default, "changes": changes, "reach": reach, "help": help, "title": title}
        return field(default_factory=lambda: copy(default), metadata=about)


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Any
    group: Group
    default: Any
    changes: Changes
    reach: Reach
    help: str
    title: str

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of a value other than None, with its alternatives merged."""
        whole = msgspec.json.schema(self.kind)
        parts = [part for part in whole.get("anyOf", [whole]) if part != {"type": "null"}]
        types = [part.get("type", "string" if "enum" in part else "object") for part in parts]
        return {key: value for part in parts for key, value in part.items()} | {"type": types}

    @property
    def is_json(self) -> bool:
        """Whether text that is given for it is JSON."""
        return self.schema["type"] in (["object"], ["array"])

    @property
    def label(self) -> str:
        """In a form."""
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def wanted(self) -> str:
        """What a right value is, in words. The example for JSON is the one in the help."""
        schema, kind = self.schema, self.schema["type"][0]
        if "description" in schema:
            return str(schema["description"])
        if "enum" in schema:
            return f"one of {', '.join(schema['enum'])}"
        if self.is_json:
            return f"JSON such as {example[1]}" if (example := _JSON_EXAMPLE.search(self.help)) else "JSON"
        limits = [f"{word} {schema[key]}" for key, word in LIMITS.items() if key in schema]
        return " ".join([_KINDS.get(kind, "text"), *limits]) + " up" * ("minimum" in schema and len(limits) == 1)

    def explain(self, default: Any, as_code: bool = False) -> str:
        """The help for outside the manual, where its links lead nowhere."""
        text = _MARKDOWN_LINK.sub(r"\1", self.help)
        if default is False or not isinstance(default, int | float | str):
            return text
        shown = as_text(without_passwords(default))
        return f"{text} Default: " + (f"`{shown}`" if as_code and isinstance(default, str) else shown)

    def _decoded(self, value: Any) -> Any:
        if self.is_json and isinstance(value, str):
            is_bare_list = self.schema["type"] == ["array"] and not value.lstrip().startswith("[")
            return json.loads(f"[{value}]" if is_bare_list else value)
        if self.is_json:  # Through JSON, so that column indices may be given as integers.
            return json.loads(json.dumps(msgspec.to_builtins(value)))
        if isinstance(value, str) and self.schema["type"] in (["number"], ["integer"]):
            return _number(value.strip())
        if isinstance(value, os.PathLike):
            return str(value)
        return list(map(str, value)) if self.name == "input" and isinstance(value, list | tuple) else value

    def convert(self, value: Any, name: str = "") -> Any:
        """Its value from text, JSON or a Python object. `name` is what a refusal is to call it."""
        try:
            return msgspec.convert(self._decoded(value), self.kind, strict=False)
        except json.JSONDecodeError:
            why = ", which is not valid JSON"
        except (ValueError, TypeError) as error:
            why = _where(str(error)) if self.is_json else ""
        shown = without_passwords(value)
        text = (
            json.dumps(shown, ensure_ascii=False, default=str, skipkeys=True)
            if isinstance(shown, dict | list)
            else str(shown)
        )
        raise SettingsError(
            f"{name or self.name} cannot be {'that' if self.reach is Reach.SECRET else text[:200]}{why}; "
            f"give {self.wanted}"
        )


def _number(text: str) -> float | str:
    """As people type it: .9, 0,9 or 03. Any other text is left as it is."""
    if text.isdecimal():
        return int(text)
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else text


def _where(error: str) -> str:
    """The place in a JSON value that msgspec objects to."""
    if unknown := re.search(r"unknown field `(.*?)`", error):
        return f', as the key "{unknown[1]}" does not belong there'
    return (
        f", as {place[1].replace('[...]', '')} has a wrong value" if (place := re.search(r"`\$\.(.*)`$", error)) else ""
    )


def as_text(value: Any) -> str:
    """As it would be typed."""
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
