"""Deals out the lines of a corrections file to the tables of a run. Part of the onboard stage."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction, condition_columns, condition_names, plain
from alligator_tasks.retrieval.hints import find_column
from alligator_tasks.review.meaning import IdCheck
from alligator_tasks.running.run import Run
from alligator_tasks.tables.corrections import ANY_TABLE, read_corrections
from alligator_tasks.tables.likeness import header_key
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source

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


def _meant_by(table: str, tables: Mapping[str, Source], called: Mapping[str, Collection[str]]) -> list[str]:
    named = [name for name, source in tables.items() if table in (ANY_TABLE, name, source.name)]
    return named or [name for name in tables if table in called[name]]


def lines_by_table(
    run: Run, path: Path, tables: Mapping[str, Source], called: Mapping[str, Collection[str]], id_check: IdCheck
) -> dict[str, Lines]:
    """By stored name. `called` has what files have called each table before. Raises unless the whole file is sound."""
    listed = read_corrections(path, ReadOptions(encoding=run.settings.encoding, read_as=run.settings.read_as))
    headers = {}
    for name, source in tables.items():
        with suppress(InputError):  # It is reported when the table is taken in.
            headers[name] = source.read()[0]
    found: dict[str, Lines] = {name: [] for name in headers}
    used = False
    # A line for one table comes later than a line for all, and so wins.
    for table, corrections in sorted(listed.items()):
        if names := [name for name in _meant_by(table, tables, called) if name in headers]:
            id_check.require({each.id: f'{path.name} corrects "{each.value}" to' for each in corrections})
            used = True
        for correction in corrections:
            faults = []
            for name in names:
                try:
                    found[name].append((table, _fitted(correction, tables[name].name, headers[name])))
                except InputError as error:
                    faults.append(error)
            if faults and len(faults) == len(names):
                raise InputError(f"{path.name}: {faults[0]}")
    if listed and headers and not used:
        given = ", ".join(tables[name].name for name in list(headers)[:20])
        raise InputError(f'{path.name} is for the table "{next(iter(listed))}", but the input has {given}')
    return found
