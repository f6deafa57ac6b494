"""What lies above an entity along some properties: the classes of a type, or the regions around a place."""

from collections.abc import Collection, Iterable

import numpy as np

from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import NO_STATEMENTS, STATEMENT
from alligator_tasks.plumbing.memo import Memo


class Hierarchy:
    def __init__(self, graph: Graph, properties: Collection[int]) -> None:
        self._graph, self._properties = graph.about(properties), properties
        self.parents = Memo(self._load_parents, 100_000)

    def _load_parents(self, keys: list[int]) -> list[list[int]]:
        found = self._graph.objects(keys)
        records = (np.frombuffer(found.get(key, NO_STATEMENTS)[0], STATEMENT).tolist() for key in keys)
        return [[target for prop, _, target, _ in each if prop in self._properties] for each in records]

    def above(self, keys: Iterable[int], depth: int) -> dict[int, dict[int, int]]:
        """For each entity, those up to `depth` steps above it, with their distance."""
        above: dict[int, dict[int, int]] = {key: {} for key in keys}
        edges = {key: [key] for key in above}
        for distance in range(1, depth + 1):
            parents = self.parents(key for edge in edges.values() for key in edge)
            for key, edge in edges.items():
                known = above[key]
                new = {parent: distance for each in edge for parent in parents[each] if parent not in known}
                new.pop(key, None)
                known |= new
                edges[key] = list(new)
        return above
