"""The searches for one mention. Most need one; the rest get the follow-ups that can help them."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.compare.shortlist import (
    CLOSE,
    EXACT,
    LONGER,
    Expected,
    Hit,
    Shortlist,
    compare,
    known_words,
    shortlist,
)
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.mentions import Derivation, Mention, Spelling
from alligator_tasks.linking.text.places import places_in_qualifier, places_named

MOST_NAMESAKES = 400
_FEW = 5
_FAVOURED, _FAVOURED_IN_LIST = 2, 8  # Of a fuzzy search's first hits.
Plan = list[tuple[Spelling, Search]]


class Request(NamedTuple):
    cell: str
    expected: Expected = Expected()
    thorough: bool = True  # False for a column that serves only as evidence.
    codes: str = ""  # The column's.
    states_kind: bool = False  # Whether the expected words are the row's own.
    wide: bool = False  # Whether longer names are wanted even of a graph that prefers exact ones, and has one.
    in_bulk: bool = False  # Whether such a graph is to be asked for exact names only,
    near: tuple[str, ...] = ()  # and some of its names that are worth trying.
    is_text: bool = False  # Whether the cell is a text with a name in it.


def _is_another_place(hit: Hit, places: tuple[str, ...]) -> bool:
    named = places_named(hit.entity.name)
    return bool(named) and set(named).isdisjoint(places)


def compared(spelling: Spelling, entities: Iterable[Entity], kind: str = "") -> list[Hit]:
    """Australia is no typo for Austria."""
    hits, places = compare(spelling, entities, kind), places_named(spelling.text)
    return [hit for hit in hits if hit.fit != CLOSE or not _is_another_place(hit, places)] if places else hits


class Searches:
    """One mention's searches so far."""

    STEPS: tuple[str, ...] = ("first", "respelt", "parts", "wider", "corrected")  # Each plans some searches.

    def __init__(self, request: Request, mention: Mention, graph: Graph, limit: int) -> None:
        self.request, self.mention, self.graph, self.limit = request, mention, graph, limit
        self.hits: list[Hit] = []
        self.crowded: dict[Spelling, int] = {}  # Spellings whose hits were cut off among names of that fit.
        self.exact: dict[Spelling, None] = {}
        self.overflows = False

    def add(self, spelling: Spelling, search: Search, entities: list[Entity]) -> None:
        profile = self.graph.profile
        kind = self.request.expected.words if self.request.states_kind else ""
        hits = compared(spelling, profile.answers(entities), kind)
        self.hits += hits
        if any(hit.fit == EXACT for hit in hits):
            self.exact[spelling] = None
        if search.fuzzy and self.graph.values:
            for hit in hits[: _FAVOURED_IN_LIST if profile.is_list else _FAVOURED]:
                hit.favoured = True
        # LamAPI's limit counts names, so a full reply may hold fewer entities.
        if (
            hits
            and not search.is_guess
            and len(entities) * (2 if self.graph.remote else 1) >= search.limit
            and hits[-1].fit in (EXACT, LONGER)
        ):
            self.crowded.setdefault(spelling, hits[-1].fit)
            self.overflows |= hits[-1].fit == EXACT

    def shortlist(self) -> Shortlist:
        return shortlist(self.mention, self.hits, self.request.expected, self.limit, self.overflows)

    def _plain(self, text: str, limit: int = 0, types: tuple[int, ...] = (), longer: bool = False) -> Search:
        """`longer` says that names with more words are the very point."""
        return Search(text, limit or self.limit, types=types)

    def first(self) -> Plan:
        """As written and, for a code, as the name of its place."""
        return [(each, self._plain(each.text)) for each in self.mention.spellings[: 2 if self.request.codes else 1]]

    def respelt(self) -> Plan:
        """The other spellings of the whole name."""
        others = [] if self.exact else self.mention.spellings[1:]
        return [(each, self._plain(each.text)) for each in others if each.derivation < Derivation.FIRST_PART]

    def parts(self) -> Plan:
        """Also where the whole is a name, if it reads as a place in a region: "Paris, Texas" is a film too."""
        placed = any(map(places_in_qualifier, self.mention.qualifiers))
        last = Derivation.LATER_PART if not self.exact else Derivation.FIRST_PART if placed else Derivation.AS_WRITTEN
        return [
            (each, self._plain(each.text))
            for each in self.mention.spellings
            if Derivation.FIRST_PART <= each.derivation <= last
        ]

    @property
    def wholes(self) -> list[Spelling]:
        return [each for each in self.mention.spellings if each.derivation < Derivation.FIRST_PART]

    @property
    def main(self) -> list[Spelling]:
        """The whole name in its best spelling, and its first part."""
        whole = self.wholes
        best = next((each for each in whole if each in self.exact), None) or next(
            (e for e in whole if e.derivation == Derivation.TRANSLITERATED), whole[0]
        )
        return [best, *(each for each in self.mention.spellings if each.derivation == Derivation.FIRST_PART)]

    def wider(self) -> Plan:
        """More of a crowded name's bearers, and those of the expected kind."""
        expected, plan = self.request.expected, []
        for spelling in self.main if self.request.thorough and self.crowded else ():
            if (crowded := self.crowded.get(spelling)) is None:
                continue
            text = spelling.text
            if crowded == EXACT and not (self.graph.values and self.graph.profile.is_list):
                plan.append((spelling, self._plain(text, MOST_NAMESAKES)))
            # The likeliest type is asked for only if no namesake has it.
            foreseen = any(hit.fit == EXACT and expected.type_fit(hit) == 1 for hit in self.hits)
            if expected.types and not foreseen:
                plan.append((spelling, self._plain(text, types=expected.types, longer=crowded == LONGER)))
            missing = expected.words and not any(expected.words in hit.name for hit in self.hits)
            if missing and (self.request.states_kind or not foreseen):
                plan.append((spelling, self._plain(f"{text} {expected.words}", _FEW)))
        return plan + self._fuzzy()

    def _leads(self, part: Spelling) -> bool:
        """A short first part, as in "S/S Norge", is no reason to trust the spelling of the rest."""
        return len(part.text) * 3 >= len(self.mention.text)

    def _misspelt(self) -> Spelling:
        main = self.main
        return main[-1] if self._leads(main[-1]) else main[0]

    def _is_sure(self) -> bool:
        main = self.main
        trusted = main if self._leads(main[-1]) and not self.graph.profile.is_list else main[:1]
        return any(each in self.exact and each.derivation != Derivation.TRIMMED for each in trusted)

    def _fuzzy(self) -> Plan:
        if not self.request.thorough or self._is_sure():
            return []
        if not self.graph.remote:
            trimmed = [
                each for each in self.mention.spellings if each.derivation == Derivation.TRIMMED and not self.exact
            ]
            reworded = [each for each in self.mention.spellings if each.derivation == Derivation.REWORDED]
            tried = dict.fromkeys([self.mention.spellings[0], *self.main, *reworded, *trimmed[-1:]])
            return [(each, Search(each.text, self.limit, fuzzy=True)) for each in tried if each not in self.exact]
        # A remote search already finds names by any one word, so there only an unknown word can be a typo.
        spelling = self._misspelt()
        return [(spelling, Search(spelling.text, self.limit, fuzzy=True))] * (known_words(spelling.text, self.hits) < 1)

    def corrected(self) -> Plan:
        """The rest of the namesakes, if a fuzzy search has led to a common name."""
        if self.exact:
            return []
        written = self.mention.spellings[0]
        close = {hit.entity.key: hit.entity.name for hit in self.hits if hit.fit == CLOSE and hit.spelling == written}
        name, count = max(Counter(close.values()).items(), key=lambda item: item[1], default=("", 0))
        return [(written, self._plain(name, MOST_NAMESAKES))] if count * 2 >= self.limit else []
