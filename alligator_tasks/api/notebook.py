"""A linked table as a notebook shows it: the summary, and the first rows with each link under its cell."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd

from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.linked import SUFFIXES

_ROWS, _COLUMNS, _CHARACTERS = 10, 12, 80
# See-through, so that they suit a dark theme too.
_SHADES = {"match": "#2da44e33", "suggestion": "#d4a72c44", "not found": "#8c959f33"}
_CELL = "text-align:left;vertical-align:top"


def _text(value: Any) -> str:
    text = cell_text(value)
    # Between dollar signs, a notebook would typeset a formula.
    return escape(text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…").replace("$", "<span>$</span>")


def _linked_cell(value: Any, link: Mapping[str, Any]) -> str:
    if pd.isna(link["id"]):
        state, found = "not found", ""
    else:
        state = "match" if link["match"] else "suggestion"
        found = f"{_text(link['name'])} ({_text(link['id'])}), {link['score']:.2f}: "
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
