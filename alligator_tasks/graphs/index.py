"""A local index, as built by `alligator index`."""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tantivy
from tantivy import Occur, Query

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs import index_format
from alligator_tasks.graphs.index_format import Card, read_manifest, unpack_card
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.entities import Entity, Statements, popularity
from alligator_tasks.linking.folding import compact, fold

_MOST_WORDS = 12
_LONGEST_FUZZY = 60


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def _entity(key: int, card: Card, name: int) -> Entity:
    names = card.names or [""]
    return Entity(card.id, key, names[name], names[0], card.description, card.types, popularity(card.sitelinks))


class LocalIndex:
    remote = False

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        build = (folder / self.manifest.folder).resolve()
        self.location, self.identity = str(build), self.manifest.identity
        self._lock = threading.Lock()
        try:
            index = tantivy.Index.open(str(build / index_format.NAMES))
            index.config_reader("manual")
            self._schema, self._searcher = index.schema, index.searcher()
            uri = f"{(build / index_format.ENTITIES).as_uri()}?immutable=1"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False)
            self._db.execute("select key from entities limit 1")
        except (ValueError, sqlite3.Error) as error:
            raise GraphError(f"The index in {folder} is damaged ({error}); build it again") from None

    def _word(self, word: str) -> Query:
        return Query.term_query(self._schema, "words", word, "freq")

    def _find(self, query: Query, search: Search) -> list[tuple[Any, Any]]:
        if search.types:
            types = _any(Query.term_query(self._schema, "types", key, "basic") for key in search.types)
            query = _all([query, Query.const_score_query(types, 0.0)])
        return self._searcher.search(query, search.limit, count=False, weight_by_field="weight").hits

    def _plain(self, words: list[str], whole: str, search: Search) -> list[tuple[Any, Any]]:
        """Names that are the text, then names with all its words."""
        exact = Query.const_score_query(Query.term_query(self._schema, "whole", whole, "basic"), 1000.0)
        return self._find(_any([exact, _all(map(self._word, words))]), search)

    def _fuzzy(self, words: list[str], whole: str, search: Search) -> list[tuple[Any, Any]]:
        """Names an edit away, and names that share words. Two edits cost six times as much as one, so
        they are tried only where no word can lead to the name."""

        def near(field: str, text: str, edits: int) -> Query:
            return Query.fuzzy_term_query(self._schema, field, text, edits)

        hits = self._find(near("whole", whole, 1), search) if 2 < len(whole) <= _LONGEST_FUZZY else []
        unknown = [word for word in words if not self._searcher.doc_freq("words", word)]
        if not hits and len(unknown) == len(words) and 5 < len(whole) <= _LONGEST_FUZZY:
            hits = self._find(near("whole", whole, 2), search)
        if len(words) > 1:
            misspelt = [] if hits else [word for word in unknown if 3 < len(word) <= _LONGEST_FUZZY][:2]
            guesses = [Query.boost_query(near("words", word, 1), 8.0) for word in misspelt]
            hits += self._searcher.search(_any([*map(self._word, words), *guesses]), search.limit, count=False).hits
        return hits

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        addresses, ends = [], []
        for search in searches:
            folded = fold(search.text)
            if folded:
                find = self._fuzzy if search.fuzzy else self._plain
                addresses += [address for _, address in find(folded.split()[:_MOST_WORDS], compact(folded), search)]
            ends.append(len(addresses))
        keys: list[Any] = self._searcher.fast_field_values("key", addresses)
        names: list[Any] = self._searcher.fast_field_values("name", addresses)
        cards = {key: unpack_card(card) for key, card in self._select("card", list(set(keys)))}
        hits = [_entity(key, cards[key], name) for key, name in zip(keys, names, strict=True)]
        found = [hits[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return [
            [hit for hit in each if not set(search.types).isdisjoint(hit.types)] if search.types else each
            for search, each in zip(searches, found, strict=True)
        ]

    def _select(self, columns: str, keys: Sequence[int]) -> list[Any]:
        query = f"select key, {columns} from entities where key in (select value from json_each(?))"
        with self._lock:
            return self._db.execute(query, (msgspec.json.encode(keys).decode(),)).fetchall()

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {key: _entity(key, unpack_card(card), 0) for key, card in self._select("card", keys)}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: (objects, "") for key, objects in self._select("objects", keys)}

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: (literals, texts) for key, literals, texts in self._select("literals, texts", keys)}

    def close(self) -> None:
        with self._lock:
            self._db.close()
