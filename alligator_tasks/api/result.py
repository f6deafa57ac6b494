"""What `link` returns."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any, NamedTuple

import msgspec
import pandas as pd
import pyarrow as pa

from alligator_tasks.linking.links import Links
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.output.added import AddedColumns
from alligator_tasks.output.columns import HEADER_COLUMNS, SUFFIXES, added_columns
from alligator_tasks.output.explanations import CANDIDATE_COLUMNS, candidate_rows, mentions_in
from alligator_tasks.output.extras import change_rows
from alligator_tasks.output.formats.arrow import record_batches, schema_of
from alligator_tasks.output.new_entities import new_entity_rows
from alligator_tasks.output.report import change_line, counts, reading_lines
from alligator_tasks.output.table import LinkedTable, linked_tables
from alligator_tasks.plumbing.processes import without_collections
from alligator_tasks.running.run import Run
from alligator_tasks.store.packing import pack, unpack
from alligator_tasks.store.tables import RelationAnnotation, TypeAnnotation
from alligator_tasks.tables.cells import cell_text

_ROWS, _COLUMNS, _CHARACTERS = 10, 12, 80
# See-through, so that they suit a dark theme too.
_SHADES = {"match": "#2da44e33", "suggestion": "#d4a72c44", "new id": "#0969da33", "not found": "#8c959f33"}
_CELL = "text-align:left;vertical-align:top"


class _Slice(msgspec.Struct):
    first: int
    texts: dict[int, list[str]]  # Of each linked column.
    links: Links


class KeptCandidates:
    def __init__(self, table: Table) -> None:
        self._table, self._slices = table, list[bytes]()

    def add(self, rows: Rows, links: Links) -> None:
        self._slices.append(pack(_Slice(rows.first, mentions_in(self._table, rows), links)))

    def _of_slice(self, own: _Slice) -> pd.DataFrame:
        found = candidate_rows(self._table, own.first, own.texts, own.links)
        return pd.DataFrame(list(found), columns=list(CANDIDATE_COLUMNS)).astype(CANDIDATE_COLUMNS)

    def frame(self, index: pd.Index) -> pd.DataFrame:
        """`index` has the labels of the table's rows."""
        frame = pd.concat([self._of_slice(unpack(each, _Slice)) for each in self._slices], ignore_index=True)
        frame["row"] = index.to_flat_index().take(frame["row"])
        return frame


def _text(value: Any) -> str:
    text = cell_text(value)
    # Between dollar signs, a notebook would typeset a formula.
    return escape(text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…").replace("$", "<span>$</span>")


def _linked_cell(value: Any, link: Mapping[str, Any]) -> str:
    if pd.isna(link["id"]):
        state, found = "not found", ""
    else:
        state = "match" if link["match"] else "new id" if pd.isna(link["score"]) else "suggestion"
        found = f"{_text(link['name'])} ({_text(link['id'])})" + f", {link['score']:.2f}" * (state != "new id") + ": "
    if not (found or cell_text(value).strip()):
        return "<td></td>"
    return f'<td style="{_CELL};background:{_SHADES[state]}">{_text(value)}<br><small>{found}{state}</small></td>'


def _row(label: Any, row: Sequence[Any], shown: Iterable[int], starts: Mapping[int, int]) -> str:
    cells = (
        _linked_cell(row[at], dict(zip(SUFFIXES, row[starts[at] :], strict=False)))
        if at in starts
        else f'<td style="{_CELL}">{_text(row[at])}</td>'
        for at in shown
    )
    return f"<tr><th>{_text(label)}</th>{''.join(cells)}</tr>"


def as_html(summary: str, table: pd.DataFrame, groups: Mapping[int, Sequence[str]]) -> str | None:
    """`groups` has the added headers of each linked column. None if the table has lost columns since."""
    header = list(table.columns)
    if not all(name in header for names in groups.values() for name in names):
        return None
    starts = {column: header.index(names[0]) for column, names in groups.items()}
    if starts and min(starts.values()) <= max(starts):
        return None
    in_groups = {start + offset for start in starts.values() for offset in range(len(SUFFIXES))}
    others = [at for at in range(len(header)) if at not in in_groups and at not in starts]
    shown = sorted([*starts, *others[: max(_COLUMNS - len(starts), 0)]])
    head = table.head(_ROWS)
    counts, *reading = (escape(line.strip()) for line in summary.splitlines())
    headers = "".join(f'<th style="{_CELL}">{_text(header[at])}</th>' for at in shown)
    rows = (_row(label, row, shown, starts) for label, *row in head.itertuples(name=None))
    part = f"The first {len(head)} of {len(table):,} rows. " if len(table) > len(head) else ""
    return (
        f"<div><p><strong>{counts}</strong></p><ul>{''.join(f'<li>{line}</li>' for line in reading)}</ul>"
        f"<table><thead><tr><th></th>{headers}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
        f"<p>{part}All rows and columns are in <code>.table</code>, the runners-up in <code>.candidates</code>, "
        "the columns' types in <code>.cta</code> and their relations in <code>.cpa</code>.</p></div>"
    )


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
        candidates: A row for each candidate of each cell, best first, with its `score`, `evidence` and `veto`.
            `row` is the label that the cell's row has in the index of `table`.
        headers: The links of the headers, if those are names: `position`, `header`, `header_id` and so on.
        new_entities: With `new_ids`, a row for each of those, in the layout of an entity list.
        changes: With a `table_name`, the cells whose id or outcome differs from the result before.
        reading: How the columns were read. Give it back as `target_columns`, changed or not, to settle that.
        summary: The counts and the reading, in words.
    """

    headers: pd.DataFrame
    reading: dict[str, Any]
    summary: str
    _groups: dict[int, list[str]]  # The added headers of each linked column.
    new_entities: pd.DataFrame
    changes: pd.DataFrame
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


def _frame(rows: Iterator[Sequence[str]]) -> pd.DataFrame:
    """The first is the header."""
    header = list(next(rows))
    return pd.DataFrame(rows, columns=header, dtype="str").replace("", None)


def result_of(
    run: Run, linked: LinkedTable, original: pd.DataFrame | None, numbers: Sequence[int] | None = None
) -> Linked:
    """`numbers` are those of the input's rows, if only some were linked. This uses up the table's slices."""
    table, candidates, linked = linked.stored.table, KeptCandidates(linked.stored.table), AddedColumns(run).to(linked)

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
    result.headers = pd.DataFrame(list(map(msgspec.structs.astuple, linked.outcome.headers)), columns=HEADER_COLUMNS)
    again = next(linked_tables(run.store, [(linked.name, linked.stored)]))
    result.new_entities = _frame(new_entity_rows(again)) if linked.outcome.new_ids else pd.DataFrame()
    result.changes = _frame(change_rows(linked)).astype({"row": int})
    result.changes["row"] = frame.index.to_flat_index().take(result.changes["row"])
    result.reading, result._groups = as_target_columns(table), added_columns(table)
    result.summary = "\n".join([counts([table], [linked.outcome]), *reading_lines(table, linked.outcome)])
    result.summary += f"\n  {change_line(changes)}" if (changes := linked.stored.changes) is not None else ""
    return result
