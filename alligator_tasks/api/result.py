"""What `link` returns."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import pandas as pd
import pyarrow as pa

from alligator_tasks.api.candidates import KeptCandidates
from alligator_tasks.api.notebook import as_html
from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Rows
from alligator_tasks.plumbing.processes import without_collections
from alligator_tasks.results.arrow import record_batches, schema_of
from alligator_tasks.results.report import counts, reading_lines
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.store.tables import RelationAnnotation, TypeAnnotation
from alligator_tasks.tables.linked import added_columns


class _Frames(NamedTuple):
    table: pd.DataFrame
    cta: pd.DataFrame
    cpa: pd.DataFrame


class Linked(_Frames):
    """A linked table. It unpacks as `table, cta, cpa`.

    Attributes:
        table: The input with, for each column of entities, `<column>_id`, `_name`, `_desc`, `_score`, `_match`,
            `_types` and `_predicates`. What was not found is null.
        cta: The type of each linked column: `column`, `id`, `name` and `score`.
        cpa: The relations between columns: `subject`, `object`, `id`, `name` and `score`.
        candidates: A row for each candidate of each cell, best first, with its `score` and its `evidence`.
            `row` is the label that the cell's row has in the index of `table`.
        reading: How the columns were read. Give it back as `target_columns`, changed or not, to settle that.
        summary: The counts and the reading, in words.
    """

    reading: dict[str, Any]
    summary: str
    _groups: dict[int, list[str]]  # The added headers of each linked column.
    _candidates: Callable[[], pd.DataFrame]

    @functools.cached_property
    def candidates(self) -> pd.DataFrame:
        return self._candidates()

    def __repr__(self) -> str:
        return f"{self.summary}\n\n{self.table!r}" if vars(self) else super().__repr__()

    def _repr_html_(self) -> str | None:
        """A copy that `_replace` has made is the three frames alone."""
        return as_html(self.summary, self.table, self._groups) if vars(self) else None


@without_collections()
def _table(linked: LinkedTable) -> pd.DataFrame:
    return pa.Table.from_batches(record_batches(linked), schema_of(linked)).to_pandas().set_axis(linked.header, axis=1)


def result_of(linked: LinkedTable, original: pd.DataFrame | None, numbers: Sequence[int] | None = None) -> Linked:
    """`numbers` are those of the input's rows, if only some were linked. This uses up the table's slices."""
    table, candidates = linked.stored.table, KeptCandidates(linked.stored.table)

    def slices() -> Iterator[tuple[Rows, Links]]:
        for rows, links in linked.slices:
            candidates.add(rows, links)
            yield rows, links

    frame = _table(replace(linked, slices=slices()))
    if original is not None:
        original = original if numbers is None else original.iloc[list(numbers)]
        added = frame.iloc[:, len(table.columns) :]
        frame = pd.concat([original.reset_index(drop=True), added], axis=1).set_axis(original.index)
    elif numbers is not None:
        frame = frame.set_axis(numbers)
    frame.attrs["corrections_applied"] = linked.stored.applied
    cta = pd.DataFrame(msgspec.to_builtins(linked.outcome.cta), columns=TypeAnnotation.__struct_fields__)
    cpa = pd.DataFrame(msgspec.to_builtins(linked.relations), columns=RelationAnnotation.__struct_fields__)
    result = Linked(frame, cta, cpa)
    result._candidates = functools.partial(candidates.frame, frame.index)
    result.reading, result._groups = as_target_columns(table), added_columns(table)
    result.summary = "\n".join([counts(table.total_rows, [linked.outcome]), *reading_lines(table, linked.outcome)])
    return result
