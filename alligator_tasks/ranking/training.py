"""Trains the ranker, then the reranker on what that ranker makes of the same tables."""

import logging
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.cached import CachedGraph
from alligator_tasks.graphs.index import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.column_features import Frequencies, column_features
from alligator_tasks.linking.frequencies import count_votes
from alligator_tasks.ranking import network, scoring
from alligator_tasks.ranking.augmentation import Variation, VariedGraph, varied_tables
from alligator_tasks.ranking.generation import TableMaker
from alligator_tasks.ranking.gold import Example, GoldTable, batches, example
from alligator_tasks.ranking.model import Model, load_keras
from alligator_tasks.ranking.network import Lessons, Recipe
from alligator_tasks.retrieval.retriever import Retriever

log = logging.getLogger(__name__)
_VARIED_PASSES = 4
_GENERATED_WEIGHT = 0.5  # Of all generated tables, against all real ones.
_WITHOUT_ENRICHMENT = 0.12
_ADAPTING = Recipe(learning_rate=2e-4, weight_decay=0.0)
# Unbounded counts, which the networks get in bounded forms under other names.
_UNUSED = frozenset({"ntoken_mention", "ntoken_entity", "length_mention", "length_entity"})


class _MemoryCache:
    def __init__(self) -> None:
        self._values: dict[tuple[str, bytes], bytes] = {}

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        return {key: self._values[name, key] for key in keys if (name, key) in self._values}

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        self._values.update({(name, key): value for key, value in values.items()})


def examples(
    tables: Sequence[GoldTable], graphs: Sequence[Graph], limit: int, seed: int, passes: int
) -> Iterator[Example]:
    """Every table as it is on each graph, then `passes` times more with both varied."""
    graphs = [CachedGraph(graph, _MemoryCache()) for graph in graphs]
    for graph in graphs:
        retriever = Retriever(graph, limit)
        yield from (example(batch, retriever) for batch in batches(tables))
    rng = random.Random(seed)
    for done in range(passes):
        log.info("Features: varied pass %d of %d", done + 1, passes)
        varied = [each for table in rng.sample(list(tables), len(tables)) for each in varied_tables(table, rng)]
        for batch in batches([replace(table, weight=table.weight / 2) for table in varied]):
            source = VariedGraph(rng.choice(graphs), Variation.draw(rng), rng.randrange(1 << 30))
            yield example(batch, Retriever(source, limit, enrichment=rng.random() >= _WITHOUT_ENRICHMENT))


def generated_examples(graphs: Sequence[Graph], limit: int, seed: int, cells: int) -> Iterator[Example]:
    """Tables made up from the first local index, about `cells` cells in all."""
    index = next((graph for graph in graphs if isinstance(graph, LocalIndex)), None)
    if not index or not cells:
        return
    log.info("Features: tables generated from the graph")
    rng = random.Random(seed)
    tables = list(TableMaker(index, rng).tables(cells))
    for batch in batches(tables, 400):
        # These tables agree with the graph in everything, as no real one does, so much more of it goes.
        variation = replace(
            Variation.draw(rng),
            statements=rng.choice((0, 0, 0.1, 0.5)),
            bare=rng.choice((0, 0.1, 0.4, 0.7)),
            blank=rng.choice((0, 0.1, 0.3)),
            absent=rng.choice((0, 0.1, 0.2, 0.5)),
        )
        graph = VariedGraph(rng.choice([index, *graphs]), variation, rng.randrange(1 << 30))
        yield example(batch, Retriever(graph, limit, enrichment=rng.random() >= _WITHOUT_ENRICHMENT))


def all_examples(
    tables: Sequence[GoldTable], graphs: Sequence[Graph], limit: int, seed: int, generated_cells: int
) -> list[Example]:
    real = list(examples(tables, graphs, limit, seed, _VARIED_PASSES))
    made = list(generated_examples(graphs, limit, seed, generated_cells))
    real_weight, made_weight = (sum(each.weight.sum() for each in found) for found in (real, made))
    return real + [replace(each, weight=each.weight * _GENERATED_WEIGHT * real_weight / made_weight) for each in made]


def lessons(found: Iterable[Example], names: Sequence[str], features: Callable[[Example], scoring.Feature]) -> Lessons:
    parts = []
    for each in found:
        pair_cell, feature = each.candidates.pair_cell, features(each)
        sizes = np.bincount(pair_cell, minlength=len(each.weight))
        taught = (each.weight > 0) & (sizes > 0)
        pairs = taught[pair_cell]
        matrix = np.stack([np.broadcast_to(feature(name), len(pairs))[pairs].astype(np.float16) for name in names], 1)
        parts.append((matrix, each.right[pairs], sizes[taught], each.weight[taught]))
    return Lessons(*map(np.concatenate, zip(*parts, strict=True)))


def second_pass(ranker: Model, each: Example) -> dict[str, np.ndarray]:
    scores = scoring.rank(ranker, each.candidates)
    return column_features(each.candidates, scores, Frequencies(count_votes(each.candidates, scores)))


def train(
    found: Sequence[Example],
    output: Path,
    seed: int,
    start: tuple[Model, Model] | None = None,
    without: Collection[str] = (),
    recipe: Recipe = Recipe(),  # noqa: B008
) -> None:
    """With `start`, adapts those models. `without` lists prefixes of features to leave out."""
    if not any(each.right.any() for each in found):
        raise InputError("No answer was found among the candidates; do the ids belong to this graph?")

    def fit(stage: int, names: list[str], features: Callable[[Example], scoring.Feature]) -> Model:
        path = output / ("ranker.h5", "reranker.h5")[stage]
        names = [name for name in names if name not in _UNUSED and not name.startswith(tuple(without))]
        names = start[stage].features if start else names
        taught = lessons(found, names, features)
        log.info("Fitting %s on %s cells, %d features", path.name, f"{len(taught.sizes):,}", len(names))
        begun = load_keras(start[stage].path) if start else None
        network.save(network.fit(taught, _ADAPTING if start else recipe, seed, begun), names, path)
        return Model(path)

    names = [*found[0].candidates.hit_features, *found[0].candidates.pair_features]
    ranker = fit(0, names, lambda each: scoring.first_pass(each.candidates))
    names += second_pass(ranker, found[0])
    fit(1, names, lambda each: scoring.second_pass(second_pass(ranker, each), each.candidates))
