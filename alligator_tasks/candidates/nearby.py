"""Near names without a search: among those that a cell's row leads to, and among the members of its column's types."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.table import Listing
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold
from alligator_tasks.linking.text.mentions import Derivation, Mention
from alligator_tasks.plumbing.memo import Memo

_MEMBERS_PER_SEARCH = 500  # Listing so many is well worth a search less.
_NEAREST = 3
_NEAR = 75  # Of 100.
_LETTERS_PER_TYPO = 8
_REMEMBERED_TYPES, _REMEMBERED_ENTITIES = 20, 500


class Sought(NamedTuple):
    mention: Mention
    listing: Listing  # Its column's.
    row: tuple[int, ...] = ()  # The entities that the rest of its row names.


class Near(NamedTuple):
    names: tuple[str, ...] = ()
    suffices: bool = False  # Whether one is only a typo away, so that a search is unlikely to find a better.


class Names:
    """Some of a graph's names, to be searched here."""

    def __init__(self, names: Iterable[str]) -> None:
        self._written = defaultdict(list)
        for name in sorted(names):
            self._written[fold(name)].append(name)
        self._folded = sorted(self._written, key=lambda each: (len(each), each))

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self._folded:
            for word in set(name.split()):
                found[word].append(name)
        return found

    def _longer(self, text: str) -> list[str]:
        """With all its words but initials, the shortest first."""
        words = {word for word in text.split() if len(word) > 1 or word.isdecimal()} - FUNCTION_WORDS
        fewest = min((self._by_word.get(word, []) for word in words), key=len, default=[])
        return [name for name in fewest if words.issubset(name.split())][:_NEAREST]

    def near(self, text: str) -> Near:
        """`text` is folded."""
        best = process.extract(text, self._folded, scorer=fuzz.ratio, limit=_NEAREST, score_cutoff=_NEAR)
        similar, typos = [name for name, _, _ in best], max(len(text) // _LETTERS_PER_TYPO, 1)
        written = tuple(each for name in (*similar, *self._longer(text)) for each in self._written[name])
        return Near(written, any(OSA.distance(text, name) <= typos for name in similar))


class Nearby:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._around = Memo[int, Names](lambda keys: list(map(Names, graph.names_around(keys))), _REMEMBERED_ENTITIES)
        self._members = Memo[int, Names](lambda types: list(map(Names, graph.member_names(types))), _REMEMBERED_TYPES)

    def fetch_members(self, listings: Collection[Listing]) -> dict[Listing, list[Names]]:
        """Of those types of each that together take less time to list than its column does to search."""
        types = sorted({key for each in listings if each.missing for key in each.types})
        counts = dict(zip(types, self._graph.count_members(types), strict=True))
        chosen: dict[Listing, list[int]] = {each: [] for each in listings}
        for listing in listings:
            room = listing.missing * _MEMBERS_PER_SEARCH
            for key in listing.types:
                if (count := counts.get(key)) and count <= room:
                    chosen[listing].append(key)
                    room -= count
        members = self._members(key for own in chosen.values() for key in own)
        return {listing: [members[key] for key in own] for listing, own in chosen.items()}

    def find(self, wanted: Sequence[Sought]) -> list[Near]:
        members = self.fetch_members({each.listing for each in wanted})
        around = self._around(key for each in wanted for key in each.row)

        def near(sought: Sought) -> Near:
            texts = [fold(each.text) for each in sought.mention.spellings if each.derivation < Derivation.FIRST_PART]
            pools = [*members[sought.listing], *(around[key] for key in sought.row)]
            found = [pool.near(text) for pool in pools for text in texts]
            names = tuple(sorted({name for each in found for name in each.names}))
            return Near(names, any(each.suffices for each in found))

        distinct = {each: near(each) for each in dict.fromkeys(wanted)}
        return [distinct[each] for each in wanted]
