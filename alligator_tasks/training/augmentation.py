"""Varies the training graph and tables, so that the models do not lean on one graph's peculiarities."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import STATEMENT, Entity, Kind, Statements
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.training.gold import GoldTable

_INVENTED = 1 << 40  # An invented namesake's key is its donor's plus a multiple of this.


@dataclass(frozen=True)
class Variation:
    """Each is a probability."""

    statements: float = 0.0  # That a statement is dropped.
    bare: float = 0.0  # That an entity loses all its statements.
    blank: float = 0.0  # That it loses its types and description as well.
    descriptions: float = 0.0
    popularity: float = 0.0
    absent: float = 0.0  # That an entity is not in the graph.
    namesakes: float = 0.0  # That a known name gets invented namesakes.

    @classmethod
    def draw(cls, rng: random.Random, dense: bool = False) -> "Variation":
        def sometimes(chance: float, *levels: float) -> float:
            return rng.choice(levels) if rng.random() < chance else 0.0

        if dense:
            return cls(absent=sometimes(0.7, 0.05, 0.2, 0.5))
        return cls(
            statements=sometimes(0.4, 0.2, 0.5),
            bare=sometimes(0.3, 0.2, 0.5),
            blank=sometimes(0.3, 0.1, 0.3),
            descriptions=sometimes(0.4, 0.3, 1.0),
            popularity=sometimes(0.4, 0.3, 1.0),
            absent=sometimes(0.5, 0.05, 0.2),
            namesakes=sometimes(0.3, 0.2, 0.7),
        )


class VariedGraph(Graph):
    """A graph with parts missing and namesakes added. What befalls an entity is fixed by the seed."""

    def __init__(self, graph: Graph, variation: Variation, seed: int) -> None:
        self._graph, self._variation, self._seed = graph, variation, seed
        self._blank: set[int] = set()
        self.location, self.identity, self.remote = graph.location, graph.identity, graph.remote
        self.paced, self.profile, self.values = graph.paced, graph.profile, graph.values

    def _chance(self, key: int, salt: int) -> float:
        return hash((key, salt, self._seed, key)) % 1009 / 1009

    def _is_present(self, entity: Entity) -> bool:
        return self._chance(entity.key, 0) >= self._variation.absent * _obscurity(entity)

    def _varied(self, entity: Entity) -> Entity:
        if self._chance(entity.key, 3) < self._variation.blank * _obscurity(entity):
            self._blank.add(entity.key)
            return msgspec.structs.replace(entity, description="", types=(), popularity=0.0, longer_names=())
        if self._chance(entity.key, 1) < self._variation.descriptions:
            entity = msgspec.structs.replace(entity, description="")
        if self._chance(entity.key, 2) < self._variation.popularity:
            entity = msgspec.structs.replace(entity, popularity=0.0)
        return entity

    def _namesakes(self, search: Search, hits: list[Entity], donors: list[Entity]) -> list[Entity]:
        """Other entities under the name of a real hit: half from this search, half from any."""
        rng = random.Random(f"{self._seed} {search.text}")
        real = next((hit for hit in hits if fold(hit.name) == fold(search.text)), None)
        if not real or rng.random() >= self._variation.namesakes:
            return []
        chosen = [rng.choice(rng.choice((hits, donors))) for _ in range(rng.choice((1, 1, 1, 2, 2, 4, 9, 25)))]
        return [
            Entity("", donor.key + _INVENTED * rng.randrange(1, 1 << 20), real.name, real.label, *_card(donor, rng))
            for donor in chosen
            if donor.key != real.key and donor.key < _INVENTED
        ]

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        found = [list(filter(self._is_present, hits)) for hits in self._graph.search(searches)]
        donors = [hit for hits in found for hit in hits]
        return [
            [self._varied(hit) for hit in self._namesakes(search, hits, donors) + hits]
            for search, hits in zip(searches, found, strict=True)
        ]

    def _thinned(self, keys: Sequence[int], found: dict[int, Statements]) -> dict[int, Statements]:
        rng, thinned = np.random.default_rng(self._seed), {}
        for key in sorted(keys):
            if _donor(key) in found and key not in self._blank and self._chance(key, 4) >= self._variation.bare:
                records, texts = np.frombuffer(found[_donor(key)][0], STATEMENT), found[_donor(key)][1]
                # Texts stay, since they are paired with their statements by order.
                kept = (rng.random(len(records)) >= self._variation.statements) | (records["kind"] == Kind.TEXT)
                thinned[key] = records[kept].tobytes(), texts
        return thinned

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        """Types and regions go by their labels alone, and so are never missing."""
        found = self._graph.entities(keys)
        return {key: self._varied(e) for key, e in found.items() if self._is_present(e) or not e.types}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self._thinned(keys, self._graph.objects(list(set(map(_donor, keys)))))

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return self._thinned(keys, self._graph.literals(list(set(map(_donor, keys)))))

    def close(self) -> None:
        """The graph beneath is its opener's to close."""


def _obscurity(entity: Entity) -> float:
    """Famous entities are seldom missing from a graph, or empty in it."""
    return 0.1 if entity.popularity > 0.05 else 1.0


def _donor(key: int) -> int:
    return key % _INVENTED if _INVENTED <= key < _INVENTED << 20 else key


def _card(donor: Entity, rng: random.Random) -> tuple[str, tuple[int, ...], float]:
    # Most namesakes are obscure.
    return donor.description, donor.types, donor.popularity * rng.random() ** 2


def _cut(table: GoldTable, rows: Sequence[int], columns: Sequence[int]) -> GoldTable:
    return replace(
        table,
        header=[table.header[column] for column in columns],
        types={},
        reading=table.reading if len(columns) == len(table.header) else (),
        rows=[[table.rows[row][column] for column in columns] for row in rows],
        entity_columns=[place for place, column in enumerate(columns) if column in table.entity_columns],
        answers={
            (i, j): table.answers[row, column]
            for i, row in enumerate(rows)
            for j, column in enumerate(columns)
            if (row, column) in table.answers
        },
    )


def with_bookkeeping(table: GoldTable, rng: random.Random) -> GoldTable:
    """With columns that say nothing of its entities."""
    columns: dict[str, Callable[[int], str]] = {
        "row": lambda number: str(number + 1),
        "total": lambda _: str(rng.randint(1, 3000)),
        "price": lambda _: f"{rng.uniform(1, 500):.2f}",
        "invoice": lambda _: f"INV-{rng.randint(100, 99999)}",
        "entered": lambda _: f"{rng.randint(2015, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    }
    chosen = rng.sample(list(columns), rng.randint(1, 4))
    rows = [[*row, *(columns[each](number) for each in chosen)] for number, row in enumerate(table.rows)]
    return replace(table, header=[*table.header, *chosen], rows=rows)


def varied_tables(table: GoldTable, rng: random.Random) -> list[GoldTable]:
    """The table as it is, or with other columns, or without its headers, or in pieces as small as one row."""
    table = with_bookkeeping(table, rng) if rng.random() < 0.2 and not table.reading else table
    rows, columns = list(range(len(table.rows))), list(range(len(table.header)))
    if rng.random() < 0.3:
        kept = rng.choice(table.entity_columns)
        columns = [column for column in columns if column == kept or rng.random() < 0.5]
    if rng.random() < 0.25 and not table.entity_list:
        table = replace(table, header=[f"col{column}" for column in range(len(table.header))])
    size = rng.choice((1, 3, 10)) if rng.random() < 0.25 else max(len(rows), 1)
    rng.shuffle(rows)
    return [_cut(table, rows[start : start + size], columns) for start in range(0, min(len(rows), 20 * size), size)]
