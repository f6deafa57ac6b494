"""Every setting, in one frozen object: defaults, then ALLIGATOR_* variables, the pipeline, and options."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings.declared import WIKIDATA_URL, Declared
from alligator_tasks.settings.kinds import ColumnRole, Ids, ReadAs, TargetColumns, without_passwords
from alligator_tasks.settings.setting import Changes, Group, Reach, Setting
from alligator_tasks.settings.wording import PREFIX, SETTINGS, called

__all__ = ["PREFIX", "SETTINGS", "WIKIDATA_URL", "ColumnRole", "Ids", "ReadAs", "Settings", "TargetColumns"]

NO_GRAPH = (
    "No graph is set. Give --graph (or ALLIGATOR_GRAPH) one of: a file of your own entities, "
    "a folder built by `alligator index`, the URL of a LamAPI server, or `wikidata` for the live site. "
    "To find a table's duplicates without one, give --new-ids"
)
EMPTY_GRAPH = "none"
NAMES = tuple(SETTINGS)
SECRETS = frozenset(name for name in NAMES if SETTINGS[name].reach is Reach.SECRET)


class Settings(Declared):
    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        # A value that was given overrides the environment even if it equals the default, so the names are kept.
        self._given = frozenset(values)

    def __repr__(self) -> str:
        return f"Settings({self.public()})"

    @property
    def home_path(self) -> Path:
        return Path(self.home).expanduser()

    @property
    def graph_to_link(self) -> str | None:
        """New ids need none."""
        return self.graph or (EMPTY_GRAPH if self.new_ids else None)

    @property
    def inputs(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) and self.input else list(self.input or ())

    def given(self) -> dict[str, Any]:
        """Those that were set, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self._given}

    def public(self) -> dict[str, Any]:
        """Without the secrets."""
        values = {name: msgspec.to_builtins(getattr(self, name)) for name in NAMES if name not in SECRETS}
        return {name: without_passwords(value) for name, value in values.items()}

    def answer_settings(self, graph: Group | None = None) -> dict[str, Any]:
        """Those that links depend on, apart from the tables, the graph and the models."""
        return {
            name: msgspec.to_builtins(getattr(self, name))
            for name, each in SETTINGS.items()
            if each.changes is Changes.LINKS or (each.changes, each.group) == (Changes.GRAPH_LINKS, graph)
        }

    def replace(self, **changes: Any) -> "Settings":
        return Settings(**self.given() | {name: convert(name, value) for name, value in changes.items()})


def offered(reach: Reach) -> dict[str, Setting]:
    """The settings that an interface takes."""
    return {name: setting for name, setting in SETTINGS.items() if setting.reach >= reach}


def _unknown(given: str, name: str, prefix: str = "") -> SettingsError:
    close = difflib.get_close_matches(name, NAMES, 1)
    advice = f"did you mean {prefix}{close[0].upper() if prefix else close[0]}?" if close else "remove it"
    return SettingsError(f"{given} is not a setting; {advice}")


def convert(name: str, value: Any) -> Any:
    """A setting's value from text, JSON or a Python object."""
    if name not in NAMES:
        raise _unknown(name, name)
    return SETTINGS[name].convert(value, called(name))


def load_settings(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win. A value of None leaves the setting as it was."""
    values: dict[str, Any] = {}
    for variable, text in os.environ.items():
        if variable.startswith(PREFIX):
            name = variable.removeprefix(PREFIX).lower()
            if name not in NAMES:
                raise _unknown(variable, name, PREFIX)
            if text:
                values[name] = text
    for layer in layers:
        values |= {name: value for name, value in layer.items() if value is not None or name not in NAMES}
    return Settings().replace(**values)
