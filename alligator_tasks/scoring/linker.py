"""The chain from a batch to its links: candidates, rank, frequencies, rerank, decide.

The stages call its steps one by one, and store what lies between them. `Linker.link` takes them all at once.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.linking.arrays import Array, ints, max_by
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.decide import vetoes
from alligator_tasks.linking.decide.adaptation import Adaptation, Reranked, adapted
from alligator_tasks.linking.decide.columns import ColumnTally
from alligator_tasks.linking.decide.rule import Rule, Scores, decide, normalise
from alligator_tasks.linking.decide.type_features import TYPE_FEATURES, Taxonomy, TypeView
from alligator_tasks.linking.decide.wording import wordings
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.features.columns import COLUMN_FEATURES, ColumnView
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Batch
from alligator_tasks.linking.weights.frequencies import Frequencies
from alligator_tasks.linking.weights.votes import Votes, count_votes
from alligator_tasks.scoring.model import ALLIGATOR_COLUMN_FEATURES, STAGES, Model, configured_model
from alligator_tasks.settings import Settings

Feature = Callable[[str], Array]
_HOPELESS = 0.0005  # Of the best score in the cell.
_CERTAIN = 0.99
_WORTH_A_REASON = 0.001
_TYPE_DEPTH = 3


class TableKnowledge(NamedTuple):
    """What the reranker knows of a batch's tables as wholes."""

    frequencies: Frequencies
    adaptation: Adaptation = {}  # noqa: RUF012 - it is never changed.


class ColumnType(NamedTuple):
    column: int
    type: int
    score: float  # The share of the column's typed entities that it covers.


def ranker_features(candidates: Candidates) -> Feature:
    """Alligator's column-level features are not known yet, and so are zero."""
    return lambda name: np.zeros(1) if name in ALLIGATOR_COLUMN_FEATURES else candidates.feature(name)


def reranker_features(judge: vetoes.Vetoes, wanted: Container[str] | None = None) -> Feature:
    column = COLUMN_FEATURES.compute(judge.view, wanted) | vetoes.VETO_FEATURES.compute(judge, wanted)
    return lambda name: column[name] if name in column else judge.view.candidates.feature(name)


@dataclass
class Ranked:
    """A batch's candidates with the ranker's scores."""

    candidates: Candidates
    scores: Array

    @classmethod
    def by(cls, ranker: Model, candidates: Candidates) -> "Ranked":
        matrix = ranker.matrix(ranker_features(candidates), len(candidates.pair_cell))
        return cls(candidates, normalise(candidates, ranker.log_odds(matrix)))

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.candidates, self.scores)

    @property
    def own_knowledge(self) -> TableKnowledge:
        """For a batch that has all the rows of its tables."""
        return TableKnowledge(Frequencies(self.votes))

    def in_columns(self, frequencies: Frequencies, kept: Array) -> vetoes.Vetoes:
        """Those pairs as the reranker sees them."""
        return vetoes.Vetoes(ColumnView(self.candidates.of_pairs(kept), self.scores[kept], frequencies))

    def in_the_running(self) -> Array:
        """All but the hopeless. The ranker cannot see the column, so what the column suggests stays in any case."""
        candidates = self.candidates
        suggested = (candidates.feature("hint_type") > 0) | (candidates.feature("hint_words") > 0)
        best = max_by(candidates.pair_cell, self.scores, len(candidates.cells))[candidates.pair_cell]
        return (self.scores >= _HOPELESS * best) | (suggested & (best < _CERTAIN))


def rule_of(settings: Settings) -> Rule:
    return Rule(*(getattr(settings, name) for name in Rule._fields))


@dataclass(frozen=True)
class Linker:
    models: Mapping[str, Model]  # By stage.
    rule: Rule

    @classmethod
    def of(cls, settings: Settings) -> "Linker":
        return cls({name: configured_model(settings, name) for name in STAGES}, rule_of(settings))

    @cached_property
    def _features(self) -> set[str]:
        return {*self.models["ranker"].features, *self.models["reranker"].features, *vetoes.FEATURES}

    def candidates(self, retriever: Retriever, batch: Batch) -> Candidates:
        return build_candidates(retriever.findings(batch), self._features)

    def rank(self, candidates: Candidates) -> Ranked:
        return Ranked.by(self.models["ranker"], candidates)

    def reranked(self, judge: vetoes.Vetoes) -> Reranked:
        """Before any adapting."""
        model, candidates = self.models["reranker"], judge.view.candidates
        matrix = model.matrix(reranker_features(judge, self._features), len(candidates.pair_cell))
        return Reranked(candidates, matrix, model.log_odds(matrix), judge.holding.any(axis=0))

    def rerank(self, ranked: Ranked, knowledge: TableKnowledge) -> Scores:
        kept, scores = ranked.in_the_running(), Scores.without_vetoes(np.zeros(len(ranked.scores)))
        pairs = self.reranked(judge := ranked.in_columns(knowledge.frequencies, kept))
        own, view = normalise(pairs.candidates, adapted(pairs, knowledge.adaptation)), judge.view
        scores.values[kept], scores.is_vetoed[kept] = own, pairs.is_vetoed
        places, is_shown = np.flatnonzero(kept).tolist(), own >= _WORTH_A_REASON
        words = wordings(view, is_shown & (own == view.most(own)) & view.candidates.cells.sampled[view.cell])
        return scores._replace(
            reasons={places[at]: text for at, text in judge.reasons(is_shown).items()},
            words={places[at]: each for at, each in words.items()},
        )

    def decide(self, ranked: Ranked, knowledge: TableKnowledge, slices: int) -> list[Links]:
        """For each of the batch's slices. They have no names until `add_names`."""
        return decide(ranked.candidates, self.rerank(ranked, knowledge), self.rule, slices)

    def link(self, retriever: Retriever, batch: Batch) -> list[Links]:
        """For tables so small that one batch holds them. Those of different versions have no bearing on each other."""
        ranked = self.rank(self.candidates(retriever, batch))
        add_names(retriever, results := self.decide(ranked, ranked.own_knowledge, len(batch)))
        return results

    def column_types(self, tally: ColumnTally, taxonomy: Taxonomy) -> Iterator[ColumnType]:
        typer = self.models["typer"]
        for view in type_views(tally, taxonomy):
            log_odds = typer.log_odds(typer.matrix(TYPE_FEATURES.compute(view).__getitem__, len(view.keys)))
            best = int(np.argmax(np.round(log_odds, 4)))
            yield ColumnType(view.column, view.keys[best], round(view.cover.item(best), 3))


def add_names(retriever: Retriever, results: Sequence[Links]) -> None:
    """Gives links the labels that searches did not bring, and names their types and properties."""
    best = (links.best(link) for links in results for link in links.cells if link.linked)
    unlabelled = [entity for entity in best if not entity.label]
    terms = [
        {key for entity in links.entities for key in entity.types}
        | {each.property for link in links.cells for choice in link.choices for each in choice.evidence}
        for links in results
    ]
    names = retriever.names(set().union(*terms, (entity.key for entity in unlabelled)))
    for entity in unlabelled:
        entity.label = names[entity.key][1]
    for links, keys in zip(results, terms, strict=True):
        links.ids = {key: names[key][0] for key in keys}
        links.labels = {key: names[key][1] for key in keys}


def taxonomy_of(retriever: Retriever, tallies: Iterable[ColumnTally]) -> Taxonomy:
    """Of the types that those tables' entities have."""
    direct = retriever.superclasses({key for tally in tallies for key in tally.direct_types()}, _TYPE_DEPTH)
    keys, index = list(set(direct).union(*direct.values())), retriever.graph.values
    labels = {key: label for key, (_, label) in retriever.names(keys).items()}
    members = dict(zip(keys, index.counts(ints(keys)).tolist(), strict=True)) if index else {}
    return Taxonomy(retriever.superclasses(keys, _TYPE_DEPTH), labels, members)


def type_views(tally: ColumnTally, taxonomy: Taxonomy) -> Iterator[TypeView]:
    """Of the linked columns that have a typed entity."""
    views = (TypeView(tally, column, taxonomy) for column in tally.table.entity_columns)
    return (view for view in views if view.keys)
