"""Cells parsed into the terms of statements. A cell has several parses: 1997 is a number, a year and a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, compress, repeat
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, concatenate, distinct_texts, ints, mix, pick
from alligator_tasks.linking.compare.records import MICRODEGREES, place_keys
from alligator_tasks.linking.entities import Kind, text_key, text_keys, value_key
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.places import names_of, places_in_qualifier, places_named
from alligator_tasks.linking.text.values import NO_VALUES, Values, read_values

# `step` is the size of a number's last digit. `place` is the Implied property that a place's key is for, or 0.
PARSE = np.dtype([("cell", "i8"), ("kind", "i1"), ("key", "i8"), ("value", "f8"), ("step", "f8"), ("place", "i1")])
YEAR_STEP = -1.0
SQUARE_DEGREES = 0.1  # The side of the squares by which an index finds points.
_LONGEST_TEXT = 200
_LONGEST_CONTEXT = 300
_LONGEST_CODE = 3
_TEXT, _NUMBER, _DATE = map(int, (Kind.TEXT, Kind.NUMBER, Kind.DATE))  # NumPy takes plain integers faster.
_Parse = tuple[int, int, int, float, float, int]  # As PARSE.


@lru_cache(maxsize=1 << 12)
def _place_parses(places: tuple[str, ...], folded: str) -> list[_Parse]:
    """The place itself, and its names and codes other than the cell's, which a graph may have as text."""
    keys = dict.fromkeys(value_key(name) for place in places[:2] for name in names_of(place))
    keys.pop(text_key(compact(folded)), None)
    return [(0, _TEXT, key, 0, 0, prop) for prop, key in [*place_keys(places), *zip(repeat(0), keys)]]


class _Format(NamedTuple):
    """What a column changes in the parsing of its cells."""

    header: str
    codes: str
    of_places: bool
    is_side: bool
    is_name: bool
    is_amount: bool  # Then 1850 is a figure like any other, and near 1870.

    def places(self, texts: Iterable[tuple[int, str]]) -> dict[int, tuple[str, ...]]:
        """Of those of the numbered texts that name any."""
        if not (self.is_side or self.codes or self.of_places):
            return {}
        read = places_in_qualifier if self.is_side else partial(places_named, codes=self.codes)
        return {at: places for at, text in texts if (places := read(text))}


def _value_parses(value: Values, how: _Format) -> list[_Parse]:
    is_year = value.is_year and not how.is_amount
    found: list[_Parse] = [
        (0, _NUMBER, 0, number, YEAR_STEP if is_year and step == 1 else step, 0) for number, step in value.numbers
    ]
    if value.dates and (value.is_date or not how.is_name):  # The year in a title is not the row's.
        found += [(0, _DATE, 0, date, 0, 0) for date in value.dates]
    if value.point:
        found.append((0, Kind.COORDINATES, round(value.point[1] * MICRODEGREES), value.point[0], 0, 0))
    return found


def _text_parses(texts: Sequence[str], folded: Sequence[str], values: Mapping[int, Values]) -> Ragged:
    """A point is no text, and nor is a short number that has more than digits."""
    length = ints(map(len, folded))
    is_text = (length > 0) & (length < _LONGEST_TEXT)
    numbers = ints(at for at, each in values.items() if each.numbers and not texts[at].isdecimal())
    is_text[numbers] &= length[numbers] > _LONGEST_CODE
    is_text[ints(at for at, each in values.items() if each.point)] = False
    parses = np.zeros(is_text.sum(), PARSE)
    parses["kind"], parses["key"] = _TEXT, text_keys(map(compact, compress(folded, is_text.tolist())))
    return Ragged(is_text.astype(np.int64), parses)


def _gathered(parses: Mapping[int, list[_Parse]], size: int) -> Ragged:
    """The keys ascend."""
    counts = np.zeros(size, np.int64)
    counts[ints(parses)] = ints(map(len, parses.values()))
    return Ragged(counts, np.fromiter(chain.from_iterable(parses.values()), PARSE))


class _Distinct(NamedTuple):
    """The parses of each of some texts."""

    folded: Sequence[str]
    words: Sequence[str]
    parses: Ragged


def _read_texts(texts: Sequence[str], how: _Format) -> _Distinct:
    folded, read = list(map(fold, texts)), map(read_values, texts, repeat(how.header))
    values = {at: each for at, each in enumerate(read) if each is not NO_VALUES}
    words = [each[:_LONGEST_CONTEXT] for each in folded]
    for at in (at for at, each in values.items() if each.is_date or each.numbers or each.point):
        words[at] = ""
    places = how.places((at, texts[at]) for at, each in enumerate(words) if 0 < len(each) < _LONGEST_TEXT)
    for at in (at for at in places if len(texts[at]) <= _LONGEST_CODE):
        words[at] = fold(names_of(places[at][0])[0])
    others = (
        _gathered({at: _value_parses(each, how) for at, each in values.items()}, len(texts)),
        _gathered({at: _place_parses(each, folded[at]) for at, each in places.items()}, len(texts)),
    )
    return _Distinct(folded, words, _text_parses(texts, folded, values).joined(*others))


def _read_points(texts: Sequence[str]) -> _Distinct:
    """The grid has written these, all in one form, which need not be folded."""
    latitude, longitude = np.array(", ".join(texts).split(", "), float).reshape(-1, 2).T
    parses = np.zeros(len(texts), PARSE)
    parses["kind"], parses["key"], parses["value"] = (
        Kind.COORDINATES,
        np.round(longitude * MICRODEGREES),
        latitude,
    )
    return _Distinct(texts, [""] * len(texts), Ragged(np.ones(len(texts), np.int64), parses))


def _cells_by_format(grid: Grid) -> Iterator[tuple[_Format | None, Array]]:
    """The cells that are read in each way. None stands for points."""
    hows: dict[_Format | None, list[int]] = defaultdict(list)
    for at, (each, side) in enumerate(zip(grid.columns, grid.cells.column_is_side.tolist(), strict=True)):
        how = _Format(each.name, each.codes, each.of_places, side, each.kind == "NE", each.label == "NUMBER")
        hows[None if each.role in ("latitude", "longitude") else how].append(at)
    by_column = Ragged.group(grid.cells.column, np.arange(len(grid.cells)), len(grid.columns))
    return ((how, cells) for how, columns in hows.items() if len(cells := by_column.take(ints(columns))[1]))


class ParsedCells:
    """The folded text, the words and the parses of each cell of a grid."""

    def __init__(self, grid: Grid) -> None:
        texts, place = np.array(grid.texts, object), np.zeros(len(grid.texts), np.int64)
        parts, size = [_Distinct([], [], Ragged(ints(()), np.zeros(0, PARSE)))], 0
        for how, cells in _cells_by_format(grid):
            own, distinct = distinct_texts(texts[cells].tolist())
            place[cells], size = own + size, size + len(distinct)
            parts.append(_read_texts(distinct, how) if how else _read_points(distinct))
        self.folded: list[str] = pick([each for part in parts for each in part.folded], place)
        # As the rest of its row should read a cell: a place's code as its name, and a number or a date as nothing,
        # so that its spelling changes nothing.
        self.words: list[str] = pick([each for part in parts for each in part.words], place)
        cell, self.parses = Ragged.chained([part.parses for part in parts]).take(place)
        self.parses["cell"] = cell

    def has(self, kept: Array) -> Array:
        """For each cell, whether it has one of those parses."""
        return np.bincount(self.parses["cell"][kept], minlength=len(self.folded)) > 0


def value_keys(values: Array) -> Array:
    """For statements or parses, the keys under which an index lists who has them; 0 for one that it does not list."""
    kind, key, value = values["kind"], values["key"], np.nan_to_num(values["value"])
    listed = np.where((kind == Kind.TEXT) | (kind == Kind.ENTITY), key, 0)
    dates, points = kind == Kind.DATE, kind == Kind.COORDINATES
    listed[dates] = mix(value[dates], Kind.DATE.value)
    north, east = (
        np.floor(each / SQUARE_DEGREES).astype(np.int64) for each in (value[points], key[points] / MICRODEGREES)
    )
    listed[points] = mix(north, east, Kind.COORDINATES.value)
    return listed


def sought_keys(parses: Array) -> tuple[Array, Array]:
    """The value keys to look for, each with its cell. A point is looked for in the four squares nearest to it."""
    is_point = parses["kind"] == Kind.COORDINATES
    sought = [parses.compress(~is_point & (parses["place"] == 0))]
    for north in (-0.5, 0.5):
        for east in (-0.5, 0.5):
            sought.append(moved := parses.compress(is_point))
            moved["value"] += north * SQUARE_DEGREES
            moved["key"] += round(east * SQUARE_DEGREES * MICRODEGREES)
    found = concatenate(sought)
    keys = value_keys(found)
    return found["cell"][keys != 0], keys[keys != 0]
