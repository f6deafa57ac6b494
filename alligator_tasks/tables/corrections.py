"""The corrections file: a person's decisions, one on each line."""

import logging
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.mentions import entity_id_in
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.tables.likeness import header_key
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.write import csv_bytes

log = logging.getLogger(__name__)
ANY_TABLE = ""
_REQUIRED = ("column", "value", "id")
_OPTIONAL = ("table", "occurrence")
_LAYOUT = f'it takes {", ".join(_REQUIRED + _OPTIONAL)} and, to pick rows by their content, "where:<header>"'
_REMARK = re.compile(r"(?:note|remark|comment)s?")
_PLACE = re.compile(r"(?:table|sheet|file|dataset|row|line|index)(?:s|name|number|no|id)?|where.*")
_MISSPELT = 0.8  # The likeness from which a header is taken for one of ours.
_WHERE = "where:"
_BLANK = "(blank)"  # A condition that a cell is empty; an empty condition is none.
_NONE = ("none", "nil")
# What gets an apostrophe in front: a would-be formula, and whatever would otherwise read back as something else.
_GUARDED = re.compile(r"'*(?:[=+\-@\t\r]|\(blank\)\Z)")


def _guard(text: str) -> str:
    return f"'{text}" if _GUARDED.match(text) else text


def _unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _GUARDED.match(text) else text


def _seems_to_narrow(field: str, linked: Container[str]) -> bool:
    """Passing over such a column would apply its lines to more cells than were meant."""
    key, ours = header_key(field), [*_OPTIONAL, _WHERE]
    if _REMARK.fullmatch(key):
        return False
    start = "".join(key.partition(":")[:2])
    return key in linked or bool(_PLACE.fullmatch(key) or get_close_matches(start, ours, cutoff=_MISSPELT))


def _fields(name: str, header: Sequence[str], linked: Container[str]) -> list[str]:
    """The headers in lower case, but for the column names in conditions."""
    fields = [
        _WHERE + each.lstrip()[len(_WHERE) :] if each.lstrip().lower().startswith(_WHERE) else each.strip().lower()
        for each in header
    ]
    if missing := [each for each in _REQUIRED if each not in fields]:
        raise InputError(f'{name} has no column "{missing[0]}"; {_LAYOUT}')
    read = [each for each in fields if each in _REQUIRED + _OPTIONAL or each.startswith(_WHERE)]
    if repeated := [each for each in read if read.count(each) > 1]:
        raise InputError(f'{name} has two columns "{repeated[0]}"')
    others = [each for each in dict.fromkeys(fields) if each and each not in read]
    if narrowing := [each for each in others if _seems_to_narrow(each, linked)]:
        raise InputError(
            f'{name} has a column "{narrowing[0]}", which seems to say where a line applies; {_LAYOUT}. '
            'If it is only a remark, call it "note"'
        )
    if others:
        log.info("%s", printable(f"{name}: not read: {', '.join(others)}"))
    return fields


def _correction(line: dict[str, str], place: str) -> Correction:
    given, occurrence = _unguard(line["id"]).strip(), line.get("occurrence", "").strip() or "1"
    if not given:
        raise InputError(f'{place} has no id; give one, such as Q42, or "none"')
    if not occurrence.isdecimal() or not int(occurrence):
        raise InputError(f'{place}: occurrence counts columns of one name from 1, and cannot be "{occurrence}"')
    where = {
        field.removeprefix(_WHERE): "" if text == _BLANK else _unguard(text)
        for field, text in line.items()
        if field.startswith(_WHERE) and text.strip()
    }
    entity_id = "" if given.lower() in _NONE else entity_id_in(given) or given
    return Correction(_unguard(line["column"]), _unguard(line["value"]), entity_id, where, int(occurrence) - 1)


def read_corrections(
    path: Path, options: ReadOptions | None = None, linked: Iterable[str] = ()
) -> dict[str, list[Correction]]:
    """By table name, in the file's order. Lines that name no table are under ANY_TABLE.

    `linked` are the headers of the tables that it is given with.
    """
    header, rows = read_table(path, options or ReadOptions())
    fields = _fields(path.name, header, set(map(header_key, linked)))
    found: dict[str, dict[object, Correction]] = defaultdict(dict)
    for number, cells in enumerate(rows, 1):
        if not "".join(cells).strip():
            continue
        line, place = dict(zip(fields, cells, strict=True)), f"{path.name}, data row {number}"
        new = _correction(line, place)
        target = (new.column, new.occurrence, new.value, frozenset(new.where.items()))
        if found[_unguard(line.get("table", "")).strip()].setdefault(target, new).id != new.id:
            raise InputError(f'{place} gives "{new.value}" another id than an earlier row does; keep one of them')
    return {table: list(each.values()) for table, each in found.items()}


def corrections_csv(table_name: str, corrections: Iterable[Correction]) -> bytes:
    """A file that `read_corrections` reads back, and that is safe to open in a spreadsheet."""
    listed = list(corrections)
    conditions = list(dict.fromkeys(name for each in listed for name in each.where))
    repeated = any(each.occurrence for each in listed)
    rows = [["table", *_REQUIRED, *["occurrence"] * repeated, *(_WHERE + name for name in conditions)]]
    for each in listed:
        where = {name: _guard(text) if text.strip() else _BLANK for name, text in each.where.items()}
        rows.append(
            [
                *map(_guard, (table_name, each.column, each.value, each.id or _NONE[0])),
                *[str(each.occurrence + 1)] * repeated,
                *(where.get(name, "") for name in conditions),
            ]
        )
    return csv_bytes(rows)
