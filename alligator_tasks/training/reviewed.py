"""A user's own tables as gold: the cells that a person has decided, in the table as `alligator link` reads it.

A match that nobody has looked at is no answer. Models that learnt from those would only grow surer of themselves.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from alligator_tasks.candidates.hints import find_column, given_cells
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Rows
from alligator_tasks.pipeline import DataPipeline, TableHead
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.running.local import scratch_run
from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import STAGES
from alligator_tasks.settings import Ids, load_settings
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.store import open_store
from alligator_tasks.store.tables import StoredTable, slices_per_query
from alligator_tasks.tables.locations import NO_OUTPUT, stored_table
from alligator_tasks.training.gold import Answers, GoldTable

log = logging.getLogger(__name__)
_CONTEXT_ROWS = 1000  # Without an answer. They show what the table's columns are like, and more would add little.


def _stored_hints(location: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """A stored table is read as it was when it was reviewed."""
    if not (names := stored_table(location)) or "target_columns" in options:
        return {}
    with open_store(load_settings(options)) as store:
        versions = Catalog(store).versions(names[0], names[1:])
    if not versions:
        return {}
    column_types = versions[-1].produced_by["settings"].get("column_types")
    return {"target_columns": as_target_columns(versions[-1].table), "column_types": column_types}


def _decisions(rows: Rows) -> Answers:
    """Those of a list's members are the list's, which says nothing of its other members."""
    found = {cell: [each for each in own.values() if each] for cell, own in rows.decided_members.items()}
    return {cell: ids for cell, ids in found.items() if ids} | {
        cell: [entity_id] * bool(entity_id) for cell, entity_id in rows.decided.items()
    }


def _gold(run: Run, name: str, stored: StoredTable, correct_qids: Mapping[str, Ids]) -> GoldTable:
    table, given = stored.table, defaultdict[int, dict[int, list[str]]](dict)
    for (row, column), ids in given_cells(name, table.header, correct_qids).items():
        if row >= table.total_rows:
            raise InputError(f"{name} has no row {row}: its {table.total_rows} data rows count from 0")
        if column not in table.entity_columns:
            raise InputError(f'correct_qids names "{table.header[column]}" of {name}, which is not an entity column')
        given[row][column] = ids
    gold = GoldTable(name, table.header, [], table.entity_columns, {}, reading=table.columns)
    step, ignored = table.total_rows // _CONTEXT_ROWS + 1, [each.kind == "IGNORED" for each in table.columns]
    for rows in run.store.tables.rows(stored.slice_ids, slices_per_query([stored])):
        decided = _decisions(rows)
        for number, cells in enumerate(rows.cells, rows.first):
            own = {at: decided[number, at] for at in table.entity_columns if (number, at) in decided}
            own |= given.get(number, {})
            if number not in rows.skipped and (own or number % step == 0):
                gold.answers |= {(len(gold.rows), at): ids for at, ids in own.items()}
                gold.rows.append(["" if hidden else cell for cell, hidden in zip(cells, ignored, strict=True)])
    return gold


def _taking_in(base: Any, options: Mapping[str, Any]) -> tuple[DataPipeline, Mapping[str, Ids]]:
    """With the known answers, which are kept from the run: gold may name several ids, or ones that are missing."""

    class Answered(base):
        def classification(self, table: TableHead) -> Any:
            columns = {column for _, column in given_cells(table.name, table.header, answers)}
            columns |= {find_column(table.name, table.header, each) for each in self.settings.column_types if columns}
            return super().classification(table) or ({"NE": dict.fromkeys(columns, "OTHER")} if columns else None)

    pipeline = Answered(**options)
    answers = pipeline.settings.correct_qids
    pipeline.settings = pipeline.settings.replace(correct_qids={}, output=NO_OUTPUT, key_column=None)
    return pipeline, answers


def reviewed_tables(location: str, base: type[DataPipeline], options: Mapping[str, Any]) -> Iterator[GoldTable]:
    """Those of one input that have an answer. Nothing is stored."""
    pipeline, correct_qids = _taking_in(base, _stored_hints(location, options) | {**options, "input": location})
    with scratch_run(pipeline) as run:
        STAGES[0](run)
        if run.plan.failures:
            raise InputError("; ".join(run.plan.failures.values()))
        if correct_qids and len(run.plan.tables) > 1:
            raise SettingsError("--correct-qids holds the answers of one table; give that table alone")
        stored = run.store.tables.by_version(run.plan.tables.values())
        tables = [_gold(run, name, stored[version], correct_qids) for name, version in run.plan.tables.items()]
    if not any(table.answers for table in tables):
        raise InputError(
            f"{location} has no answers to learn from. Decide some of its cells on the review page, give --corrections "
            "or --correct-qids, or give a folder with gt/cea_gt.csv or gold.csv in or below it"
        )
    for table in (each for each in tables if each.answers):
        none = sum(not ids for ids in table.answers.values())
        log.info("%s", printable(f"{table.name}: {len(table.answers):,} answers, of which {none:,} say none"))
        yield table
