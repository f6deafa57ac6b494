"""What cells say, in the terms of statements. A cell has several readings: 1997 is a number, a year and a text."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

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
_Reading = tuple[int, int, float, float, int]


def _place_readings(places: tuple[str, ...]) -> Iterator[_Reading]:
    """The place itself, and its other names and codes, which a graph may have as text."""
    yield from ((Kind.TEXT, key, 0, 0, prop) for prop, key in place_keys(places))
    yield from ((Kind.TEXT, value_key(name), 0, 0, 0) for place in places[:2] for name in names_of(place))


@lru_cache(maxsize=1 << 15)
def _readings(text: str, header: str, codes: str, is_side: bool, is_name: bool) -> tuple[str, tuple[_Reading, ...]]:
    """With the folded text."""
    value, folded = read_values(text, header), fold(text)
    found: list[_Reading] = []
    if (
        0 < len(folded) < _LONGEST_TEXT
        and not value.point
        and (text.isdecimal() or len(folded) > 3 * bool(value.numbers))
    ):
        found.append((Kind.TEXT, text_key(compact(folded)), 0, 0, 0))
    found += [(Kind.NUMBER, 0, n, YEAR_STEP if value.is_year and step == 1 else step, 0) for n, step in value.numbers]
    if value.is_date or not is_name:  # The year in a title is not the row's.
        found += [(Kind.DATE, 0, date, 0, 0) for date in value.dates]
    if value.point:
        found.append((Kind.COORDINATES, round(value.point[1] * MICRODEGREES), value.point[0], 0, 0))
    if not _is_value(value) and len(folded) < _LONGEST_TEXT:
        found += _place_readings(places_in_qualifier(text) if is_side else places_named(text, codes))
    return folded, tuple(dict.fromkeys(found))


def _is_value(value: Values) -> bool:
    return bool(value.is_date or value.numbers or value.point)


class Said:
    """What each cell of a grid says."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        sides = grid.cells.column_is_side.tolist()
        how = [(each.name, each.codes, side, each.kind == "NE") for each, side in zip(grid.columns, sides, strict=True)]
        self._how = [how[column] for column in grid.cells.column.tolist()]
        found = [_readings(text, *each) for text, each in zip(grid.texts, self._how, strict=True)]
        self.folded = [folded for folded, _ in found]
        self.readings = np.array([(cell, *each) for cell, (_, own) in enumerate(found) for each in own], READING)

    @cached_property
    def words(self) -> list[str]:
        """Each cell as the rest of its row should read it: a place also under its name, and a number or a date as
        nothing, so that its spelling changes nothing."""

        def of(text: str, folded: str, header: str, codes: str, is_side: bool) -> str:
            if _is_value(read_values(text, header)):
                return ""
            places = places_in_qualifier(text) if is_side else places_named(text, codes) if codes else ()
            return fold(names_of(places[0])[0]) if places and len(text) <= 3 else folded[:_LONGEST_CONTEXT]

        return [of(t, f, *how[:3]) for t, f, how in zip(self._grid.texts, self.folded, self._how, strict=True)]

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
