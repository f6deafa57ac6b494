"""Trains the ranker, then the reranker on what that ranker makes of the same tables, then the typer on their links."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.errors import InputError
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.decide.columns import ColumnTally
from alligator_tasks.linking.decide.type_features import TYPE_FEATURES
from alligator_tasks.scoring.linker import (
    Feature,
    Linker,
    Ranked,
    ranker_features,
    reranker_features,
    rule_of,
    taxonomy_of,
    type_views,
)
from alligator_tasks.scoring.model import STAGES, Model, load_keras
from alligator_tasks.settings import Settings
from alligator_tasks.training import network
from alligator_tasks.training.examples import Example
from alligator_tasks.training.network import Hyperparameters, TrainingSet
from alligator_tasks.training.priors import LEAST_SLOPES

log = logging.getLogger(__name__)
Features = Callable[[Example], tuple[Array, Feature]]  # The pairs that a network sees, and their features.
_ADAPTING = Hyperparameters(learning_rate=2e-4, weight_decay=0.0)
_TYPING = Hyperparameters(widths=(64, 32), epochs=100, learning_rate=5e-3, input_dropout=0.05)
_LEAST_TYPED_COLUMNS = 50
_NEAR_TYPE = 4  # The power of a related type's credit: the typer should aim for the very type.
# Alligator's features that others of ours make needless, and that cost time or have no bounds.
_UNUSED = frozenset(
    {"ntoken_mention", "ntoken_entity", "length_mention", "length_entity", "jaccardNgram_score", "desc", "descNgram"}
    | {"popularity", "ambiguity_mention", "p_obj_ne", "p_subj_lit_all_datatype", "p_subj_lit_row"}
    | {"cta_t3", "cta_t4", "cta_t5", "cpa_t2", "cpa_t3", "cpa_t4", "cpa_t5"}
    # Not Alligator's: these are applied by rules.
    | {"row_unlike_identified", "row_singled_out", "name_mistaken_for_person", "record_person", "row_person"}
)


def _training_set(found: Iterable[Example], names: Sequence[str], features: Features) -> TrainingSet:
    parts = []
    for each in found:
        kept, feature = features(each)
        pair_cell = each.candidates.pair_cell[kept]
        sizes = np.bincount(pair_cell, minlength=len(each.weight))
        labelled = (each.weight > 0) & (sizes > 0)
        pairs = labelled[pair_cell]
        matrix = np.stack([np.broadcast_to(feature(name), len(pairs))[pairs].astype(np.float16) for name in names], 1)
        parts.append((matrix, each.right[kept][pairs], sizes[labelled], each.weight[labelled]))
    return TrainingSet(*map(np.concatenate, zip(*parts, strict=True)))


def _ranker_features(each: Example) -> tuple[Array, Feature]:
    return np.ones(len(each.right), bool), ranker_features(each.candidates)


def _reranker_features(ranker: Model, each: Example) -> tuple[Array, Feature]:
    ranked = Ranked.by(ranker, each.candidates)
    kept = ranked.in_the_running()
    return kept, reranker_features(ranked.in_columns(ranked.own_knowledge.frequencies, kept))


def _typed_columns(each: Example, linker: Linker, retriever: Retriever) -> Iterator[tuple[Array, Array, Array, Array]]:
    """As the fields of a training set, for each column whose true type, or one near it, is among its possible ones."""
    ranked, tallies = linker.rank(each.candidates), list(map(ColumnTally, each.tables))
    for tally, links in zip(tallies, linker.decide(ranked, ranked.own_knowledge, len(tallies)), strict=True):
        tally.add(links)
    taxonomy = taxonomy_of(retriever, tallies)
    ids = retriever.names(taxonomy.labels)
    for gold, tally in zip(each.gold, tallies, strict=True):
        for view in type_views(tally, taxonomy):
            credit = np.array([gold.types.get(view.column, {}).get(ids[key][0], 0.0) for key in view.keys])
            if credit.any():
                matrix = np.stack(list(TYPE_FEATURES.compute(view).values()), 1)
                weight = gold.weight**0.7 * len(gold.rows) ** 0.5
                yield matrix, credit**_NEAR_TYPE, np.array([len(credit)]), np.array([weight])


@dataclass(frozen=True)
class Trainer:
    output: Path
    seed: int
    provenance: str = ""
    start: Mapping[str, Model] | None = None  # The models to adapt, if not new ones are wanted.
    without: Sequence[str] = ()  # Prefixes of features to leave out.

    def _fit(self, stage: str, found: Sequence[Example], features: Features) -> Model:
        names = [name for each in STAGES[stage] for name in each.functions]
        names = [name for name in names if name not in _UNUSED and not name.startswith(tuple(self.without))]
        names, path = self.start[stage].features if self.start else names, self.output / f"{stage}.h5"
        cells = _training_set(found, names, features)
        log.info("Fitting %s on %s cells, %d features", path.name, f"{len(cells.sizes):,}", len(names))
        begun, parameters = (load_keras(self.start[stage].path), _ADAPTING) if self.start else (None, Hyperparameters())
        slopes = [LEAST_SLOPES.get(name, 0.0) for name in names]
        network.save(network.fit(cells, parameters, self.seed, begun, slopes), names, path, self.provenance)
        return Model(path)

    def _fit_typer(self, found: Sequence[Example], linker: Linker, retrievers: Sequence[Retriever]) -> None:
        columns = [
            column
            for each in found
            if each.graph is not None and any(table.types for table in each.gold)
            for column in _typed_columns(each, linker, retrievers[each.graph])
        ]
        if len(columns) < _LEAST_TYPED_COLUMNS:
            log.info("The gold has the types of only %d columns, so the shipped typer stays in use", len(columns))
            return
        log.info("Fitting typer.h5 on %s columns", f"{len(columns):,}")
        typer = network.fit(TrainingSet(*map(np.concatenate, zip(*columns, strict=True))), _TYPING, self.seed)
        network.save(typer, list(TYPE_FEATURES.functions), self.output / "typer.h5", self.provenance)

    def train(self, found: Sequence[Example], retrievers: Sequence[Retriever]) -> None:
        """`retrievers` are on the graphs that the examples name."""
        if not any(each.right.any() for each in found):
            raise InputError("No answer was found among the candidates; do the ids belong to this graph?")
        ranker = self._fit("ranker", found, _ranker_features)
        reranker = self._fit("reranker", found, functools.partial(_reranker_features, ranker))
        self._fit_typer(found, Linker({"ranker": ranker, "reranker": reranker}, rule_of(Settings())), retrievers)
