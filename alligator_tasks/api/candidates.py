"""The candidates of a linked table as a DataFrame. Most callers never ask for it, so it is made on first use."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pandas as pd

from alligator_tasks.linking.decision import Choice, Link, Links
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.store.packing import pack, unpack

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


class _Slice(msgspec.Struct):
    first: int
    texts: dict[int, list[str]]  # Of each linked column.
    links: Links


class KeptCandidates:
    def __init__(self, table: Table) -> None:
        self._table, self._slices = table, list[bytes]()

    def add(self, rows: Rows, links: Links) -> None:
        texts = {column: column_texts(self._table, column, rows.cells) for column in self._table.entity_columns}
        self._slices.append(pack(_Slice(rows.first, texts, links)))

    def _of_slice(self, own: _Slice) -> pd.DataFrame:
        found = [
            choice
            for link in own.links.cells
            if link.column in own.texts
            for choice in _choices(
                self._table, link, link.text or own.texts[link.column][link.row - own.first], own.links
            )
        ]
        return pd.DataFrame(found, columns=list(_CANDIDATES)).astype(_CANDIDATES)

    def frame(self, index: pd.Index) -> pd.DataFrame:
        """`index` has the labels of the table's rows."""
        frame = pd.concat([self._of_slice(unpack(each, _Slice)) for each in self._slices], ignore_index=True)
        frame["row"] = index.to_flat_index().take(frame["row"])
        return frame
