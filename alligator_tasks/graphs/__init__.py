"""Graph sources, behind one protocol."""

from pathlib import Path

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.settings import NO_GRAPH, WIKIDATA, Settings


def open_graph(location: str | None, settings: Settings) -> Graph:
    # Each source is imported on use: a local run should not pay for aiohttp.
    if not location:
        raise SettingsError(NO_GRAPH)
    if location == WIKIDATA:
        from alligator_tasks.graphs.wikidata import Wikidata

        return Wikidata(settings)
    if location.startswith(("http://", "https://")):
        from alligator_tasks.graphs.lamapi import LamApi

        return LamApi(location, settings)
    from alligator_tasks.graphs.index import LocalIndex

    return LocalIndex(Path(location).expanduser(), settings.home_path / "indexes")
