"""What a reviewer asks of the graph: a search, the entities behind ids, and the links of a row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import NamedTuple

from alligator_tasks.candidates.retriever import Retriever, open_retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.corrections.meaning import IdCheck, name_of
from alligator_tasks.errors import ConflictError
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.graphs.registry import source_of
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.entities import Entity, is_wikibase_id
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import GRAPH_IDS, Rows, Table
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import may_be_identifiers
from alligator_tasks.linking.text.mentions import entity_id_in
from alligator_tasks.scoring.linker import Linker
from alligator_tasks.settings import Settings
from alligator_tasks.store.corrections import Meaning
from alligator_tasks.store.store import Store

_LEAST_HELD = 0.25  # Of a column's codes. Fewer may be under a property by chance.


class Found(NamedTuple):
    entity: Entity
    types: dict[int, tuple[str, str]]  # The id and label of each.


def _with_types(retriever: Retriever, entities: list[Entity]) -> list[Found]:
    names = retriever.names(key for entity in entities for key in entity.types)
    return [Found(entity, {key: names[key] for key in entity.types}) for entity in entities]


def _by_id(graph: Graph, text: str) -> list[Entity]:
    """As it is typed or else, since ids are often typed carelessly, in the other case."""
    spellings = list(dict.fromkeys(entity_id_in(each) or each for each in (text, text.upper(), text.lower())))
    found = IdCheck(graph).entities(spellings)
    return [found[each] for each in spellings if each in found][:1]


def _by_name(retriever: Retriever, text: str) -> list[Entity]:
    """Those that have it for their label, then for an alias or an identifier, then those with a similar name."""
    (shortlist,) = retriever.lookup.shortlists([Request(text)])
    (holders,) = retriever.identifiers.holders([text]) if may_be_identifiers([text]) else [[]]
    # One with neither a type nor a description gives a person nothing to choose it by.
    namesakes = sorted(
        shortlist.namesakes, key=lambda e: (fold(name_of(e)) != fold(text), not (e.types or e.description))
    )
    # Q1234567 is nothing like Q1234568, though an Audi Q5 is called that.
    similar = () if is_wikibase_id(text.upper()) else shortlist.hits
    return [*namesakes, *(each.entity for each in holders), *(hit.entity for hit in similar)]


def _is_plainly_an_id(graph: Graph, text: str) -> bool:
    return graph.profile.wikibase_ids and any(entity_id_in(each, expected=False) for each in (text, text.upper()))


def find_entities(retriever: Retriever, text: str) -> list[Entity]:
    """By id, by an identifier such as an airport's code, or by name, allowing for typos."""
    text, graph = text.strip(), retriever.graph
    named = [] if _is_plainly_an_id(graph, text) else _by_name(retriever, text)
    return list({each.id: each for each in (*_by_id(graph, text), *named)}.values())


class EntitySearch:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store

    def retriever(self) -> AbstractContextManager[Retriever]:
        """Opened for each question, so that a rebuilt index is seen at once."""
        if not self._settings.graph:
            raise ConflictError("This server has no graph of its own, and no other is chosen for the table")
        return open_retriever(self._settings.graph, self._settings, self._store)

    @property
    def is_paced(self) -> bool:
        return bool(self._settings.graph and source_of(self._settings.graph).paced)

    def identity(self) -> str:
        with self.retriever() as retriever:
            return retriever.graph.identity

    def identity_if_any(self) -> str | None:
        return self.identity() if self._settings.graph else None

    def search(self, text: str, limit: int) -> list[Found]:
        with self.retriever() as retriever:
            return _with_types(retriever, find_entities(retriever, text)[:limit])

    @cached_property
    def _linker(self) -> Linker:
        return Linker.of(self._settings)

    def link(self, table: Table, rows: Rows) -> Links:
        """A few rows by themselves, with nothing stored."""
        with self.retriever() as retriever:
            return self._linker.link(retriever, [(table, rows)])[0]

    def how_identified(self, codes: Sequence[str]) -> dict[str, str]:
        """What a role says of such identifiers: that they are the graph's ids, their property, or else nothing."""
        with self.retriever() as retriever:
            holders = retriever.identifiers.holders(codes)
            held = Counter(prop for own in holders for prop in dict.fromkeys(each.property for each in own))
            prop, count = max(held.items(), key=lambda item: item[1], default=(0, 0))
            if len(IdCheck(retriever.graph).entities(codes)) > max(count, len(codes) / 2):
                return {"codes": GRAPH_IDS}
            return {"property": retriever.names([prop])[prop][0]} if count >= max(len(codes) * _LEAST_HELD, 1) else {}

    def entities(self, ids: Iterable[str]) -> dict[str, Found]:
        """Those that the graph has."""
        with self.retriever() as retriever:
            found = IdCheck(retriever.graph).entities(ids)
            return dict(zip(found, _with_types(retriever, list(found.values())), strict=True))

    @contextmanager
    def id_check(self) -> Iterator[IdCheck]:
        with self.retriever() as retriever:
            yield IdCheck(retriever.graph)

    def meanings(self, corrections: Sequence[Correction]) -> list[Meaning]:
        """As in a corrections file, an id has to be the graph's own."""
        if not corrections:
            return []
        with self.id_check() as id_check:
            id_check.require({each.id: f'"{each.value}" cannot be' for each in corrections})
            return id_check.meanings(corrections)
