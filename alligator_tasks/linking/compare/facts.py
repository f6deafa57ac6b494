"""How entities' statements stand to one row, for a person to see. It is the comparison that linking makes."""

from collections.abc import Sequence

import numpy as np

from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.compare.differences import Kind, differences
from alligator_tasks.linking.compare.evidence import Pairs, value_evidence
from alligator_tasks.linking.compare.names import align
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Records
from alligator_tasks.linking.grid import lay_out
from alligator_tasks.linking.table import Rows, Table


def value_strengths(table: Table, row: list[str], records: Records) -> dict[tuple[int, int, int], float]:
    """By entity, column and property: how far the best of its literal values agrees, if any does."""
    grid = lay_out([(table, Rows(0, [row]))], ())
    cells, size = grid.cells, len(records.keys)
    if not len(cells):
        return {}
    # Each entity stands in every cell, since no cell is compared with itself.
    pairs = Pairs(cells, np.repeat(np.arange(len(cells)), size), np.tile(np.arange(size), len(cells)))
    found = value_evidence(pairs, records, ParsedCells(grid))
    found = found.where(np.argsort(found.strength))
    places = records.keys[pairs.record[found.pair]], cells.column_number[cells.column[found.cell]], found.prop
    return dict(zip(zip(*(ints(each).tolist() for each in places), strict=True), found.strength.tolist(), strict=True))


def names_agree(cell: str, names: Sequence[str]) -> list[bool | None]:
    """None where it cannot be told: if only one of the two has a word more, or a word is merely similar."""
    cells, size = [cell] * len(names), len(names)
    found = differences(align(cells, names, None), cells)
    differs = found.has(found.is_left & found.of_name, size) & found.has(found.is_left & ~found.of_name, size)
    unknown = found.has((found.kind != Kind.TYPO) & ~found.is_optional, size)
    return [False if no else None if open_ else True for no, open_ in zip(differs, unknown, strict=True)]
