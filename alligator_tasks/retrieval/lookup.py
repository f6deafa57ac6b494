"""From mentions to shortlists. Most need one search; the rest get the follow-ups that can help them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from alligator_tasks.graphs.memo import Memo
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.mentions import Mention, read_mention
from alligator_tasks.linking.shortlist import Expected, Fit, Hit, Shortlist, compare, decided, known_words, shortlist
from alligator_tasks.linking.table import Column

_MOST_NAMESAKES = 400
_FEW = 5
_REMEMBERED = 15_000


class Request(NamedTuple):
    cell: str
    expected: Expected = Expected()
    thorough: bool = True  # False for a column that serves only as evidence.


def expected(column: Column) -> Expected:
    return Expected(tuple(map(key_of, column.types)) or column.likely_types, column.implied)


class _Lookup:
    """One mention's searches so far."""

    def __init__(self, request: Request, mention: Mention, limit: int) -> None:
        self.request, self.mention, self.limit = request, mention, limit
        self.texts = (mention.text, *mention.parts)
        self.hits: list[Hit] = []
        self.crowded: dict[int, int] = {}  # Parts whose hits were cut off among names of that fit.

    def add(self, part: int, search: Search, entities: list[Entity]) -> None:
        hits = compare(self.texts[part], part, entities)
        self.hits += hits
        # LamAPI's limit counts names, so a full reply may hold fewer entities.
        if hits and len(entities) * 2 >= search.limit and hits[-1].fit in (Fit.EXACT, Fit.LONGER):
            self.crowded.setdefault(part, hits[-1].fit)

    def has(self, fits: Iterable[int], parts: Iterable[int]) -> bool:
        return any(hit.fit in fits and hit.part in parts for hit in self.hits)

    def first(self) -> list[tuple[int, Search]]:
        return [(0, Search(self.mention.text, self.limit))]

    def parts(self) -> list[tuple[int, Search]]:
        if not self.mention.parts or self.has([Fit.EXACT], [0]):
            return []
        return [(part, Search(text, self.limit)) for part, text in enumerate(self.mention.parts, 1)]

    def wider(self, remote: bool) -> list[tuple[int, Search]]:
        request, searches = self.request, []
        if not request.thorough:
            return []
        types, implied = request.expected
        main = range(min(len(self.texts), 2))
        for part in main:
            text, crowded = self.texts[part], self.crowded.get(part)
            if crowded == Fit.EXACT:
                searches.append((part, Search(text, _MOST_NAMESAKES)))
            # The likeliest type is asked for only if no namesake has it.
            foreseen = any(hit.fit == Fit.EXACT and request.expected.type_fit(hit) == 1 for hit in self.hits)
            if crowded is not None and types and not foreseen:
                searches.append((part, Search(text, self.limit, types=types)))
            if crowded is not None and implied and not foreseen and not any(implied in hit.name for hit in self.hits):
                searches.append((part, Search(f"{text} {implied}", _FEW)))
        # A short first part, as in "S/S Norge", is no reason to trust the spelling of the rest.
        leading = len(self.texts[main[-1]]) * 3 >= len(self.mention.text)
        if self.has([Fit.EXACT], main if leading else [0]):
            return searches
        for part in [main[-1] if leading else 0] if remote else main:
            # A remote search already finds names by any one word, so there only an unknown word can be a typo.
            if not remote or known_words(self.texts[part], self.hits) < 1:
                searches.append((part, Search(self.texts[part], self.limit, fuzzy=True)))
        return searches

    def respelt(self) -> list[tuple[int, Search]]:
        """The rest of the namesakes, if a fuzzy search has led to a common name."""
        close = {hit.entity.key: hit.entity.name for hit in self.hits if hit.fit == Fit.CLOSE and not hit.part}
        name, count = max(Counter(close.values()).items(), key=lambda item: item[1], default=("", 0))
        common = count * 2 >= self.limit and not self.has([Fit.EXACT], [0])
        return [(0, Search(name, _MOST_NAMESAKES))] if common else []


class Lookup:
    def __init__(self, graph: Graph, limit: int) -> None:
        self._graph, self._limit = graph, limit
        self._memo = Memo(self._load, _REMEMBERED)

    def shortlists(self, requests: Sequence[Request]) -> list[Shortlist]:
        found = self._memo(requests)
        return [found[request] for request in requests]

    def given(self, ids: Iterable[str], known_only: bool = False) -> dict[str, Entity | None]:
        """The entities behind ids. A person's id stands even if the graph does not have it."""
        keys = {each: key_of(each) for each in ids if each}
        found = self._graph.entities(list(keys.values())) if keys else {}
        return {each: found.get(key, None if known_only else Entity(each, key, "", "")) for each, key in keys.items()}

    def _load(self, requests: list[Request]) -> list[Shortlist]:
        lookups = [_Lookup(request, read_mention(request.cell), self._limit) for request in requests]
        direct = self.given((each.mention.entity_id for each in lookups), known_only=True)
        named = [each for each in lookups if each.mention.text and not direct.get(each.mention.entity_id)]
        for plan in (_Lookup.first, _Lookup.parts, lambda each: each.wider(self._graph.remote), _Lookup.respelt):
            self._search(named, plan)
        return [
            decided(each.mention.text, entity)
            if (entity := direct.get(each.mention.entity_id))
            else shortlist(
                each.mention,
                each.hits,
                each.request.expected,
                self._limit,
            )
            for each in lookups
        ]

    def _search(self, lookups: list[_Lookup], plan: Callable[[_Lookup], list[tuple[int, Search]]]) -> None:
        planned = [(each, part, search) for each in lookups for part, search in plan(each)]
        if searches := list(dict.fromkeys(search for _, _, search in planned)):
            found = dict(zip(searches, self._graph.search(searches), strict=True))
            for each, part, search in planned:
                each.add(part, search, found[search])
