"""Candidates for a cell that the linker never saw, because it was decided before its row was first linked."""

from collections.abc import Collection

from msgspec.structs import replace

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.review.queue import ALL, Spot


def _alone(rows: Rows, row: int, column: int) -> Rows:
    """The row, with the decisions on its other cells."""
    cells = [(row, at) for at in range(len(rows.cells[row - rows.first])) if at != column]
    return Rows(
        row,
        [rows.cells[row - rows.first]],
        {cell: rows.decided[cell] for cell in cells if cell in rows.decided},
        decided_members={cell: rows.decided_members[cell] for cell in cells if cell in rows.decided_members},
    )


def linked_undecided(search: EntitySearch, table: Table, rows: Rows, spots: Collection[Spot]) -> Links:
    """The row of these spots, which share a cell, as if nobody had decided that cell."""
    (row, column, member), columns = min(spots), list(table.columns)
    if member == ALL and columns[column].role == "list":  # It was decided as one name.
        columns[column] = replace(columns[column], role="name")
    return search.link(replace(table, columns=tuple(columns), total_rows=1, decided_rows=0), _alone(rows, row, column))
