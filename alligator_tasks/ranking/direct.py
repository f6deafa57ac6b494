"""The work of the stages from fetch-shard to rerank, for tables so small that nothing has to be stored between them."""

from collections.abc import Mapping

from alligator_tasks.linking.decision import Links, Rule, decide
from alligator_tasks.linking.frequencies import Frequencies
from alligator_tasks.linking.table import Batch
from alligator_tasks.linking.votes import count_votes
from alligator_tasks.ranking import scoring
from alligator_tasks.ranking.model import Model
from alligator_tasks.retrieval.retriever import Retriever
from alligator_tasks.settings import Settings


def rule_of(settings: Settings) -> Rule:
    return Rule(*(getattr(settings, name) for name in Rule._fields))


def link_batch(batch: Batch, retriever: Retriever, models: Mapping[str, Model], rule: Rule) -> list[Links]:
    """The links of each table. Tables of different versions have no bearing on each other."""
    candidates = retriever.candidates(batch, {*models["ranker"].features, *models["reranker"].features})
    ranked = scoring.rank(models["ranker"], candidates)
    scores = scoring.rerank(models["reranker"], candidates, ranked, Frequencies(count_votes(candidates, ranked)))
    results = decide(candidates, scores, rule, len(batch))
    retriever.add_names(results)
    return results
