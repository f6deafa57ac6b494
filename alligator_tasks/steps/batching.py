"""Puts slices into batches. Part of the onboard stage."""

from collections.abc import Sequence
from itertools import chain, pairwise

from alligator_tasks.running.run import Run
from alligator_tasks.steps.working_data import pilot_of
from alligator_tasks.store.tables import StoredTable, version_of

# These bound a batch's memory.
_SHARED_CELLS = 2048  # Of small tables.
_MOST_CELLS, _MOST_CHARACTERS = 12_500, 4_000_000
_MOST_CELLS_IN_DOUBT = 8500


def grouped(tables: Sequence[StoredTable], most_rows: int, apart: bool) -> list[list[list[str]]]:
    """A long table's slices are a batch each. Small tables share a batch, unless each is to keep its votes `apart`."""
    large = {
        table.version
        for table in tables
        if apart or len(table.slice_starts) > 1 or table.table.properties or table.table.is_large
    }
    alone = (table.slices_to_link for table in tables if table.version in large)
    groups = [[[each] for each in slices] for slices in alone if slices]
    rows, cells = most_rows, 0
    for table in (table for table in tables if table.version not in large):
        own_rows = max(table.table.total_rows, 1)
        own_cells = own_rows * sum(column.looked_up for column in table.table.columns)
        if rows + own_rows > most_rows or cells + own_cells > _SHARED_CELLS:
            groups.append([[]])
            rows = cells = 0
        groups[-1][0] += table.slice_ids
        rows, cells = rows + own_rows, cells + own_cells
    return groups


def merged(run: Run, group: list[list[str]]) -> list[list[str]]:
    """A long table's batch has several slices, since its rows share many mentions. It has more where the pilot shows
    that many rows are settled at a glance."""
    stored, pilot = run.pending[version_of(group[0][0])], pilot_of(run, group[0])
    if len(group) == 1 or run.retriever.graph.batch_rows or "worker_batch_size" in run.settings.given():
        return group
    cells = stored.table.total_rows * stored.table.looked_up_columns / len(stored.slice_ids)
    in_doubt = max(1 - pilot.share, 1e-3) if pilot and pilot.precedents else 1
    most = min(_MOST_CELLS / cells, _MOST_CHARACTERS / max(stored.slice_bytes, 1))
    size = max(int(min(most, _MOST_CELLS_IN_DOUBT / cells / in_doubt, -(-len(group) // run.settings.shards))), 1)
    count = -(-len(group) // (size * run.settings.shards)) * run.settings.shards  # So that the shards are equal.
    ends = sorted({len(group) * place // count for place in range(count + 1)})
    return [list(chain(*group[start:end])) for start, end in pairwise(ends)]
