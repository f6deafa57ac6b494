"""A graph's types and properties, for a client that offers them to its user."""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from alligator_tasks.candidates.terms import classes_among, property_of, type_ids
from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.entities import STATEMENT, Entity, key_of, wikibase_id
from alligator_tasks.linking.text.folding import fold

Term = tuple[str, str]  # An id and its label.
_SAMPLED_ENTITIES, _SAMPLED_MEMBERS, _SEEN_ENTITIES = 5000, 200, 100
_MOST_TERMS = 1000
_HITS = 50


def terms_of(graph: Graph, keys: Sequence[int]) -> list[Term]:
    """In their order. One without a label goes by its id."""
    found = graph.entities(keys)
    named = ((found[key].id, found[key].label) if key in found else (wikibase_id(key), "") for key in keys)
    return [(each, label or each) for each, label in named if each]


def properties_by_use(graph: Graph, keys: Sequence[int]) -> list[int]:
    """Of those entities, the commonest first."""
    counts = Counter(
        prop
        for statements in graph.statements(keys)
        for packed, _ in statements.values()
        for prop in dict.fromkeys(np.frombuffer(packed, STATEMENT)["property"].tolist())
    )
    return [prop for prop, _ in counts.most_common()]


def completing(prefix: str, terms: Iterable[Term]) -> list[Term]:
    """Those with that id or label, then those whose label begins so, then those with a word that does."""
    typed = fold(prefix)

    def fit(term: Term) -> int:
        entity_id, label = map(fold, term)
        fits = (typed in (entity_id, label), label.startswith(typed), f" {typed}" in label, True)
        return fits.index(True)

    fits = {term: fit(term) for term in terms}
    return sorted((term for term in fits if fits[term] < 3), key=fits.__getitem__)


class Vocabulary:
    """Of one build of a graph. A remote graph cannot list its terms, so they are learnt from the entities that it
    has lately given as answers. OpenRefine reconciles a few rows before it asks for any."""

    def __init__(self, graph: Graph) -> None:
        self.identity, self._lock = graph.identity, threading.Lock()
        self._sample = graph.sample(_SAMPLED_ENTITIES) if isinstance(graph, LocalIndex) else []
        self._seen: deque[Entity] = deque(maxlen=_SEEN_ENTITIES)
        self._types: dict[str, list[str]] = {}
        self._properties: dict[str, Term] = {}
        self._listed_types: list[Term] | None = None
        self._listed_properties: list[Term] | None = None

    def see(self, entities: Iterable[Entity]) -> None:
        with self._lock:
            self._seen.extend(entities)

    def _entities(self) -> list[Entity]:
        with self._lock:
            return self._sample or list(self._seen)

    def type_ids(self, graph: Graph, name: str) -> list[str]:
        if name not in self._types:
            self._types[name] = type_ids(graph, name, "type")
        return self._types[name]

    def property(self, graph: Graph, name: str) -> Term:
        """One that the graph lacks has no id. Its value may still agree with a description or another property."""
        with suppress(SettingsError):
            if name not in self._properties:
                self._properties[name] = property_of(graph, name)
        return self._properties.get(name, ("", name))

    def common_types(self, graph: Graph, limit: int = _MOST_TERMS) -> list[Term]:
        counts = Counter(key for entity in self._entities() for key in entity.types)
        return terms_of(graph, [key for key, _ in counts.most_common(limit)])

    def _all_types(self, graph: Graph) -> list[Term]:
        if not graph.values:
            return self.common_types(graph)
        if self._listed_types is None:
            self._listed_types = [*self.common_types(graph), *terms_of(graph, graph.types())]
        return self._listed_types

    def types(self, graph: Graph, prefix: str) -> list[Term]:
        exact: list[str] = []
        with suppress(SettingsError):
            exact = type_ids(graph, prefix) if prefix.strip() else []
        hits = graph.search([Search(prefix, _HITS)])[0] if prefix.strip() else []
        found = terms_of(graph, [*map(key_of, exact), *(each.key for each in classes_among(graph, hits))])
        return list(dict.fromkeys([*completing(prefix, [*self._all_types(graph), *found]), *found[: len(exact)]]))

    def _all_properties(self, graph: Graph) -> list[Term]:
        if self._listed_properties is not None:
            return self._listed_properties
        used = properties_by_use(graph, [each.key for each in self._entities()])
        if not graph.values:
            return terms_of(graph, used[:_MOST_TERMS])
        self._listed_properties = terms_of(graph, list(dict.fromkeys([*used, *graph.values.properties()])))
        return self._listed_properties

    def properties(self, graph: Graph, prefix: str) -> list[Term]:
        key = key_of(prefix.strip().upper())
        by_id = (
            [(each.id, each.label) for each in graph.entities([key]).values()] if key < 0 and not graph.values else []
        )
        return completing(prefix, [*self._all_properties(graph), *by_id])

    def proposals(self, graph: Graph, type_id: str, limit: int) -> list[Term]:
        """The properties that entities of the type most often have."""
        key, members = key_of(type_id), self._entities()
        if type_id and graph.values:
            (holders,) = graph.values.holders(ints([key]), 1 << 40)
            members = [*graph.entities(holders[:: len(holders) // _SAMPLED_MEMBERS + 1]).values(), *members]
        typed = [each for each in members if key in each.types]
        return terms_of(graph, properties_by_use(graph, [each.key for each in typed or members])[:limit])
