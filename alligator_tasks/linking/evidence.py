"""Which cells of a row agree with which statements of a candidate.

Cells and statements are both reduced to keys, such as an entity, a year or a band of numbers. One join on
(row, key) finds the few pairs worth comparing, so the cost does not grow with columns times statements.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, factorize, index_in, ints, join, mix, take
from alligator_tasks.linking.entities import Kind, text_key
from alligator_tasks.linking.folding import compact
from alligator_tasks.linking.grid import Cells
from alligator_tasks.linking.units import SIZE_BY_ITEM
from alligator_tasks.linking.values import Values

# Agreements that no single statement makes. They stand where a property would; no property has these keys.
SAME_ENTITY = 0  # Two cells of a row name one entity.
SAME_COUNTRY = 1
MENTIONED = 2  # The candidate's description or name has the words of another cell.
_INDIRECT = len(Kind)
_TOLERANCE = 0.03
_DEGREES = 0.05
_UNIT_ITEMS, _UNIT_SIZES = ints(SIZE_BY_ITEM), np.array(list(SIZE_BY_ITEM.values()))

# What a cell says, in a statement's terms. `step` is the size of a number's last digit.
_READING = np.dtype([("cell", "i8"), ("kind", "i1"), ("key", "i8"), ("value", "f8"), ("step", "f8")])
_YEAR_STEP = -1.0


def is_stated(properties: Array) -> Array:
    return (properties < SAME_ENTITY) | (properties > MENTIONED)


class Evidence(msgspec.Struct):
    pair: np.ndarray  # The (cell, candidate) pair that it speaks for.
    cell: np.ndarray  # The cell that agrees.
    partner: np.ndarray  # That cell's pair, or -1 for a literal.
    prop: np.ndarray
    inverse: np.ndarray  # Whether the statement is the partner's.
    kind: np.ndarray
    strength: np.ndarray

    @property
    def stated(self) -> Array:
        return is_stated(self.prop)

    def where(self, kept: Array) -> "Evidence":
        return Evidence(*(field[kept] for field in msgspec.structs.astuple(self)))

    def __add__(self, other: "Evidence") -> "Evidence":
        fields = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Evidence(*map(np.concatenate, fields))


def _meet(
    statements: Ragged, keys: Array, pair_entity: Array, pair_row: Array, sought: Array, sought_row: Array
) -> tuple[Array, Array, Array]:
    """(pair, statement, sought key) wherever a pair's entity has a statement with a key sought in its row."""
    useful = Ragged(statements.counts, np.arange(len(keys))).where(index_in(keys, sought) >= 0)
    pair, statement = useful.take(pair_entity)
    left, right = join(mix(pair_row[pair], keys[statement]), mix(sought_row, sought))
    return pair[left], statement[left], right


def links(
    cells: Cells, pair_cell: Array, pair_entity: Array, entity_keys: Array, objects: Ragged, fit: Array
) -> Evidence:
    """Statements between the candidates of a row, seen from both ends. `fit` is how well each pair's name
    fits its cell. Within one cell, a link is that of a name to its qualifier."""
    row, key = cells.row[pair_cell], entity_keys[pair_entity]
    subject, statement, target = _meet(objects, objects.values["key"], pair_entity, row, key, row)
    distinct = subject != target
    subject, target, prop = (subject[distinct], target[distinct], objects.values["property"][statement[distinct]])
    place = mix(row, key)
    one, other = join(place, place)
    one, other = one[one != other], other[one != other]
    pair, partner = np.concatenate([subject, target, one]), np.concatenate([target, subject, other])
    return Evidence(
        pair,
        pair_cell[partner],
        partner,
        np.concatenate([prop, prop, np.full(len(one), SAME_ENTITY)]),
        np.repeat([False, True, False], [len(subject), len(subject), len(one)]),
        np.zeros(len(pair), np.int8),
        fit[partner].astype(np.float32),
    )


def _indirect(prop: int, pair: Array, cell: Array, strength: Array) -> Evidence:
    size = len(pair)
    kind = np.full(size, _INDIRECT, np.int8)
    return Evidence(pair, cell, np.full(size, -1), np.full(size, prop), kind == 0, kind, strength.astype(np.float32))


def shared_countries(cells: Cells, pair_cell: Array, countries: Ragged, exact: Array) -> tuple[Evidence, Array]:
    """Pairs in the country of an exact namesake of another cell, and for each cell whether it has such a one."""
    pair = countries.owner
    cell, country = pair_cell[pair], countries.values
    offered = np.flatnonzero(exact[pair])
    offered = offered[factorize(mix(cell[offered], country[offered]))[1]]
    place = mix(cells.row[cell], country)
    left, right = join(place, place[offered])
    pair, other = pair[left], cell[offered[right]]
    kept = factorize(mix(pair, other))[1]
    kept = kept[other[kept] != pair_cell[pair[kept]]]
    located = np.bincount(cell[offered], minlength=len(cells)) > 0
    return _indirect(SAME_COUNTRY, pair[kept], other[kept], np.ones(len(kept))), located


def mentions(cells: Cells, pair_cell: Array, pair_words: Ragged, cell_words: Ragged) -> Evidence:
    """Pairs whose words include most of another cell's."""
    pair, cell = pair_words.owner, cell_words.owner
    left, right = join(mix(cells.row[pair_cell[pair]], pair_words.values), mix(cells.row[cell], cell_words.values))
    group, first = factorize(mix(pair[left], cell[right]))
    pair, cell = pair[left[first]], cell[right[first]]
    share = np.bincount(group, minlength=len(first)) / cell_words.counts[cell]
    return _indirect(MENTIONED, pair, cell, share).where((share >= 0.5) & (cell != pair_cell[pair]))


def readings(values: Sequence[Values], folded: Sequence[str]) -> Array:
    found: list[tuple[int, int, int, float, float]] = []
    keys = {text: text_key(compact(text)) for text in set(folded)}
    for cell, (value, text) in enumerate(zip(values, folded, strict=True)):
        if 1 < len(text) < 200 and not (value.numbers and len(text) < 4):
            found.append((cell, 3, keys[text], 0.0, 0.0))
        for number, step in value.numbers:
            found.append((cell, 1, 0, number, _YEAR_STEP if value.is_year and step == 1 else step))
        for date in value.dates:
            found.append((cell, 2, 0, date, 0.0))
        if value.point:
            found.append((cell, 4, round(value.point[1] * 1e6), value.point[0], 0.0))
    return np.array(found, _READING)


def _bands(records: Array) -> Array:
    """Values that may agree fall in the same band or in neighbouring ones."""
    kind, value = records["kind"], np.nan_to_num(records["value"])
    # Below 1 / tolerance, rounding moves a number further than the tolerance does, so the bands are wider.
    number = np.sign(value) * np.log1p(np.abs(value) * _TOLERANCE) / _TOLERANCE
    choices = [number, value // 10000, value / _DEGREES]
    bands = np.select([kind == Kind.NUMBER, kind == Kind.DATE, kind == Kind.COORDINATES], choices)
    return np.where(kind == Kind.TEXT, records["key"], np.floor(bands).astype(np.int64))


def _with_conversions(literals: Ragged) -> Ragged:
    """Adds amounts in base units, and latitudes and longitudes as numbers, for tables that split them."""
    records, owner = literals.values, literals.owner
    size = take(_UNIT_SIZES, index_in(records["key"], _UNIT_ITEMS))
    measured = (records["kind"] == Kind.NUMBER) & (size != 0) & (size != 1)
    located = records["kind"] == Kind.COORDINATES
    amounts, latitudes, longitudes = records[measured], records[located], records[located]
    amounts["value"] *= size[measured]
    longitudes["value"] = longitudes["key"] / 1e6
    latitudes["kind"] = longitudes["kind"] = Kind.NUMBER
    owners = np.concatenate([owner, owner[measured], owner[located], owner[located]])
    return Ragged.group(owners, np.concatenate([records, amounts, latitudes, longitudes]), len(literals.counts))


def _number_agreement(said: Array, step: Array, stated: Array) -> Array:
    gap = np.abs(said - stated)
    relative = gap / np.maximum(np.maximum(np.abs(said), np.abs(stated)), 1e-300)
    years = (step == _YEAR_STEP) & (stated == np.round(stated))
    near = np.where(years | (relative > _TOLERANCE), 0, 0.8 - 0.5 * relative / _TOLERANCE)
    rounded = (gap <= step / 2) & (relative < 0.1)
    agreement = np.select([relative < 1e-6, rounded], [1, np.maximum(near, 0.6)], near)
    # Small whole numbers agree by chance all the time.
    return agreement * np.where((np.abs(said) <= 20) & (step == 1), 0.5, 1)


def _date_agreement(said: Array, stated: Array) -> Array:
    (year, rest), (stated_year, stated_rest) = np.divmod(said, 10000), np.divmod(stated, 10000)
    # A bare year is often written as 1 January.
    vague = (rest == 0) | (stated_rest == 0) | (rest == 101) | (stated_rest == 101)
    same_month = rest // 100 == stated_rest // 100
    dayless = (rest % 100 == 0) | (stated_rest % 100 == 0)
    return np.select(
        [year != stated_year, vague, rest == stated_rest, same_month & dayless, same_month],
        [np.where(rest == 0, 0.2, 0), 0.6, 1, 0.8, 0.45],
        0.2,
    )


def literal_matches(cells: Cells, pair_cell: Array, pair_entity: Array, literals: Ragged, said: Array) -> Evidence:
    literals = _with_conversions(literals)
    banded = np.flatnonzero(said["kind"] != Kind.TEXT)
    source = np.concatenate([np.arange(len(said)), banded, banded])
    shift = np.repeat([0, -1, 1], [len(said), len(banded), len(banded)])
    pair, statement, sought = _meet(
        literals,
        mix(literals.values["kind"], _bands(literals.values)),
        pair_entity,
        cells.row[pair_cell],
        mix(said["kind"][source], _bands(said)[source] + shift),
        cells.row[said["cell"][source]],
    )
    reading, stated = said[source[sought]], literals.values[statement]
    kind = stated["kind"]
    distance = np.hypot(reading["value"] - stated["value"], (reading["key"] - stated["key"]) / 1e6)
    strength = np.select(
        [kind == Kind.NUMBER, kind == Kind.DATE, kind == Kind.COORDINATES],
        [
            _number_agreement(reading["value"], reading["step"], stated["value"]),
            _date_agreement(reading["value"], stated["value"]),
            1 - distance / _DEGREES,
        ],
        1,
    ).astype(np.float32)
    none = np.full(len(pair), -1)
    found = Evidence(pair, reading["cell"], none, stated["property"], none > 0, kind, strength)
    found = found.where((strength > 0) & (reading["cell"] != pair_cell[pair]))
    found = found.where(np.argsort(-found.strength, kind="stable"))
    return found.where(factorize(mix(found.pair, found.cell, found.prop))[1])
