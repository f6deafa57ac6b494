"""All that decides a run's links apart from its tables: the graph, the models, the settings and the code itself."""

import functools
import hashlib
from pathlib import Path
from typing import Any

from alligator_tasks import __version__
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.scoring.linker import Linker

_PACKAGE = Path(__file__).parents[1]
_DECIDING = ("candidates", "cascade", "graphs", "intake", "linking", "running", "scoring", "steps")


@functools.cache
def code_digest(package: Path = _PACKAGE) -> str:
    """So that an edit to the code never returns a stored result."""
    digest = hashlib.sha256()
    paths = (path for folder in _DECIDING for path in (package / folder).rglob("*"))
    for path in sorted(path for path in paths if path.suffix in (".py", ".toml")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Recipe:
    def __init__(self, pipeline: DataPipeline) -> None:
        self._pipeline = pipeline
        self.linker = Linker.of(pipeline.settings)

    def produced_by(self, graph: type[Graph], identity: str) -> dict[str, Any]:
        return {
            "alligator_tasks": __version__,
            "pipeline": self._pipeline.pipeline_name,
            "graph": identity,
            "models": {name: model.digest for name, model in self.linker.models.items()},
            "code": code_digest(),
            "settings": self._pipeline.settings.answer_settings(graph.own_settings),
        }
