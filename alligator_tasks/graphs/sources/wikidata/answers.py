"""What the API and the query service give, in one form, as it is cached."""

import msgspec

from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.linking.entities import NO_STATEMENTS, Statements


class Item(msgspec.Struct, array_like=True):
    card: Card | None = None  # None if there is no such entity.
    objects: Statements = NO_STATEMENTS
    literals: Statements = NO_STATEMENTS


class Hits(msgspec.Struct, array_like=True):
    found: list[tuple[int, str]]  # Each key, with the name that matched if the search tells it.
    is_cut: bool = False  # Whether there are more.
