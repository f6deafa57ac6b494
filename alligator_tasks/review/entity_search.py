"""What a reviewer asks of the graph: a search, and the entities behind ids."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from alligator_tasks.errors import ConflictError
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.forms import may_be_identifiers
from alligator_tasks.linking.mentions import entity_id_in
from alligator_tasks.retrieval.lookup import Request
from alligator_tasks.retrieval.retriever import Retriever, open_retriever
from alligator_tasks.review.meaning import IdCheck
from alligator_tasks.settings import NO_GRAPH, Settings
from alligator_tasks.store.corrections import Meaning
from alligator_tasks.store.store import Store


class Found(NamedTuple):
    entity: Entity
    types: dict[int, tuple[str, str]]  # The id and label of each.


def _with_types(retriever: Retriever, entities: list[Entity]) -> list[Found]:
    names = retriever.names(key for entity in entities for key in entity.types)
    return [Found(entity, {key: names[key] for key in entity.types}) for entity in entities]


def find_entities(retriever: Retriever, text: str) -> list[Entity]:
    """By id, by an identifier such as an airport's code, or by name, allowing for typos."""
    by_id = IdCheck(retriever.graph).entities([entity_id_in(text) or text.strip()])
    (shortlist,) = retriever.lookup.shortlists([Request(text)])
    (holders,) = retriever.identifiers.holders([text]) if may_be_identifiers([text.strip()]) else [[]]
    coded, named = [each.entity for each in holders], [hit.entity for hit in shortlist.hits]
    return list({each.id: each for each in (*by_id.values(), *shortlist.namesakes, *coded, *named)}.values())


class EntitySearch:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store

    def _retriever(self) -> AbstractContextManager[Retriever]:
        """Opened for each question, so that a rebuilt index is seen at once."""
        if not self._settings.graph:
            raise ConflictError(NO_GRAPH)
        return open_retriever(self._settings.graph, self._settings, self._store)

    def identity(self) -> str:
        with self._retriever() as retriever:
            return retriever.graph.identity

    def identity_if_any(self) -> str | None:
        return self.identity() if self._settings.graph else None

    def search(self, text: str, limit: int) -> list[Found]:
        with self._retriever() as retriever:
            return _with_types(retriever, find_entities(retriever, text)[:limit])

    def entities(self, ids: Iterable[str]) -> dict[str, Found]:
        """Those that the graph has."""
        with self._retriever() as retriever:
            found = IdCheck(retriever.graph).entities(ids)
            return dict(zip(found, _with_types(retriever, list(found.values())), strict=True))

    @contextmanager
    def id_check(self) -> Iterator[IdCheck]:
        with self._retriever() as retriever:
            yield IdCheck(retriever.graph)

    def meanings(self, corrections: Sequence[Correction]) -> list[Meaning]:
        """As in a corrections file, an id has to be the graph's own."""
        if not corrections:
            return []
        with self.id_check() as id_check:
            id_check.require({each.id: f'"{each.value}" cannot be' for each in corrections})
            return id_check.meanings(corrections)
