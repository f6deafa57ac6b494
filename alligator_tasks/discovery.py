"""Finds pipelines: those that we ship, and those in the folders or packages that ALLIGATOR_PIPELINES lists."""

import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from alligator_tasks.errors import SettingsError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.settings import load_settings

_SHIPPED = "alligator_tasks.pipelines"


def _package(place: str) -> ModuleType:
    path = Path(place).expanduser()
    if not path.is_dir():
        try:
            return importlib.import_module(place)
        except (ModuleNotFoundError, TypeError) as error:
            raise SettingsError(f'ALLIGATOR_PIPELINES: "{place}" is no folder, and no package ({error})') from None
    # A package of our own naming, so that a user's `json.py` hides nothing, and relative imports work.
    name = f"alligator_pipelines_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"
    package = sys.modules.setdefault(name, ModuleType(name))
    package.__path__ = [str(path.resolve())]
    return package


def _classes(place: str) -> Iterator[type[DataPipeline]]:
    package = _package(place)
    names = [f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(getattr(package, "__path__", []))]
    for module in [package, *map(importlib.import_module, names)]:
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, DataPipeline) and vars(value).get("pipeline_name"):
                yield value


def get_pipeline_classes(names: Iterable[str] | None = None) -> list[type[DataPipeline]]:
    """The pipelines with these names, or all of them. A user's pipeline replaces a shipped one of its name."""
    found: dict[str, type[DataPipeline]] = {}
    for place in [_SHIPPED, *filter(None, map(str.strip, (load_settings().pipelines or "").split(",")))]:
        for each in _classes(place):
            earlier = found.setdefault(each.pipeline_name, each)
            if earlier.__module__.startswith(_SHIPPED):
                found[each.pipeline_name] = each
            elif earlier is not each and not each.__module__.startswith(_SHIPPED):
                raise SettingsError(f'{earlier.__name__} and {each.__name__} are both named "{each.pipeline_name}"')
    wanted = sorted(found) if names is None else list(names)
    if unknown := [name for name in wanted if name not in found]:
        raise SettingsError(f'There is no pipeline "{unknown[0]}"; the pipelines are {", ".join(sorted(found))}')
    return [found[name] for name in wanted]
