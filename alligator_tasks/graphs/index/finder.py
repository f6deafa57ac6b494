"""Finds a local index's entities: by name, by value and by record."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from alligator_tasks.graphs.index import finder_layout
from alligator_tasks.graphs.index.finder_layout import ENTITY, NAME, Token
from alligator_tasks.graphs.index.postings import MOST_QUERIES, Postings, Scored, best, mapped
from alligator_tasks.graphs.protocol import RecordSearch, Search
from alligator_tasks.linking import tokens
from alligator_tasks.linking.arrays import Array, Ragged, factorize, ints, max_by, mix, sum_by
from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.mentions import LONGEST_NAME
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.records import Tokens

# How many entries one search may read.
_FUZZY_BUDGET = 1500
_RECORD_BUDGET = 60
_SMALL_GRAPH = 50  # Names. Below this, that a word is in only one of them does not make it rare.
_MOST_BY_CHANCE = 30  # How many entities may be expected to share as much with a row as one that is found by it.
_NEAR_THE_BEST = 0.35
_MOST_SCORE = 200.0


class Finder:
    def __init__(self, folder: Path) -> None:
        self.profile = msgspec.json.decode((folder / finder_layout.PROFILE).read_bytes(), type=Profile)
        self._entities = mapped(folder / finder_layout.ENTITIES, ENTITY)
        self._names = mapped(folder / finder_layout.NAMES, NAME)
        self._properties = np.fromfile(folder / finder_layout.PROPERTIES, np.int64)
        self._types = folder / finder_layout.TYPES
        self._wholes, self._pieces, self._values = (
            Postings(folder / each) for each in (finder_layout.WHOLES, finder_layout.PIECES, finder_layout.VALUES)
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
        at, wanted = types.take(found.query)
        fits = self._values.holds(wanted, self._names["entity"][found.holder[at]])
        return found.where((types.counts[found.query] == 0) | (sum_by(at, fits, len(found.query)) > 0))

    def _plain(self, texts: Sequence[str], searches: Sequence[Search]) -> list[Scored]:
        """Names that are the text, the best known first. Then names with all its words, the shortest first."""
        query, name = self._wholes.holders(Token.WHOLE.keys(tokens.wholes(texts)))
        limits, words = ints(search.limit for search in searches), Token.WORD.lists(tokens.words(texts))
        # A name with that many bearers leaves no room for longer ones, of which a large graph has thousands.
        has_room = (sum_by(query, None, len(texts)) < limits) | (ints(len(each.types) for each in searches) > 0)
        longer, total = self._pieces.shared(words.where(has_room[words.owner]), len(self._names), 0, True)
        longer = longer.where(longer.score > total[longer.query] - 1e-6)
        share = np.minimum(ints(map(len, texts))[longer.query] / self._names["length"][longer.holder], 1)
        score = np.append(0.5 + self._prior(name) / 2, share * (1 + self._prior(longer.holder)) / 4.1)
        found = Scored(np.append(query, longer.query), np.append(name, longer.holder), score)
        found = found.where(factorize(mix(found.query, found.holder))[1])
        return [best(self._of_types(found, searches), limits)]

    def _fuzzy(self, texts: Sequence[str], searches: Sequence[Search]) -> list[Scored]:
        """Names that share the rarest words and runs of letters. Then names a typo away."""
        pieces = Token.WORD.lists(tokens.words(texts)).joined(Token.GRAM.lists(tokens.grams(texts).distinct()))
        found, _ = self._pieces.shared(pieces, len(self._names), _FUZZY_BUDGET, False)
        score = found.score / np.sqrt(ints(map(len, texts))[found.query] / 2 + self._names["length"][found.holder])
        score /= max_by(found.query, score, len(texts))[found.query]
        found = found._replace(score=score).where(score >= _NEAR_THE_BEST)
        found = found._replace(score=found.score * (0.95 + 0.05 * self._prior(found.holder)))
        typos = Token.TYPO.lists(tokens.typos(texts))
        at, name = self._wholes.holders(typos.values)
        near = Scored(typos.owner[at], name, self._prior(name)).where(factorize(mix(typos.owner[at], name))[1])
        limits = ints(search.limit for search in searches)
        return [best(self._of_types(each, searches), limits) for each in (found, near)]

    def find_names(self, searches: Sequence[Search]) -> list[list[tuple[int, int]]]:
        """For each search, its hits: an entity's key, and the place of the name among the entity's."""
        texts = [fold(search.text[:LONGEST_NAME]) for search in searches]
        hits: list[dict[tuple[int, int], None]] = [{} for _ in searches]
        ways: dict[bool, Callable[..., list[Scored]]] = {False: self._plain, True: self._fuzzy}
        for fuzzy, find in ways.items():
            chosen = [at for at, search in enumerate(searches) if search.fuzzy == fuzzy and texts[at]]
            for start in range(0, len(chosen), MOST_QUERIES):
                own = chosen[start : start + MOST_QUERIES]
                for found in find([texts[at] for at in own], [searches[at] for at in own]):
                    names = self._names[found.holder]
                    named = zip(self.keys[names["entity"]].tolist(), names["place"].tolist(), strict=True)
                    for query, hit in zip(found.query.tolist(), named, strict=True):
                        hits[own[query]][hit] = None
        return list(map(list, hits))

    def counts(self, values: Array) -> Array:
        return self._values.spans(values)[1]

    def holders(self, values: Array, most: int) -> list[list[int]]:
        rare = np.flatnonzero(self.counts(values) <= most)
        found: list[list[int]] = [[] for _ in values]
        at, holder = self._values.holders(values[rare])
        for value, key in zip(rare[at].tolist(), self.keys[holder].tolist(), strict=True):
            found[value].append(key)
        return found

    def records(self, searches: Sequence[RecordSearch]) -> list[list[int]]:
        keys: list[list[int]] = [[] for _ in searches]
        population = len(self._entities)
        for start in range(0, len(searches), MOST_QUERIES):
            own = searches[start : start + MOST_QUERIES]
            names = Token.WHOLE.keys(tokens.wholes([fold(each.name) for each in own]))
            values = Ragged.of([each.values for each in own]).joined(Ragged(np.ones(len(own), np.int64), names))
            found, _ = self._values.shared(values.distinct(), population, _RECORD_BUDGET, True)
            least = np.maximum(max_by(found.query, found.score, len(own)) / 2, np.log(population / _MOST_BY_CHANCE))
            found = found.where(found.score >= least[found.query])
            found = best(found._replace(score=found.score / _MOST_SCORE), ints(each.limit for each in own))
            for query, key in zip(found.query.tolist(), self.keys[found.holder].tolist(), strict=True):
                keys[start + query].append(key)
        return keys

    def rarity(self, kind: Tokens, keys: Array) -> Array:
        names = len(self._names) + _SMALL_GRAPH
        return np.log(names / (self._pieces.spans(Token(kind.value).keys(keys))[1] + 0.5)) / np.log(names / 0.5)
