"""A batch laid out flat: every cell that has something to say, with its row and column."""

from dataclasses import dataclass

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, ints
from alligator_tasks.linking.entities import text_key
from alligator_tasks.linking.table import Batch, Column

COLUMN_BITS = 20  # Of a column's key. The others are its table's.


class Cells(msgspec.Struct):
    """Rows and columns are numbered through the whole batch."""

    row: np.ndarray
    column: np.ndarray
    looked_up: np.ndarray
    decided: np.ndarray  # Settled by a person, or by an id in the cell.
    row_slice: np.ndarray  # For each row: its slice of the batch,
    row_number: np.ndarray  # its number in its table,
    row_sampled: np.ndarray  # and whether it counts towards frequencies.
    column_number: np.ndarray  # For each column: its number in its table,
    column_key: np.ndarray  # and a key that is the same in every batch.

    def __len__(self) -> int:
        return len(self.row)

    @property
    def sampled(self) -> Array:
        return self.row_sampled[self.row]


@dataclass
class Grid:
    cells: Cells
    texts: list[str]
    columns: list[Column]
    decisions: dict[int, str]  # By cell.


def lay_out(batch: Batch) -> Grid:
    texts: list[str] = []
    cell_row: list[int] = []
    cell_column: list[int] = []
    columns: list[Column] = []
    column_places: list[tuple[str, int]] = []
    numbers: list[Array] = []
    decisions: dict[int, str] = {}
    row = 0
    for table, rows in batch:
        used = [index for index, column in enumerate(table.columns) if column.kind != "IGNORED"]
        for number, cells in enumerate(rows.cells, rows.first):
            for index in () if number in rows.skipped else used:
                if rows.decided and (number, index) in rows.decided:
                    decisions[len(texts)] = rows.decided[number, index]
                elif not cells[index].strip():
                    continue
                texts.append(cells[index])
                cell_row.append(row)
                cell_column.append(len(columns) + index)
            row += 1
        columns += table.columns
        column_places += [(table.version, index) for index in range(len(table.columns))]
        numbers.append(np.arange(rows.first, rows.first + len(rows.cells)))
    decided = np.zeros(len(texts), bool)
    decided[list(decisions)] = True
    flat = Cells(
        row=ints(cell_row),
        column=ints(cell_column),
        looked_up=np.array([column.looked_up for column in columns], bool)[cell_column],
        decided=decided,
        row_slice=np.repeat(np.arange(len(batch)), [len(each) for each in numbers]),
        row_number=np.concatenate(numbers),
        row_sampled=np.concatenate([t.sampled(n) for (t, _), n in zip(batch, numbers, strict=True)]),
        column_number=ints(index for _, index in column_places),
        column_key=ints(text_key(version) >> COLUMN_BITS << COLUMN_BITS | index for version, index in column_places),
    )
    return Grid(flat, texts, columns, decisions)
