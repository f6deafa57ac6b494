"""The small tables that go with a result: its new entities and its changes."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from alligator_tasks.linking.changes import CHANGE_COLUMNS
from alligator_tasks.output.columns import CHANGES_FORMAT, NEW_ENTITIES_FORMAT
from alligator_tasks.output.new_entities import new_entity_rows

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable


def change_rows(table: "LinkedTable") -> Iterator[Sequence[str]]:
    return chain([CHANGE_COLUMNS], changes.lines() if (changes := table.changes()) else ())


# By format: the header, and then the rows.
EXTRAS = {NEW_ENTITIES_FORMAT: new_entity_rows, CHANGES_FORMAT: change_rows}
