"""Trains the ranker, then the reranker on what that ranker makes of the same tables, then the typer on their links."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alligator_tasks.errors import InputError
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.column_annotations import ColumnTally
from alligator_tasks.linking.decision import Links, decide
from alligator_tasks.linking.features.columns import COLUMN_FEATURES
from alligator_tasks.linking.features.names import NAME_FEATURES
from alligator_tasks.linking.features.rows import ROW_FEATURES
from alligator_tasks.linking.features.types import TYPE_FEATURES
from alligator_tasks.linking.frequencies import Frequencies
from alligator_tasks.linking.votes import count_votes
from alligator_tasks.ranking import network, scoring
from alligator_tasks.ranking.direct import rule_of
from alligator_tasks.ranking.examples import Example
from alligator_tasks.ranking.model import Model, load_keras
from alligator_tasks.ranking.network import Lessons, Recipe
from alligator_tasks.ranking.priors import LEAST_SLOPES
from alligator_tasks.settings import Settings

log = logging.getLogger(__name__)
_ADAPTING = Recipe(learning_rate=2e-4, weight_decay=0.0)
_TYPING = Recipe(widths=(64, 32), epochs=100, learning_rate=5e-3, input_dropout=0.05)
_LEAST_TYPED_COLUMNS = 50
_NEAR_TYPE = 4  # The power of a related type's credit: the typer should aim for the very type.
# Alligator's features that others of ours make needless, and that cost time or have no bounds.
_UNUSED = frozenset(
    {"ntoken_mention", "ntoken_entity", "length_mention", "length_entity", "jaccardNgram_score", "desc", "descNgram"}
    | {"popularity", "ambiguity_mention", "p_obj_ne", "p_subj_lit_all_datatype", "p_subj_lit_row"}
    | {"cta_t3", "cta_t4", "cta_t5", "cpa_t2", "cpa_t3", "cpa_t4", "cpa_t5"}
    # Not Alligator's: these are applied by rules.
    | {"row_unlike_identified", "name_words_clash", "name_lacks_mark", "name_signs_differ"}
    | {"name_mistaken_for_person", "record_person"}
)


class Models(NamedTuple):
    ranker: Model
    reranker: Model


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


def _ranked(ranker: Model, each: Example) -> tuple[Array, Frequencies]:
    scores = scoring.rank(ranker, each.candidates)
    return scores, Frequencies(count_votes(each.candidates, scores))


def links_of(models: Models, each: Example) -> list[Links]:
    """For each of its tables, under the default rule."""
    scores = scoring.rerank(models.reranker, each.candidates, *_ranked(models.ranker, each))
    return decide(each.candidates, scores, rule_of(Settings()), len(each.tables))


def _type_lessons(found: Iterable[Example], models: Models) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each column whose true type, or one near it, is among its possible ones."""
    for each, retriever in ((each, each.retriever) for each in found if each.retriever):
        tallies = list(map(ColumnTally, each.tables))
        for tally, links in zip(tallies, links_of(models, each), strict=True):
            tally.add(links)
        taxonomy = retriever.taxonomy(tallies)
        ids = retriever.names(taxonomy.labels)
        for gold, tally in zip(each.gold, tallies, strict=True):
            for view in scoring.type_views(tally, taxonomy):
                credit = np.array([gold.types.get(view.column, {}).get(ids[key][0], 0.0) for key in view.keys])
                if credit.any():
                    matrix = np.stack(list(TYPE_FEATURES.compute(view).values()), 1)
                    weight = gold.weight**0.7 * len(gold.rows) ** 0.5
                    yield matrix, credit**_NEAR_TYPE, np.array([len(credit)]), np.array([weight])


def train_typer(found: Sequence[Example], models: Models, output: Path, seed: int) -> None:
    if len(columns := list(_type_lessons(found, models))) < _LEAST_TYPED_COLUMNS:
        log.info("The gold has the types of only %d columns, so the shipped typer stays in use", len(columns))
        return
    log.info("Fitting typer.h5 on %s columns", f"{len(columns):,}")
    taught = Lessons(*map(np.concatenate, zip(*columns, strict=True)))
    network.save(network.fit(taught, _TYPING, seed), list(TYPE_FEATURES.functions), output / "typer.h5")


def train(
    found: Sequence[Example], output: Path, seed: int, start: Models | None = None, without: Collection[str] = ()
) -> Models:
    """With `start`, adapts those models. `without` lists prefixes of features to leave out."""
    if not any(each.right.any() for each in found):
        raise InputError("No answer was found among the candidates; do the ids belong to this graph?")

    def fit(stage: int, names: list[str], features: Callable[[Example], scoring.Feature]) -> Model:
        path = output / f"{Models._fields[stage]}.h5"
        names = [name for name in names if name not in _UNUSED and not name.startswith(tuple(without))]
        names = start[stage].features if start else names
        taught = lessons(found, names, features)
        log.info("Fitting %s on %s cells, %d features", path.name, f"{len(taught.sizes):,}", len(names))
        begun = load_keras(start[stage].path) if start else None
        slopes = [LEAST_SLOPES.get(name, 0.0) for name in names]
        network.save(network.fit(taught, _ADAPTING if start else Recipe(), seed, begun, slopes), names, path)
        return Model(path)

    names = [*NAME_FEATURES.functions, *ROW_FEATURES.functions]
    ranker = fit(0, names, lambda each: scoring.first_pass(each.candidates))
    names += COLUMN_FEATURES.functions
    return Models(ranker, fit(1, names, lambda each: scoring.second_pass(each.candidates, *_ranked(ranker, each))))
