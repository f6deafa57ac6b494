"""Live Wikidata, or another Wikibase, as a graph.

Exact names and identifiers are asked of the query service, hundreds at a time. Any other search costs a request
to the API, so the linker asks for one only where no exact name will do.
"""

import copy
from collections.abc import Collection, Container, Sequence

from rapidfuzz import fuzz

from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.graphs.sources.wikidata.api import AT_ONCE, Question
from alligator_tasks.graphs.sources.wikidata.client import EXACT_NAMES_PER_SECOND, Client, Name, Properties
from alligator_tasks.graphs.sources.wikidata.rate_limits import user_agent
from alligator_tasks.graphs.sources.wikidata.service import TOO_MANY, QueryService
from alligator_tasks.graphs.sources.wikidata.site import Hits, Site
from alligator_tasks.graphs.sources.wikidata.spellings import plain
from alligator_tasks.linking.entities import Entity, Statements, key_of, longer_names, popularity
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.plumbing.terminal import duration
from alligator_tasks.settings import Settings
from alligator_tasks.settings.declared import LIVE

_BATCH_ROWS = 4096  # However few its rows, a batch takes a dozen queries, one after the other.
_SINGLY_BATCH_ROWS = 32


def _entity(card: Card, name: str) -> Entity:
    label = card.names[0] if card.names else ""
    known = card.description, card.types, popularity(card.sitelinks), longer_names(card.names)
    return Entity(card.id, key_of(card.id), name or label, label, *known)


def _forms(search: Search) -> str:
    return "mended" if search.fuzzy else "guessed" if search.is_guess else "cased"


def _first(search: Search, by_words: bool) -> Question:
    """An abbreviation, as in "Dominican Rep.", is found only by prefix."""
    text = plain(search.text)
    return Question(text.removesuffix(".")) if text.endswith(".") and by_words else Question(text, by_words)


def _distinct(hits: list[tuple[int, str]]) -> list[tuple[int, str]]:
    first = dict(reversed(hits))
    return [(key, first[key]) for key in dict(hits)]


def _best(search: Search, hits: list[tuple[Card, str]]) -> list[Entity]:
    """Each under the name that matched, or else its closest. A search also reads descriptions; names come first."""
    wanted, entities = fold(search.text), dict[str, Entity]()
    for card, name in hits:
        if not search.types or not set(search.types).isdisjoint(card.types):
            closest = name or max(card.names, key=lambda each: fuzz.ratio(wanted, fold(each)), default="")
            entities.setdefault(card.id, _entity(card, closest))
    found, words = list(entities.values()), set(wanted.split())
    if search.fuzzy:
        found.sort(key=lambda each: -fuzz.ratio(wanted, fold(each.name)))
    elif not search.exact:
        found.sort(key=lambda each: not words <= set(fold(each.name).split()))
    return found[: search.limit]


class Wikidata(Graph):
    remote = paced = keeps_answers = hides_rivals = True
    has_address, own_settings = False, LIVE

    def __init__(self, location: str, settings: Settings) -> None:
        user_agent(settings.wikidata_contact, settings.wikidata_url)  # Before the database is opened for nothing.
        site = Site(settings)
        self.location, self.identity, self.profile = location, site.identity, site.profile
        self.prefers_exact_names = self.narrows = bool(site.sparql_urls)
        self.batch_rows = _BATCH_ROWS if site.sparql_urls else _SINGLY_BATCH_ROWS
        self.searches_all, self.has_latin_names = settings.wikidata_search_all, site.languages == ["en", "mul"]
        self._client = Client(site, settings)
        self._properties: Properties = None

    def forecast(self, names: int) -> str:
        singly = self._client.seconds_per_name
        if not self.prefers_exact_names:
            return f"Wikidata: {names:,} names to search for, one by one; expect about {duration(names * singly)}"
        return (
            f"Wikidata: {names:,} names to look up; expect about {duration(names / EXACT_NAMES_PER_SECOND)}, "
            f"and {duration(100 * singly)} more for every 100 that it lacks or spells otherwise"
        )

    def about(self, properties: Collection[int]) -> Graph:
        view = copy.copy(self)
        view._properties = tuple(sorted(properties))
        return view

    def _by_service(self, searches: Sequence[Search]) -> dict[Search, Hits]:
        """A name's bearers of some type are among all its bearers, unless those were cut off."""
        names = {search: Name(search.text, (), _forms(search)) for search in searches}
        found = self._client.named(list(names.values()))
        typed = {s: n._replace(types=s.types) for s, n in names.items() if s.types and n in found and found[n].is_cut}
        found |= self._client.named(list(typed.values()))
        return {search: found[name] for search, name in (names | typed).items() if name in found}

    def _by_api(self, searches: Sequence[Search], by_words: Container[Search]) -> dict[Search, Hits]:
        """A wider or narrower search for a name is answered by its first one, unless that was cut off."""
        firsts = {search: _first(search, search in by_words) for search in searches if not search.fuzzy}
        found = self._client.search(firsts.values())
        others = {
            search: Question(plain(search.text), True, search.fuzzy, search.types)
            for search in searches
            if search.fuzzy or (search.types and found[firsts[search]].is_cut)
        }
        found |= self._client.search(others.values())
        return {search: found[question] for search, question in (firsts | others).items()}

    def _answers(self, searches: Sequence[Search]) -> list[Hits]:
        """With the exact names at hand, a search by words adds more than one by prefix would."""
        exact = self._by_service([each for each in searches if each.exact or not each.fuzzy])
        left = [each for each in searches if not (each.exact and (each in exact or each.is_guess))]
        searched, nothing = self._by_api(left, exact), Hits([])
        return [Hits(exact.get(each, nothing).found + searched.get(each, nothing).found) for each in searches]

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        answers = zip(searches, self._answers(searches), strict=True)
        hits = [
            _distinct(own.found)[: None if each.types else max(each.limit, self._spare(each))] for each, own in answers
        ]
        cards = {key: item.card for key, item in self._client.cards(key for own in hits for key, _ in own).items()}
        return [
            _best(search, [(card, name) for key, name in own if (card := cards.get(key))])
            for search, own in zip(searches, hits, strict=True)
        ]

    def _spare(self, search: Search) -> int:
        """Where cards are cheap, all hits are looked at: many have the words only in their description."""
        return AT_ONCE if self.prefers_exact_names and not search.exact else 0

    def identified(self, texts: Sequence[str], prop: int | None) -> list[list[tuple[int, int]]]:
        return self._client.holders(texts, prop)

    def names_around(self, keys: Sequence[int]) -> list[list[str]]:
        return [names or [] for names in self._client.listed(QueryService.names_around, keys, list[str])]

    def count_members(self, types: Sequence[int]) -> list[int | None]:
        counts = self._client.listed(QueryService.count_members, types, int)
        return [None if each == TOO_MANY else each for each in counts]

    def member_names(self, types: Sequence[int]) -> list[list[str]]:
        return [names or [] for names in self._client.listed(QueryService.member_names, types, list[str])]

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        return {key: _entity(item.card, "") for key, item in self._client.cards(keys).items() if item.card}

    def terms(self, keys: Sequence[int]) -> dict[int, Entity]:
        """One that the query service lacks has been deleted or merged, and its label is not worth a request."""
        return {key: _entity(item.card, "") for key, item in self._client.cards(keys, False).items() if item.card}

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: item.objects for key, item in self._client.statements(keys, self._properties).items()}

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        return {key: item.literals for key, item in self._client.statements(keys, self._properties).items()}

    def close(self) -> None:
        self._client.close()
