"""How many cells a column's reading rests on. One that rests on few is made again when there are more."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from alligator_tasks.linking.forms import SAMPLE_SIZE, is_blank

ENOUGH = SAMPLE_SIZE


def filled_cells(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    """Of each column, counted until they are enough."""
    return [sum(islice((1 for row in rows if not is_blank(row[at])), ENOUGH)) for at in range(width)]


def filling_rows(rows: Iterable[list[str]], filled: Sequence[int]) -> Iterator[list[str]]:
    """Those that have a cell in a column that still has too few."""
    wanted = {at: ENOUGH - count for at, count in enumerate(filled) if count < ENOUGH}
    for row in rows if wanted else ():
        if found := [at for at in wanted if row[at] and not is_blank(row[at])]:
            yield row
            wanted = {at: left for at, count in wanted.items() if (left := count - (at in found))}
            if not wanted:
                return


def outgrown(then: Sequence[int], now: Sequence[int], groups: Sequence[int]) -> set[int]:
    """The columns to read again: those that have twice the cells, or at last enough.

    Columns of one group, such as the parts of a name, are read together, and only if none has fewer cells than before.
    """
    counts = list(zip(then, now, groups, strict=True))
    grown = {group for old, new, group in counts if new > old and new >= min(2 * old, ENOUGH)}
    grown -= {group for old, new, group in counts if new < old}
    return {at for at, group in enumerate(groups) if group in grown}
