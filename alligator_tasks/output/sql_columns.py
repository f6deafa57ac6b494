"""A linked table's columns and rows, as a database takes them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any

from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.results.added import Additions
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.tables.linked import is_missing, linked_header, places_of
from alligator_tasks.tables.sql.address import POSTGRESQL, SQLITE
from alligator_tasks.tables.sql.session import Columns, Session
from alligator_tasks.tables.sql.values import BOOLEAN, NOTE, NULL, REAL, TEXT, ColumnType, Row

_TYPES = {REAL: {SQLITE: "REAL", POSTGRESQL: "double precision"}, BOOLEAN: {SQLITE: "BOOLEAN", POSTGRESQL: "boolean"}}
_KEPT_ENDING = 16  # Characters. The end of a long name tells `…_id` from `…_name`.


def _shortened(name: str, longest: int) -> str:
    if len(name.encode()) <= longest:
        return name
    ending = name.encode()[-_KEPT_ENDING:].decode(errors="ignore")
    return name.encode()[: longest - _KEPT_ENDING - 1].decode(errors="ignore") + "_" + ending


def column_names(header: Sequence[str], longest: int, reserved: Sequence[str]) -> list[str]:
    """Names that are empty, reserved, too long, or repeated in any case are mended. The others stay as they are."""
    wanted = [_shortened(name.replace("\0", ""), longest) for name in header]
    taken, spoken_for, names = {"", *reserved}, {name.casefold() for name in wanted}, []
    for index, name in enumerate(wanted):
        if name.casefold() in taken:
            numbered = (_shortened(f"{name or 'column'}_{number}", longest) for number in count(index))
            name = next(each for each in numbered if each.casefold() not in taken | spoken_for)
        taken.add(name.casefold())
        names.append(name)
    return names


def _added_classes(table: Table, width: int) -> list[str]:
    classes = dict.fromkeys(places_of(table, "score"), REAL) | dict.fromkeys(places_of(table, "match"), BOOLEAN)
    return [classes.get(at, TEXT) for at in range(len(table.columns), width)]


def columns_of(table: Table, additions: Additions | None, notes: Mapping[str, Any], opened: Session) -> Columns:
    """`notes` say how the input was read. The columns of one that is no SQL table are text."""
    header = [*linked_header(table), *(each.name for each in (additions.columns if additions else ()))]
    as_text: list[ColumnType] = [{}] * len(table.columns)
    types = chain(notes.get(NOTE, as_text), (_TYPES.get(each, {}) for each in _added_classes(table, len(header))))
    names = column_names(header, opened.longest_name, opened.reserved_columns)
    return list(zip(names, map(opened.type_name, types), strict=True))


def rows_of(table: LinkedTable, slices: Iterable[tuple[Rows, Links]]) -> Iterator[tuple[int, Row]]:
    """With their numbers. A file cannot tell a blank from a null, so its blanks become nulls, as added ones do."""
    width, added = len(table.stored.table.columns), _added_classes(table.stored.table, len(table.header))
    for rows, links in slices:
        for offset, cells in enumerate(table.rows_in(rows, links, guard_formulas=False)):
            own = rows.classes[offset] if rows.classes else "".join([TEXT if each else NULL for each in cells[:width]])
            others = [NULL if is_missing(text) else each for text, each in zip(cells[width:], added, strict=True)]
            yield rows.first + offset, (cells, own + "".join(others))
