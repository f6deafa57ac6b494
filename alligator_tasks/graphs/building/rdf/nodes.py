"""All the triples of a build in a scratch database, by subject, whatever order they came in."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import msgspec

from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Census, Fact, Node, Triples, node_key

PART_DEPTH = 2  # As from a shop to its place to that place's address, or from an item to a statement to its value.
_CHUNK = 1000  # Subjects.
_decode = msgspec.msgpack.Decoder(Node).decode


def load_nodes(path: Path, pieces: Iterable[Triples]) -> Census:
    census = Census()
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("pragma journal_mode=off; pragma synchronous=off; create table nodes (key, is_part, node)")
        for piece in pieces:
            db.executemany("insert into nodes values (?,?,?)", piece.nodes)
            census.add(piece.census)
        db.execute("create index by_key on nodes (key, is_part)")
        db.commit()
    return census


def joined(packed: Iterable[bytes]) -> Node:
    """One subject's facts, each once, in an order that does not depend on the sources'."""
    nodes = list(map(_decode, packed))
    return min(subject for subject, _ in nodes), sorted({fact for _, facts in nodes for fact in facts})


class Nodes:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
        self.parts: dict[str, list[Fact]] = {}  # These two are filled by `look_up`.
        self.described: set[str] = set()  # The IRIs that are subjects, and no parts.

    def chunks(self) -> Iterator[list[list[bytes]]]:
        """Of the subjects that are no parts, each as its packed nodes."""
        chunk = []
        for _, rows in groupby(self._db.execute("select * from nodes order by key"), itemgetter(0)):
            _, are_parts, packed = zip(*rows, strict=True)
            if not any(are_parts):
                chunk.append(list(packed))
            if len(chunk) == _CHUNK:
                yield chunk
                chunk = []
        yield chunk

    def _query(self, query: str, keys: Collection[int]) -> sqlite3.Cursor:
        return self._db.execute(query, [msgspec.json.encode(sorted(keys)).decode()])

    def facts_of(self, subjects: Iterable[str]) -> dict[str, list[Fact]]:
        named, found = {node_key(each): each for each in subjects}, defaultdict(list)
        for key, node in self._query(
            "select key, node from nodes where key in (select value from json_each(?))", named
        ):
            found[named[key]].append(node)
        return {subject: joined(packed)[1] for subject, packed in found.items()}

    def look_up(self, facts: Iterable[list[Fact]]) -> None:
        """Finds out what the objects of these facts are."""
        query = "select value, (select max(is_part) from nodes where nodes.key = value) from json_each(?)"
        for _ in range(PART_DEPTH + 1):
            keys = {each: node_key(each) for each in {f[1] for own in facts for f in own if f[2] in (IRI, BLANK)}}
            is_part = dict(self._query(query, keys.values()))
            self.described.update(each for each, key in keys.items() if is_part[key] == 0)
            parts = self.facts_of(each for each, key in keys.items() if is_part[key] and each not in self.parts)
            self.parts |= parts
            facts = parts.values()

    def close(self) -> None:
        self._db.close()
