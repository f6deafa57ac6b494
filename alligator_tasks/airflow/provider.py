"""Has Airflow's form offer the types of Connection that we read, where their own providers are not installed."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

# By type: its name in the form, and the provider that owns it.
_TYPES = {
    "aws": ("Amazon Web Services", "amazon"),
    "http": ("HTTP", "http"),
    "mongo": ("MongoDB", "mongo"),
    "postgres": ("Postgres", "postgres"),
    "sqlite": ("Sqlite", "sqlite"),
}


def __getattr__(name: str) -> type:
    """Airflow wants a hook class for each type, and reads these attributes of it. We only read the fields."""
    if name not in _TYPES:
        raise AttributeError(name)
    return type(name, (), {"conn_type": name, "hook_name": _TYPES[name][0], "conn_name_attr": "conn_id"})


def _is_installed(provider: str) -> bool:
    with suppress(ImportError):
        return find_spec(f"airflow.providers.{provider}") is not None
    return False


def provider_info() -> dict[str, Any]:
    types = [
        {"connection-type": kind, "hook-class-name": f"{__name__}.{kind}", "hook-name": name}
        for kind, (name, provider) in _TYPES.items()
        if not _is_installed(provider)
    ]
    about = {
        "package-name": "alligator-tasks",
        "name": "Alligator",
        "description": "Links tables to a knowledge graph.",
    }
    return about | {"connection-types": types}
