"""Gives new ids to what a run's tables have left without a link. Part of the rerank stage."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, ints, pick
from alligator_tasks.linking.brief_links import BriefLink, BriefLinks
from alligator_tasks.linking.corrections import condition_names, plain
from alligator_tasks.linking.entities import is_new_id, key_of, text_key
from alligator_tasks.linking.fields import BLANK, FieldReader
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.grouping.ids import Given, Known, Mentions, give_ids
from alligator_tasks.linking.grouping.records import context_of
from alligator_tasks.linking.links import Link, NewEntity, outcome_counts
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.running.run import Run
from alligator_tasks.running.workers import on_cores, on_threads
from alligator_tasks.store.new_ids import NewIds, Part, Registry
from alligator_tasks.store.tables import NewIdAnnotation, StoredTable, slices_per_query, version_of

_SLICES_AT_ONCE = 8
_Layout = tuple[str, tuple[str, ...]]  # A column's header, and the keys of its context.


def _decision(link: BriefLink, rows: Rows) -> str:
    cell = link.row, link.column
    said = rows.decided_members.get(cell, {}).get(plain(link.text), "") if link.text else rows.decided.get(cell, "")
    return said if is_new_id(said) else ""


def _mentions(run: Run, stored: StoredTable, column: int) -> Mentions:
    table, context = stored.table, context_of(stored.table, column)
    names, decided, fields, digests = FieldReader(), FieldReader(), {key: FieldReader() for key in context}, []
    for rows, links in run.store.tables.linked_rows_as(BriefLinks, stored.slice_ids, slices_per_query([stored])):
        own = [each for each in links.cells if each.column == column and not each.linked]
        cells = [rows.cells[each.row - rows.first] for each in own]
        names.add(e.text or text for e, text in zip(own, column_texts(table, column, cells), strict=True))
        decided.add(_decision(each, rows) if each.decided else "" for each in own)
        digests.append(ints(text_key("\0".join([e.text, *row])) for e, row in zip(own, cells, strict=True)))
        for key, at in context.items():
            fields[key].add(column_texts(table, at, cells))
    return Mentions(np.concatenate(digests), names.field(), decided.field(), {k: e.field() for k, e in fields.items()})


def _by_layout(tables: Sequence[StoredTable]) -> dict[_Layout, list[tuple[StoredTable, int]]]:
    """The columns that are grouped together."""
    found = defaultdict(list)
    for stored in sorted(tables, key=lambda each: each.table_name):
        for column in stored.table.entity_columns:
            header = condition_names(stored.table.header)[column]
            found[header, tuple(context_of(stored.table, column))].append((stored, column))
    return found


def _grouped(run: Run, tables: Sequence[StoredTable], registry: Registry) -> dict[str, Part]:
    """The parts of those tables. Each column sees the ids that those before it have got."""
    known: dict[str, dict[str, Known]] = defaultdict(dict, {name: e.known for name, e in registry.parts.items()})
    parts = {each.table_name: Part(each.version, {}, known[each.table_name]) for each in tables}
    for (header, _), columns in _by_layout(tables).items():
        mentions = [_mentions(run, *each) for each in columns]
        earlier = [known[stored.table_name].pop(header, None) for stored, _ in columns]
        others = [each.entries for own in known.values() for each in own.values()]
        found = give_ids(mentions, earlier, others, registry.head.revision + 1, partial(on_threads, run))
        for (stored, column), (given, remembered) in zip(columns, found, strict=True):
            parts[stored.table_name].given[column], known[stored.table_name][header] = given, remembered
    return parts


def _registered(run: Run, tables: Sequence[StoredTable]) -> dict[str, Part]:
    """A retry finds its work done. A run that is to leave nothing behind only reads the registry."""
    store = NewIds(run.store.db, run.dataset)
    while True:
        registry = store.read()
        done = {part.version for part in registry.parts.values()}
        parts = _grouped(run, [each for each in tables if each.version not in done], registry)
        if run.scratch or not parts or store.replace(registry.head, parts):
            return {part.version: part for part in (registry.parts | parts).values()}


class _Share(NamedTuple):
    """Some slices, and by column what their mentions without a link get, in order."""

    slices: list[str]
    entities: dict[int, list[NewEntity | None]]


def _entities(run: Run, given: Given) -> list[NewEntity | None]:
    """For each id, and then for BLANK. Only a list can have been given our ids."""
    graph, ids = run.retriever.graph, given.ids.texts
    keys = [] if graph.remote or graph.profile.is_empty else list(map(key_of, ids))
    listed = {each.id for each in graph.entities(keys).values()} if keys else set()
    return [*map(NewEntity, ids, given.names, map(listed.__contains__, ids)), None]


def _unlinked_counts(run: Run, stored: StoredTable, slices: list[str]) -> dict[int, int]:
    columns = stored.table.entity_columns
    if len(columns) == 1:
        return {columns[0]: sum(each[-1] for each in run.store.tables.counts(slices))}
    links = (each for own in run.store.tables.links(slices, len(slices)) for each in own.cells if not each.linked)
    return dict(enumerate(np.bincount(ints(each.column for each in links), minlength=max(columns) + 1).tolist()))


def _shares(run: Run, stored: StoredTable, given: Mapping[int, Given]) -> Iterator[_Share]:
    entities, start = {column: _entities(run, each) for column, each in given.items()}, dict.fromkeys(given, 0)
    ids, step = stored.slice_ids, min(slices_per_query([stored]), _SLICES_AT_ONCE)
    for slices in (ids[at : at + step] for at in range(0, len(ids), step)):
        counts, own = _unlinked_counts(run, stored, slices), dict[int, Array]()
        for column, each in given.items():
            own[column] = each.ids.value[start[column] : start[column] + counts[column]]
            start[column] += counts[column]
        yield _Share(slices, {column: pick(entities[column], places) for column, places in own.items()})


def _write(run: Run, share: _Share) -> None:
    columns = run.pending[version_of(share.slices[0])].table.entity_columns
    slices = list(run.store.tables.links(share.slices, len(share.slices)))
    for column, entities in share.entities.items():
        own: list[Link] = [
            each for links in slices for each in links.cells if each.column == column and not each.linked
        ]
        for link, entity in zip(own, entities, strict=True):
            link.new = entity
    run.store.tables.replace_links(
        (key, links, outcome_counts(links, columns)) for key, links in zip(share.slices, slices, strict=True)
    )


def _annotation(table: Table, column: int, given: Given) -> NewIdAnnotation:
    context, cells = context_of(table, column), int((given.ids.value != BLANK).sum())
    return NewIdAnnotation(column, len(given.ids.texts), cells, sorted(context[key] for key in given.described_by))


def give_new_ids(run: Run, tables: Sequence[StoredTable]) -> dict[str, list[NewIdAnnotation]]:
    """Of tables that have all their links. Returns what each version got."""
    tables = [each for each in tables if each.table.entity_columns]
    parts = _registered(run, tables) if tables else {}
    on_cores(run, _write, [share for each in tables for share in _shares(run, each, parts[each.version].given)])
    return {e.version: [_annotation(e.table, *own) for own in sorted(parts[e.version].given.items())] for e in tables}
