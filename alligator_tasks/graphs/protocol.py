"""What the linker asks of a graph. Every call takes a batch, and may come from any thread."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from alligator_tasks.linking.arrays import Array, Ragged
from alligator_tasks.linking.compare.records import Tokens
from alligator_tasks.linking.entities import Entity, Statements
from alligator_tasks.linking.profile import EntityList, Profile
from alligator_tasks.settings import Settings
from alligator_tasks.settings.setting import Group


class Search(NamedTuple):
    text: str
    limit: int
    fuzzy: bool = False
    types: tuple[int, ...] = ()  # If given, a hit must have one of them directly.
    # Whether the names are wanted that the text contains: across its comma, if it has one. Only with `values`.
    within: bool = False
    # These two are only for a graph that `prefers_exact_names`.
    exact: bool = False  # No other names need be found or, with `fuzzy`, only those that its fuzzy search misses.
    is_guess: bool = False  # Whether it is worth making only while it costs next to nothing.


class ValueIndex(Protocol):
    """What a graph can do if it knows which entities have each value, and how many names each word."""

    def counts(self, values: Array) -> Array:
        """How many entities have each value."""

    def holders(self, values: Array, most: int) -> list[list[int]]:
        """The entities that have each value, under any property; none if they are more than `most`."""

    def records(self, names: Sequence[str], values: Ragged, limit: int, only_close: bool = False) -> Ragged:
        """For each row, the entities that share the rarest of its folded name and its values with it, best first.
        The values are keys: of its texts, dates and points, and of the entities that it names.
        With `only_close`, those that are clearly behind the best are left out."""

    def bearers(self, names: Sequence[str], most: int) -> tuple[Ragged, Array]:
        """For each folded name, the `most` best known of the entities that may bear it; and how many those are."""

    def near_names(self, names: Sequence[str], limit: int) -> Ragged:
        """For each folded name, the entities whose names are most like it."""

    def named(self, keys: Sequence[int]) -> dict[int, tuple[Entity, list[str]]]:
        """Each entity under its label, with all its names."""

    def sample(self, size: int) -> list[Entity]:
        """About that many of the entities that can be found, the same each time."""

    def rarity(self, kind: Tokens, keys: Array) -> Array: ...

    def properties(self) -> list[int]:
        """Those that any entity has."""


class Graph(ABC):
    """A source of a graph. A call that cannot be answered raises GraphError; it never passes for an empty answer."""

    location: str  # Opens this very graph again. Holds no secret.
    identity: str  # Changes whenever the answers may.
    profile: Profile
    # What it can do, and how it wants to be asked.
    has_address = True  # Whether it is named as NAME:ADDRESS, and not by its name alone.
    remote = False  # Whether answers are dear enough to cache and to economise on.
    paced = False  # Whether requests are so scarce that one process should make them all.
    keeps_answers = False  # Whether it has a cache of its own.
    prefers_exact_names = False  # Whether it finds those so much faster than others that they are worth trying first.
    searches_all = False  # Whether it then wants a search for every missing name, even in a column that it lacks.
    has_latin_names = False  # Whether it gives no others, so that a search in another script finds nothing like it.
    hides_rivals = False  # Whether a search wants all its words, and so shows few of the names that are nearly as good.
    narrows = False  # Whether statements are so dear that `about` saves time.
    batch_rows = 0  # If it wants to be asked about so many rows at a time: few so that progress shows, or many.
    own_settings: Group | None = None  # Those that count only when it is the graph.
    file: Path | None = None  # The user's own file that it was made from, which no result may replace.
    entity_list: EntityList | None = None  # If it was made from one alone.
    duplicates: Path | None = None  # A CSV file of the entries that its list has more than once, if it has any.
    values: ValueIndex | None = None  # None for a graph that finds entities by name alone.

    @classmethod
    def open(cls, location: str, settings: Settings) -> "Graph":
        """`location` is the whole of the `graph` setting."""
        return cast(Any, cls)(location, settings)

    def forecast(self, names: int) -> str:
        """For a paced source: a line that says how long so many names will take."""
        return ""

    @abstractmethod
    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        """The hits of each search, best first."""

    @abstractmethod
    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        """Entities under their labels. Here and below, unknown keys are left out."""

    def terms(self, keys: Sequence[int]) -> dict[int, Entity]:
        """As `entities`, of types, regions and properties, which are wanted only for their labels."""
        return self.entities(keys)

    def identified(self, texts: Sequence[str], prop: int | None) -> list[list[tuple[int, int]]]:
        """Without `values`: the few entities that have each text as a value, of `prop` or any, with the property."""
        return [[] for _ in texts]

    def names_around(self, keys: Sequence[int]) -> list[list[str]]:
        """If it `prefers_exact_names`: the names of entities that are one statement away from each, if they are few."""
        return [[] for _ in keys]

    def count_members(self, types: Sequence[int]) -> list[int | None]:
        """Likewise: how many entities have each type directly. None if it cannot list them."""
        return [None] * len(types)

    def member_names(self, types: Sequence[int]) -> list[list[str]]:
        """The names of those entities."""
        return [[] for _ in types]

    def about(self, properties: Collection[int]) -> "Graph":
        """The same graph, but it may leave out the statements of other properties."""
        return self

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        """Statements whose value is an entity."""
        return {}

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        """All other statements."""
        return {}

    def statements(self, keys: Sequence[int]) -> tuple[dict[int, Statements], dict[int, Statements]]:
        """`objects` and `literals`, for a source that gives both in one go."""
        return self.objects(keys), self.literals(keys)

    def types(self) -> list[int]:
        """Those that any entity has, if it can list them. A search need not find them."""
        return []

    def may_link(self, prop: int) -> bool:
        """Whether the property's values may be entities. A source that cannot tell says that they may."""
        return True

    def close(self) -> None:  # noqa: B027
        """Frees its connections."""
