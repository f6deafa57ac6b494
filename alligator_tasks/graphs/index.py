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
from alligator_tasks.linking.folding import CHUNK, chunks, compact, fold

_MAPPED_BYTES = 256 << 20
_MOST_WORDS = 12
_LONGEST_FUZZY = 60
_SHIFTS = (0, -1, 1, -2, 2)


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
            self._db.execute(f"pragma mmap_size={_MAPPED_BYTES}")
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
        """Names an edit away, and names that share words or pieces."""

        def near(edits: int) -> list[tuple[Any, Any]]:
            return self._find(Query.fuzzy_term_query(self._schema, "whole", whole, edits), search)

        hits = near(1) if 2 < len(whole) <= _LONGEST_FUZZY else []
        # Two edits cost six times as much as one, so they are for names too short to keep a piece whole.
        if not hits and 5 < len(whole) < 3 * CHUNK and not any(self._searcher.doc_freq("words", w) for w in words):
            hits = near(2)
        shared = [self._word(word) for word in words] if len(words) > 1 else []
        if shared:
            hits += self._searcher.search(_any(shared), search.limit // 2 + 1, count=False).hits
        pieces = [Query.term_query(self._schema, "whole", piece, "basic") for piece in chunks(whole, _SHIFTS)]
        return hits + self._searcher.search(_any(pieces), search.limit, count=False).hits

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

    def sample(self, size: int) -> list[Entity]:
        """About that many entities, the same each time."""
        step = max(self.manifest.entities // size, 1)
        with self._lock:
            rows = self._db.execute("select key, card from entities where key > 0 and key % ? = 0", (step,))
            return [_entity(key, card, 0) for key, packed in rows if (card := unpack_card(packed)).searchable]

    def names(self, keys: Sequence[int]) -> dict[int, list[str]]:
        """Each entity's label, then its aliases."""
        return {key: unpack_card(card).names for key, card in self._select("card", keys)}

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
