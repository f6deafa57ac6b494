"""Whether an earlier result is a table's own. One rule serves a folder and a database."""

import functools
from typing import NamedTuple

from alligator_tasks.corrections.recognition import NAMELESS
from alligator_tasks.errors import OutputError
from alligator_tasks.output.staging import stamp_of
from alligator_tasks.running.run import Run
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.likeness import Content, Likeness, Read, likeness, paired_columns
from alligator_tasks.tables.locations import failing_as
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.sql.address import is_gone, is_sql

EDITED = "has been changed since it was written"
OF_ANOTHER = "is the result of another table"


class EarlierResult(NamedTuple):
    owner: str  # As its receipt has it.
    options: str  # A digest of the options that its table was read with, or empty.
    header: list[str]
    rows: Read | None  # Without the columns that linking added. None if they cannot be read.


def _keeps_every_row(old: Read, new: Read) -> bool:
    (old_header, old_rows), (new_header, new_rows) = old(), new()
    columns = paired_columns(old_header, new_header).values()
    if len(columns) < len(old_header):
        return False
    missing = {hash(tuple(row)) for row in old_rows if any(row)}
    missing.difference_update(hash(tuple(row[index] for index in columns)) for row in new_rows)
    return not missing


class Ownership:
    def __init__(self, run: Run) -> None:
        self._run, self.options = run, digest(ReadOptions.of(run.settings))

    def owner(self, name: str, origin: str, query: str = "") -> str:
        """What a table is known by from run to run: its file, SQL table or query or, with none, its name."""
        if "/" in origin:
            return digest(origin, query) if query else digest(origin)
        nameless = name == NAMELESS and not self._run.settings.table_name
        return digest(self._run.id if nameless else self._run.dataset, name)

    @functools.cached_property
    def _origins(self) -> dict[str, str]:
        """Where this dataset's tables came from, by owner."""
        origins = self._run.store.tables.origins(self._run.dataset).values()
        return {self.owner("", each): each for each in origins if "/" in each}

    def _still_there(self, origin: str) -> bool:
        if is_sql(origin):
            return not is_gone(origin)
        paths = [self._run.pipeline.get_path(each) for each in {origin, origin.rpartition("#")[0] or origin}]
        try:
            with failing_as(OutputError, "read", paths[0]):
                return any(map(stamp_of, paths))
        except OutputError:
            return True

    def is_own(self, source: Source, earlier: EarlierResult) -> bool:
        """The less is known of where the earlier table came from, the more its rows have to agree."""
        same_owner = earlier.owner == self.owner(source.name, source.origin, source.query)
        if not earlier.rows:
            return same_owner
        alike = functools.partial(likeness, Content(earlier.rows, earlier.header), Content(source.read))
        if same_owner:
            # Read with other options, the same file may give quite another table.
            comparable = earlier.options in ("", self.options) and earlier.header != source.read()[0]
            return not comparable or alike(same_place=True) != Likeness.OTHER
        origin = self._origins.get(earlier.owner)
        if origin and self._still_there(origin):
            return False
        if origin and alike(same_place=False) == Likeness.SAME:
            return True
        return _keeps_every_row(earlier.rows, source.read)
