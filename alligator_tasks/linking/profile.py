"""What a graph's properties and classes mean. The linking logic knows no graph's ids but through this."""

import functools
from collections.abc import Iterable

import msgspec

from alligator_tasks.linking.entities import Entity

Keys = tuple[int, ...]


@functools.cache
def _as_set(keys: Keys) -> frozenset[int]:
    return frozenset(keys)


class EntityList(msgspec.Struct, frozen=True):
    """The file that a graph was made from, and its columns by their place."""

    name: str
    sha256: str
    header: list[str]
    id: int
    label: tuple[int, ...]
    aliases: tuple[int, ...]


class Profile(msgspec.Struct, frozen=True):
    instance_of: int
    subclass_of: Keys = ()
    regions: Keys = ()  # "Lies in": what lies in a county also lies in the county's state.
    countries: Keys = ()
    latitude: int = 0  # Of a graph that keeps a position as two numbers.
    longitude: int = 0
    period: tuple[int, int] = (0, 0)  # The properties of the first and the last day on which an entity holds.
    identifiers: Keys | None = None  # The properties whose values tell entities apart. None: any text may.
    people: Keys = ()  # Classes.
    never_answers: Keys = ()  # Classes, such as disambiguation pages,
    never_descriptions: tuple[str, ...] = ()  # and how their members' descriptions begin.
    unit_sizes: dict[int, float] = {}  # In the base unit of each one's kind.
    is_list: bool = False  # Somebody's own entities: few kinds, full records, and values kept as text.
    wikibase_ids: bool = True  # Whether Q42 means what it means in the Wikibase, or is an id like any other.
    is_empty: bool = False  # No graph at all: the table's names are only to be grouped.
    iris: bool = False  # Whether its ids are IRIs.

    def answers(self, entities: Iterable[Entity]) -> list[Entity]:
        """Those that may be a cell's answer."""
        allowed, never = _as_set(self.never_answers).isdisjoint, self.never_descriptions
        return [each for each in entities if allowed(each.types) and not each.description.startswith(never)]
