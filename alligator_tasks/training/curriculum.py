"""Everything that the networks learn from: gold tables as they are and varied, and tables that are made up.

It is looked up in jobs. Each has a seed of its own, so that it gives the same whichever others there are.
"""

import functools
import hashlib
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.candidates.probing import read_tables
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.cached import CachedGraph
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.linking.compare.findings import Findings
from alligator_tasks.linking.table import Batch, Rows, Table
from alligator_tasks.settings import ColumnRole, Settings, TargetColumns
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.options import filled_up
from alligator_tasks.training.augmentation import Variation, VariedGraph, varied_tables
from alligator_tasks.training.gold import GoldTable
from alligator_tasks.training.synthetic.crowds import crowded_lists
from alligator_tasks.training.synthetic.lists import made_lists
from alligator_tasks.training.synthetic.tables import TableMaker
from alligator_tasks.training.synthetic.texts import TextMaker

_VARIED_PASSES = 3
_LISTED_SHARE, _TEXT_SHARE, _CROWDED_SHARE = 0.3, 0.11, 0.16  # Of the made-up cells.
_WITHOUT_ENRICHMENT = 0.1
_BATCH_CELLS, _SYNTHETIC_BATCH_CELLS, _SYNTHETIC_JOB_CELLS = 1500, 400, 10_000


class _MemoryCache:
    def __init__(self) -> None:
        self._values: dict[tuple[str, bytes], bytes] = {}

    def get(self, name: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        return {key: self._values[name, key] for key in keys if (name, key) in self._values}

    def put(self, name: str, values: dict[bytes, bytes]) -> None:
        self._values.update({(name, key): value for key, value in values.items()})


_opened: dict[str, list[Graph]] = {}  # By `Graphs.key`, in this process.


@dataclass(frozen=True)
class Graphs:
    """The graphs to train on, in a form that can be sent to a worker process."""

    locations: list[str]
    settings: Settings
    key: str  # Changes with their content.
    first_local: int | None  # The index that tables are made up from.

    @classmethod
    def at(cls, locations: Sequence[str | None], settings: Settings) -> "Graphs":
        graphs = [open_graph(each, settings) for each in locations]
        for each in graphs:
            each.close()
        key = digest([(each.location, each.identity) for each in graphs], settings.candidate_retrieval_limit)
        local = (at for at, each in enumerate(graphs) if isinstance(each, LocalIndex))
        return cls([each.location for each in graphs], settings, key, next(local, None))

    @property
    def opened(self) -> list[Graph]:
        if self.key not in _opened:
            graphs = (open_graph(each, self.settings) for each in self.locations)
            _opened[self.key] = [CachedGraph(each, _MemoryCache()) if each.remote else each for each in graphs]
        return _opened[self.key]

    def retriever(self, graph: Graph, enrichment: bool = True) -> Retriever:
        return Retriever(graph, self.settings.candidate_retrieval_limit, enrichment)

    def close(self) -> None:
        _table_maker.cache_clear()
        for each in _opened.pop(self.key, ()):
            each.close()


class LookedUp(NamedTuple):
    """A batch with what the graph has answered, in a form that can be kept."""

    gold: Sequence[GoldTable]
    tables: Sequence[Table]
    findings: Findings  # Without the rarities of words,
    location: str  # which the graph at this location has. An index that the job has built is named within its folder.
    graph: int | None = None  # Its place among the graphs, if that was not varied.


def _batches(tables: Sequence[GoldTable], cells: int = _BATCH_CELLS) -> Iterator[list[GoldTable]]:
    return filled_up(tables, lambda table: len(table.rows) * len(table.entity_columns), cells)


def _targets(table: GoldTable) -> TargetColumns | None:
    linked = list(map(str, table.entity_columns))
    roles = dict.fromkeys(linked * table.are_texts, ColumnRole("text"))
    return TargetColumns(NE=dict.fromkeys(linked, "OTHER"), roles=roles) if linked else None


def _read(tables: Sequence[GoldTable], retriever: Retriever) -> Batch:
    samples = [sample_columns(each.name, each.header, each.rows, _targets(each), {}) for each in tables]
    return [
        (Table(str(place), table.reading or tuple(columns), len(table.rows)), Rows(0, table.rows))
        for place, (table, columns) in enumerate(zip(tables, read_tables(samples, retriever), strict=True))
    ]


def _look_up(tables: Sequence[GoldTable], retriever: Retriever) -> LookedUp:
    findings = retriever.findings(batch := _read(tables, retriever))
    findings = findings._replace(retrieved=replace(findings.retrieved, rarity=None))
    return LookedUp(tables, [table for table, _ in batch], findings, retriever.graph.location)


def _varied(
    graphs: Graphs, sources: Sequence[Graph], rng: random.Random, tables: list[GoldTable]
) -> Iterator[LookedUp]:
    varied = [each for table in rng.sample(tables, len(tables)) for each in varied_tables(table, rng)]
    for batch in _batches([replace(table, weight=table.weight / 2) for table in varied]):
        source = rng.choice(sources)
        graph = VariedGraph(source, Variation.draw(rng, source.profile.is_list), rng.randrange(1 << 30))
        yield _look_up(batch, graphs.retriever(graph, rng.random() >= _WITHOUT_ENRICHMENT))


def _as_it_is(graphs: Graphs, _: Path, __: random.Random, tables: list[GoldTable], graph: int) -> Iterator[LookedUp]:
    retriever = graphs.retriever(graphs.opened[graph])
    return (_look_up(batch, retriever)._replace(graph=graph) for batch in _batches(tables))


def _with_variation(graphs: Graphs, _: Path, rng: random.Random, tables: list[GoldTable]) -> Iterator[LookedUp]:
    return _varied(graphs, graphs.opened, rng, tables)


def _indexed(entity_list: Path, folder: Path) -> closing[LocalIndex]:
    build_index([entity_list], folder)
    return closing(LocalIndex(folder))


def _on_its_list(graphs: Graphs, folder: Path, rng: random.Random, table: GoldTable, _: str) -> Iterator[LookedUp]:
    """As it is, and varied once."""
    assert table.entity_list
    with _indexed(table.entity_list, folder / "index") as index:
        found = [_look_up([table], graphs.retriever(index)), *_varied(graphs, [index], rng, [table])]
    return (each._replace(location="index") for each in found)


@functools.cache
def _table_maker(index: LocalIndex) -> TableMaker:
    return TableMaker(index, random.Random())


def _seeded_maker(graphs: Graphs, rng: random.Random) -> TableMaker:
    """Making one takes seconds, so a process's jobs share it."""
    assert graphs.first_local is not None
    maker = _table_maker(graphs.opened[graphs.first_local])
    maker.rng = rng
    return maker


def _synthetic_tables(graphs: Graphs, _: Path, rng: random.Random, cells: int) -> Iterator[LookedUp]:
    maker = _seeded_maker(graphs, rng)
    for batch in _batches(list(maker.tables(cells)), _SYNTHETIC_BATCH_CELLS):
        # These tables agree with the graph in everything, as no real one does, so much more of it goes.
        variation = replace(
            Variation.draw(rng),
            statements=rng.choice((0, 0, 0.1, 0.5)),
            bare=rng.choice((0, 0, 0.1, 0.4, 0.7)),
            blank=rng.choice((0, 0.1, 0.3)),
            absent=rng.choice((0, 0.1, 0.2, 0.5)),
        )
        graph = VariedGraph(rng.choice([maker.index, *graphs.opened]), variation, rng.randrange(1 << 30))
        yield _look_up(batch, graphs.retriever(graph, rng.random() >= _WITHOUT_ENRICHMENT))


def _synthetic_lists(graphs: Graphs, folder: Path, rng: random.Random, cells: int) -> Iterator[LookedUp]:
    return _on_made_lists(graphs, folder, made_lists(_seeded_maker(graphs, rng), folder, cells))


def _crowded_lists(graphs: Graphs, folder: Path, rng: random.Random, cells: int) -> Iterator[LookedUp]:
    return _on_made_lists(graphs, folder, crowded_lists(_seeded_maker(graphs, rng), folder, cells))


def _synthetic_texts(graphs: Graphs, folder: Path, rng: random.Random, cells: int) -> Iterator[LookedUp]:
    texts = TextMaker(maker := _seeded_maker(graphs, rng))
    for batch in _batches(list(texts.on_the_graph(cells // 4)), _SYNTHETIC_BATCH_CELLS):
        variation = replace(Variation.draw(rng), absent=rng.choice((0.05, 0.2, 0.4)))
        graph = VariedGraph(rng.choice([maker.index, *graphs.opened]), variation, rng.randrange(1 << 30))
        yield _look_up(batch, graphs.retriever(graph))
    yield from _on_made_lists(graphs, folder, texts.on_lists(folder, cells - cells // 4))


def _on_made_lists(graphs: Graphs, folder: Path, lists: Iterator[list[GoldTable]]) -> Iterator[LookedUp]:
    for number, tables in enumerate(lists):
        assert tables[0].entity_list
        with _indexed(tables[0].entity_list, folder / str(number)) as index:
            yield _look_up(tables, graphs.retriever(index))._replace(location=str(number))


class Job(NamedTuple):
    name: str
    seed: int
    work: Callable[..., Iterator[LookedUp]]
    arguments: tuple[Any, ...]

    @property
    def key(self) -> str:
        return digest(self.name, self.seed, repr(self.arguments))

    def look_up(self, graphs: Graphs, folder: Path) -> Iterator[LookedUp]:
        """It may keep indexes in the folder."""
        return self.work(graphs, folder, random.Random(f"{self.seed} {self.name}"), *self.arguments)


def gold_jobs(sets: Mapping[str, Sequence[GoldTable]], graphs: Graphs, seed: int) -> Iterator[Job]:
    """Every table as it is on each graph, and then with both varied."""
    for name, tables in sets.items():
        if shared := [table for table in tables if not table.entity_list]:
            for graph in range(len(graphs.locations)):
                yield Job(f"{name}, on graph {graph + 1}", seed, _as_it_is, (shared, graph))
            for number in range(_VARIED_PASSES):
                yield Job(f"{name}, variation {number + 1}", seed, _with_variation, (shared,))
        for table in tables:
            if table.entity_list:
                content = hashlib.sha256(table.entity_list.read_bytes()).hexdigest()
                yield Job(f"{name}, {table.name} on its list", seed, _on_its_list, (table, content))


def synthetic_jobs(graphs: Graphs, seed: int, cells: int) -> Iterator[Job]:
    """Made up from the first local index, about `cells` cells in all."""
    listed, texts, crowded = (round(cells * each) for each in (_LISTED_SHARE, _TEXT_SHARE, _CROWDED_SHARE))
    kinds = [
        ("tables", _synthetic_tables, cells - listed - texts - crowded),
        ("entity lists", _synthetic_lists, listed),
        ("texts", _synthetic_texts, texts),
        ("crowded lists", _crowded_lists, crowded),
    ]
    for name, work, total in kinds if graphs.first_local is not None else ():
        for number, start in enumerate(range(0, total, _SYNTHETIC_JOB_CELLS), 1):
            yield Job(f"made-up {name}, part {number}", seed, work, (min(_SYNTHETIC_JOB_CELLS, total - start),))
