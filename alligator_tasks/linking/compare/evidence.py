"""Which cells of a row agree with which statements of a candidate.

Cells and statements are both reduced to keys, such as an entity, a year or a band of numbers. One join on
(row, key) finds the few pairs worth comparing, so the cost does not grow with columns times statements.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    distinct_texts,
    factorize,
    index_in,
    ints,
    join,
    max_by,
    mix,
    pick,
    sum_by,
)
from alligator_tasks.linking.compare.parsed import YEAR_STEP, ParsedCells
from alligator_tasks.linking.compare.records import Implied, Records, is_stated
from alligator_tasks.linking.compare.values import (
    SHORTEST_PHONE,
    amounts_agree,
    bands,
    dates_within,
    texts_agree,
    values_agree,
)
from alligator_tasks.linking.entities import Kind
from alligator_tasks.linking.grid import Cells
from alligator_tasks.linking.text.folding import fold

WORDS = len(Kind)  # As the `kind` of evidence that compares no statement's value.
NO_PARTNER = -1
_LEAST_WORD_SHARE = 0.5
_SHORTEST_NEAR_TEXT = 4
_LONGEST_NEAR_TEXT = 300
_MOST_NEAR_TEXTS = 24  # Of an entity, and of a row.


class Pairs(NamedTuple):
    """Each cell with each of its candidates."""

    cells: Cells
    cell: Array
    record: Array

    @property
    def row(self) -> Array:
        return self.cells.row[self.cell]


class Evidence(msgspec.Struct):
    pair: np.ndarray  # The (cell, candidate) pair that it speaks for.
    cell: np.ndarray  # The cell that agrees.
    partner: np.ndarray  # That cell's pair, if the agreement is a link.
    prop: np.ndarray
    inverse: np.ndarray  # Whether the statement is the partner's.
    inherited: np.ndarray  # Whether the link leads through a smaller region.
    kind: np.ndarray
    strength: np.ndarray

    @classmethod
    def of_values(cls, pair: Array, cell: Array, prop: Array | int, kind: Array | int, strength: Array) -> "Evidence":
        size, no = len(pair), np.zeros(len(pair), bool)
        props, kinds = np.full(size, prop, np.int64), np.full(size, kind, np.int8)
        return cls(pair, cell, np.full(size, NO_PARTNER), props, no, no, kinds, strength.astype(np.float32))

    @classmethod
    def together(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*map(msgspec.structs.astuple, parts), strict=True)))

    @property
    def stated(self) -> Array:
        return is_stated(self.prop)

    def where(self, kept: Array) -> "Evidence":
        """By flags, or by places."""
        places = np.flatnonzero(kept) if kept.dtype == bool else kept
        return Evidence(*(field[places] for field in msgspec.structs.astuple(self)))

    def strongest(self) -> "Evidence":
        """For each pair, cell and property."""
        ordered = self.where(np.argsort(-self.strength, kind="stable"))
        return ordered.where(factorize(mix(ordered.pair, ordered.cell, ordered.prop))[1])

    def of_pairs(self, kept: Array) -> "Evidence":
        """With the kept pairs numbered anew."""
        found, renumbered = self.where(kept[self.pair] & np.append(kept, True)[self.partner]), np.cumsum(kept) - 1
        found.pair, found.partner = renumbered[found.pair], np.append(renumbered, NO_PARTNER)[found.partner]
        return found

    def by_cell(self, weight: Array, pairs: int) -> Array:
        """For each pair, the sum over the other cells of the greatest weight from each."""
        group, first = factorize(mix(self.pair, self.cell))
        return sum_by(self.pair[first], max_by(group, weight, len(first)), pairs)


def _meet(
    pairs: Pairs, statements: Ragged, keys: Array, sought: Array, sought_row: Array
) -> tuple[Array, Array, Array]:
    """(pair, statement, sought key) wherever a pair's entity has a statement with a key sought in its row."""
    useful = Ragged(statements.counts, np.arange(len(keys))).where(index_in(keys, sought) >= 0)
    pair, statement = useful.take(pairs.record)
    left, right = join(mix(pairs.row[pair], keys[statement]), mix(sought_row, sought))
    return pair[left], statement[left], right


def links(pairs: Pairs, records: Records, fit: Array) -> Evidence:
    """Statements between the candidates of a row, seen from both ends. `fit` is how well each pair's name fits."""
    row, key, stated = pairs.row, records.keys[pairs.record], records.links.values
    subject, statement, target = _meet(pairs, records.links, stated["key"], key, row)
    one, other = join(mix(row, key), mix(row, key))
    number = pairs.cells.column_number[pairs.cells.column[pairs.cell]]
    one, other = one[number[one] != number[other]], other[number[one] != number[other]]
    partner = np.concatenate([target, subject, other])
    prop, inherited = stated["property"][statement], stated["value"][statement] > 0
    return Evidence(
        pair=np.concatenate([subject, target, one]),
        cell=pairs.cell[partner],
        partner=partner,
        prop=np.concatenate([prop, prop, np.full(len(one), Implied.SAME_ENTITY)]),
        inverse=np.repeat([False, True, False], [len(subject), len(subject), len(one)]),
        inherited=np.concatenate([inherited, inherited, np.zeros(len(one), bool)]),
        kind=np.full(len(partner), Kind.ENTITY, np.int8),
        strength=fit[partner].astype(np.float32),
    )


def links_to(pairs: Pairs, records: Records, cell: Array, key: Array) -> Evidence:
    """Statements that lead to given entities, each of which one of the cells names."""
    stated = records.links.values
    pair, statement, at = _meet(pairs, records.links, stated["key"], key, pairs.cells.row[cell])
    return Evidence.of_values(pair, cell[at], stated["property"][statement], Kind.ENTITY, np.ones(len(pair)))


def compatriots(pairs: Pairs, records: Records, exact: Array) -> Evidence:
    """Pairs in the country of an exact namesake of another cell."""
    countries = records.targets(*records.profile.countries).select(pairs.record)
    pair, cell = countries.owner, pairs.cell[countries.owner]
    offered = np.flatnonzero(exact[pair])
    offered = offered[factorize(mix(cell[offered], countries.values[offered]))[1]]
    place = mix(pairs.cells.row[cell], countries.values)
    left, right = join(place, place[offered])
    pair, other = pair[left], cell[offered[right]]
    kept = factorize(mix(pair, other))[1]
    return Evidence.of_values(pair[kept], other[kept], Implied.COMPATRIOT, WORDS, np.ones(len(kept)))


def shared_words(pairs: Pairs, prop: Implied, pair_words: Ragged, cell_words: Ragged) -> Evidence:
    """Pairs whose words include most of another cell's."""
    pair, cell = pair_words.owner, cell_words.owner
    left, right = join(mix(pairs.row[pair], pair_words.values), mix(pairs.cells.row[cell], cell_words.values))
    group, first = factorize(mix(pair[left], cell[right]))
    pair, cell = pair[left[first]], cell[right[first]]
    share = np.bincount(group, minlength=len(first)) / cell_words.counts[cell]
    return Evidence.of_values(pair, cell, prop, WORDS, share).where(share >= _LEAST_WORD_SHARE)


def equal_values(pairs: Pairs, records: Records, parsed: ParsedCells) -> Evidence:
    """Numbers, dates, points, places and texts that agree."""
    literals, parses = records.measures, parsed.parses
    banded = np.flatnonzero(parses["kind"] != Kind.TEXT)
    source = np.concatenate([np.arange(len(parses)), banded, banded])
    shift = np.repeat([0, -1, 1], [len(parses), len(banded), len(banded)])
    sought = mix(parses["kind"][source], bands(parses)[source] + shift)
    keys = mix(literals.values["kind"], bands(literals.values))
    pair, statement, at = _meet(pairs, literals, keys, sought, pairs.cells.row[parses["cell"][source]])
    reading, stated = parses.take(source[at]), literals.values.take(statement)
    strength = values_agree(reading, stated)
    return Evidence.of_values(pair, reading["cell"], stated["property"], stated["kind"], strength).where(strength > 0)


class _Texts(NamedTuple):
    """Of cells or statements, each distinct text once."""

    place: Array  # For each cell or statement.
    texts: list[str]
    length: Array
    is_number: Array

    @classmethod
    def of(cls, place: Array, texts: Iterable[str]) -> "_Texts":
        cut = [text[:_LONGEST_NEAR_TEXT] for text in texts]
        is_number = np.array([text[:1].isdigit() and text[-1:].isdigit() for text in cut], bool)
        return cls(place, cut, ints(map(len, cut)), is_number)

    def comparable(self, owner: Array, size: int) -> Ragged:
        """The places of each owner's first few texts that are long enough to be nearly equal to another."""
        kept = np.flatnonzero(self.length[self.place] >= _SHORTEST_NEAR_TEXT)
        found = Ragged.group(owner[kept], kept, size)
        return found.where(found.place < _MOST_NEAR_TEXTS)


def near_texts(pairs: Pairs, records: Records, parsed: ParsedCells) -> Evidence:
    """Each text of a row against each text of its candidates. A dump's texts are codes, which are equal or not."""
    stated, written = records.texts
    place, written = distinct_texts(written)
    texts = _Texts.of(place, (fold(text[:_LONGEST_NEAR_TEXT]) for text in written))
    is_point = parsed.has(parsed.parses["kind"] == Kind.COORDINATES)
    cells = _Texts.of(*distinct_texts(np.where(is_point, "", np.array(parsed.folded, object)).tolist()))
    pair, statement = texts.comparable(stated.owner, len(stated.counts)).take(pairs.record)
    at, cell = cells.comparable(pairs.cells.row, len(pairs.cells.row_number)).take(pairs.row[pair])
    pair, statement = pair[at], statement[at]
    one, other = cells.place[cell], texts.place[statement]
    lengths, is_number = (cells.length[one], texts.length[other]), cells.is_number[one]
    comparable = ~is_number | np.equal(*lengths) | (np.minimum(*lengths) >= SHORTEST_PHONE)
    alike = (is_number == texts.is_number[other]) & comparable & (cell != pairs.cell[pair])
    pair, cell, statement, one, other = (each.compress(alike) for each in (pair, cell, statement, one, other))
    group, first = factorize(mix(one, other))
    strength = texts_agree(pick(cells.texts, one[first]), pick(texts.texts, other[first]))[group]
    return Evidence.of_values(pair, cell, stated.values["property"][statement], Kind.TEXT, strength).where(strength > 0)


def like_amounts(pairs: Pairs, records: Records, parsed: ParsedCells) -> Evidence:
    """Amounts of one order, as two sources' figures for a population or a price are. That too is worth knowing."""
    amounts = records.literals.where(records.literals.values["kind"] == Kind.NUMBER)
    pair, stated = amounts.where(amounts.place < _MOST_NEAR_TEXTS).take(pairs.record)
    parses = parsed.parses.compress((parsed.parses["kind"] == Kind.NUMBER) & (parsed.parses["step"] != YEAR_STEP))
    by_row = Ragged.group(pairs.cells.row[parses["cell"]], parses, len(pairs.cells.row_number))
    at, reading = by_row.where(by_row.place < _MOST_NEAR_TEXTS).take(pairs.row[pair])
    strength = amounts_agree(reading, stated.take(at))
    return Evidence.of_values(pair[at], reading["cell"], stated["property"][at], Kind.NUMBER, strength).where(
        strength > 0
    )


def within_periods(pairs: Pairs, records: Records, parsed: ParsedCells) -> Evidence:
    dates = parsed.parses.compress(parsed.parses["kind"] == Kind.DATE)
    pair, date = Ragged.group(pairs.cells.row[dates["cell"]], dates, len(pairs.cells.row_number)).take(pairs.row)
    strength = dates_within(date["value"], *(each[pairs.record[pair]] for each in records.periods))
    return Evidence.of_values(pair, date["cell"], Implied.PERIOD, Kind.DATE, strength).where(strength > 0)


def value_evidence(pairs: Pairs, records: Records, parsed: ParsedCells) -> Evidence:
    values = [equal_values(pairs, records, parsed)]
    if records.profile.is_list:
        values += [near_texts(pairs, records, parsed), like_amounts(pairs, records, parsed)]
    if any(records.profile.period):
        values.append(within_periods(pairs, records, parsed))
    return Evidence.together(values).strongest()


def stated_evidence(pairs: Pairs, records: Records, parsed: ParsedCells, fit: Array) -> Evidence:
    found = Evidence.together([links(pairs, records, fit), value_evidence(pairs, records, parsed)])
    return from_other_columns(found, pairs)


def from_other_columns(evidence: Evidence, pairs: Pairs) -> Evidence:
    return evidence.where(pairs.cells.column[evidence.cell] != pairs.cells.column[pairs.cell[evidence.pair]])
