"""Gold tables, turned into examples by the production code. The answers only label them: they are never searched
for, or put among the candidates.

Looking the tables up takes most of the time, so what the graph has answered is cached. Features are not.
"""

import functools
import hashlib
import logging
import pickle
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import zstandard

from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.arrays import Array, max_by
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.table import Table
from alligator_tasks.plumbing.processes import streamed_map
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.write import write_bytes
from alligator_tasks.training.curriculum import Graphs, Job, LookedUp
from alligator_tasks.training.gold import GoldTable

log = logging.getLogger(__name__)
_SYNTHETIC_WEIGHT = 0.65  # Of all made-up tables, against all real ones.
_CACHE_PREFIX = "lookups-"
_PACKAGE = Path(__file__).parents[1]
# All that decides what a lookup finds, as a test checks. A change anywhere else leaves the cache in use.
_LOOKUP_CODE = (
    *("candidates", "graphs", "tables", "training/augmentation.py", "training/curriculum.py", "training/synthetic"),
    *("linking/text", "linking/reading", "linking/arrays.py", "linking/entities.py", "linking/grid.py"),
    *(
        "linking/corrections.py",
        "linking/profile.py",
        "linking/table.py",
        "linking/compare/findings.py",
        "linking/compare/parsed.py",
    ),
    *(
        "linking/compare/records.py",
        "linking/compare/shortlist.py",
        "linking/compare/names.py",
        "linking/compare/values.py",
    ),
)


@dataclass
class Example:
    """A batch, labelled."""

    gold: Sequence[GoldTable]
    tables: Sequence[Table]
    candidates: Candidates
    right: Array  # For each pair.
    weight: Array  # For each cell; zero where the answer is not known.
    graph: int | None  # Its place among the graphs, if that was not varied. Only then are column types learnt.


def _labelled(looked_up: LookedUp, candidates: Candidates) -> Example:
    tables, cells = looked_up.gold, candidates.cells
    fields = cells.row_slice[cells.row], cells.row_number[cells.row], cells.column_number[cells.column]
    places = list(zip(*(field.tolist() for field in fields), strict=True))
    answers = [tables[table].answers.get((row, column)) for table, row, column in places]
    pairs = zip(candidates.pair_cell.tolist(), candidates.pair_hit.tolist(), strict=True)
    right = np.array([candidates.entities[hit].id in (answers[cell] or ()) for cell, hit in pairs], bool)
    # A value that fills its column is one example, not two hundred.
    values = list(zip(cells.column.tolist(), candidates.cell_text.tolist(), strict=True))
    repeats = Counter(values)
    weight = np.array(
        [tables[table].weight / repeats[value] ** 0.5 for (table, _, _), value in zip(places, values, strict=True)]
    )
    # Some gold gives only one member of a list, which says nothing against the others.
    told = (cells.member < 0) | (max_by(candidates.pair_cell, right, len(cells)) > 0)
    known = np.array([ids is not None for ids in answers], bool) & told & ~cells.column_is_side[cells.column]
    return Example(tables, looked_up.tables, candidates, right, weight * (known & ~cells.decided), looked_up.graph)


def lookup_sources() -> set[Path]:
    paths = (_PACKAGE / each for each in _LOOKUP_CODE)
    return {file for path in paths for file in (path, *path.rglob("*")) if file.suffix in (".py", ".toml")}


def lookup_code_digest() -> str:
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(lookup_sources())])


def _current_folder(cache: Path) -> Path:
    """What other code has looked up is of no more use."""
    code = lookup_code_digest()
    for stale in set(cache.glob(_CACHE_PREFIX + "?" * len(code))) - {cache / f"{_CACHE_PREFIX}{code}"}:
        shutil.rmtree(stale)
    return cache / f"{_CACHE_PREFIX}{code}"


def _looked_up(graphs: Graphs, job: Job, folder: Path) -> list[LookedUp]:
    if not (file := folder / "lookups.pickle.zst").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write_bytes(file, zstandard.compress(pickle.dumps(list(job.look_up(graphs, folder))), 1))
    found: list[LookedUp] = pickle.loads(zstandard.decompress(file.read_bytes()))
    return found


def _example(each: LookedUp, graph: Graph) -> Example:
    retrieved = replace(each.findings.retrieved, rarity=graph.values.rarity if graph.values else None)
    return _labelled(each, build_candidates(each.findings._replace(retrieved=retrieved)))


def _examples_of(graphs: Graphs, cache: Path, job: Job) -> list[Example]:
    folder, found = cache / digest(graphs.key, job.key), []
    for each in _looked_up(graphs, job, folder):
        if each.location in graphs.locations:
            found.append(_example(each, graphs.opened[graphs.locations.index(each.location)]))
        else:
            with closing(LocalIndex(folder / each.location)) as index:
                found.append(_example(each, index))
    return found


def examples(jobs: Sequence[Job], graphs: Graphs, cache: Path) -> Iterator[Example]:
    """On all cores."""
    work = functools.partial(_examples_of, graphs, _current_folder(cache))
    for number, (job, found) in enumerate(zip(jobs, streamed_map(work, iter(jobs)), strict=True), 1):
        log.info("Examples, %d of %d: %s", number, len(jobs), job.name)
        yield from found


def weighed(real: Sequence[Example], synthetic: Iterable[Example]) -> list[Example]:
    synthetic = list(synthetic)
    real_weight, own_weight = (sum(each.weight.sum() for each in found) for found in (real, synthetic))
    return [*real, *(replace(e, weight=e.weight * _SYNTHETIC_WEIGHT * real_weight / own_weight) for e in synthetic)]
