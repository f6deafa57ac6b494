"""A batch laid out flat, as its table's reading has it: every mention and value, with its row and column.

Here a *cell* is one thing that a row says. A member of a list is a cell, a name in parts is one cell, and what
stood around a name ("Texas" in "Paris, Texas") is a cell of that column's *side column*.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import compress, count

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, ints
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.entities import text_key
from alligator_tasks.linking.table import Batch, Column, Rows, Table
from alligator_tasks.linking.text import lists
from alligator_tasks.linking.text.forms import LONGEST_CELL, is_blank, is_name, is_placeholder
from alligator_tasks.linking.text.mentions import qualifiers_in
from alligator_tasks.linking.text.segments import read_text
from alligator_tasks.linking.text.values import on_earth, read_angle

COLUMN_BITS = 20  # Of a column's key. The others are its table's.
WHOLE = -1  # The `member` of a cell that is not one of a list.


class Cells(msgspec.Struct):
    """Rows and columns are numbered through the whole batch."""

    row: np.ndarray
    column: np.ndarray
    member: np.ndarray
    looked_up: np.ndarray
    decided: np.ndarray  # Settled by a person, or by an id in the cell.
    row_slice: np.ndarray  # For each row: its slice of the batch,
    row_number: np.ndarray  # its number in its table,
    row_sampled: np.ndarray  # and whether it counts towards frequencies.
    column_number: np.ndarray  # For each column: its number in its table, which a side column shares,
    column_is_side: np.ndarray
    column_is_echo: np.ndarray  # whether it only repeats another, as a longitude does its latitude's point,
    column_key: np.ndarray  # and a key that is the same in every batch.

    def __len__(self) -> int:
        return len(self.row)

    @property
    def sampled(self) -> Array:
        return self.row_sampled[self.row]

    @property
    def key(self) -> Array:
        """Of each cell's column."""
        return self.column_key[self.column]


@dataclass
class Grid:
    cells: Cells
    texts: list[str]
    columns: list[Column]  # Here `of` counts through the batch.
    decisions: dict[int, str]  # By cell.

    @property
    def member_texts(self) -> dict[int, str]:
        return {cell: self.texts[cell] for cell in np.flatnonzero(self.cells.member >= 0).tolist()}


def _side_column(column: Column) -> Column:
    return Column("", "LIT", "STRING", looked_up=column.kind == "NE")


@dataclass
class _Layout:
    whole_names: Container[str]
    blank_names: bool
    cell_rows: list[int] = field(default_factory=list)
    cell_columns: list[int] = field(default_factory=list)
    members: dict[int, int] = field(default_factory=dict)  # By cell: its place in its list.
    texts: list[str] = field(default_factory=list)
    decisions: dict[int, str] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    rows: int = 0

    def add_slice(self, table: Table, rows: Rows) -> None:
        first, texts = len(self.columns), dict[int, list[str]]()
        for index, column in enumerate(table.columns):
            if column.kind != "IGNORED" and column.role != "part":
                source = column.of if column.role == "longitude" and column.of is not None else index
                own = texts.get(source) or texts.setdefault(source, column_texts(table, index, rows.cells))
                if column.kind == "NE":
                    self._add_names(table, rows, own, index, first + index)
                else:
                    self._add_values(rows, own, first + index)
        self.columns += [
            each if each.of is None else msgspec.structs.replace(each, of=first + each.of) for each in table.columns
        ]
        self.columns += map(_side_column, table.columns)
        self.rows += len(rows.cells)

    def _add(self, row: int, column: int, text: str, member: int = WHOLE, decision: str | None = None) -> None:
        if decision is not None:
            self.decisions[len(self.texts)] = decision
        if member != WHOLE:
            self.members[len(self.texts)] = member
        self.cell_rows.append(row)
        self.cell_columns.append(column)
        self.texts.append(text)

    def _members(self, text: str, decided: Container[str]) -> list[str]:
        """None if the cell is one name. What a person has decided on in this row stays whole, like a known name."""
        whole = {each for each in lists.questions(text) if each in self.whole_names or plain(each) in decided}
        return [] if (members := lists.members(text, whole)) == [text] else members

    def _add_values(self, rows: Rows, texts: Sequence[str], place: int) -> None:
        if rows.skipped:
            texts = ["" if number in rows.skipped else text for number, text in zip(rows.numbers, texts, strict=True)]
        filled = list(compress(count(self.rows), texts))
        self.cell_rows += filled
        self.cell_columns += [place] * len(filled)
        self.texts += filter(None, texts)

    def _add_names(self, table: Table, rows: Rows, texts: Sequence[str], index: int, place: int) -> None:
        column, side = table.columns[index], place + len(table.columns)
        nameless = self.blank_names and table.entity_columns == [index]
        for row, number, text in zip(count(self.rows), rows.numbers, texts):
            cell = number, index
            if number in rows.skipped:
                continue
            if cell in rows.decided:
                self._add(row, place, text, decision=rows.decided[cell])
            elif column.role == "list" and (members := self._members(text, rows.decided_members.get(cell, {}))):
                decided = rows.decided_members.get(cell, {})
                for at, member in enumerate(members):
                    self._add(row, place, member, at, decided.get(plain(member)))
            elif text or nameless:
                self._add(row, place, text)
                is_text = column.role == "text"
                for qualifier in read_text(text).qualifiers if is_text else qualifiers_in(text, column.codes):
                    self._add(row, side, qualifier)


def column_texts(table: Table, index: int, rows: Sequence[Sequence[str]]) -> list[str]:
    """What a column says in each row, as the reading has it; empty where it says nothing."""
    column = table.columns[index]
    if column.role in ("latitude", "longitude"):
        return _points(table, index, rows)
    if column.kind != "NE":
        return [
            "" if is_blank(text := row[index], column.codes) or is_placeholder(text) else text[:LONGEST_CELL].strip()
            for row in rows
        ]
    parts = [*table.belonging_to(index, "part"), index]
    texts = [
        ["" if is_blank(row[each], column.codes) else row[each][:LONGEST_CELL].strip() for row in rows]
        for each in parts
    ]
    return [" ".join(filter(None, each)) for each in zip(*texts, strict=True)] if len(parts) > 1 else texts[0]


def _points(table: Table, index: int, rows: Sequence[Sequence[str]]) -> list[str]:
    """A longitude belongs to its latitude, and both say the point."""
    latitude = index if (of := table.columns[index].of) is None else of
    longitude = table.belonging_to(latitude, "longitude")[0]
    points = (on_earth(read_angle(row[latitude]), read_angle(row[longitude])) for row in rows)
    return [f"{point[0]:.6f}, {point[1]:.6f}" if point else "" for point in points]


def lay_out(batch: Batch, whole_names: Container[str], blank_names: bool = False) -> Grid:
    """Lists are not split inside `whole_names`. With `blank_names`, a row without its name is still a mention."""
    layout = _Layout(whole_names, blank_names)
    for table, rows in batch:
        layout.add_slice(table, rows)
    row, column, member = ints(layout.cell_rows), ints(layout.cell_columns), np.full(len(layout.texts), WHOLE)
    member[ints(layout.members)] = ints(layout.members.values())
    widths = [len(table.columns) for table, _ in batch]
    is_side = np.concatenate([np.repeat([False, True], width) for width in widths])
    looked_up = np.array([each.looked_up for each in layout.columns], bool)[column]
    beside = np.flatnonzero(is_side[column])
    looked_up[beside] = [is_name(layout.texts[cell]) for cell in beside.tolist()]
    numbers = [ints(rows.numbers) for _, rows in batch]
    sampled = [table.voters(rows) for table, rows in batch]
    table_keys = [text_key(table.version) >> COLUMN_BITS << COLUMN_BITS for table, _ in batch]
    cells = Cells(
        row=row,
        column=column,
        member=member,
        looked_up=looked_up,
        decided=np.isin(np.arange(len(row)), list(layout.decisions)),
        row_slice=np.repeat(np.arange(len(batch)), [len(each) for each in numbers]),
        row_number=np.concatenate(numbers),
        row_sampled=np.concatenate(sampled),
        column_number=np.concatenate([np.tile(np.arange(width), 2) for width in widths]),
        column_is_side=is_side,
        column_is_echo=np.array([each.role == "longitude" for each in layout.columns], bool),
        column_key=ints(
            key | index for key, width in zip(table_keys, widths, strict=True) for index in range(2 * width)
        ),
    )
    return Grid(cells, layout.texts, layout.columns, layout.decisions)


def cell_text(table: Table, column: int, row: Sequence[str]) -> str:
    """A name in parts is joined."""
    return plain(column_texts(table, column, [row])[0] if table.belonging_to(column, "part") else row[column])
