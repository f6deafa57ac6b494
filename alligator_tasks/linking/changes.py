"""Pairs the mentions of two results of a table, and finds those whose id or outcome differs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, ints, mix
from alligator_tasks.linking.brief_links import BriefLink, BriefLinks
from alligator_tasks.linking.corrections import condition_names
from alligator_tasks.linking.fields import Field, FieldReader
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.links import NOWHERE, OUTCOMES, Proposal, pair_equal
from alligator_tasks.linking.table import Rows, Table

_NEW = "new"  # As an outcome.
_NO_PROPOSAL = Proposal("")
_ANSWER = ("outcome", "id", "name")
CHANGE_COLUMNS = (
    *("row", "key", "column", "mention"),
    *(f"{whose}_{each}" for whose in ("old", "new", "proposed") for each in _ANSWER),
)


class Standings(NamedTuple):
    """Of each mention of a result."""

    row: Array
    slice: Array
    place: Array  # Among its slice's links.
    content: Array  # A hash of its row. It holds only within one process.
    is_decided: Array
    is_match: Array
    keys: Field  # Its row's cell in the key column.
    columns: Field
    texts: Field
    outcomes: Field
    ids: Field
    names: Field
    proposed_outcomes: Field
    proposed_ids: Field
    proposed_names: Field


def _answer(link: BriefLink, links: BriefLinks) -> tuple[str, str, str]:
    if link.linked:
        entity = links.entities[link.choices.best.entity]
        return OUTCOMES[1 + link.match], entity.id, entity.label or entity.name
    return (_NEW, link.new.id, link.new.name) if link.new else (OUTCOMES[0], "", "")


def standings(
    table: Table, slices: Iterable[tuple[Rows, BriefLinks]], shared: Sequence[str], key: str | None
) -> Standings:
    """`shared` are the headers that both results have, as `condition_names` gives them."""
    header = condition_names(table.header)
    compared, key_at = list(map(header.index, shared)), header.index(key) if key and key in header else None
    width = Standings._fields.index("keys")  # The fields before it are numbers.
    numbers, readers = [np.zeros((0, width), np.int64)], [FieldReader() for _ in Standings._fields[width:]]
    for number, (rows, links) in enumerate(slices):
        texts = {column: column_texts(table, column, rows.cells) for column in table.entity_columns}
        contents = [hash(tuple(row if header == shared else [row[at] for at in compared])) for row in rows.cells]
        own = [(place, link, link.row - rows.first) for place, link in enumerate(links.cells) if link.column in texts]
        found = [(e.row, number, place, contents[at], e.decided, e.match) for place, e, at in own]
        numbers.append(np.array(found, np.int64).reshape(-1, width))
        said = (
            (
                "" if key_at is None else rows.cells[at][key_at],
                header[e.column],
                e.text or texts[e.column][at],
                *_answer(e, links),
                *msgspec.structs.astuple(e.proposal or _NO_PROPOSAL),
            )
            for _, e, at in own
        )
        for reader, cells in zip(readers, zip(*said, strict=True), strict=False):
            reader.add(cells)
    row, in_slice, place, content, is_decided, is_match = np.concatenate(numbers).T
    return Standings(row, in_slice, place, content, is_decided > 0, is_match > 0, *(each.field() for each in readers))


def _hashed(field: Field) -> Array:
    return np.append(ints(map(hash, field.texts)), 0)[field.value]


def same_rows(old: Standings, new: Standings) -> Array:
    """For each new mention, the old one that has the same text in an equal row, or NOWHERE."""
    return pair_equal(*(mix(each.content, _hashed(each.columns), _hashed(each.texts)) for each in (old, new)))


def _pair_rest(partner: Array, old_keys: Array, new_keys: Array) -> None:
    """Those that have no partner yet, by equal keys. Zero is no key."""
    is_free = old_keys != 0
    is_free[partner[partner != NOWHERE]] = False
    free, lacking = np.flatnonzero(is_free), np.flatnonzero((partner == NOWHERE) & (new_keys != 0))
    partner[lacking] = np.append(free, NOWHERE)[pair_equal(old_keys[free], new_keys[lacking])]


def partners(old: Standings, new: Standings) -> Array:
    """As `same_rows`. A row that has changed is then known by its key or, without one, by the mention's text."""
    partner = same_rows(old, new)
    keys, columns, texts = ([_hashed(getattr(e, name)) for e in (old, new)] for name in ("keys", "columns", "texts"))
    has_key = [each != 0 for each in keys]
    _pair_rest(partner, *(mix(*own) * has for *own, has in zip(keys, columns, texts, has_key, strict=True)))
    _pair_rest(partner, *(mix(*own) * has for *own, has in zip(keys, columns, has_key, strict=True)))
    _pair_rest(partner, *(mix(*own) * ~has for *own, has in zip(columns, texts, has_key, strict=True)))
    return partner


class Changes(msgspec.Struct):
    """A row for each mention that differs, or whose match is kept against the linker."""

    rows: np.ndarray
    fields: list[Field]  # As the other CHANGE_COLUMNS.
    kept: int

    def lines(self) -> Iterable[Sequence[str]]:
        return zip(map(str, self.rows.tolist()), *(each.cells() for each in self.fields), strict=True)


def changes_between(old: Standings, new: Standings) -> Changes:
    partner = partners(old, new)
    at = np.flatnonzero(partner != NOWHERE)
    differs = old.ids.differs(partner[at], new.ids, at) | old.outcomes.differs(partner[at], new.outcomes, at)
    is_kept = ~differs & (new.proposed_outcomes.value[at] >= 0)
    at = at[differs | is_kept]
    about = [each.select(at) for each in (new.keys, new.columns, new.texts)]
    before = [each.select(partner[at]) for each in (old.outcomes, old.ids, old.names)]
    proposed = new.proposed_outcomes, new.proposed_ids, new.proposed_names
    after = [each.select(at) for each in (new.outcomes, new.ids, new.names, *proposed)]
    return Changes(new.row[at], [*about, *before, *after], int(is_kept.sum()))
