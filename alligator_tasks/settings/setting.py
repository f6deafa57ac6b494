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
from alligator_tasks.settings.passwords import without_passwords

_MARKDOWN_LINK = re.compile(r"\[([^]]+)]\([^)]+\)")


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

    def explain(self, default: Any) -> str:
        """The help for outside the manual, where its links lead nowhere."""
        shown = default is not False and isinstance(default, int | float | str)
        return _MARKDOWN_LINK.sub(r"\1", self.help) + (
            f" Default: {as_text(without_passwords(default))}" if shown else ""
        )

    def convert(self, value: Any) -> Any:
        """Its value from text, JSON or a Python object."""
        try:
            if self.is_json:
                # Through JSON either way, so that column indices may be given as integers.
                value = json.loads(value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value)))
            elif isinstance(value, os.PathLike):
                value = str(value)
            elif self.name == "input" and isinstance(value, list | tuple):
                value = list(map(str, value))
            return msgspec.convert(value, self.kind, strict=False)
        except json.JSONDecodeError as error:
            raise SettingsError(f"{self.name} is not valid JSON: {error}") from None
        except (msgspec.ValidationError, TypeError) as error:
            shown = "that" if self.reach is Reach.SECRET else str(without_passwords(value))[:200]
            why = f"; give {self.schema['description']}" if "description" in self.schema else f": {error}"
            if "enum" in self.schema:
                why = f"; choose one of {', '.join(self.schema['enum'])}"
            raise SettingsError(f"{self.name} cannot be {shown}{why}") from None


def as_text(value: Any) -> str:
    """As it would be typed."""
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
