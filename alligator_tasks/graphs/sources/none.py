"""The graph without entities, for a table whose names are only to be grouped."""

from collections.abc import Sequence

from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.profile import Profile
from alligator_tasks.settings import EMPTY_GRAPH, Settings


class EmptyGraph(Graph):
    has_address = False
    location = identity = EMPTY_GRAPH
    profile = Profile(instance_of=0, is_list=True, wikibase_ids=False, is_empty=True)

    @classmethod
    def open(cls, location: str, settings: Settings) -> Graph:
        return cls()

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        return [[] for _ in searches]

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {}


SOURCE = EmptyGraph
