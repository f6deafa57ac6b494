"""A column of texts as integers, so that a million rows of it take little room."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress
from operator import ne

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, factorize, ints, mix, pick, sum_by

BLANK = -1


class Field(msgspec.Struct):
    texts: list[str]  # Distinct, and in order.
    value: np.ndarray  # For each row, a place in them, or BLANK.

    @classmethod
    def of(cls, texts: Sequence[str], value: Array | None = None) -> "Field":
        """`value` has places in `texts`, which may repeat or be empty. Without it, each text is a row."""
        order = sorted(range(len(texts)), key=texts.__getitem__)  # Quicker than a set, as many come nearly in order.
        rising = [texts[at] for at in order]
        is_new, own = list(map(ne, rising, chain([""], rising))), np.full(len(texts) + 1, BLANK, np.int32)
        distinct, own[order] = list(compress(rising, is_new)), np.cumsum(is_new) - 1
        return cls(distinct, own[:-1] if value is None else own[value])

    @classmethod
    def blank(cls, size: int) -> "Field":
        return cls([], np.full(size, BLANK, np.int32))

    @classmethod
    def chained(cls, parts: Sequence["Field"]) -> "Field":
        """The rows of each after those of the one before."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(each.texts) for each in parts)])
        values = [np.where(e.value == BLANK, BLANK, e.value + start) for e, start in zip(parts, starts, strict=False)]
        return cls.of([text for each in parts for text in each.texts], np.concatenate(values))

    def mapped(self, change: Callable[[str], str]) -> "Field":
        return Field.of(list(map(change, self.texts)), self.value)

    def select(self, rows: Array) -> "Field":
        """With only the texts that those rows have."""
        value, is_used = self.value[rows], np.zeros(len(self.texts) + 1, bool)
        is_used[value] = True
        places = np.append(np.cumsum(is_used[:-1]) - 1, BLANK).astype(np.int32)
        return Field(pick(self.texts, np.flatnonzero(is_used[:-1])), places[value])

    def cells(self) -> list[str]:
        return pick([*self.texts, ""], self.value)

    def differs(self, rows: Array, other: "Field", its_rows: Array) -> Array:
        """Whether each of those rows has another text than its like in the other."""
        places = dict(zip(self.texts, range(len(self.texts)), strict=True))
        ours = np.append(ints(places.get(each, len(places)) for each in other.texts), BLANK)
        return np.not_equal(self.value[rows], ours[other.value[its_rows]])

    def commonest(self, owner: Array, size: int) -> "Field":
        """A row for each owner. Of equally common texts, it has the one that comes first."""
        owner, value = owner[self.value != BLANK], self.value[self.value != BLANK]
        kind, first = factorize(mix(owner, value))
        rising = first[np.lexsort((-first, sum_by(kind, None, len(first))))]
        found = Field(self.texts, Field.blank(size).value)
        found.value[owner[rising]] = value[rising]  # The last that is assigned stays.
        return found


class FieldReader:
    """Takes a column's cells in parts, and keeps each text once."""

    def __init__(self) -> None:
        self._places, self._value = dict[str, int](), array("i")

    def add(self, cells: Iterable[str]) -> None:
        places = self._places
        self._value.extend([places.setdefault(each, len(places)) for each in cells])

    def field(self) -> Field:
        return Field.of(list(self._places), np.array(self._value, np.int32))


def distinct_rows(columns: Sequence[Array]) -> tuple[Array, Array]:
    """As `factorize`, but the order is that of the values, and so does not depend on that of the rows."""
    kind, first = factorize(mix(*columns, 0))
    order = np.lexsort([each[first] for each in reversed(columns)])
    return np.argsort(order)[kind], first[order]
