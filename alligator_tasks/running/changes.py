"""What a result changes of the one that it replaces. Part of the output stage."""

from collections.abc import Collection, Mapping

from alligator_tasks.candidates.hints import find_column
from alligator_tasks.errors import ReplacedError
from alligator_tasks.linking.brief_links import BriefLinks
from alligator_tasks.linking.changes import Changes, Standings, changes_between, standings
from alligator_tasks.linking.corrections import condition_names
from alligator_tasks.running.run import Run
from alligator_tasks.store.attachments import Attachments
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.packing import pack, unpack
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import ChangeCounts, StoredTable, slices_per_query


def _unchanged_slices(run: Run, earlier: StoredTable, stored: StoredTable) -> set[int]:
    """Those whose links a run by key has copied. New ids and kept matches are worked out for all rows again."""
    is_copied = stored.increment and stored.increment.earlier == earlier.version
    if not is_copied or run.settings.new_ids or run.settings.keep_matches:
        return set()
    return set(Increments(run.store.db).equal_slices(earlier, stored))


def standings_of(run: Run, earlier: StoredTable, stored: StoredTable) -> list[Standings]:
    header, key_column = condition_names(stored.table.header), run.settings.key_column
    shared = [each for each in header if each in condition_names(earlier.table.header)]
    key = header[find_column(stored.table_name, stored.table.header, key_column)] if key_column else None
    unchanged = _unchanged_slices(run, earlier, stored)

    def of(table: StoredTable) -> Standings:
        ids = [each for number, each in enumerate(table.slice_ids) if number not in unchanged]
        slices = run.store.tables.linked_rows_as(BriefLinks, ids, slices_per_query([table]))
        return standings(table.table, slices, shared, key)

    return [of(earlier), of(stored)]


def _name(since: str) -> str:
    return f"changes:{since}"


def changes_of(store: Store, stored: StoredTable) -> Changes | None:
    """None if it has none."""
    counts = stored.changes
    return unpack(Attachments(store.db).get(stored.version, _name(counts.since)), Changes) if counts else None


class Delivery:
    """A result is compared with the last that was put out, so a run that fails half-way hides no change."""

    def __init__(self, run: Run, tables: Collection[StoredTable]) -> None:
        self._run, self._last = run, Catalog(run.store).delivered(tables)

    def with_changes(self, stored: StoredTable) -> StoredTable:
        earlier, store = self._last.get(stored.table_name), self._run.store
        if not earlier or earlier.version in (stored.version, getattr(stored.changes, "since", None)):
            return stored
        try:
            changes = changes_between(*standings_of(self._run, earlier, stored))
        except ReplacedError:  # Another run may have put out its result meanwhile, and so retired that one.
            last = Catalog(store).delivered([stored]).get(stored.table_name)
            if not last or last.version == earlier.version:
                raise
            self._last[stored.table_name] = last
            return self.with_changes(stored)
        if len(changes.rows):
            Attachments(store.db).put(stored.version, _name(earlier.version), pack(changes))
        counts = ChangeCounts(earlier.version, len(changes.rows) - changes.kept, changes.kept)
        return store.tables.update(stored, changes=counts)

    def is_news(self, stored: StoredTable) -> bool:
        """Whether it is not the result that was put out last."""
        return not (last := self._last.get(stored.table_name)) or last.version != stored.version

    def finish(self, written: Mapping[str, StoredTable]) -> set[str]:
        """Returns the versions that are still the last of their tables, since writing the next has failed."""
        places = {name: each.delivered or 0 for name, each in self._last.items()}
        new = filter(self.is_news, written.values())
        self._run.store.tables.mark_delivered({each.version: places.get(each.table_name, 0) + 1 for each in new})
        done = {each.table_name for each in written.values()}
        return {each.version for name, each in self._last.items() if name not in done}
