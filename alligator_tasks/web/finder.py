"""What a reviewer asks of the graph: a search, and the entities behind ids."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.memo import Memo
from alligator_tasks.linking.entities import Entity, key_of, wikibase_id
from alligator_tasks.retrieval.lookup import Request
from alligator_tasks.retrieval.retriever import Retriever
from alligator_tasks.run import Run
from alligator_tasks.settings import NO_GRAPH, Settings
from alligator_tasks.store.store import Store
from alligator_tasks.web.errors import ConflictError
from alligator_tasks.web.linker import ServedPipeline


class Found(NamedTuple):
    entity: Entity
    types: dict[int, tuple[str, str]]  # The id and label of each.


def _with_types(retriever: Retriever, entities: list[Entity]) -> list[Found]:
    names = retriever.names(key for entity in entities for key in entity.types)
    return [Found(entity, {key: names[key] for key in entity.types}) for entity in entities]


class Finder:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._pipeline, self._store = ServedPipeline(settings), store
        self._known = Memo(self._load, 10_000)

    @contextmanager
    def _retriever(self) -> Iterator[Retriever]:
        """Opened for each question, so that a rebuilt index is seen at once."""
        if not (graph := self._pipeline.settings.graph):
            raise ConflictError(NO_GRAPH)
        with ExitStack() as exits:
            yield Run("serve", self._pipeline, self._store, exits).connect(graph)

    def identity(self) -> str:
        with self._retriever() as retriever:
            return retriever.graph.identity

    def search(self, text: str, limit: int) -> list[Found]:
        """By name, allowing for typos, or by id."""
        with self._retriever() as retriever:
            (shortlist,) = retriever.lookup.shortlists([Request(text)])
            return _with_types(retriever, [hit.entity for hit in shortlist.hits[:limit]])

    def _load(self, ids: list[str]) -> list[Found]:
        if not self._pipeline.settings.graph:
            return [Found(Entity(each, key_of(each), "", ""), {}) for each in ids]
        with self._retriever() as retriever:
            return _with_types(retriever, [entity for entity in retriever.lookup.given(ids).values() if entity])

    def entities(self, ids: Iterable[str]) -> dict[str, Found]:
        """An id that the graph lacks stands all the same, without a name."""
        return self._known(filter(None, ids))

    def check(self, ids: Iterable[str]) -> None:
        """As in a corrections file, a Q-id stands even if the graph lacks it; any other has to be the graph's own."""
        others = [each for each in ids if not wikibase_id(key_of(each)).startswith("Q")]
        for name, (entity, _) in self.entities(others).items():
            if entity.key < 0 or not entity.label:
                raise InputError(f'"{name}" is not the id of an entity; give one such as Q42')
