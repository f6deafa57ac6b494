"""Links tables to a knowledge graph. Names load on first use, so that parsing a DAG stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"
__all__ = ["AlligatorError", "DataPipeline", "Linked", "Settings", "create_pipeline_taskgroup", "link"]

_MODULES = {
    "AlligatorError": "errors",
    "DataPipeline": "pipeline",
    "Linked": "api",
    "Settings": "settings",
    "create_pipeline_taskgroup": "airflow.taskgroup",
    "link": "api",
}

if TYPE_CHECKING:
    from alligator_tasks.airflow.taskgroup import create_pipeline_taskgroup
    from alligator_tasks.api import Linked, link
    from alligator_tasks.errors import AlligatorError
    from alligator_tasks.pipeline import DataPipeline
    from alligator_tasks.settings import Settings


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
