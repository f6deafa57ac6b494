"""Puts the lines of a corrections file among the stored corrections. Part of the onboard stage."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.linking.corrections import Correction, plain
from alligator_tasks.retrieval.classification import find_column
from alligator_tasks.run import Run
from alligator_tasks.tables.corrections import ANY_TABLE, read_corrections
from alligator_tasks.tables.sources import Source

_ITEM_ID = re.compile(r"Q[1-9][0-9]{0,14}")


def _fitted(correction: Correction, table: str, header: Sequence[str]) -> Correction:
    """With its columns under the table's own headers, which is how stored corrections name them."""
    names = list(map(plain, header))

    def index(reference: str, occurrence: int = 0) -> int:
        places = [at for at, name in enumerate(names) if name == plain(reference)]
        if occurrence and occurrence >= len(places):
            raise InputError(f'{table} has {len(places)} columns "{reference}", not {occurrence + 1}')
        return places[occurrence] if places else find_column(table, header, reference.strip())

    column = index(correction.column, correction.occurrence)
    where = {header[index(reference)]: value for reference, value in correction.where.items()}
    occurrence = names[:column].count(names[column])
    return msgspec.structs.replace(correction, column=header[column], where=where, occurrence=occurrence)


def _check_ids(run: Run, file: str, corrections: Sequence[Correction]) -> None:
    """A Q-id stands even if the graph lacks it. Any other has to be one of the graph's own."""
    others = {each.id: each for each in corrections if each.id and not _ITEM_ID.fullmatch(each.id)}
    for entity_id, entity in run.retriever.lookup.given(others, known_only=True).items():
        if entity is None or entity.key < 0:
            raise InputError(
                f'{file} corrects "{others[entity_id].value}" to "{entity_id}", which is not the id of an entity; '
                'give an id such as Q42, or "none"'
            )


def store_corrections(run: Run, location: str, tables: Mapping[str, Source]) -> dict[str, list[Correction]]:
    """Returns the file's corrections by stored table name. Nothing is stored unless the whole file is sound."""
    path = run.pipeline.get_path(location)
    listed = read_corrections(path)
    headers = {}
    for name, source in tables.items():
        with suppress(InputError):  # It is reported when the table is taken in.
            headers[name] = source.read()[0]
    found: dict[str, list[Correction]] = {name: [] for name in headers}
    used = False
    # A line for one table comes later than a line for all, and so wins.
    for table, corrections in sorted(listed.items()):
        names = [name for name in headers if table in (ANY_TABLE, name, tables[name].name)]
        _check_ids(run, path.name, corrections if names else [])
        used = used or bool(names)
        for correction in corrections:
            faults = []
            for name in names:
                try:
                    found[name].append(_fitted(correction, tables[name].name, headers[name]))
                except InputError as error:
                    faults.append(error)
            if faults and len(faults) == len(names):
                raise InputError(f"{path.name}: {faults[0]}")
    if listed and headers and not used:
        given = ", ".join(tables[name].name for name in list(headers)[:20])
        raise InputError(f'{path.name} is for the table "{next(iter(listed))}", but the input has {given}')
    run.store.corrections.replace_from_file(run.dataset, found)
    return found
