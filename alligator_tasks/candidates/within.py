"""The searches for a text that has a name somewhere in it, and which of their hits are worth scoring."""

import re
from collections.abc import Container, Iterable
from operator import attrgetter
from typing import NamedTuple

from alligator_tasks.candidates.searches import Plan, Request, compared
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.compare.shortlist import CLOSE, EXACT, Hit, Shortlist, is_contained, known_words
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import compact, fold, memoized
from alligator_tasks.linking.text.mentions import Derivation, Mention, Spelling

_NEAR_NAMES = 8  # Of each segment.
_NAMES = 6
_SHARED_START = 3  # Letters, by which a word may abbreviate another.
_ALIKE = 0.75  # What such a word counts for.
_LEAST_COVERED = 0.5
_POSTCODE = re.compile(r" \d{4,}\b")  # Or a branch's number. Without it, a search serves many rows.


@memoized
def _telling_words(name: str) -> tuple[list[str], int]:
    """With the number of their letters."""
    words = [each for each in name.split() if each not in vocabulary.fillers()] or name.split()
    return words, sum(map(len, words))


def _specificity(hit: Hit, is_whole: bool, own: Container[str], starts: Container[str]) -> float:
    """The letters of the name that the segment has, less those that it lacks. Zero if it hardly names it.
    `own` are the segment's words, and `starts` their beginnings."""
    words, letters = _telling_words(hit.name)
    if hit.fit == EXACT or is_whole:
        return letters
    if ", " in hit.spelling.text and hit.fit != CLOSE:  # Words that are gathered across a comma make no name.
        return 0
    met = sum([len(each) * (1 if each in own else _ALIKE * (each[:_SHARED_START] in starts)) for each in words])
    if met < _LEAST_COVERED * letters:
        return hit.similarity * len(compact(hit.searched)) / 2 * (hit.fit == CLOSE)
    return 2 * met - letters - 1 + hit.similarity


class Named(NamedTuple):
    """A name that a segment may mean. Tuples sort with the most specific first."""

    order: tuple[float, float, float, int]
    is_contained: bool
    hit: Hit


def named_in(spelling: Spelling, entities: Iterable[Entity]) -> list[Named]:
    hits = ((hit, is_contained(hit)) for hit in compared(spelling, entities))
    words = set(fold(spelling.text).split())
    starts = {each[:_SHARED_START] for each in words}
    return [
        Named((-own, -hit.similarity, -hit.entity.popularity, hit.entity.key), is_whole, hit)
        for hit, is_whole in hits
        if (own := _specificity(hit, is_whole, words, starts)) > 0
    ]


class Within:
    """One text's searches. What a segment names is the same in every text, and so is worked out apart."""

    STEPS = ("contained", "near")

    def __init__(self, request: Request, mention: Mention, graph: Graph, limit: int) -> None:
        self.request, self.mention, self.graph, self.limit = request, mention, graph, limit
        self.named: list[Named] = []
        # The whole is among them only if it is no longer than a name.
        self._spellings = [e for e in mention.spellings if e.derivation == Derivation.WITHIN or e.text.count(", ") < 2]

    def contained(self) -> Plan:
        """An index finds every name that a segment contains. Other graphs are asked for the segments themselves."""
        if not self.graph.values:
            exact = self.graph.prefers_exact_names
            return [(each, Search(each.text, self.limit, exact=exact)) for each in self._spellings]
        return [(each, Search(each.text, self.limit, within=True)) for each in self._spellings]

    def near(self) -> Plan:
        """For the segments that may be a name with abbreviations or typos. Two are tried together only if no segment
        is a name as it stands."""
        if not (self.graph.values and self.request.thorough):
            return []
        exact = {each.hit.spelling for each in self.named if each.hit.fit == EXACT}
        unknown = (each for each in self._spellings if each not in exact and not (exact and ", " in each.text))
        return [(each, Search(_POSTCODE.sub("", each.text), _NEAR_NAMES, fuzzy=True)) for each in unknown]

    def shortlist(self) -> Shortlist:
        """The most specific names, each entity in the segment that names it best."""
        best: dict[int, Named] = {}
        for each in sorted(self.named, key=attrgetter("order")):
            best.setdefault(each.hit.entity.key, each)
        # A short name that stands there in full is not to be crowded out by long ones that nearly do.
        whole = [each for each in best.values() if each.is_contained]
        ranked = (list(dict.fromkeys(each.hit.name for each in own)) for own in (whole, best.values()))
        names = {name for own in ranked for name in own[:_NAMES]}
        hits = [each.hit for each in best.values() if each.hit.name in names][: self.limit + _NAMES]
        ambiguity = sum(hit.fit == EXACT for hit in hits) / max(len(hits), 1)
        known = known_words(self.mention.text, hits)
        return Shortlist(self.mention, hits, len(hits), ambiguity, known, expected=self.request.expected)
