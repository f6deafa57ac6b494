"""Finds a local index's entities: by name, by value and by record."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

import msgspec
import numpy as np

from alligator_tasks.graphs.index import layout
from alligator_tasks.graphs.index.layout import ENTITY, NAME, Token
from alligator_tasks.graphs.index.postings import MOST_QUERIES, Budget, Postings, Scored, best, mapped
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.arrays import Array, Ragged, factorize, index_in, ints, max_by, mix, pick, ratio, sum_by
from alligator_tasks.linking.compare.records import Tokens
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.text import tokens
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.mentions import LONGEST_NAME

_PLAIN_BUDGET, _FUZZY_BUDGET, _RECORD_BUDGET = Budget(0), Budget(1500), Budget(60)
_CLOSE_NAME_BUDGET, _CLOSE_RECORD_BUDGET = Budget(300, 1000), Budget(60, 1000)  # For blocking, which may miss some.
_SMALL_GRAPH = 50  # Names. Below this, that a word is in only one of them does not make it rare.
_MOST_BY_CHANCE = 30  # How many entities may be expected to share as much with a row as one that is found by it.
_NEAR_THE_BEST = 0.42
_NEAR_NAME_WEIGHT = 0.5  # Of a name that only one entity bears.
_MOST_TYPOS = 200  # Names that are one and the same typo away. More would take too much memory.
_CLEAR_LEAD = 5.0  # In the weight of shared values: what 1 entity in 150 has.
_MOST_SCORE = 200.0
_MOST_WORDS = 12  # Of a name within a text.


def _are_close(found: Scored, queries: int, allowance: Array | float = 0.0) -> Array:
    """To their query's best."""
    return found.score + allowance + _CLEAR_LEAD > max_by(found.query, found.score, queries)[found.query]


def _may_be_close(found: Scored, more: Array) -> Array:
    """Given that each query's scores may yet grow by `more`. The best is taken to gain half of that."""
    return _are_close(found, len(more), more[found.query] / 2)


def _runs_of_words(folded: str, written: str) -> list[str]:
    """Without their spaces. In a text with a comma, only those that span it."""
    ends, letters = list(accumulate(map(len, folded.split()), initial=0)), compact(folded)
    before, comma, _ = written.partition(", ")
    first = len(fold(before).split()) if comma else len(ends)
    return [
        letters[start:end]
        for at, start in enumerate(ends[:first], 1)
        for end in ends[first + 1 if comma else at : at + _MOST_WORDS]
    ]


class Finder:
    def __init__(self, folder: Path) -> None:
        self.profile = msgspec.json.decode((folder / layout.PROFILE).read_bytes(), type=Profile)
        self._entities = mapped(folder / layout.PRIORS, ENTITY)
        self._names = mapped(folder / layout.NAMES, NAME)
        self._properties = np.fromfile(folder / layout.PROPERTIES, np.int64)
        self._types = folder / layout.TYPES
        self._wholes, self._pieces, self._values = (
            Postings(folder / each) for each in (layout.WHOLES, layout.PIECES, layout.VALUES)
        )

    @property
    def keys(self) -> Array:
        """Of all the entities that can be found."""
        return self._entities["key"]

    def properties(self) -> list[int]:
        return self._properties.tolist()

    def types(self) -> list[int]:
        return np.fromfile(self._types, np.int64).tolist() if self._types.exists() else []

    def _prior(self, names: Array) -> Array:
        return self._entities["prior"][self._names["entity"][names]]

    def _of_types(self, found: Scored, searches: Sequence[Search]) -> Scored:
        types = Ragged.of([search.types for search in searches])
        if not len(types.values):
            return found
        at, wanted = types.take(found.query)
        fits = self._values.holds(wanted, self._names["entity"][found.holder[at]])
        return found.where((types.counts[found.query] == 0) | (sum_by(at, fits, len(found.query)) > 0))

    def _plain(self, texts: Sequence[str], searches: Sequence[Search]) -> list[Scored]:
        """Names that are the text, the best known first. Then names with all its words, the shortest first."""
        query, name = self._wholes.holders(Token.WHOLE.keys(tokens.wholes(texts)))
        limits, words = ints(search.limit for search in searches), Token.WORD.lists(tokens.words(texts))
        # A name with that many bearers leaves no room for longer ones, of which a large graph has thousands.
        has_room = (sum_by(query, None, len(texts)) < limits) | (ints(len(each.types) for each in searches) > 0)
        least = ints(len(" ".join(set(text.split()))) for text in texts)

        def is_long_enough(found: Scored, _: Array) -> Array:
            return self._names["length"][found.holder] >= least[found.query]

        longer, total = self._pieces.shared(
            words.where(has_room[words.owner]), len(self._names), _PLAIN_BUDGET, True, is_long_enough
        )
        longer = longer.where(longer.score > total[longer.query] - 1e-6)
        share = np.minimum(ints(map(len, texts))[longer.query] / self._names["length"][longer.holder], 1)
        score = np.append(0.5 + self._prior(name) / 2, share * (1 + self._prior(longer.holder)) / 4.1)
        found = Scored(np.append(query, longer.query), np.append(name, longer.holder), score)
        found = found.where(factorize(mix(found.query, found.holder))[1])
        return [best(self._of_types(found, searches), limits)]

    def _fuzzy(self, texts: Sequence[str], searches: Sequence[Search], budget: Budget = _FUZZY_BUDGET) -> list[Scored]:
        """Names that share the rarest words and runs of letters. Then names a typo away."""
        pieces = Token.WORD.lists(tokens.words(texts)).joined(Token.GRAM.lists(tokens.grams(texts).distinct()))
        found, _ = self._pieces.shared(pieces, len(self._names), budget, False)
        score = found.score / np.sqrt(ints(map(len, texts))[found.query] / 2 + self._names["length"][found.holder])
        score /= max_by(found.query, score, len(texts))[found.query]
        found = found._replace(score=score).where(score >= _NEAR_THE_BEST)
        found = found._replace(score=found.score * (0.95 + 0.05 * self._prior(found.holder)))
        typos = Token.TYPO.lists(tokens.typos(texts))
        at, name = self._wholes.holders(typos.values)
        near = Scored(typos.owner[at], name, self._prior(name)).where(factorize(mix(typos.owner[at], name))[1])
        limits = ints(search.limit for search in searches)
        return [best(self._of_types(each, searches), limits) for each in (found, near)]

    def _within(self, texts: Sequence[str], searches: Sequence[Search]) -> list[Scored]:
        """Names that are some words in a row of the text, the longest first."""
        runs = [_runs_of_words(text, search.text) for text, search in zip(texts, searches, strict=True)]
        at, name = self._wholes.holders(Token.WHOLE.keys(tokens.wholes([each for own in runs for each in own])))
        query, letters = (
            np.repeat(np.arange(len(runs)), ints(map(len, runs))),
            ints(len(e) for own in runs for e in own),
        )
        found = Scored(query[at], name, (letters[at] + self._prior(name)) / (LONGEST_NAME + 1))
        return [best(found, ints(search.limit for search in searches))]

    def find_names(self, searches: Sequence[Search]) -> list[list[tuple[int, int]]]:
        """For each search, its hits: an entity's key, and the place of the name among the entity's."""
        texts = [fold(search.text[:LONGEST_NAME]) for search in searches]
        hits: list[dict[tuple[int, int], None]] = [{} for _ in searches]
        ways = [self._within if each.within else self._fuzzy if each.fuzzy else self._plain for each in searches]
        for find in dict.fromkeys(ways):
            chosen = [at for at, way in enumerate(ways) if way == find and texts[at]]
            for start in range(0, len(chosen), MOST_QUERIES):
                own = chosen[start : start + MOST_QUERIES]
                for found in find([texts[at] for at in own], [searches[at] for at in own]):
                    names = self._names[found.holder]
                    named = zip(self.keys[names["entity"]].tolist(), names["place"].tolist(), strict=True)
                    for query, hit in zip(found.query.tolist(), named, strict=True):
                        hits[own[query]][hit] = None
        return list(map(list, hits))

    def counts(self, values: Array) -> Array:
        return self._values.counts(values)

    def holders(self, values: Array, most: int) -> list[list[int]]:
        rare = np.flatnonzero(self.counts(values) <= most)
        found: list[list[int]] = [[] for _ in values]
        at, holder = self._values.holders(values[rare])
        for value, key in zip(rare[at].tolist(), self.keys[holder].tolist(), strict=True):
            found[value].append(key)
        return found

    def _in_parts(self, size: int, find: Callable[[Array], Scored], most: int = MOST_QUERIES) -> Ragged:
        """The keys of each query's entities. `find` is given the places of some queries."""
        parts = np.split(np.arange(size), range(most, size, most))
        found = ((len(own), find(own)) for own in parts)
        return Ragged.chained([Ragged.group(each.query, self.keys[each.holder], count) for count, each in found])

    def _likeness(self, found: Scored, names: Sequence[str], wholes: Array) -> Array:
        """How nearly each entity has its query's name, where none is clearly the best. A town's neighbours share
        as much with a row as the town does, and only its misspelt name tells it from them."""
        asked = np.flatnonzero(sum_by(found.query, _are_close(found, len(names)), len(names)) > 1)
        texts, place = pick(names, asked), index_in(found.query, asked)
        at, likeness = np.flatnonzero(place >= 0), np.zeros(len(place))
        typos = Token.TYPO.lists(tokens.typos(texts))
        starts, counts = self._wholes.spans(typos.values)
        token, name = self._wholes.within(starts, counts * (counts <= _MOST_TYPOS))
        near = mix(typos.owner[token], self._names["entity"][name])
        likeness[at] = index_in(mix(place[at], found.holder[at]), near) >= 0
        # The typos of long names are not listed. Some of their runs of letters, which no one typo shares, will do.
        at = at[ints(map(len, texts))[place[at]] >= tokens.LONGEST_WITH_TYPOS]
        grams = Token.GRAM.lists(tokens.grams(texts))
        grams = grams.where(grams.place % tokens.GRAM == 0).select(place[at])
        held = self._pieces.holds(grams.values, self._labels(found.holder[at])[grams.owner])
        likeness[at] = np.maximum(ratio(sum_by(grams.owner, held, len(at)), grams.counts), likeness[at])
        at = np.flatnonzero(likeness)
        likeness[at] *= ~self._values.holds(wholes[found.query[at]], found.holder[at])  # That has counted already.
        return likeness

    def _labels(self, entities: Array) -> Array:
        """The number of each one's first name. Searching the names' records by one field would copy that field."""
        low, high = np.zeros(len(entities), np.int64), np.full(len(entities), len(self._names) - 1)
        for _ in range(len(self._names).bit_length()):
            middle = (low + high) // 2
            before = self._names["entity"][middle] < entities
            low, high = np.where(before, np.minimum(middle + 1, high), low), np.where(before, high, middle)
        return low

    def records(self, names: Sequence[str], values: Ragged, limit: int, only_close: bool = False) -> Ragged:
        population, wholes = len(self._entities), Token.WHOLE.keys(tokens.wholes(names))
        values = values.joined(Ragged(np.ones(len(names), np.int64), wholes)).distinct()
        budget, sieve = (_CLOSE_RECORD_BUDGET, _may_be_close) if only_close else (_RECORD_BUDGET, None)

        def find(own: Array) -> Scored:
            found, _ = self._values.shared(values.select(own), population, budget, True, sieve)
            least = np.maximum(max_by(found.query, found.score, len(own)) / 2, np.log(population / _MOST_BY_CHANCE))
            found = found.where(found.score >= least[found.query])
            likeness = self._likeness(found, pick(names, own), wholes[own])
            found = found._replace(score=found.score + likeness * np.log(population) * _NEAR_NAME_WEIGHT)
            found = found.where(_are_close(found, len(own))) if only_close else found
            return best(found._replace(score=found.score / _MOST_SCORE), np.full(len(own), limit))

        return self._in_parts(len(names), find, budget.queries)

    def bearers(self, names: Sequence[str], most: int) -> tuple[Ragged, Array]:
        starts, counts = self._wholes.spans(Token.WHOLE.keys(tokens.wholes(names)))

        def find(own: Array) -> Scored:
            query, name = self._wholes.within(starts[own], counts[own])
            found = best(Scored(query, name, self._prior(name)), np.full(len(own), most))
            return found._replace(holder=self._names["entity"][found.holder])

        return self._in_parts(len(names), find), counts

    def near_names(self, names: Sequence[str], limit: int) -> Ragged:
        def find(own: Array) -> Scored:
            texts = pick(names, own)
            found = self._fuzzy(texts, [Search(text, limit) for text in texts], _CLOSE_NAME_BUDGET)
            query, name, score = map(np.concatenate, zip(*found, strict=True))
            return Scored(query, self._names["entity"][name], score)

        return self._in_parts(len(names), find, _CLOSE_NAME_BUDGET.queries)

    def rarity(self, kind: Tokens, keys: Array) -> Array:
        names = len(self._names) + _SMALL_GRAPH
        return np.log(names / (self._pieces.counts(Token(kind.value).keys(keys)) + 0.5)) / np.log(names / 0.5)
