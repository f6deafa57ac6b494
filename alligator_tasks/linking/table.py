"""A table as the stages see it: classified columns, and slices of rows."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, TypeVar

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array

T = TypeVar("T")
_SAMPLE_ROWS = 1200
_SAMPLE_CELLS = 6000
_SAMPLES_IN_LARGE = 5
_SAMPLES_OF_SELDOM = 10  # So many seldom-filled columns together add as many voters as the sample has.
_GOLDEN_RATIO = (5**0.5 - 1) / 2
Role = Literal["name", "list", "text", "part", "identifier", "kind", "latitude", "longitude", "value"]
GRAPH_IDS = "ids"  # As a column's `codes`: it holds the graph's own ids.
COUNTRY_CODES = "countries"
ID_NUMBER = "[1-9][0-9]{0,14}"


class Listing(msgspec.Struct, frozen=True):
    """Where a column's misspelt names may be found without a search: among the members of some types."""

    types: tuple[int, ...] = ()
    missing: int = 0  # About how many of its names the graph does not have exactly.


class Column(msgspec.Struct, frozen=True):
    """How a column is read. A table's columns together are its reading."""

    name: str
    kind: Literal["NE", "LIT", "IGNORED"]
    label: str = ""  # PERS, LOC, ORG or OTHERS for NE; NUMBER, DATETIME or STRING for LIT.
    looked_up: bool = False  # Every NE column, and STRING columns of names, as evidence for their row.
    types: tuple[str, ...] = ()  # The user's filter.
    likely_types: tuple[int, ...] = ()  # What a sample of the column suggests,
    implied: str = ""  # and the words that its cells may leave out, such as "county".
    role: Role = "value"  # An NE column's is name, list, text or identifier. Tables of format 1 have none stored.
    of: int | None = None  # The column whose entities a part, identifier or kind belongs to.
    property: str = ""  # The id of the property that holds an identifier; empty for an alias, or the id itself.
    of_places: bool = False  # Whether it names countries or regions.
    identified_kind: str = (
        ""  # Words for what the entities are that its identifiers lead to, if they have any in common.
    )
    is_searched: bool = False  # Whether it has so few names that even a slow graph is asked for their longer ones.
    codes: str = ""  # GRAPH_IDS, COUNTRY_CODES, or the country whose regions' codes the column holds.
    listing: Listing = Listing()  # Only on a graph that prefers exact names.
    lacking: tuple[str, ...] = ()  # Names with one of these words are not searched for there; all, with an empty one.


class Table(msgspec.Struct, frozen=True):
    version: str  # A digest of all that its links depend on. It stays the same while only some rows are linked again.
    columns: tuple[Column, ...]
    total_rows: int
    properties: tuple[int, ...] = ()  # If any, the only ones that are fetched. Such a table shares no batch.
    decided_rows: int = 0  # How many have a cell that a person has decided.
    filled: tuple[int, ...] = ()  # How many cells of each column are not empty.

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def entity_columns(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.kind == "NE"]

    def belonging_to(self, column: int, role: Role) -> list[int]:
        return [index for index, each in enumerate(self.columns) if each.of == column and each.role == role]

    @property
    def looked_up_columns(self) -> int:
        return max(sum(column.looked_up for column in self.columns), 1)

    @property
    def sample_size(self) -> int:
        return max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // self.looked_up_columns), 50)

    @property
    def is_large(self) -> bool:
        """Whether it has enough rows to gain from settling some by precedent."""
        return self.total_rows >= _SAMPLES_IN_LARGE * self.sample_size

    def sampled(self, rows: Array, size: int = 0, among: Array | None = None) -> Array:
        """Which of these rows are in the table's sample: all of a small table's, and an evenly spread, fixed number of
        a large one's, so that memory does not grow with the table. A sample of a greater `size` includes these."""
        among = np.array(self.total_rows) if among is None else among
        sampled: Array = np.modf(rows * _GOLDEN_RATIO)[0] < (size or self.sample_size) / np.maximum(among, 1)
        return sampled

    def voters(self, rows: "Rows", size: int = 0) -> Array:
        """Which count towards column-wide frequencies. Beside the sample, those are up to as many decided rows, which
        are the surest of all, and some that fill a seldom-filled column, which is judged by them."""
        numbers = np.array(rows.numbers, np.int64)
        among = np.full(len(numbers), self.total_rows)
        share = max(sum(0 < each * _SAMPLES_OF_SELDOM < self.total_rows for each in self.filled), _SAMPLES_OF_SELDOM)
        for at, count in enumerate(self.filled):
            if 0 < count * share < self.total_rows and self.columns[at].kind != "IGNORED":
                fills = np.array([bool(row[at]) for row in rows.cells], bool)
                among[fills] = np.minimum(among[fills], count * share)
        is_decided = np.isin(numbers, list(rows.with_decisions))
        among[is_decided] = np.minimum(among[is_decided], self.decided_rows or self.total_rows)
        return self.sampled(numbers, size, among)


class Rows(msgspec.Struct, frozen=True):
    """Consecutive rows of a table."""

    first: int
    cells: list[list[str]]
    decided: dict[tuple[int, int], str] = {}  # A person's id for (row, column); empty for "none".
    skipped: frozenset[int] = frozenset()  # Rows outside `target_rows`.
    # For each row of a workbook, by column: the value and number format of each cell that was not text.
    types: list[dict[int, tuple[float | bool, str]]] = []
    decided_members: dict[tuple[int, int], dict[str, str]] = {}  # As `decided`, for a list's members by their text.
    classes: list[str] = []  # For each row of a SQL table, a letter for each cell: null, text, integer and so on.

    @property
    def with_decisions(self) -> set[int]:
        return {row for row, _ in (*self.decided, *self.decided_members)}

    @property
    def span(self) -> range:
        return range(self.first, self.first + len(self.cells))

    @property
    def numbers(self) -> Sequence[int]:
        return self.span


class PickedRows(Rows, frozen=True):
    """Rows that need not be consecutive, for linking only."""

    picked: list[int] = []

    @property
    def numbers(self) -> Sequence[int]:
        return self.picked

    @classmethod
    def of(cls, parts: Iterable[tuple[Rows, Sequence[int]]]) -> "PickedRows":
        """From slices, each with the numbers of its rows that are wanted."""
        found = cls(0, [])
        for rows, numbers in parts:
            wanted = [each for each in numbers if each not in rows.skipped]
            cells = dict(zip(rows.numbers, rows.cells, strict=True))
            found.picked.extend(wanted)
            found.cells.extend(map(cells.__getitem__, wanted))
            found.decided.update(_in_rows(rows.decided, set(wanted)))
            found.decided_members.update(_in_rows(rows.decided_members, set(wanted)))
        return found

    def split(self, count: int) -> list["PickedRows"]:
        """Into so many parts of about one size."""
        ends = [len(self.cells) * part // count for part in range(count + 1)]
        return [self.of([(self, self.picked[start:end])]) for start, end in pairwise(ends)]


def _in_rows(by_cell: dict[tuple[int, int], T], rows: set[int]) -> dict[tuple[int, int], T]:
    return {cell: each for cell, each in by_cell.items() if cell[0] in rows}


# What is processed at once: one slice of a large table, or several small tables.
Batch = list[tuple[Table, Rows]]
