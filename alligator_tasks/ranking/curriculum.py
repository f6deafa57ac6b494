"""Everything that the networks learn from: gold tables as they are and varied, and tables that are made up."""

import logging
import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.cached import CachedGraph
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.ranking.augmentation import Variation, VariedGraph, varied_tables
from alligator_tasks.ranking.examples import Example, batches, example
from alligator_tasks.ranking.generation import TableMaker
from alligator_tasks.ranking.gold import GoldTable
from alligator_tasks.ranking.made_lists import made_lists
from alligator_tasks.retrieval.retriever import Retriever

log = logging.getLogger(__name__)
_VARIED_PASSES = 3
_GENERATED_WEIGHT = 0.6  # Of all generated tables, against all real ones.
_LISTED_SHARE = 0.4  # Of the generated cells.
_WITHOUT_ENRICHMENT = 0.1


class _MemoryCache:
    def __init__(self) -> None:
        self._values: dict[tuple[str, bytes], bytes] = {}

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        return {key: self._values[name, key] for key in keys if (name, key) in self._values}

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        self._values.update({(name, key): value for key, value in values.items()})


def remembering(graph: Graph) -> Graph:
    return CachedGraph(graph, _MemoryCache()) if graph.remote else graph


@contextmanager
def indexed(entity_list: Path) -> Iterator[LocalIndex]:
    with tempfile.TemporaryDirectory() as folder:
        build_index([entity_list], Path(folder))
        with closing(LocalIndex(Path(folder))) as index:
            yield index


def _varied(tables: Sequence[GoldTable], graphs: Sequence[Graph], limit: int, rng: random.Random) -> Iterator[Example]:
    varied = [each for table in rng.sample(list(tables), len(tables)) for each in varied_tables(table, rng)]
    for batch in batches([replace(table, weight=table.weight / 2) for table in varied]):
        graph = rng.choice(graphs)
        source = VariedGraph(graph, Variation.draw(rng, graph.profile.is_list), rng.randrange(1 << 30))
        yield example(batch, Retriever(source, limit, enrichment=rng.random() >= _WITHOUT_ENRICHMENT))


def _examples(
    tables: Sequence[GoldTable], graphs: Sequence[Graph], limit: int, rng: random.Random, passes: int
) -> Iterator[Example]:
    """Every table as it is on each graph, then `passes` times more with both varied."""
    for graph in graphs:
        retriever = Retriever(graph, limit)
        for batch in batches(tables):
            yield replace(example(batch, retriever), retriever=retriever if any(t.types for t in batch) else None)
    for _ in range(passes):
        yield from _varied(tables, graphs, limit, rng)


def gold_examples(tables: Sequence[GoldTable], graphs: Sequence[Graph], limit: int, seed: int) -> Iterator[Example]:
    rng = random.Random(seed)
    for entity_list, group in groupby(tables, lambda table: table.entity_list):
        own = list(group)
        log.info("Features: %s", own[0].name if len(own) == 1 else f"{len(own):,} tables")
        if entity_list:
            with indexed(entity_list) as index:
                yield from _examples(own, [index], limit, rng, passes=1)
        else:
            yield from _examples(own, graphs, limit, rng, _VARIED_PASSES)


def sparse_examples(maker: TableMaker, graphs: Sequence[Graph], limit: int, cells: int) -> Iterator[Example]:
    rng = maker.rng
    for batch in batches(list(maker.tables(cells)), 400):
        # These tables agree with the graph in everything, as no real one does, so much more of it goes.
        variation = replace(
            Variation.draw(rng),
            statements=rng.choice((0, 0, 0.1, 0.5)),
            bare=rng.choice((0, 0, 0.1, 0.4, 0.7)),
            blank=rng.choice((0, 0.1, 0.3)),
            absent=rng.choice((0, 0.1, 0.2, 0.5)),
        )
        graph = VariedGraph(rng.choice([maker.index, *graphs]), variation, rng.randrange(1 << 30))
        yield example(batch, Retriever(graph, limit, enrichment=rng.random() >= _WITHOUT_ENRICHMENT))


def dense_examples(maker: TableMaker, limit: int, cells: int) -> Iterator[Example]:
    with tempfile.TemporaryDirectory() as folder:
        for tables in made_lists(maker, Path(folder), cells):
            assert tables[0].entity_list
            with indexed(tables[0].entity_list) as index:
                yield example(tables, Retriever(index, limit))


def weighed(real: Sequence[Example], made: Iterable[Example]) -> list[Example]:
    made = list(made)
    real_weight, made_weight = (sum(each.weight.sum() for each in found) for found in (real, made))
    return [
        *real,
        *(replace(each, weight=each.weight * _GENERATED_WEIGHT * real_weight / made_weight) for each in made),
    ]


def generated_examples(graphs: Sequence[Graph], limit: int, seed: int, cells: int) -> Iterator[Example]:
    """Made up from the first local index, about `cells` cells in all."""
    if (index := next((graph for graph in graphs if isinstance(graph, LocalIndex)), None)) and cells:
        log.info("Features: tables and entity lists made up from the graph")
        maker, listed = TableMaker(index, random.Random(seed)), round(cells * _LISTED_SHARE)
        yield from sparse_examples(maker, graphs, limit, cells - listed)
        yield from dense_examples(maker, limit, listed)
