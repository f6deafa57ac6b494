"""What the linker asks of a graph. Every call takes a batch, and may come from any thread."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from alligator_tasks.linking.entities import Entity, Statements


class Search(NamedTuple):
    text: str
    limit: int
    fuzzy: bool = False
    types: tuple[int, ...] = ()  # If given, a hit must have one of them directly.


class Graph(Protocol):
    """A call that cannot be answered raises GraphError; it never passes for an empty answer."""

    location: str  # Opens this very graph again. Holds no secret.
    identity: str  # Changes whenever the answers may.
    remote: bool  # Whether answers are dear enough to cache and to economise on.

    def search(self, searches: Sequence[Search]) -> list[list[Entity]]:
        """The hits of each search, best first."""

    def entities(self, keys: Sequence[int]) -> dict[int, Entity]:
        """Entities under their labels. Here and below, unknown keys are left out."""

    def objects(self, keys: Sequence[int]) -> dict[int, Statements]:
        """Statements whose value is an entity."""

    def literals(self, keys: Sequence[int]) -> dict[int, Statements]:
        """All other statements."""

    def close(self) -> None: ...
