"""Stage 5: scores candidates again with their column's frequencies, decides, and annotates the columns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice

import numpy as np

from alligator_tasks.linking.decide.chance import Tested, by_chance
from alligator_tasks.linking.decide.columns import LEAST_RELATION, ColumnRelation, ColumnTally
from alligator_tasks.linking.links import Links, joined, outcome_counts
from alligator_tasks.linking.table import PickedRows, Table
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.review.reopening import keep_candidates
from alligator_tasks.running.increments import complete
from alligator_tasks.running.kept_matches import keep_matches
from alligator_tasks.running.knowledge import knowledge_of
from alligator_tasks.running.new_ids import give_new_ids
from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.running.workers import on_cores
from alligator_tasks.running.working_data import ranked_of, settled_of, unlinked_groups, votes_of
from alligator_tasks.scoring.headers import link_headers
from alligator_tasks.scoring.linker import TableKnowledge, add_names, taxonomy_of
from alligator_tasks.store.tables import (
    HeaderAnnotation,
    NewIdAnnotation,
    Outcome,
    RelationAnnotation,
    StoredTable,
    TypeAnnotation,
    WordAnnotation,
    slices_per_query,
    version_of,
)
from alligator_tasks.store.work import batch_keys
from alligator_tasks.tables.options import filled_up

_CELLS_AT_ONCE = 2000  # That name something.
_TABLES_AT_ONCE = 500


def _rows_by_slice(stored: StoredTable, tally: ColumnTally) -> dict[str, list[int]]:
    numbers = sorted({each.row for each in tally.named})
    places = (np.searchsorted(stored.slice_starts, numbers, "right") - 1).tolist()
    grouped = groupby(zip(places, numbers, strict=True), lambda each: each[0])
    ids = stored.slice_ids
    return {ids[place]: [number for _, number in own] for place, own in grouped}


def _picked_rows(run: Run, tables: Sequence[StoredTable], tallies: Mapping[str, ColumnTally]) -> Iterator[PickedRows]:
    wanted = [_rows_by_slice(each, tallies[each.version]) for each in tables]
    slices = run.store.tables.rows([each for own in wanted for each in own], slices_per_query(tables))
    return (PickedRows.of(zip(islice(slices, len(own)), own.values(), strict=True)) for own in wanted)


def chance_relations(
    run: Run,
    tables: Sequence[StoredTable],
    tallies: Mapping[str, ColumnTally],
    relations: Mapping[str, Sequence[ColumnRelation]],
) -> dict[str, list[tuple[int, int]]]:
    """By version, the subject and object of each relation that would hold but for this test."""
    likely = {version: [each for each in own if each.score >= LEAST_RELATION] for version, own in relations.items()}
    tables = [each for each in tables if likely[each.version]]
    tested = (
        Tested(each.table, rows, tallies[each.version].named, likely[each.version])
        for each, rows in zip(tables, _picked_rows(run, tables, tallies) if tables else (), strict=True)
    )
    found = {}
    # With the table's own properties, a remote graph's answers are those that it has cached.
    for properties, alike in groupby(tested, lambda each: each.table.properties):
        for part in filled_up(alike, lambda each: len(each.named), _CELLS_AT_ONCE):
            explained = by_chance(part, partial(run.retriever.retrieve, properties=properties))
            for each, own in zip(part, explained, strict=True):
                found[each.table.version] = [(relation.subject, relation.object) for relation in own]
    return found


def _knowledge(run: Run) -> Memo[int, TableKnowledge]:
    """Of each of the plan's groups, by its place."""

    def load(place: int) -> TableKnowledge:
        group = run.plan.groups[place]
        versions = dict.fromkeys(version_of(each) for batch in group for each in batch)
        return knowledge_of(run, [run.pending[each] for each in versions], votes_of(run, group))

    return Memo(lambda places: list(map(load, places)), 2)


def _link_batch(run: Run, item: tuple[int, list[str]]) -> None:
    place, batch = item
    results = run.linker.decide(ranked_of(run, batch), run.kept(_knowledge)([place])[place], len(batch))
    if settled := settled_of(run, batch):
        results = list(map(joined, zip(settled, results, strict=True)))
    add_names(run.retriever, results)
    run.store.tables.save_links(
        (each, links, outcome_counts(links, run.pending[version_of(each)].table.entity_columns))
        for each, links in zip(batch, results, strict=True)
    )
    run.store.work.drop(batch_keys(batch))


def _link_batches(run: Run) -> int:
    places = {group[0][0]: place for place, group in enumerate(run.plan.groups)}
    batches = [(places[group[0][0]], batch) for group, unlinked in unlinked_groups(run) for batch in unlinked]
    on_cores(run, _link_batch, batches, lambda: run.progress.advance("rerank", len(batches)))
    return len(batches)


def _sampled_slices(stored: StoredTable) -> list[str]:
    bounds = zip(stored.slice_starts, [*stored.slice_starts[1:], stored.table.total_rows], strict=True)
    sampled = (stored.table.sampled(np.arange(start, end)).any() for start, end in bounds)
    return [each for each, counts in zip(stored.slice_ids, sampled, strict=True) if counts]


def _headers(run: Run, table: Table) -> Iterator[HeaderAnnotation]:
    links = link_headers(table, run.linker, run.retriever) or Links()
    for link in links.leading():
        if not link.linked:
            yield HeaderAnnotation(link.row, table.header[link.row])
            continue
        entity = links.best(link)
        card = entity.id, entity.label or entity.name, entity.description or None
        types = "|".join(dict.fromkeys(links.ids[key] for key in entity.types)) or None
        yield HeaderAnnotation(link.row, table.header[link.row], *card, link.choices[0].score, link.match, types)


def _outcomes(
    run: Run, tables: Sequence[StoredTable], new_ids: Mapping[str, list[NewIdAnnotation]]
) -> dict[str, Outcome]:
    tallies = {stored.version: ColumnTally(stored.table) for stored in tables}
    sampled = [each for stored in tables for each in _sampled_slices(stored)]
    for each, links in zip(sampled, run.store.tables.links(sampled, slices_per_query(tables)), strict=True):
        tallies[version_of(each)].add(links)
    counts = {version: np.zeros(3, int) for version in tallies}
    slices = [each for stored in tables for each in stored.slice_ids]
    for each, own in zip(slices, run.store.tables.counts(slices), strict=True):
        counts[version_of(each)] += own

    taxonomy = taxonomy_of(run.retriever, tallies.values())
    types = {version: list(run.linker.column_types(tally, taxonomy)) for version, tally in tallies.items()}
    relations = {version: tally.relations(run.retriever.graph.profile) for version, tally in tallies.items()}
    by_chance = chance_relations(run, tables, tallies, relations)
    names = run.retriever.names(
        [each.type for found in types.values() for each in found]
        + [each.property for found in relations.values() for each in found]
    )
    return {
        version: Outcome(
            counts[version].item(0),
            counts[version].item(1),
            counts[version].item(2),
            [TypeAnnotation(each.column, *names[each.type], each.score) for each in types[version]],
            [RelationAnnotation(r.subject, r.object, *names[r.property], r.score) for r in relations[version]],
            by_chance.get(version, []),
            [WordAnnotation(at, each.of_cell, each.of_name, each.is_learnt, n) for at, each, n in tally.words()],
            list(_headers(run, tally.table)),
            *tally.doubts(),
            new_ids.get(version, []),
        )
        for version, tally in tallies.items()
    }


def rerank(run: Run) -> Summary:
    batches = _link_batches(run)
    tables = [table for table in run.store.tables.by_version(run.plan.pending).values() if table.status != "DONE"]
    for table in (table for table in tables if table.increment):
        complete(run.store, table)
    if run.settings.keep_matches:
        keep_matches(run, tables)
    new_ids = give_new_ids(run, tables) if run.settings.new_ids else {}
    keep_candidates(run.store, tables)
    for start in range(0, len(tables), _TABLES_AT_ONCE):
        run.store.tables.save_outcomes(_outcomes(run, tables[start : start + _TABLES_AT_ONCE], new_ids))
    run.store.work.drop_all(run.plan)
    return {"batches": batches, "tables": len(tables)}
