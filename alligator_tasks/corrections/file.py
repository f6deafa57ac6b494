"""The corrections file: its format, and which of a run's tables each line is for."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

import msgspec

from alligator_tasks.candidates.hints import find_column
from alligator_tasks.corrections.stored_tables import file_of
from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction, as_condition, condition_columns, condition_names, plain
from alligator_tasks.linking.text.mentions import entity_id_in
from alligator_tasks.plumbing.terminal import counted, printable
from alligator_tasks.running.run import Run
from alligator_tasks.tables.likeness import header_key
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import read_table, table_name
from alligator_tasks.tables.sources import Source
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
_SHOWN = 20
Lines = list[tuple[str, Correction]]  # Each with the table that it names.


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


def _fitted(correction: Correction, table: str, header: Sequence[str]) -> Correction:
    """With its columns under the table's own headers, which is how stored corrections name them."""
    names = list(map(plain, header))

    def index(reference: str, occurrence: int = 0) -> int:
        places = [at for at, name in enumerate(names) if name == plain(reference)] or [
            at for at, name in enumerate(names) if header_key(name) == header_key(reference)
        ]
        if occurrence and occurrence >= len(places):
            raise InputError(f'{table} has {len(places)} columns "{reference}", not {occurrence + 1}')
        return places[occurrence] if places else find_column(table, header, reference.strip())

    column = index(correction.column, correction.occurrence)
    named, called = condition_columns(header), condition_names(header)
    where = {
        called[named[plain(reference)] if plain(reference) in named else index(reference)]: value
        for reference, value in correction.where.items()
    }
    occurrence = names[:column].count(names[column])
    return msgspec.structs.replace(correction, column=header[column], where=where, occurrence=occurrence)


def _spellings(dataset: str, name: str, source: Source) -> set[str]:
    """What people may call a table: by its name, by its sheet, or by any end of its file's path."""
    file = file_of(source.origin)
    sheet, parts = source.origin.removeprefix(file) * bool(file), file.split("/")
    paths = [end for at in range(len(parts)) for end in ("/".join(parts[at:]), "/".join(parts[at:]) + sheet)]
    names = name, source.name, f"{dataset}/{name}", table_name(Path(file)), sheet.removeprefix("#")
    return set(map(_spelling, (*names, *paths)))


def _spelling(table: str) -> str:
    return plain(table).casefold().removeprefix("./")


def _meant_by(
    file: str, dataset: str, tables: Mapping[str, Source], called: Mapping[str, Collection[str]]
) -> Callable[[str], list[str]]:
    """An exact name counts first, then what a file has called a table before, and then any other spelling."""
    exact, earlier, loose = (defaultdict[str, list[str]](list) for _ in range(3))
    for name, source in tables.items():
        for index, spellings in (
            (exact, {ANY_TABLE, name, source.name}),
            (earlier, called[name]),
            (loose, _spellings(dataset, name, source)),
        ):
            for each in spellings:
                index[each].append(name)

    def meant(table: str) -> list[str]:
        if names := exact[table] or earlier[table]:
            return names
        names = loose[_spelling(table)]
        if len({file_of(tables[name].origin) or name for name in names}) > 1:
            either = " or ".join(tables[name].name for name in names[:_SHOWN])
            raise InputError(f'{file}: the table "{table}" may be {either}; give one of these names')
        return names

    return meant


def _require_agreement(file: str, table: str, lines: Lines) -> None:
    """Only a line for one table may differ from a line for all."""
    ids: dict[object, str] = {}
    for called, line in lines:
        where = frozenset((name, as_condition(text)) for name, text in line.where.items())
        cells = called == ANY_TABLE, line.column, line.occurrence, plain(line.value), where
        if (first := ids.setdefault(cells, line.id)) != line.id:
            both = f"{first or 'none'} and {line.id or 'none'}"
            raise InputError(f'{file} gives "{plain(line.value)}" in {table} two ids, {both}; keep one of the lines')


def _report_absent(file: str, listed: Mapping[str, list[Correction]], absent: list[str], inputs: list[str]) -> None:
    if absent and inputs and len(absent) == len(listed):
        raise InputError(f'{file} is for the table "{absent[0]}", but the input has {", ".join(inputs[:_SHOWN])}')
    if absent:
        lines, names = counted(sum(len(listed[each]) for each in absent)), '" or "'.join(absent[:_SHOWN])
        more = f", nor {len(absent) - _SHOWN} more" * (len(absent) > _SHOWN)
        log.warning("%s", printable(f'{file}: {lines} not applied, as the input has no table "{names}"{more}'))


def lines_by_table(
    run: Run, path: Path, tables: Mapping[str, Source], called: Mapping[str, Collection[str]]
) -> tuple[dict[str, Lines], list[Correction]]:
    """By stored name, and the lines for other tables. Raises unless the whole file is sound.

    `called` has what files have called each table before.
    """
    headers = {}
    for name, source in tables.items():
        with suppress(InputError):  # It is reported when the table is taken in.
            headers[name] = source.read()[0]
    options = ReadOptions(encoding=run.settings.encoding, read_as=run.settings.read_as)
    listed = read_corrections(path, options, chain(*headers.values()))
    found: dict[str, Lines] = {name: [] for name in headers}
    meant_by, others = _meant_by(path.name, run.dataset, tables, called), []
    # A line for one table comes later than a line for all, and so wins.
    for table, corrections in sorted(listed.items()):
        if not (names := [name for name in meant_by(table) if name in headers]):
            others += corrections
        for correction in corrections:
            faults = []
            for name in names:
                try:
                    found[name].append((table, _fitted(correction, tables[name].name, headers[name])))
                except InputError as error:
                    faults.append(error)
            if faults and len(faults) == len(names):
                raise InputError(f"{path.name}: {faults[0]}")
    for name, lines in found.items():
        _require_agreement(path.name, tables[name].name, lines)
    absent = [table for table in listed if table != ANY_TABLE and not meant_by(table)]
    _report_absent(path.name, listed, absent, [tables[name].name for name in headers])
    return found, others
