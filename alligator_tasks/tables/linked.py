"""The columns that linking adds to a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.table import Rows, Table

SUFFIXES = ("id", "name", "desc", "score", "match", "types", "predicates")
_NOT_LINKED = ("", "", "", "", "false", "", "")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def as_text(text: str) -> str:
    """A spreadsheet takes a cell that begins with an apostrophe for text, never for a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def base_name(table: Table, index: int) -> str:
    return table.header[index].strip() or f"column{index}"


def added_columns(table: Table) -> dict[int, list[str]]:
    """The new headers for each entity column. Where one is taken, the whole group gets a number."""
    taken = {name.casefold() for name in table.header}
    added = {}
    for index in table.entity_columns:
        base = base_name(table, index)
        for number in count(1):
            names = [f"{base}{f'_{number}' if number > 1 else ''}_{suffix}" for suffix in SUFFIXES]
            if taken.isdisjoint(map(str.casefold, names)):
                break
        taken.update(map(str.casefold, names))
        added[index] = names
    return added


def linked_header(table: Table) -> list[str]:
    return table.header + [name for names in added_columns(table).values() for name in names]


def places_of(table: Table, suffix: str) -> range:
    """Where the added columns with that suffix are, in a linked row."""
    width = len(table.columns)
    return range(width + SUFFIXES.index(suffix), width + len(SUFFIXES) * len(table.entity_columns), len(SUFFIXES))


def earlier_results(header: Sequence[str]) -> set[int]:
    """The columns that an earlier run added to a table that is now an input."""
    return {
        start + offset
        for start, name in enumerate(header)
        if name.endswith("_id")
        and list(header[start : start + len(SUFFIXES)]) == [name.removesuffix("id") + each for each in SUFFIXES]
        for offset in range(len(SUFFIXES))
    }


def linked_rows(table: Table, rows: Rows, links: Links, guard_formulas: bool = True) -> Iterator[list[str]]:
    text = as_text if guard_formulas else str
    ids, found = links.ids, {}
    cards = [
        (text(e.id), text(e.label or e.name), text(e.description), text("|".join([ids[key] for key in e.types])))
        for e in links.entities
    ]
    for link in links.cells:
        if link.linked:
            best = link.choices[0]
            *card, types = cards[best.entity]
            stated = [ids[each.property] for each in best.evidence if not each.inverse and each.strength >= 0.5]
            predicates = text("|".join(dict.fromkeys(stated))) if stated else ""
            match = "true" if link.match else "false"
            found[link.row, link.column] = (*card, f"{best.score:.4f}", match, types, predicates)
    columns: Sequence[int] = table.entity_columns
    for number, cells in enumerate(rows.cells, rows.first):
        row = cells.copy()
        for column in columns:
            row += found.get((number, column), _NOT_LINKED)
        yield row
