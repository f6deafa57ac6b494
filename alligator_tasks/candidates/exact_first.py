"""The searches for a mention in a graph that finds exact names in bulk, and any others slowly, one by one."""

from collections.abc import Iterable, Mapping

from alligator_tasks.candidates import query_expansion
from alligator_tasks.candidates.searches import MOST_NAMESAKES, Plan, Searches
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.compare.shortlist import Fit, Shortlist, is_of
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.table import Column
from alligator_tasks.linking.text.mentions import LONGEST_NAME, Derivation, Spelling
from alligator_tasks.linking.text.places import places_in_qualifier

_GUESSED_FROM = 3  # Spellings.
_CORRECTED = 2
_VERY_NEAR = 0.92


class ExactFirst(Searches):
    STEPS = ("first", "respelt", "parts", "guessed", "searched", "wider", "mended", "corrected")

    def _plain(self, text: str, limit: int = 0, types: tuple[int, ...] = (), longer: bool = False) -> Search:
        return Search(text, limit or self.limit, types=types, exact=not longer)

    def _guess(self, text: str, limit: int = 0) -> Search:
        return self._plain(text, limit)._replace(is_guess=True)

    def _needs_search(self) -> bool:
        """A part's exact name is enough only for a place in a region: a surname is no answer to "Bega, Cornelis"."""
        placed = self._is_sure() and any(map(places_in_qualifier, self.mention.qualifiers))
        whole = any(each.derivation < Derivation.TRIMMED for each in self.exact)
        return self.request.thorough and not (whole or placed)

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
        for each in self.wholes[:_GUESSED_FROM] if self._needs_search() else ():
            plan += [(each, self._guess(name)) for name in query_expansion.near_names(each.text)]
            plan += [(each, self._guess(word, 1)) for word in query_expansion.own_words(each.text)]
        return plan

    def searched(self) -> Plan:
        """One search, where exact names were not enough. With several words, a fuzzy one finds longer names too."""
        if not (self.request.wide or self._needs_search()):
            return []
        best = self.main[0] if self.exact else self._misspelt()
        fuzzy = " " in best.text and best not in self.exact and not best.text.endswith(".")
        return [(best, Search(best.text, self.limit, fuzzy))]

    def mended(self) -> Plan:
        """The near names that the graph's fuzzy search cannot find, unless it has found a very near one."""
        if not self._needs_search() or any(hit.similarity >= _VERY_NEAR for hit in self.hits):
            return []
        return [(spelling := self._misspelt(), self._guess(spelling.text)._replace(fuzzy=True))]

    def corrected(self) -> Plan:
        """All the bearers of the nearest names. A search may have filled its page with what lies near one of them."""
        close = sorted((hit for hit in self.hits if hit.fit == Fit.CLOSE), key=lambda hit: -hit.similarity)
        nearest = list(dict.fromkeys((hit.spelling, hit.entity.name) for hit in close))[:_CORRECTED]
        return [(spelling, self._guess(name, MOST_NAMESAKES)) for spelling, name in nearest if self._needs_search()]


def needs_longer_names(found: Shortlist, column: Column, profile: Profile, above: Mapping[int, Iterable[int]]) -> bool:
    """Whether its exact names may not be what its column holds. `above` has the superclasses of their types."""
    fitting, expected = [hit for hit in found.hits if hit.fit < Fit.LOOSE], found.expected
    if column.is_searched:
        return True
    if column.types:
        return not any(is_of(hit.entity, set(expected.types), above) for hit in fitting)
    if column.label == "PERS" and " " not in found.mention.text:  # A surname.
        return all(set(profile.people).isdisjoint(hit.entity.types) for hit in fitting)
    return bool(expected.words) and not any(expected.words_fit(hit) or expected.type_fit(hit) for hit in fitting)
