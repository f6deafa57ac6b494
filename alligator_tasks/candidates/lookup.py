"""From mentions to shortlists, by name. Each step of their searches is taken for all of them at once."""

from collections.abc import Iterable, Sequence

from alligator_tasks.candidates.exact_first import ExactFirst
from alligator_tasks.candidates.searches import Request, Searches
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.compare.shortlist import Shortlist, decided, shortlist
from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.table import GRAPH_IDS
from alligator_tasks.linking.text.mentions import read_mention
from alligator_tasks.plumbing.memo import Memo

_REMEMBERED = 15_000
_REMEMBERED_SEARCHES = 2000


class Lookup:
    def __init__(self, graph: Graph, limit: int) -> None:
        self._graph, self._limit = graph, limit
        self._strategy = ExactFirst if graph.prefers_exact_names else Searches
        self._memo = Memo(self._load, _REMEMBERED)
        # The reading and the linking of a table ask for the same names, each with its own expectations.
        self._searches = Memo(graph.search, _REMEMBERED_SEARCHES)

    def shortlists(self, requests: Sequence[Request]) -> list[Shortlist]:
        found = self._memo(requests)
        return [found[request] for request in requests]

    def given(self, ids: Iterable[str], known_only: bool = False) -> dict[str, Entity | None]:
        """The entities behind ids. A person's id stands even if the graph does not have it."""
        keys = {each: key_of(each) for each in ids if each}
        found = self._graph.entities(list(keys.values())) if keys else {}
        return {each: found.get(key, None if known_only else Entity(each, key, "", "")) for each, key in keys.items()}

    def _id_in(self, lookup: Searches) -> str:
        cell = lookup.request.cell.strip()
        if self._graph.profile.iris and "://" in cell and "wikidata.org/" not in cell:
            return cell
        if lookup.request.codes == GRAPH_IDS:
            return lookup.mention.entity_id or cell
        return lookup.mention.entity_id

    def _load(self, requests: list[Request]) -> list[Shortlist]:
        lookups = [
            self._strategy(each, read_mention(each.cell, each.codes), self._graph, self._limit) for each in requests
        ]
        ids = list(map(self._id_in, lookups))
        direct = self.given(ids, known_only=True)
        # An id that the graph lacks is not searched for as a name: Q1234567 is nothing like Q1234568.
        named = [
            each
            for each, own in zip(lookups, ids, strict=True)
            if each.mention.text
            and not (own and (direct[own] or each.request.codes or self._graph.profile.wikibase_ids))
        ]
        for step in self._strategy.STEPS:
            self._search(named, step)
        return [
            decided(each.mention, entity)
            if (entity := direct.get(own))
            else shortlist(each.mention, each.hits, each.request.expected, self._limit, each.overflows)
            for each, own in zip(lookups, ids, strict=True)
        ]

    def _search(self, lookups: list[Searches], step: str) -> None:
        planned = [(each, spelling, search) for each in lookups for spelling, search in getattr(each, step)()]
        if searches := list(dict.fromkeys(search for _, _, search in planned)):
            found = self._searches(searches)
            for each, spelling, search in planned:
                each.add(spelling, search, found[search])
