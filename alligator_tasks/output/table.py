"""A linked table, read back from the store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import call
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from alligator_tasks.errors import AlligatorError
from alligator_tasks.linking.changes import Changes
from alligator_tasks.linking.decide.columns import LEAST_RELATION
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Rows
from alligator_tasks.output.advice import advice
from alligator_tasks.output.columns import (
    CHANGES_FORMAT,
    HEADERS_FORMAT,
    NEW_ENTITIES_FORMAT,
    added_columns,
    as_id,
    as_text,
    linked_header,
    linked_rows,
)
from alligator_tasks.running.changes import changes_of
from alligator_tasks.settings.wording import Interface, called
from alligator_tasks.store.store import Store
from alligator_tasks.store.tables import Outcome, RelationAnnotation, StoredTable, slices_per_query
from alligator_tasks.store.work import Plan

if TYPE_CHECKING:
    from alligator_tasks.output.added import Additions

T = TypeVar("T")


@dataclass
class LinkedTable:
    name: str
    stored: StoredTable
    outcome: Outcome
    slices: Iterator[tuple[Rows, Links]]  # Read once, in order.
    additions: "Additions | None" = None
    changes: Callable[[], Changes | None] = lambda: None

    @property
    def extras(self) -> list[str]:
        """The formats that only its outcome calls for."""
        due = {
            HEADERS_FORMAT: self.outcome.headers,
            NEW_ENTITIES_FORMAT: self.outcome.new_ids,
            CHANGES_FORMAT: self.stored.changes is not None,
        }
        return [name for name, content in due.items() if content]

    @property
    def header(self) -> list[str]:
        added = self.additions.columns if self.additions else []
        return linked_header(self.stored.table) + [each.name for each in added]

    def whole(self, parts: Iterable[T], span_of: Callable[[T], range]) -> Iterator[T]:
        """Raises unless every input row comes exactly once."""
        expected = 0
        for part in parts:
            if (span := span_of(part)).start != expected:
                break
            yield part
            expected = span.stop
        if expected != self.stored.table.total_rows:
            raise AlligatorError(
                f"Rows of {self.name} are missing from the database, from row {expected}; use {called('force')}"
            )

    def whole_slices(self) -> Iterator[tuple[Rows, Links]]:
        return self.whole(self.slices, lambda each: each[0].span)

    def rows(self, guard_formulas: bool = True) -> Iterator[list[str]]:
        """The original cells and the added ones."""
        for rows, links in self.whole_slices():
            yield from self.rows_in(rows, links, guard_formulas)

    def rows_in(self, rows: Rows, links: Links, guard_formulas: bool) -> Iterator[list[str]]:
        linked = linked_rows(self.stored.table, rows, links, guard_formulas)
        if not self.additions:
            return linked
        facts, blank = self.additions.cells(links), [""] * len(self.additions.columns)
        if guard_formulas:
            guards = [as_id if each.holds == "ids" else as_text for each in self.additions.columns]
            facts = {number: list(map(call, guards, cells)) for number, cells in facts.items()}
        return ([*row, *facts.get(number, blank)] for number, row in enumerate(linked, rows.first))

    @property
    def relations(self) -> list[RelationAnnotation]:
        """Those that hold. The outcome also has a best guess for other pairs of columns, as SemTab asks."""
        likely = (each for each in self.outcome.cpa if each.score >= LEAST_RELATION)
        return [each for each in likely if (each.subject, each.object) not in self.outcome.by_chance]

    def annotations(self) -> dict[str, Any]:
        table, outcome = self.stored.table, self.outcome
        added = added_columns(table)
        return {
            "table": self.name,
            "rows": table.total_rows,
            "cells": {"matched": outcome.matched, "suggested": outcome.suggested, "not_found": outcome.not_found},
            "corrections": {"applied": self.stored.applied},
            "columns": [
                {"index": index, "name": column.name, "class": column.kind, "label": column.label or None}
                | ({"output": added[index]} if index in added else {})
                for index, column in enumerate(table.columns)
            ],
            "reading": as_target_columns(table),
            "added_columns": [each._asdict() for each in self.additions.columns] if self.additions else [],
            "cta": msgspec.to_builtins(outcome.cta),
            "cpa": msgspec.to_builtins(self.relations),
            "words": msgspec.to_builtins(outcome.words),
            "headers": msgspec.to_builtins(outcome.headers),
            "new_ids": msgspec.to_builtins(outcome.new_ids),
            "changes": msgspec.to_builtins(self.stored.changes or None),
            "advice": advice(table, outcome, Interface.PROGRAM),
            "produced_by": self.stored.produced_by | {"fingerprint": self.stored.fingerprint},
        }


def linked_tables(store: Store, tables: Sequence[tuple[str, StoredTable]]) -> Iterator[LinkedTable]:
    """Named tables, one after the other, from few queries. Finish with one before taking the next."""
    ids = [each for _, table in tables for each in table.slice_ids]
    slices = store.tables.linked_rows(ids, slices_per_query(table for _, table in tables))
    own: Iterator[tuple[Rows, Links]] = iter(())
    for name, table in tables:
        for _ in own:  # What was left unread of the one before.
            pass
        if table.outcome is None:
            raise AlligatorError(f"{name} is not linked yet; run the rerank stage first")
        own = islice(slices, len(table.slice_starts))
        yield LinkedTable(name, table, table.outcome, own, changes=partial(changes_of, store, table))


def tables_of(store: Store, plan: Plan) -> Iterator[LinkedTable]:
    stored = store.tables.by_version(plan.tables.values())
    return linked_tables(store, [(name, stored[version]) for name, version in plan.tables.items()])
