"""From mentions to shortlists, by name. Each step of their searches is taken for all of them at once."""

from collections.abc import Iterable, Sequence

from alligator_tasks.candidates.exact_first import ExactFirst
from alligator_tasks.candidates.searches import Plan, Request, Searches
from alligator_tasks.candidates.within import Named, Within, named_in
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.compare.shortlist import Shortlist, as_named, decided
from alligator_tasks.linking.entities import Entity, is_new_id, key_of
from alligator_tasks.linking.table import GRAPH_IDS
from alligator_tasks.linking.text.mentions import Mention, Spelling, read_mention
from alligator_tasks.linking.text.segments import read_text
from alligator_tasks.linking.text.synonyms import Synonyms
from alligator_tasks.plumbing.memo import Memo

_REMEMBERED = 15_000
_REMEMBERED_SEARCHES = 2000


class Lookup:
    def __init__(self, graph: Graph, limit: int, synonyms: Synonyms) -> None:
        self._graph, self._limit, self._synonyms = graph, limit, synonyms
        self._strategy = ExactFirst if graph.prefers_exact_names else Searches
        self._memo = Memo(self._load, _REMEMBERED)
        # The reading and the linking of a table ask for the same names, each with its own expectations.
        self._searches = Memo(graph.search, _REMEMBERED_SEARCHES)
        self._segments = Memo(self._load_segments, _REMEMBERED)
        self._plausible = Memo(self._load_plausible, _REMEMBERED)

    def shortlists(self, requests: Sequence[Request]) -> list[Shortlist]:
        found = self._memo(requests)
        return [found[request] for request in requests]

    def given(self, ids: Iterable[str], known_only: bool = False) -> dict[str, Entity | None]:
        """The entities behind ids. A person's id stands even if the graph does not have it, unless it is a new id."""
        keys = {each: key_of(each) for each in ids if each}
        found = self._graph.entities(list(keys.values())) if keys else {}
        return {
            each: found.get(key, None if known_only or is_new_id(each) else Entity(each, key, "", ""))
            for each, key in keys.items()
        }

    def _id_in(self, lookup: Searches | Within) -> str:
        cell = lookup.request.cell.strip()
        if self._graph.profile.iris and "://" in cell and "wikidata.org/" not in cell:
            return cell
        if lookup.request.codes == GRAPH_IDS:
            return lookup.mention.entity_id or cell
        return lookup.mention.entity_id

    def mention(self, request: Request) -> Mention:
        read = read_text(request.cell) if request.is_text else read_mention(request.cell, request.codes)
        return self._synonyms.added_to(read)

    def _begin(self, request: Request) -> Searches | Within:
        strategy = Within if request.is_text else self._strategy
        return strategy(request, self.mention(request), self._graph, self._limit)

    def _load(self, requests: list[Request]) -> list[Shortlist]:
        lookups = list(map(self._begin, requests))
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
            self._search([each for each in named if isinstance(each, Searches)], step)
        for step in Within.STEPS:
            self._search_within([each for each in named if isinstance(each, Within)], step)
        return [
            decided(each.mention, as_named(entity)) if (entity := direct.get(own)) else each.shortlist()
            for each, own in zip(lookups, ids, strict=True)
        ]

    def _search(self, lookups: list[Searches], step: str) -> None:
        planned = [(each, spelling, search) for each in lookups for spelling, search in getattr(each, step)()]
        if searches := list(dict.fromkeys(search for _, _, search in planned)):
            found = self._searches(searches)
            for each, spelling, search in planned:
                each.add(spelling, search, found[search])

    def _search_within(self, texts: list[Within], step: str) -> None:
        planned = [(each, own) for each in texts for own in getattr(each, step)()]
        found = self._segments(own for _, own in planned)
        for each, own in planned:
            each.named += found[own]

    def _named(self, spelling: Spelling, entities: list[Entity]) -> list[Named]:
        return named_in(spelling, self._graph.profile.answers(entities)) if entities else []

    def _load_plausible(self, searches: list[Search]) -> list[list[Entity]]:
        """The hits of each that its text may name."""
        found = self._searches(searches)
        return [[named.hit.entity for named in self._named(Spelling(each.text), found[each])] for each in searches]

    def _load_segments(self, plan: Plan) -> list[list[Named]]:
        """A search without the segment's postcode serves many segments, so its hits are sifted once for them all."""
        found = self._searches(search for spelling, search in plan if search.text == spelling.text)
        sifted = self._plausible(search for spelling, search in plan if search.text != spelling.text)
        return [self._named(own, (found if each.text == own.text else sifted)[each]) for own, each in plan]
