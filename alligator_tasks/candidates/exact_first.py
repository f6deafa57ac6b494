"""The searches for a mention in a graph that finds exact names in bulk, and any others slowly, one by one."""

import re

from alligator_tasks.candidates import query_expansion
from alligator_tasks.candidates.searches import MOST_NAMESAKES, Plan, Searches
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.compare.shortlist import Fit, Shortlist
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.coarse_types import CoarseType
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import LONGEST_NAME, Derivation, Spelling
from alligator_tasks.linking.text.places import places_in_qualifier

_GUESSED_FROM = 3  # Spellings.
_OTHER_SCRIPT = re.compile(r"(?=.*[^\W\d])[^a-z]+")  # In a folded name.
_CORRECTED = 2
VERY_NEAR = 0.92


def _is_whole(spelling: Spelling) -> bool:
    """A name is whole without "City of" or a legal form, but a person's initial may tell them from a namesake."""
    return spelling.derivation < Derivation.TRIMMED or (
        spelling.derivation == Derivation.TRIMMED and spelling.coarse_type != CoarseType.PERSON
    )


def is_missing(found: Shortlist) -> bool:
    """Whether the graph has not been found to have the name exactly."""
    return not any(_is_whole(hit.spelling) for hit in found.whole_names)


class ExactFirst(Searches):
    STEPS = ("first", "respelt", "parts", "guessed", "listed", "searched", "wider", "mended", "corrected")

    def _plain(self, text: str, limit: int = 0, types: tuple[int, ...] = (), longer: bool = False) -> Search:
        return Search(text, limit or self.limit, types=types, exact=not longer)

    def _guess(self, text: str, limit: int = 0) -> Search:
        return self._plain(text, limit)._replace(is_guess=True)

    def _needs_search(self) -> bool:
        """A part's exact name is enough only for a place in a region: a surname is no answer to "Bega, Cornelis"."""
        placed = self._is_sure() and any(map(places_in_qualifier, self.mention.qualifiers))
        return self.request.thorough and not (placed or any(map(_is_whole, self.exact)))

    def _may_search(self) -> bool:
        is_foreign = self.graph.has_latin_names and _OTHER_SCRIPT.fullmatch(fold(self._misspelt().text))
        return not (self.request.in_bulk or is_foreign)

    def _misspelt(self) -> Spelling:
        """Every word of a search has to be found, so it goes without titles and legal forms."""
        return min(
            self.wholes, key=lambda e: (e.derivation != Derivation.TRANSLITERATED, len(e.text.split()), -e.derivation)
        )

    def first(self) -> Plan:
        """A label may have the very underscores or brackets that a mention is cleaned of."""
        cell = self.request.cell.strip()[:LONGEST_NAME]
        return super().first() + [(Spelling(cell), self._guess(cell))] * (cell != self.mention.text)

    def guessed(self) -> Plan:
        """The longer names that the reading suggests and, if the name was not found, some near ones."""
        kind = self.request.expected.words
        plan = [(e, self._guess(name)) for e in self.main if kind for name in query_expansion.with_kind(e.text, kind)]
        for place in (
            each for each in self.wholes if each.coarse_type == CoarseType.SETTLEMENT
        ):  # As "Kolding Kommune" is.
            kinds = (each for each in self.mention.qualifiers if each in vocabulary.DIVISION_WORDS)
            plan += [
                (place, self._guess(name)) for each in kinds for name in query_expansion.with_kind(place.text, each)
            ]
        for each in self.wholes[:_GUESSED_FROM] if self._needs_search() else ():
            plan += [(each, self._guess(name)) for name in query_expansion.near_names(each.text)]
            plan += [(each, self._guess(word, 1)) for word in query_expansion.own_words(each.text)]
        return plan

    def listed(self) -> Plan:
        """The bearers of the near names that the row or the column has led to."""
        return [(each, self._guess(name)) for name in self.request.near for each in self.main]

    def searched(self) -> Plan:
        """One search, where exact names were not enough. A fuzzy one finds longer names too."""
        if not self._may_search() or not (self.request.wide or self._needs_search()):
            return []
        best = self.main[0] if self.exact else self._misspelt()
        fuzzy = best not in self.exact and not best.text.endswith(".")
        return [(best, Search(best.text, self.limit, fuzzy))]

    def _fuzzy(self) -> Plan:
        """For a name that `searched` took for an abbreviation."""
        is_due = self._may_search() and self._needs_search() and self._misspelt().text.endswith(".")
        return super()._fuzzy() if is_due else []

    def mended(self) -> Plan:
        """The near names that the graph's fuzzy search cannot find, unless it has found a very near one."""
        if not (self._may_search() and self._needs_search()) or any(e.similarity >= VERY_NEAR for e in self.hits):
            return []
        return [(spelling := self._misspelt(), self._guess(spelling.text)._replace(fuzzy=True))]

    def corrected(self) -> Plan:
        """All the bearers of the nearest names. A search may have filled its page with what lies near one of them."""
        close = sorted((hit for hit in self.hits if hit.fit == Fit.CLOSE), key=lambda hit: -hit.similarity)
        nearest = list(dict.fromkeys((hit.spelling, hit.entity.name) for hit in close))[:_CORRECTED]
        return [(spelling, self._guess(name, MOST_NAMESAKES)) for spelling, name in nearest if self._needs_search()]
