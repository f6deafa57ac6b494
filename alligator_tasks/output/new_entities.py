"""A row for each new id, ready to be appended to the entity list."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Ragged, pick
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.fields import BLANK, Field, FieldReader
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.profile import EntityList
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import describing_kind, is_blank
from alligator_tasks.store.tables import NewIdAnnotation

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable

_OWN_HEADER = ["id", "label", "aliases"]
_TYPE = "type"
_MOST_ALIASES = 50
_Sources = dict[int, dict[int, int]]  # For each linked column, by the list's column: the table's that fills it.


def _layout(table: "LinkedTable") -> EntityList:
    """That of the list or, for another graph, our own with the columns that describe the things."""
    if about := table.stored.produced_by.get("list"):
        return msgspec.convert(about, EntityList)
    names = (table.stored.table.header[at].strip() for each in table.outcome.new_ids for at in each.described_by)
    others = {name.casefold(): name for name in names if name and name.casefold() not in _OWN_HEADER}
    return EntityList("", "", [*_OWN_HEADER, *others.values()], 0, (1,), (2,))


def _filling(table: "LinkedTable", new: NewIdAnnotation, header: str) -> int | None:
    """The column for one of the list's: by a relation that the links have shown, or by its header."""
    names, kind = table.stored.table.header, describing_kind(header)
    related = (each.object for each in table.relations if (each.subject, each.id) == (new.column, header.strip()))
    equal = (at for at in new.described_by if fold(names[at]) == fold(header))
    return next(
        chain(related, equal, (at for at in new.described_by if kind and describing_kind(names[at]) == kind)), None
    )


def _sources(table: "LinkedTable", layout: EntityList) -> _Sources:
    free, found = set(range(len(layout.header))) - {layout.id, *layout.label, *layout.aliases}, {}
    for new in table.outcome.new_ids:
        filled = {at: source for at in free if (source := _filling(table, new, layout.header[at])) is not None}
        parts = [*table.stored.table.belonging_to(new.column, "part"), new.column]
        in_parts = dict(zip(layout.label, parts, strict=True)) if len(layout.label) == len(parts) > 1 else {}
        found[new.column] = filled | in_parts
    return found


def _read(table: "LinkedTable", sources: _Sources) -> tuple[dict[str, str], Field, Field, dict[int, Field]]:
    """Each new id's name. And for each mention with one: that id, its text, and its cells for the list's columns."""
    names, ids, texts = dict[str, str](), FieldReader(), FieldReader()
    cells = {at: FieldReader() for own in sources.values() for at in own}
    for rows, links in table.whole_slices():
        for column, filled in sources.items():
            own = [(e, e.new) for e in links.cells if e.new and e.column == column and not e.new.is_listed]
            picked = [rows.cells[link.row - rows.first] for link, _ in own]
            written = column_texts(table.stored.table, column, picked)
            ids.add(new.id for _, new in own)
            names.update({new.id: new.name for _, new in own})
            texts.add(link.text or text for (link, _), text in zip(own, written, strict=True))
            for at, reader in cells.items():
                reader.add([row[filled[at]] for row in picked] if at in filled else [""] * len(own))
    known = {at: each.field().mapped(lambda cell: "" if is_blank(cell) else cell.strip()) for at, each in cells.items()}
    return names, ids.field(), texts.field().mapped(plain), known


def _aliases(ids: Field, texts: Field, labels: Sequence[str]) -> list[str]:
    """The other spellings of each id. Case and punctuation make none."""
    spelt = Ragged.group(ids.value[texts.value != BLANK], texts.value[texts.value != BLANK], len(labels)).distinct()
    found, names, ends = [""] * len(labels), pick(texts.texts, spelt.values), np.cumsum(spelt.counts).tolist()
    for at in np.flatnonzero(spelt.counts > 1).tolist():
        own = {fold(each): each.replace("|", "/") for each in reversed(names[ends[at] - spelt.counts[at] : ends[at]])}
        own.pop(fold(labels[at]), None)
        found[at] = "|".join(sorted(own.values())[:_MOST_ALIASES])
    return found


def new_entity_rows(table: "LinkedTable") -> Iterator[Sequence[str]]:
    """The header, and then each id with the commonest of its values. This uses up the table's slices."""
    layout = _layout(table)
    names, ids, texts, cells = _read(table, _sources(table, layout))
    size = len(ids.texts)
    labels = [names[own] or text for own, text in zip(ids.texts, texts.commonest(ids.value, size).cells(), strict=True)]
    columns = {layout.id: ids.texts, layout.label[-1]: labels}
    columns |= {at: _aliases(ids, texts, labels) for at in layout.aliases[:1]}
    columns |= {at: each.commonest(ids.value, size).cells() for at, each in cells.items()}
    # The things of one column are taken to be of its type.
    if _TYPE in (header := [each.strip().lower() for each in layout.header]) and len(table.outcome.cta) == 1:
        columns.setdefault(header.index(_TYPE), [table.outcome.cta[0].id] * size)
    order = np.argsort(np.unique(ids.value, return_index=True)[1])
    rows = zip(*(pick(columns.get(at) or [""] * size, order) for at in range(len(layout.header))), strict=True)
    return chain([layout.header], rows)
