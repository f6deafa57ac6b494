"""Finds pipelines: those that we ship, and those in the folders or packages that ALLIGATOR_PIPELINES lists.

A mistake in one costs only that one. It is found under its name all the same, and raises when it is used.
"""

import hashlib
import importlib
import importlib.util
import logging
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from alligator_tasks.errors import SettingsError
from alligator_tasks.pipeline import DISCOVERING, DataPipeline
from alligator_tasks.settings import load_settings

log = logging.getLogger(__name__)
Pipeline = type[DataPipeline]
_SHIPPED = "alligator_tasks.pipelines"
_LONGEST_DAG_ID = 250
# By text, since a module that cannot be imported may not even parse.
_CLASS = re.compile(r"^\s*class\b", re.MULTILINE)
_NAME = re.compile(r"""^\s*pipeline_name\b[^=\n]*=\s*["']([^"'\n]+)["']""", re.MULTILINE)
_SCHEDULE = re.compile(r"""^\s*schedule\s*(?::[^=\n]*)?=(?!\s*None\b)\s*(?:["']([^"'\n]+)["']|.)""", re.MULTILINE)
IN_ERROR = "in error"  # The tag of such a pipeline's DAG.
FALLBACK_SCHEDULE = "@daily"  # For a pipeline in error whose own is of no use: it should fail, not fall silent.


def _in_error(name: str, mistake: str, schedule: Any = None) -> Pipeline:
    return type("InError", (DataPipeline,), {"pipeline_name": name, "mistake": mistake, "schedule": schedule})


def _explain(error: BaseException, path: Path) -> str:
    """Where it happened, in the user's own code, and what."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: SyntaxError: {error.msg}"
    frames = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).parent == path.parent]
    where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else path
    return f"{where}: {type(error).__name__}: {error}"


def _unimportable(module: str, error: BaseException) -> Iterator[Pipeline]:
    """The pipelines that a module's text names or, failing that, one that is named after its file."""
    spec = None
    with suppress(Exception):
        spec = importlib.util.find_spec(module)
    if not (spec and spec.origin):
        raise SettingsError(f'ALLIGATOR_PIPELINES: "{module}" is no folder, and no package ({error})') from None
    path, texts = Path(spec.origin), []
    for each in sorted(path.parent.glob("*.py")) if spec.submodule_search_locations else [path]:
        with suppress(OSError):
            texts += _CLASS.split(each.read_text(encoding="utf-8", errors="replace"))
    mistake = _explain(error, path)
    named = [(found[1], _SCHEDULE.search(text)) for text in texts if (found := _NAME.search(text))]
    for name, schedule in named:
        yield _in_error(name, mistake, schedule and (schedule[1] or FALLBACK_SCHEDULE))
    if not named:
        log.warning("Any pipeline in %s is left out: %s", path.name, mistake)
        yield _in_error(f"{module.rpartition('.')[2]}.py", mistake)


def _package_name(place: str) -> str:
    path = Path(place).expanduser()
    if not path.is_dir():
        return place
    # A package of our own naming, so that a user's `json.py` hides nothing, and relative imports work.
    name = f"alligator_pipelines_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(path.resolve())]
    return name


def _classes(name: str, with_members: bool = True) -> Iterator[Pipeline]:
    try:
        module = importlib.import_module(name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Also sys.exit, and Airflow's time limit on a module that hangs.
        yield from _unimportable(name, error)
        return
    for value in list(vars(module).values()):
        if isinstance(value, type) and issubclass(value, DataPipeline) and vars(value).get("pipeline_name"):
            yield value
    for member in pkgutil.iter_modules(getattr(module, "__path__", []) if with_members else []):
        yield from _classes(f"{name}.{member.name}", with_members=False)


def _users_pipelines() -> dict[str, Pipeline]:
    found: dict[str, Pipeline] = {}
    for place in filter(None, map(str.strip, (load_settings().pipelines or "").split(","))):
        for each in _classes(_package_name(place)):
            if not each.__module__.startswith(_SHIPPED):
                name = str(each.pipeline_name)
                if (earlier := found.setdefault(name, each)) is not each:
                    clash = f'{earlier.__name__} and {each.__name__} are both named "{name}"'
                    mistake = earlier.mistake or each.mistake or clash
                    found[name] = _in_error(name, mistake, earlier.schedule or each.schedule)
    return found


def get_pipeline_classes(names: Iterable[str] | None = None) -> list[Pipeline]:
    """The pipelines with these names, or all of them. A user's pipeline replaces a shipped one of its name."""
    token = DISCOVERING.set(True)
    try:
        found = {each.pipeline_name: each for each in _classes(_SHIPPED)} | _users_pipelines()
    finally:
        DISCOVERING.reset(token)
    if names is None:
        return [found[name] for name in sorted(found)]
    wanted = list(names)
    for name in wanted:
        if name not in found:
            raise SettingsError(f'There is no pipeline "{name}"; the pipelines are {", ".join(sorted(found))}')
        found[name].check_definition()
    return [found[name] for name in wanted]


def dag_id_of(pipeline_class: Pipeline) -> str:
    """Also for a name that is a mistake. It gets a dot, which no sound one has."""
    return re.sub(r"[^A-Za-z0-9_-]", ".", f"link_{pipeline_class.pipeline_name}")[:_LONGEST_DAG_ID]
