"""Deals out the lines of a corrections file to the tables of a run. Part of the onboard stage."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction, as_condition, condition_columns, condition_names, plain
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.results.report import counted
from alligator_tasks.retrieval.hints import find_column
from alligator_tasks.review.stored_table import file_of
from alligator_tasks.running.run import Run
from alligator_tasks.tables.corrections import ANY_TABLE, read_corrections
from alligator_tasks.tables.likeness import header_key
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.read import table_name
from alligator_tasks.tables.sources import Source

log = logging.getLogger(__name__)
_SHOWN = 20
Lines = list[tuple[str, Correction]]  # Each with the table that it names.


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
