"""A local index, as built by `alligator index`."""

import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from alligator_tasks.errors import GraphError
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.index import layout
from alligator_tasks.graphs.index.finder import Finder
from alligator_tasks.graphs.index.layout import FINDER, Card, read_manifest, unpack_card
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import Entity, Statements, longer_names, popularity
from alligator_tasks.settings import Settings

_MAPPED_BYTES = 256 << 20
_SAMPLED_HOLDERS = 200


def _entity(key: int, card: Card, name: int) -> Entity:
    names = card.names or [""]
    longer = longer_names(names) if len(names) > 1 else ()
    return Entity(card.id, key, names[name], names[0], card.description, card.types, popularity(card.sitelinks), longer)


class LocalIndex(Finder, Graph):
    @classmethod
    def open(cls, location: str, settings: Settings) -> Graph:
        return cls(Path(location).expanduser(), settings.home_path / "indexes")

    def __init__(self, folder: Path, spare: Path | None = None) -> None:
        """An index of format 1 gets its finder now: in its own folder or, if that is read-only, under `spare`."""
        self.manifest = read_manifest(folder)
        build = (folder / self.manifest.folder).resolve()
        self.location, self.identity = str(build), self.manifest.identity
        self._lock = threading.Lock()
        try:
            uri = f"{(build / layout.ENTITIES).as_uri()}?immutable=1"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False)
            self._db.execute(f"pragma mmap_size={_MAPPED_BYTES}")
            self._db.execute("select key from entities limit 1")
            finder = build / FINDER
            if self.manifest.format == 1 and not finder.exists():
                from alligator_tasks.graphs.building.finder import upgraded

                finder = upgraded(self._db, self.manifest, build, spare)
            super().__init__(finder)
        except (OSError, ValueError, sqlite3.Error) as error:
            raise GraphError(f"The index in {folder} is damaged ({error}); build it again") from None
        self.values, self.entity_list = self, self.manifest.entity_list
        self.duplicates = report if (report := build / layout.DUPLICATES).exists() else None

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        found = self.find_names(searches)
        keys = list({key for hits in found for key, _ in hits})
        cards = {key: unpack_card(card) for key, card in self._select("card", keys)}
        hits = [[_entity(key, cards[key], name) for key, name in own] for own in found]
        return [
            [hit for hit in own if not set(search.types).isdisjoint(hit.types)] if search.types else own
            for search, own in zip(searches, hits, strict=True)
        ]

    def sample(self, size: int) -> list[Entity]:
        return list(self.entities(self.keys[:: max(len(self.keys) // size, 1)].tolist()).values())

    def names(self, keys: Sequence[int]) -> dict[int, list[str]]:
        return {key: names for key, (_, names) in self.named(keys).items()}

    def named(self, keys: Sequence[int]) -> dict[int, tuple[Entity, list[str]]]:
        cards = [(key, unpack_card(card)) for key, card in self._select("card", keys)]
        return {key: (_entity(key, card, 0), card.names) for key, card in cards}

    def _select(self, columns: str, keys: Sequence[int]) -> list[Any]:
        """Each once, in the order of the file, which a cross join keeps."""
        query = f"select entities.key, {columns} from json_each(?) cross join entities on entities.key = value"
        with self._lock:
            return self._db.execute(query, (msgspec.json.encode(sorted(set(keys))).decode(),)).fetchall()

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {key: _entity(key, unpack_card(card), 0) for key, card in self._select("card", keys)}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: (objects, "") for key, objects in self._select("objects", keys)}

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: (literals, texts) for key, literals, texts in self._select("literals, texts", keys)}

    def statements(self, keys: Sequence[int]) -> tuple[dict[int, Statements], dict[int, Statements]]:
        rows = self._select("objects, literals, texts", keys)
        return {row[0]: (row[1], "") for row in rows}, {row[0]: row[2:] for row in rows}

    def may_link(self, prop: int) -> bool:
        """As the first entities that have the property show. A statement's record begins with its property."""
        query = "select key from entities where instr(objects, ?1) or instr(literals, ?1) limit ?2"
        with self._lock:
            holders = self._db.execute(query, (prop.to_bytes(8, "little", signed=True), _SAMPLED_HOLDERS)).fetchall()
        return any(fact.id for own in facts(self, [key for (key,) in holders], [prop]).values() for fact in own)

    def close(self) -> None:
        with self._lock:
            self._db.close()
