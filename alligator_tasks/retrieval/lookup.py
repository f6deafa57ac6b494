"""From mentions to shortlists, by name. Most need one search; the rest get the follow-ups that can help them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking import guesses
from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.mentions import LONGEST_NAME, Manner, Mention, Spelling, read_mention
from alligator_tasks.linking.places import places_in_qualifier, places_named
from alligator_tasks.linking.shortlist import Expected, Fit, Hit, Shortlist, compare, decided, known_words, shortlist
from alligator_tasks.linking.table import GRAPH_IDS
from alligator_tasks.plumbing.memo import Memo

_MOST_NAMESAKES = 400
_FEW = 5
_GUESSED_FROM = 3  # Spellings.
_FAVOURED, _FAVOURED_IN_LIST = 2, 8  # Of a fuzzy search's first hits.
_REMEMBERED = 15_000
_REMEMBERED_SEARCHES = 2000
Plan = list[tuple[Spelling, Search]]


class Request(NamedTuple):
    cell: str
    expected: Expected = Expected()
    thorough: bool = True  # False for a column that serves only as evidence.
    codes: str = ""  # The column's.
    states_kind: bool = False  # Whether the expected words are the row's own.
    wide: bool = False  # Whether longer names are wanted even of a graph that prefers exact ones, and has one.


def _is_another_place(hit: Hit, places: tuple[str, ...]) -> bool:
    named = places_named(hit.entity.name)
    return bool(named) and set(named).isdisjoint(places)


class _Lookup:
    """One mention's searches so far."""

    def __init__(self, request: Request, mention: Mention, graph: Graph, limit: int) -> None:
        self.request, self.mention, self.graph, self.limit = request, mention, graph, limit
        self.hits: list[Hit] = []
        self.crowded: dict[Spelling, int] = {}  # Spellings whose hits were cut off among names of that fit.
        self.exact: dict[Spelling, None] = {}
        self.overflows = False

    def add(self, spelling: Spelling, search: Search, entities: list[Entity]) -> None:
        profile = self.graph.profile
        never, descriptions = set(profile.never_answers), profile.never_descriptions
        answers = (e for e in entities if never.isdisjoint(e.types) and not e.description.startswith(descriptions))
        hits = compare(spelling, answers, self.request.expected.words if self.request.states_kind else "")
        if own := places_named(spelling.text):  # Australia is no typo for Austria.
            hits = [hit for hit in hits if hit.fit != Fit.CLOSE or not _is_another_place(hit, own)]
        self.hits += hits
        if any(hit.fit == Fit.EXACT for hit in hits):
            self.exact[spelling] = None
        if search.fuzzy and self.graph.values:
            for hit in hits[: _FAVOURED_IN_LIST if profile.is_list else _FAVOURED]:
                hit.favoured = True
        # LamAPI's limit counts names, so a full reply may hold fewer entities.
        if (
            hits
            and not search.is_guess
            and len(entities) * (2 if self.graph.remote else 1) >= search.limit
            and hits[-1].fit in (Fit.EXACT, Fit.LONGER)
        ):
            self.crowded.setdefault(spelling, hits[-1].fit)
            self.overflows |= hits[-1].fit == Fit.EXACT

    def _plain(self, text: str, limit: int = 0, types: tuple[int, ...] = ()) -> Search:
        return Search(text, limit or self.limit, types=types, exact=self.graph.prefers_exact_names)

    def first(self) -> Plan:
        """As written and, for a code, as the name of its place."""
        spellings = self.mention.spellings[: 2 if self.request.codes else 1]
        plan = [(each, self._plain(each.text)) for each in spellings]
        # A label may have the very underscores or brackets that a mention is cleaned of.
        if self.graph.prefers_exact_names and (cell := self.request.cell.strip()[:LONGEST_NAME]) != spellings[0].text:
            plan.append((Spelling(cell), Search(cell, self.limit, exact=True, is_guess=True)))
        return plan

    def respelt(self) -> Plan:
        """The other spellings of the whole name."""
        others = [] if self.exact else self.mention.spellings[1:]
        return [(each, self._plain(each.text)) for each in others if each.manner < Manner.FIRST_PART]

    def parts(self) -> Plan:
        """Also where the whole is a name, if it reads as a place in a region: "Paris, Texas" is a film too."""
        placed = any(map(places_in_qualifier, self.mention.qualifiers))
        last = Manner.LATER_PART if not self.exact else Manner.FIRST_PART if placed else Manner.AS_WRITTEN
        return [
            (each, self._plain(each.text))
            for each in self.mention.spellings
            if Manner.FIRST_PART <= each.manner <= last
        ]

    def guessed(self) -> Plan:
        """Where only exact names come at once: the longer ones that the reading suggests, and some near ones."""
        if not self.graph.prefers_exact_names:
            return []
        kind = self.request.expected.words
        names = [(each, name) for each in self.main for name in guesses.with_kind(each.text, kind)] if kind else []
        plan = [(each, Search(name, self.limit, exact=True, is_guess=True)) for each, name in names]
        for each in self._wholes()[:_GUESSED_FROM] if self._needs_search() else ():
            plan += [
                (each, Search(name, self.limit, exact=True, is_guess=True)) for name in guesses.near_names(each.text)
            ]
            plan += [(each, Search(word, 1, exact=True, is_guess=True)) for word in guesses.own_words(each.text)]
        return plan

    def _wholes(self) -> list[Spelling]:
        return [each for each in self.mention.spellings if each.manner < Manner.FIRST_PART]

    def _needs_search(self) -> bool:
        """Of a graph that has given only exact names so far. A surname alone is no answer to "Bega, Cornelis"."""
        placed = self._is_sure() and any(map(places_in_qualifier, self.mention.qualifiers))
        whole = any(each.manner < Manner.TRIMMED for each in self.exact)
        return self.request.thorough and not (whole or placed)

    def searched(self) -> Plan:
        """One search, where exact names were not enough. A fuzzy one finds longer names too, if it has two words."""
        if not (self.graph.prefers_exact_names and (self.request.wide or self._needs_search())):
            return []
        best = self.main[0] if self.exact else self._likeliest()
        fuzzy = " " in best.text and best not in self.exact and not best.text.endswith(".")
        return [(best, Search(best.text, self.limit, fuzzy))]

    def _likeliest(self) -> Spelling:
        """Every word of a search has to be found, so it goes without titles and legal forms."""
        return min(
            self._wholes(),
            key=lambda each: (each.manner != Manner.TRANSLITERATED, len(each.text.split()), -each.manner),
        )

    @property
    def main(self) -> list[Spelling]:
        """The whole name in its best spelling, and its first part."""
        whole = self._wholes()
        best = next((each for each in whole if each in self.exact), None) or next(
            (e for e in whole if e.manner == Manner.TRANSLITERATED), whole[0]
        )
        return [best, *(each for each in self.mention.spellings if each.manner == Manner.FIRST_PART)]

    def wider(self) -> Plan:
        """More of a crowded name's bearers, and those of the expected kind."""
        expected, plan = self.request.expected, []
        for spelling in self.main if self.request.thorough else ():
            text, crowded = spelling.text, self.crowded.get(spelling)
            if crowded == Fit.EXACT and not (self.graph.values and self.graph.profile.is_list):
                plan.append((spelling, self._plain(text, _MOST_NAMESAKES)))
            # The likeliest type is asked for only if no namesake has it.
            foreseen = any(hit.fit == Fit.EXACT and expected.type_fit(hit) == 1 for hit in self.hits)
            if crowded is not None and expected.types and not foreseen:
                plan.append((spelling, self._plain(text, types=expected.types)))
            missing = expected.words and not any(expected.words in hit.name for hit in self.hits)
            if crowded is not None and missing and (self.request.states_kind or not foreseen):
                plan.append((spelling, self._plain(f"{text} {expected.words}", _FEW)))
        return plan + self._fuzzy()

    def _doubted(self) -> Spelling:
        """A short first part, as in "S/S Norge", is no reason to trust the spelling of the rest."""
        main = self.main
        return main[-1] if len(main[-1].text) * 3 >= len(self.mention.text) else main[0]

    def _is_sure(self) -> bool:
        main = self.main
        trusted = main if self._doubted() is main[-1] and not self.graph.profile.is_list else main[:1]
        return any(each in self.exact and each.manner != Manner.TRIMMED for each in trusted)

    def _fuzzy(self) -> Plan:
        if self._is_sure() or not self.request.thorough:
            return []
        if not self.graph.remote:
            trimmed = [each for each in self.mention.spellings if each.manner == Manner.TRIMMED and not self.exact]
            tried = dict.fromkeys([self.mention.spellings[0], *self.main, *trimmed[-1:]])
            return [(each, Search(each.text, self.limit, fuzzy=True)) for each in tried if each not in self.exact]
        # A remote search already finds names by any one word, so there only an unknown word can be a typo.
        spelling = self._likeliest() if self.graph.prefers_exact_names else self._doubted()
        return [(spelling, Search(spelling.text, self.limit, fuzzy=True))] * (known_words(spelling.text, self.hits) < 1)

    def corrected(self) -> Plan:
        """The rest of the namesakes, if a fuzzy search has led to a common name."""
        written = self.mention.spellings[0]
        close = {
            hit.entity.key: hit.entity.name for hit in self.hits if hit.fit == Fit.CLOSE and hit.spelling == written
        }
        name, count = max(Counter(close.values()).items(), key=lambda item: item[1], default=("", 0))
        search = Search(name, _MOST_NAMESAKES, exact=self.graph.prefers_exact_names)
        return [(written, search)] if count * 2 >= self.limit and not self.exact else []

    def mended(self) -> Plan:
        """The near names that the graph's fuzzy search cannot find, if it has found none."""
        if not (self.graph.prefers_exact_names and self._needs_search()) or any(h.fit <= Fit.CLOSE for h in self.hits):
            return []
        return [
            (spelling := self._likeliest(), Search(spelling.text, self.limit, fuzzy=True, exact=True, is_guess=True))
        ]


_STEPS = (
    *(_Lookup.first, _Lookup.respelt, _Lookup.parts, _Lookup.guessed),
    *(_Lookup.searched, _Lookup.wider, _Lookup.mended, _Lookup.corrected),
)


class Lookup:
    def __init__(self, graph: Graph, limit: int) -> None:
        self._graph, self._limit = graph, limit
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

    def _id_in(self, lookup: _Lookup) -> str:
        cell = lookup.request.cell.strip()
        if self._graph.profile.iris and "://" in cell and "wikidata.org/" not in cell:
            return cell
        if lookup.request.codes == GRAPH_IDS:
            return lookup.mention.entity_id or cell
        return lookup.mention.entity_id

    def _load(self, requests: list[Request]) -> list[Shortlist]:
        lookups = [_Lookup(each, read_mention(each.cell, each.codes), self._graph, self._limit) for each in requests]
        ids = list(map(self._id_in, lookups))
        direct = self.given(ids, known_only=True)
        # An id that the graph lacks is not searched for as a name: Q1234567 is nothing like Q1234568.
        named = [
            each
            for each, own in zip(lookups, ids, strict=True)
            if each.mention.text
            and not (own and (direct[own] or each.request.codes or self._graph.profile.wikibase_ids))
        ]
        for step in _STEPS:
            self._search(named, step)
        return [
            decided(each.mention, entity)
            if (entity := direct.get(own))
            else shortlist(each.mention, each.hits, each.request.expected, self._limit, each.overflows)
            for each, own in zip(lookups, ids, strict=True)
        ]

    def _search(self, lookups: list[_Lookup], plan: Callable[[_Lookup], Plan]) -> None:
        planned = [(each, spelling, search) for each in lookups for spelling, search in plan(each)]
        if searches := list(dict.fromkeys(search for _, _, search in planned)):
            found = self._searches(searches)
            for each, spelling, search in planned:
                each.add(spelling, search, found[search])
