"""Which source a `graph` setting names: `NAME`, `NAME:ADDRESS`, an entity list, or the folder of an index.

A source is a subclass of `Graph`. Ours are the `SOURCE` of each module in `sources/`, and another package names its
own in the entry points `alligator_tasks.graphs`. Only the one in use is imported.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs import sources
from alligator_tasks.graphs.index.layout import how_to_index
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.settings import NO_GRAPH, Settings

_ENTRY_POINTS = "alligator_tasks.graphs"
_UNNAMED = {"http": "lamapi", "https": "lamapi"}


def _named(name: str, is_folder: bool) -> type[Graph] | None:
    if any(each.name == name for each in pkgutil.iter_modules(sources.__path__)):
        source: type[Graph] = import_module(f"{sources.__name__}.{name}").SOURCE
        return source
    if is_folder:  # Reading every package's metadata takes a while.
        return None
    from importlib.metadata import entry_points

    return next((each.load() for each in entry_points(group=_ENTRY_POINTS, name=name)), None)


def _local_source(location: str) -> type[Graph]:
    """Of a path that is no folder."""
    from alligator_tasks.graphs.list_index import ListIndex, list_file

    if list_file(location):
        return ListIndex
    if Path(location).expanduser().is_file():
        raise SettingsError(
            f"The graph {location} is a file, but not an entity list in CSV, TSV, Parquet or a workbook. If it is a "
            f"dump or RDF, build an index with {how_to_index(location, 'my-index')}, and give that folder"
        )
    return LocalIndex


def source_of(location: str) -> type[Graph]:
    name, colon, address = location.partition(":")
    source = _named(_UNNAMED.get(name, name), Path(location).expanduser().is_dir())
    if source and source.has_address == bool(colon):
        return source
    if address.startswith("//"):
        raise SettingsError(f"No graph source reads {name}://, and an index has to be in a local folder")
    return LocalIndex if Path(location).expanduser().is_dir() else _local_source(location)


def graph_name(settings: Settings) -> str | None:
    """For people: without the folders or the path that lead to it."""
    location = (settings.graph or "").rstrip("/")
    return (urlsplit(location).hostname if "://" in location else Path(location).name) or None


def open_graph(location: str | None, settings: Settings) -> Graph:
    if not location:
        raise SettingsError(NO_GRAPH)
    return source_of(location).open(location, settings)
