"""What the service answers, apart from HTTP."""

import datetime
import functools
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from alligator_tasks import __version__
from alligator_tasks.candidates.retriever import Retriever, open_retriever
from alligator_tasks.candidates.synonyms import read_synonyms
from alligator_tasks.candidates.terms import property_of
from alligator_tasks.errors import ConflictError
from alligator_tasks.graphs.facts import Fact, facts
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import Entity, Kind, key_of
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.output.formats.rdf import spaces_of
from alligator_tasks.reconciliation import preview, replies
from alligator_tasks.reconciliation.matching import Matcher
from alligator_tasks.reconciliation.messages import MOST_QUERIES, Extension, ExtensionSettings, Query
from alligator_tasks.reconciliation.replies import Reply, named
from alligator_tasks.reconciliation.vocabulary import Vocabulary
from alligator_tasks.review.entity_search import find_entities
from alligator_tasks.scoring.linker import Linker
from alligator_tasks.settings import NO_GRAPH, Settings
from alligator_tasks.store.store import Store
from alligator_tasks.tables.locations import to_path

# OpenRefine reads an `int` into 32 bits, so a larger one goes as a `float`.
# What would not come back digit for digit is sent as text.
_INTEGER = re.compile(r"-?[0-9]{1,9}")
_DECIMAL = re.compile(r"(?=.{1,15}\Z)-?[0-9]+(?:\.[0-9]+)?")
SETTINGS = [
    {
        "name": "limit",
        "label": "Limit",
        "type": "number",
        "default": 0,
        "help_text": "The most values for one entity; 0 gives all. OpenRefine adds a row for each further value.",
    },
    {
        "name": "content",
        "label": "Entities as",
        "type": "select",
        "default": "literal",
        "help_text": "An id as text can be joined on.",
        "choices": [{"value": "literal", "name": "Reconciled names"}, {"value": "id", "name": "Ids"}],
    },
]
_DEFAULT_TYPES, _PROPOSALS = 10, 50
_PAGE = 20  # Of suggestions.
_FUZZY_HITS = 50
_BATCH = 10  # Queries that a client is asked to send to a remote graph at once, so that its request does not time out.


def _value(fact: Fact, settings: ExtensionSettings) -> dict[str, Any]:
    text = str(fact)
    if fact.id:
        return {"str": fact.id} if settings.content == "id" else {"id": fact.id, "name": text}
    if fact.kind == Kind.NUMBER and _INTEGER.fullmatch(text):
        return {"int": int(text)}
    if fact.kind == Kind.NUMBER and _DECIMAL.fullmatch(text):
        return {"float": float(text)}
    if fact.kind == Kind.DATE:
        with suppress(ValueError):  # A year alone stays text, since a date would claim a day.
            return {"date": f"{datetime.datetime.strptime(text, '%Y-%m-%d').isoformat()}Z"}
    return {"str": text}


def extend(graph: Graph, asked: Extension) -> Reply:
    """Under the ids that the client gave, which for a property may be its label."""
    terms = {each.id: property_of(graph, each.id, "extend") for each in asked.properties}
    keys = {name: key_of(prop) for name, (prop, _) in terms.items()}
    found = facts(graph, set(map(key_of, asked.ids)), set(keys.values()))

    def values(entity_id: str, name: str, settings: ExtensionSettings) -> list[dict[str, Any]]:
        own = found.get((key_of(entity_id), keys[name]), [])
        return [_value(fact, settings) for fact in own[: settings.limit or None]]

    wanted = [(each.id, each.read_settings()) for each in asked.properties]
    return {
        "meta": [named((name, terms[name][1])) for name, _ in wanted],
        "rows": {each: {name: values(each, name, settings) for name, settings in wanted} for each in asked.ids},
    }


class Reconciler:
    """The store serves only as a remote graph's cache."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._vocabulary: Vocabulary | None = None

    @functools.cached_property
    def _linker(self) -> Linker:
        return Linker.of(self._settings)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Retriever, Vocabulary]]:
        """For each request, so that a rebuilt index or an edited list is seen at once."""
        if not self._settings.graph:
            raise ConflictError(NO_GRAPH)
        synonyms = read_synonyms(to_path(self._settings.synonyms, {}) if self._settings.synonyms else None)
        with open_retriever(self._settings.graph, self._settings, self._store, synonyms) as retriever:
            vocabulary = self._vocabulary
            if not vocabulary or vocabulary.identity != retriever.graph.identity:
                vocabulary = self._vocabulary = Vocabulary(retriever.graph)
            yield retriever, vocabulary

    def _name(self, graph: Graph) -> str:
        """Without the folders of a path, which are the operator's business."""
        named = graph.file.name if graph.file else (self._settings.graph or "").rstrip("/").rpartition("/")[2]
        return f"Alligator ({named.rpartition('@')[2] if graph.remote else named})"

    def manifest(self, url: str) -> Reply:
        """`url` is that of the service, as the client reaches it."""
        with self._opened() as (retriever, vocabulary):
            graph, types = retriever.graph, vocabulary.common_types(retriever.graph, _DEFAULT_TYPES)
        entities, properties = spaces_of(self._settings, graph.profile.wikibase_ids)
        own_page = f"{url}/entity?id={{{{id}}}}"
        preview_page = f"{url}/preview?id={{{{id}}}}{preview.END}"
        has_site = graph.profile.wikibase_ids and not (graph.profile.is_list or self._settings.rdf_base)
        return {
            "versions": ["0.2"],
            "name": self._name(graph),
            "serviceVersion": __version__,
            "identifierSpace": entities,
            "schemaSpace": properties,
            "defaultTypes": replies.types_of(types),
            "batchSize": _BATCH if graph.paced else MOST_QUERIES,
            "view": {"url": f"{entities}{{{{id}}}}" if has_site else own_page},
            "preview": {"url": preview_page, "width": preview.WIDTH, "height": preview.HEIGHT},
            "suggest": {
                kind: {"service_url": url, "service_path": f"/suggest/{kind}"}
                for kind in ("entity", "type", "property")
            },
            "extend": {
                "propose_properties": {"service_url": url, "service_path": "/properties"},
                "property_settings": SETTINGS,
            },
        }

    def reconcile(self, queries: Mapping[str, Query]) -> Reply:
        usual = self._settings.max_candidates_in_result or None
        with self._opened() as (retriever, vocabulary):
            found = Matcher(retriever, vocabulary, self._linker)(list(queries.values()))
            found = [own[: int(query.limit or 0) or usual] for query, own in zip(queries.values(), found, strict=True)]
            vocabulary.see(own[0].entity for own in found if own)
            terms = retriever.names(
                key
                for own in found
                for each in own
                for key in (*each.entity.types, *(e.property for e in each.evidence))
            )
        results = ([replies.candidate(each, terms) for each in own] for own in found)
        return {name: {"result": result} for name, result in zip(queries, results, strict=True)}

    def extend(self, asked: Extension) -> Reply:
        with self._opened() as (retriever, _):
            return extend(retriever.graph, asked)

    def suggest(self, kind: str, prefix: str, cursor: int) -> Reply:
        """`kind` is entity, type or property, and `cursor` the number of suggestions to skip."""
        shown = slice(cursor, cursor + _PAGE)
        with self._opened() as (retriever, vocabulary):
            if kind == "type":
                return {"result": replies.types_of(vocabulary.types(retriever.graph, prefix))[shown]}
            if kind == "property":
                return {"result": list(map(replies.named, vocabulary.properties(retriever.graph, prefix)[shown]))}
            entities = _completions(retriever, prefix)[shown]
            terms = retriever.names(key for entity in entities for key in entity.types)
        return {"result": [replies.suggestion(entity, terms) for entity in entities]}

    def propose(self, type_id: str, limit: int | None) -> Reply:
        with self._opened() as (retriever, vocabulary):
            terms = vocabulary.proposals(retriever.graph, type_id, limit or _PROPOSALS)
        return {"type": type_id, "properties": list(map(replies.named, terms))} | ({"limit": limit} if limit else {})

    def entity_page(self, entity_id: str) -> str:
        with self._opened() as (retriever, _):
            return preview.entity_page(retriever.graph, entity_id)


def _completions(retriever: Retriever, prefix: str) -> list[Entity]:
    """What a reviewer's search finds. The last word may be unfinished, so names that begin with the text are added,
    and go before those that are merely similar."""
    if not (typed := fold(prefix)):
        return []
    found = find_entities(retriever, prefix)
    hits = [
        hit for own in retriever.graph.search([Search(prefix, _FUZZY_HITS, f) for f in (False, True)]) for hit in own
    ]
    begun = sorted(
        (hit for hit in hits if fold(hit.name).startswith(typed)),
        key=lambda hit: (hit.name != hit.label, -hit.popularity),
    )
    exact = [each for each in found if typed in (fold(each.name), fold(each.id))]
    return list({each.id: each for each in (*exact, *begun, *found)}.values())
