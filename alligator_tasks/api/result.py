"""What `link` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from alligator_tasks.api.notebook import as_html
from alligator_tasks.linking.decision import Choice, Link, Links
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.reading.wording import as_target_columns
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.results.report import counts, reading_lines
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.store.tables import RelationAnnotation, TypeAnnotation
from alligator_tasks.tables.linked import added_columns, is_missing, places_of

_CANDIDATES = {
    "row": int,
    "column": str,
    "mention": str,
    "rank": int,
    "id": str,
    "name": str,
    "description": str,
    "types": str,
    "score": float,
    "match": bool,
    "evidence": str,
}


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

    candidates: pd.DataFrame
    reading: dict[str, Any]
    summary: str
    _groups: dict[int, list[str]]  # The added headers of each linked column.

    def __repr__(self) -> str:
        return f"{self.summary}\n\n{self.table!r}" if vars(self) else super().__repr__()

    def _repr_html_(self) -> str | None:
        """A copy that `_replace` has made is the three frames alone."""
        return as_html(self.summary, self.table, self._groups) if vars(self) else None


def _evidence(table: Table, choice: Choice, links: Links) -> str | None:
    """Such as "Year: publication date; Director: director"."""
    agreements = (
        f"{table.header[each.column] or each.column}: {links.labels[each.property] or links.ids[each.property]}"
        + " (inverse)" * each.inverse
        for each in choice.evidence
    )
    return "; ".join(dict.fromkeys(agreements)) or None


def _choices(table: Table, link: Link, mention: str, links: Links) -> Iterator[tuple[Any, ...]]:
    """In the order of _CANDIDATES."""
    for rank, choice in enumerate(link.choices, 1):
        entity = links.entities[choice.entity]
        types = "|".join(links.labels[key] or links.ids[key] for key in entity.types)
        card = entity.id, entity.label or entity.name, entity.description or None, types or None
        outcome = choice.score, link.match and rank == 1, _evidence(table, choice, links)
        yield link.row, table.header[link.column], mention, rank, *card, *outcome


def _candidates(table: Table, rows: Rows, links: Links) -> pd.DataFrame:
    texts = {column: column_texts(table, column, rows.cells) for column in table.entity_columns}
    found = [
        choice
        for link in links.cells
        if link.column in texts
        for choice in _choices(table, link, link.text or texts[link.column][link.row - rows.first], links)
    ]
    return pd.DataFrame(found, columns=list(_CANDIDATES)).astype(_CANDIDATES)


def _table(linked: LinkedTable) -> pd.DataFrame:
    table, width = linked.stored.table, len(linked.stored.table.columns)
    rows = [[*row[:width], *(None if is_missing(text) else text for text in row[width:])] for row in linked.rows(False)]
    frame = pd.DataFrame(rows, columns=linked.header, dtype=str)
    for score, match in zip(*(frame.columns[list(places_of(table, name))] for name in ("score", "match")), strict=True):
        frame[score], frame[match] = pd.to_numeric(frame[score]).astype(float), frame[match] == "true"
    return frame


def result_of(linked: LinkedTable, original: pd.DataFrame | None, numbers: Sequence[int] | None = None) -> Linked:
    """`numbers` are those of the input's rows, if only some were linked. This uses up the table's slices."""
    table, candidates = linked.stored.table, []

    def slices() -> Iterator[tuple[Rows, Links]]:
        for rows, links in linked.slices:
            candidates.append(_candidates(table, rows, links))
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
    result.candidates = pd.concat(candidates, ignore_index=True)
    result.candidates["row"] = frame.index.to_flat_index().take(result.candidates["row"])
    result.reading, result._groups = as_target_columns(table), added_columns(table)
    result.summary = "\n".join([counts(table.total_rows, [linked.outcome]), *reading_lines(table, linked.outcome)])
    return result
