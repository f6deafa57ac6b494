"""The query service of Wikidata or another Wikibase: hundreds of names or entities in one request.

Each method gives None for what no service has answered.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeVar

from alligator_tasks.graphs.sources.wikidata.failover import Asking, Failover, Kind
from alligator_tasks.graphs.sources.wikidata.queries import Queries, Wanted, item_of, items_in, key_in
from alligator_tasks.graphs.sources.wikidata.site import Hits, Item, Site
from alligator_tasks.graphs.sparql import Row
from alligator_tasks.linking.entities import wikibase_id

R = TypeVar("R")
Holders = list[tuple[int, int]]  # Each item with the property under which it has a value.
MOST_NAMESAKES = 400
MOST_HOLDERS = 40
_MOST_NAMES = 5  # Rows for one bearer: as a label and as an alias, in several languages.
_FEW_ENTITIES = 16  # The API gives so many in less time than it takes to find which of them times out.
_NAMES, _HOLDERS, _ANY_HOLDERS = Kind("names", 2000), Kind("holders", 1000), Kind("any holders", 60)
_CARDS, _SOME_STATEMENTS = Kind("cards", 1000, _FEW_ENTITIES), Kind("some statements", 1000, _FEW_ENTITIES)
_ALL_STATEMENTS = Kind("all statements", 200, _FEW_ENTITIES)
MOST_MEMBERS = 50_000
TOO_MANY = -1  # As a count. Unlike None, it is an answer, and is kept.
_MOST_AROUND = 1500  # Triples in one direction. A statement makes two, and each page about the entity one.
_COUNTS, _MEMBERS, _AROUND = Kind("counts", 40), Kind("members' ids", 20), Kind("neighbours", 30)
_LABELS = Kind("labels", 3000, 200)


def _by_item(row: Row, _: Sequence[int]) -> int:
    return key_in(row, "item")


def _by_number(row: Row, part: Sequence[R]) -> R:
    return part[int(row["at"].value)]


def _printed(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _best_known(names: Sequence[str], bearers: dict[str, list[Row]]) -> Hits:
    rows = ((row, at) for at, name in enumerate(names) for row in bearers[name])
    found: dict[int, str] = {}
    for _, key, at in sorted((-int(row["sitelinks"].value), key_in(row, "item"), at) for row, at in rows):
        found.setdefault(key, names[at])
    return Hits(list(found.items())[:MOST_NAMESAKES], len(found) > MOST_NAMESAKES)


def _few_holders(rows: Sequence[Row], prop: int | None) -> Holders:
    found = sorted((key_in(row, "item"), prop or key_in(row, "claim")) for row in rows)
    return [each for each in found if each[0] > 0 and wikibase_id(each[0])] if len(found) <= MOST_HOLDERS else []


class QueryService:
    def __init__(self, site: Site, services: Failover) -> None:
        self._site, self.services = site, services

    def _bearers(self, names: dict[str, str], types: Sequence[int]) -> dict[str, list[Row]]:
        """`names` are by their printed form. Blazegraph gives a name back as it has stored it, which may differ by an
        invisible character, so no query asks for two that do."""
        best = f"ORDER BY DESC(?sitelinks) ?item LIMIT {_MOST_NAMES * MOST_NAMESAKES}"

        def owner(row: Row, _: Sequence[str]) -> str:
            return names.get(_printed(row["name"].value), "")

        asking = Asking[str](_NAMES, lambda queries, part: queries.named(part, types), owner, best)
        return self.services.rows(asking, list(names.values()))

    def named(self, spellings: Sequence[Sequence[str]], types: Sequence[int] = ()) -> list[Hits | None]:
        """For each list of names, the items that bear any, the best known first."""
        alike, bearers = defaultdict(list), dict[str, list[Row]]()
        for name in dict.fromkeys(name for own in spellings for name in own):
            alike[_printed(name)].append(name)
        for names in zip_longest(*alike.values()):
            bearers |= self._bearers({_printed(each): each for each in names if each is not None}, types)
        return [_best_known(own, bearers) if all(name in bearers for name in own) else None for own in spellings]

    def holders(self, texts: Sequence[str], prop: int | None) -> list[Holders | None]:
        """The items that have each text as a value; an empty list if they are too many to be identified by it."""
        most = MOST_HOLDERS + 1

        def query(queries: Queries, part: Sequence[str]) -> str:
            return queries.holders(part, prop) if prop else queries.any_holders(part, most)

        found = self.services.rows(
            Asking(_HOLDERS if prop else _ANY_HOLDERS, query, _by_number, f"LIMIT {most}"), texts
        )
        return [_few_holders(found[text], prop) if text in found else None for text in texts]

    def items(
        self, keys: Sequence[int], properties: Sequence[int] | None = None, wanted: Wanted = "whole"
    ) -> list[Item | None]:
        """With the statements of those properties, or all."""
        kind = _CARDS if wanted == "card" else _ALL_STATEMENTS if properties is None else _SOME_STATEMENTS

        def query(queries: Queries, part: Sequence[int]) -> str:
            return queries.entities(part, properties, wanted)

        found = self.services.rows(Asking(kind, query, _by_item), keys)
        return [item_of(self._site, key, found[key]) if key in found else None for key in keys]

    def _names(self, groups: Sequence[set[int] | None]) -> list[list[str] | None]:
        keys = sorted(set[int]().union(*filter(None, groups)))
        found = self.services.rows(Asking(_LABELS, Queries.names, _by_item), keys)
        return [
            None
            if own is None or not own <= found.keys()
            else sorted({row["name"].value for key in own for row in found[key]})
            for own in groups
        ]

    def names_around(self, keys: Sequence[int]) -> list[list[str] | None]:
        """A direction that has too many is left out whole: which of them came would be chance."""

        def few(rows: Sequence[Row]) -> set[int]:
            ways = Counter(row["way"].value for row in rows)
            return items_in(row for row in rows if ways[row["way"].value] < _MOST_AROUND)

        asking = Asking[int](_AROUND, lambda queries, part: queries.around(part, _MOST_AROUND), _by_number)
        found = self.services.rows(asking, keys)
        return self._names([few(found[key]) - {key} if key in found else None for key in keys])

    def count_members(self, types: Sequence[int]) -> list[int | None]:
        asking = Asking[int](_COUNTS, lambda queries, part: queries.count_members(part, MOST_MEMBERS), _by_number)
        found = self.services.rows(asking, types)
        counts = {key: sum(int(row["n"].value) for row in rows) for key, rows in found.items()}
        return [TOO_MANY if counts.get(key) == MOST_MEMBERS else counts.get(key) for key in types]

    def member_names(self, types: Sequence[int]) -> list[list[str] | None]:
        found = self.services.rows(Asking[int](_MEMBERS, Queries.members, _by_number), types)
        return self._names([items_in(found[key]) if key in found else None for key in types])

    def close(self) -> None:
        self.services.close()
