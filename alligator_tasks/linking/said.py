"""What cells say, in the terms of statements. A cell has several readings: 1997 is a number, a year and a text."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, mix
from alligator_tasks.linking.entities import Kind, text_key, value_key
from alligator_tasks.linking.folding import compact, fold
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.places import names_of, places_in_qualifier, places_named
from alligator_tasks.linking.records import MICRODEGREES, place_keys
from alligator_tasks.linking.values import Values, read_values

# `step` is the size of a number's last digit. `place` is the Implied property that a place's key is for, or 0.
READING = np.dtype([("cell", "i8"), ("kind", "i1"), ("key", "i8"), ("value", "f8"), ("step", "f8"), ("place", "i1")])
YEAR_STEP = -1.0
SQUARE_DEGREES = 0.1  # The side of the squares by which an index finds points.
_LONGEST_TEXT = 200
_LONGEST_CONTEXT = 300
_LONGEST_CODE = 3
_Reading = tuple[int, int, float, float, int]


def _place_readings(places: tuple[str, ...]) -> Iterator[_Reading]:
    """The place itself, and its other names and codes, which a graph may have as text."""
    yield from ((Kind.TEXT, key, 0, 0, prop) for prop, key in place_keys(places))
    yield from ((Kind.TEXT, value_key(name), 0, 0, 0) for place in places[:2] for name in names_of(place))


class _How(NamedTuple):
    """What a column changes in the reading of its cells."""

    header: str
    codes: str
    of_places: bool
    is_side: bool
    is_name: bool

    def places(self, text: str) -> tuple[str, ...]:
        if self.is_side:
            return places_in_qualifier(text)
        return places_named(text, self.codes) if self.codes or self.of_places else ()


def _readings(text: str, how: _How) -> tuple[str, str, tuple[_Reading, ...]]:
    """With the folded text, and its words."""
    value, folded = read_values(text, how.header), fold(text)
    found: list[_Reading] = []
    short = len(folded) < _LONGEST_TEXT
    if folded and short and not value.point and (text.isdecimal() or len(folded) > 3 * bool(value.numbers)):
        found.append((Kind.TEXT, text_key(compact(folded)), 0, 0, 0))
    found += [(Kind.NUMBER, 0, n, YEAR_STEP if value.is_year and step == 1 else step, 0) for n, step in value.numbers]
    if value.is_date or not how.is_name:  # The year in a title is not the row's.
        found += [(Kind.DATE, 0, date, 0, 0) for date in value.dates]
    if value.point:
        found.append((Kind.COORDINATES, round(value.point[1] * MICRODEGREES), value.point[0], 0, 0))
    if _is_value(value):
        return folded, "", tuple(found)
    places = how.places(text) if short else ()
    words = fold(names_of(places[0])[0]) if places and len(text) <= _LONGEST_CODE else folded[:_LONGEST_CONTEXT]
    return folded, words, tuple(dict.fromkeys([*found, *_place_readings(places)]))


def _is_value(value: Values) -> bool:
    return bool(value.is_date or value.numbers or value.point)


class Said:
    """What each cell of a grid says."""

    def __init__(self, grid: Grid) -> None:
        sides = zip(grid.columns, grid.cells.column_is_side.tolist(), strict=True)
        hows = [_How(each.name, each.codes, each.of_places, side, each.kind == "NE") for each, side in sides]
        cells = list(zip(grid.texts, grid.cells.column.tolist(), strict=True))
        distinct = {(text, column): _readings(text, hows[column]) for text, column in set(cells)}
        found = [distinct[cell] for cell in cells]
        self.folded = [folded for folded, _, _ in found]
        # As the rest of its row should read a cell: a place's code as its name, and a number or a date as nothing,
        # so that its spelling changes nothing.
        self.words = [words for _, words, _ in found]
        self.readings = np.array([(cell, *each) for cell, (_, _, own) in enumerate(found) for each in own], READING)

    def has(self, kept: Array) -> Array:
        """For each cell, whether it has one of those readings."""
        return np.bincount(self.readings["cell"][kept], minlength=len(self.folded)) > 0


def value_keys(values: Array) -> Array:
    """For statements or readings, the keys under which an index lists who has them; 0 for one that it does not list."""
    kind, key, value = values["kind"], values["key"], np.nan_to_num(values["value"])
    listed = np.where((kind == Kind.TEXT) | (kind == Kind.ENTITY), key, 0)
    dates, points = kind == Kind.DATE, kind == Kind.COORDINATES
    listed[dates] = mix(value[dates], Kind.DATE.value)
    north, east = (
        np.floor(each / SQUARE_DEGREES).astype(np.int64) for each in (value[points], key[points] / MICRODEGREES)
    )
    listed[points] = mix(north, east, Kind.COORDINATES.value)
    return listed


def sought_keys(readings: Array) -> tuple[Array, Array]:
    """The value keys to look for, each with its cell. A point is looked for in the four squares nearest to it."""
    is_point = readings["kind"] == Kind.COORDINATES
    sought = [readings[~is_point & (readings["place"] == 0)]]
    for north in (-0.5, 0.5):
        for east in (-0.5, 0.5):
            sought.append(moved := readings[is_point])
            moved["value"] += north * SQUARE_DEGREES
            moved["key"] += round(east * SQUARE_DEGREES * MICRODEGREES)
    found = np.concatenate(sought)
    keys = value_keys(found)
    return found["cell"][keys != 0], keys[keys != 0]
