"""Gives the mentions that the graph lacks ids of our own, and keeps those ids from run to run and table to table."""

from bisect import bisect_left
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, HashTable, Ragged, factorize, index_in, mix, pick, rank_by, sum_by
from alligator_tasks.linking.entities import new_id
from alligator_tasks.linking.fields import BLANK, Field, distinct_rows
from alligator_tasks.linking.grouping.clusters import NO_SEED, Seeds, Spread, groups_of
from alligator_tasks.linking.grouping.records import Records, comparable, describing
from alligator_tasks.linking.grouping.spelling import bare
from alligator_tasks.linking.text.tokens import all_words, typos
from alligator_tasks.linking.text.vocabulary import DESCRIBING

_REMEMBERED = 8  # Records of an id whose rows have left their table.
_RUN_BITS = 32  # Of `born`. The others count the mentions of a run.


class Mentions(NamedTuple):
    """Those of a column that are to get an id, in order. All are as they are written."""

    rows: Array  # A digest of each one's row.
    names: Field
    decided: Field  # The id that a person has given it.
    context: dict[str, Field]  # Under the keys of `context_of`.


class Entries(msgspec.Struct, dict=True):
    """Records with their ids."""

    names: Field  # Bare.
    fields: dict[str, Field]  # Comparable.
    ids: Field
    born: np.ndarray  # When each one's id was first given.
    is_decided: np.ndarray

    def __len__(self) -> int:
        return len(self.born)

    def select(self, at: Array) -> "Entries":
        fields = {key: each.select(at) for key, each in self.fields.items()}
        return Entries(self.names.select(at), fields, self.ids.select(at), self.born[at], self.is_decided[at])

    @classmethod
    def chained(cls, parts: Sequence["Entries"]) -> "Entries":
        """With the fields of the first."""
        parts = [parts[0], *filter(len, parts[1:])]
        return cls(
            Field.chained([each.names for each in parts]),
            {key: Field.chained([e.fields.get(key, Field.blank(len(e))) for e in parts]) for key in parts[0].fields},
            Field.chained([each.ids for each in parts]),
            np.concatenate([each.born for each in parts]),
            np.concatenate([each.is_decided for each in parts]),
        )

    def birth_of(self, wanted: str) -> float:
        """Infinity for an id that it lacks."""
        is_there = (at := bisect_left(self.ids.texts, wanted)) < len(self.ids.texts) and self.ids.texts[at] == wanted
        return int(self.born[self.ids.value == at].min()) if is_there else np.inf

    @property
    def content(self) -> list[Array]:
        return [self.names.value, *(each.value for each in self.fields.values())]

    @cached_property
    def name_keys(self) -> Ragged:
        """Two names that may be of one thing share one."""
        return all_words(self.names.texts).joined(typos(self.names.texts))


class Known(msgspec.Struct):
    """What is remembered of a column."""

    entries: Entries
    rows: np.ndarray  # As in Mentions,
    row_ids: Field  # each with the id that it has unless a person says otherwise.


class Given(msgspec.Struct):
    ids: Field  # For each mention. One without a letter or digit has none.
    names: list[str]  # For each id.
    described_by: list[str]  # The keys of the context that has counted.


def _own_ids(mentions: Mentions, earlier: Known | None) -> Field:
    """Those that unchanged rows have had."""
    if not earlier:
        return Field.blank(len(mentions.rows))
    return Field(earlier.row_ids.texts, np.append(earlier.row_ids.value, BLANK)[index_in(mentions.rows, earlier.rows)])


def _either(first: Field, second: Field) -> Field:
    """The text of the first, where it has one."""
    size = len(first.value)
    return Field.chained([first, second]).select(np.arange(size) + size * (first.value == BLANK))


def _current(parts: Sequence[Mentions], own_ids: Field, now: int) -> Entries:
    """One for each mention."""
    names, decided = Field.chained([e.names for e in parts]).mapped(bare), Field.chained([e.decided for e in parts])
    context = {key: Field.chained([each.context[key] for each in parts]) for key in parts[0].context}
    fields = {key: context[key].mapped(comparable) for key in describing(names, context)}
    born = (now << _RUN_BITS) + np.arange(len(names.value))
    return Entries(names, fields, _either(decided, own_ids), born, decided.value != BLANK)


def _related(others: Sequence[Entries], current: Entries) -> list[Entries]:
    """Only those records of other columns that may be of the same things."""
    keys = HashTable(current.name_keys.values) if others else None
    found = ((each, each.name_keys.where(keys.places(each.name_keys.values) >= 0).counts) for each in others if keys)
    return [each.select(np.flatnonzero(shared[each.names.value])) for each, shared in found if shared.any()]


def _inherit(entries: Entries, current: int, earlier: int) -> None:
    """A record without an id takes that of an equal one among so many of the first: of a row that the table has now if
    it can, and of one that no person has set apart."""
    own = np.flatnonzero(entries.ids.value[: current + earlier] != BLANK)
    own = own[np.lexsort((entries.born[own], entries.is_decided[own], own >= current))]
    content, lacking = mix(*entries.content, 0), np.flatnonzero(entries.ids.value == BLANK)
    entries.ids.value[lacking] = np.append(entries.ids.value[own], BLANK)[index_in(content[lacking], content[own])]


def _births(entries: Entries) -> Array:
    """For each id."""
    found = np.full(len(entries.ids.texts) + 1, np.iinfo(np.int64).max)
    np.minimum.at(found, entries.ids.value, entries.born)
    return found[:-1]


def _seeds(entries: Entries, ids: Array, held: Container[str]) -> Seeds:
    """Of records that have those of its ids."""
    by_age, texts = np.argsort(_births(entries), kind="stable"), entries.ids.texts
    is_held = np.fromiter(map(held.__contains__, texts), bool, len(texts))
    is_decided = sum_by(entries.ids.value[entries.is_decided], None, len(texts)) > 0
    return Seeds(np.append(np.argsort(by_age), NO_SEED)[ids], is_held[by_age], is_decided[by_age])


def _minted(founders: Entries, taken: Sequence[Container[str]]) -> list[str]:
    """From what each says, so that the same table gets the same ids in another database."""
    found = dict[str, None]()
    said = [founders.names.cells(), *(each.cells() for key, each in founders.fields.items() if key in DESCRIBING)]
    for text in map("|".join, zip(*said, strict=True)):
        tried = (new_id(text + "|" * attempt) for attempt in count())
        found[next(each for each in tried if each not in found and not any(each in own for own in taken))] = None
    return list(found)


def _group(entries: Entries, counted: Array, held: Container[str], spread: Spread) -> None:
    """Gives those entries their ids, and changes the ids that give way to older ones."""
    ids = entries.ids.value
    record, first = distinct_rows([each[counted] for each in (*entries.content, ids)])
    distinct, own = entries.select(counted[first]), ids[counted[first]]
    records = Records(distinct.names, distinct.fields, np.bincount(record))
    group = groups_of(records, _seeds(entries, own, held), spread)
    settled = np.where(group < 0, BLANK, own[np.maximum(group, 0)])
    successor = np.append(np.arange(len(entries.ids.texts)), BLANK)
    successor[own[own != BLANK]] = settled[own != BLANK]
    ids = successor[ids]
    ids[counted] = settled[record]

    is_new = settled[record] == BLANK
    number, founders = factorize(group[record[is_new]])
    ids[counted[is_new]] = len(entries.ids.texts) + number
    minted = _minted(entries.select(counted[is_new][founders]), [held, set(entries.ids.texts)])
    entries.ids = Field.of(entries.ids.texts + minted, ids)


def _remembered(entries: Entries, current: Array, vanished: Array) -> Entries:
    current = current[entries.ids.value[current] != BLANK]
    distinct = current[factorize(mix(*(each[current] for each in (*entries.content, entries.ids.value))))[1]]
    few = vanished[rank_by(entries.ids.value[vanished], np.zeros(len(vanished))) < _REMEMBERED]
    return entries.select(np.append(distinct, few))


def _spans(sizes: Sequence[int], start: int = 0) -> list[Array]:
    return np.split(np.arange(start, start + sum(sizes)), np.cumsum(sizes)[:-1])


def give_ids(
    parts: Sequence[Mentions], earlier: Sequence[Known | None], others: Sequence[Entries], now: int, spread: Spread
) -> list[tuple[Given, Known]]:
    """For one column of some tables that have the same headers, each with what is remembered of it.

    `others` are the entries of the dataset's other columns, and `now` is greater in each run.
    """
    own_ids = Field.chained(list(map(_own_ids, parts, earlier)))
    current = _current(parts, own_ids, now)
    # A decision lasts only as long as its correction does.
    before = [(e.entries if e else current).select(np.flatnonzero(~e.entries.is_decided if e else [])) for e in earlier]
    entries, size = Entries.chained([current, *before, *_related(others, current)]), len(current)
    own = size + sum(map(len, before))
    _inherit(entries, size, own - size)
    content, is_counted = mix(*entries.content, 0), entries.names.value != BLANK
    is_counted[size:own] = index_in(content[size:own], content[:size]) < 0
    entries.ids.value[entries.names.value == BLANK] = BLANK
    if (entries.ids.value[is_counted] == BLANK).any():
        _group(entries, np.flatnonzero(is_counted), {text for each in others for text in each.ids.texts}, spread)
    entries.born = np.append(_births(entries), 0)[entries.ids.value]

    ids = entries.ids.select(np.arange(size))
    has_id = np.flatnonzero(ids.value != BLANK)
    names = Field.chained([each.names for each in parts]).select(has_id).commonest(ids.value[has_id], len(ids.texts))
    undecided = _either(Field(ids.texts, np.where(current.is_decided, BLANK, ids.value)), own_ids)
    labels, found = names.cells(), []
    spans = _spans([len(each.rows) for each in parts]), _spans(list(map(len, before)), size)
    for part, span, gone in zip(parts, *spans, strict=True):
        used = np.unique(ids.value[span])
        given = Given(ids.select(span), pick(labels, used[used != BLANK]), list(current.fields))
        found.append(
            (given, Known(_remembered(entries, span, gone[is_counted[gone]]), part.rows, undecided.select(span)))
        )
    return found
