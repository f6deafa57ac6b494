"""What the user says of a table's columns and cells, checked against its header."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.linking.reading.sample import Sample
from alligator_tasks.linking.table import GRAPH_IDS
from alligator_tasks.linking.text.forms import NAMES
from alligator_tasks.linking.text.places import is_scheme
from alligator_tasks.settings import ColumnRole, Ids, TargetColumns
from alligator_tasks.settings.wording import called

NER_LABELS = {"PERSON": "PERS", "LOCATION": "LOC", "ORGANIZATION": "ORG", "OTHER": "OTHERS"}
_LABELS = {
    "NE": NER_LABELS | {label: label for label in NER_LABELS.values()},
    "LIT": {"NUMBER": "NUMBER", "DATETIME": "DATETIME", "DATE": "DATETIME", "STRING": "STRING"},
}
_CELL = re.compile(r"(\d+)-(.+)", re.DOTALL)
_NEED_ANOTHER = ("part", "kind", "longitude")


def find_column(table: str, header: Sequence[str], reference: str | int) -> int:
    """A column by index, or else by header."""
    text = str(reference)
    if text.isdecimal() and int(text) < len(header):
        return int(text)
    found = [index for index, name in enumerate(header) if name.strip() == text.strip()]
    if len(found) > 1:
        raise InputError(f'{table} has {len(found)} columns "{text}"; give the index of one: {found}')
    if not found:
        raise InputError(f'{table} has no column "{text}"; its columns are {", ".join(header)}')
    return found[0]


def find_header(table: str, header: Sequence[str], name: str) -> int:
    """A column by header, or else by index."""
    return header.index(name) if header.count(name) == 1 else find_column(table, header, name)


def given_cells(name: str, header: Sequence[str], correct_qids: Mapping[str, Ids]) -> dict[tuple[int, int], list[str]]:
    """The ids under each "row-column" key. None are left for "NIL" or "none"."""
    cells = {}
    for key, ids in correct_qids.items():
        if not (cell := _CELL.fullmatch(key)):
            raise SettingsError(f'{called("correct_qids")}: "{key}" is not "row-column", as in "0-2"')
        listed = [ids] if isinstance(ids, str) else ids
        cells[int(cell[1]), find_column(name, header, cell[2])] = [
            each.strip() for each in listed if each.strip().lower() not in ("", "nil", "none")
        ]
    return cells


def check_labels(targets: TargetColumns) -> None:
    for kind, given in (("NE", targets.NE), ("LIT", targets.LIT)):
        if wrong := [label for label in given.values() if label.upper() not in _LABELS[kind]]:
            raise SettingsError(
                f'{called("target_columns")}: "{wrong[0]}" is not one of {", ".join(_LABELS[kind])} for {kind}'
            )


def _give_kinds(table: str, header: Sequence[str], samples: Sequence[Sample], targets: TargetColumns) -> set[int]:
    """Returns the columns that are named."""
    listed: list[Any] = [
        *((name, "NE", _LABELS["NE"][label.upper()]) for name, label in targets.NE.items()),
        *((name, "LIT", _LABELS["LIT"][label.upper()]) for name, label in targets.LIT.items()),
        *((name, "IGNORED", "") for name in targets.IGNORED),
    ]
    given: dict[int, str] = {}
    for reference, kind, label in listed:
        index = find_column(table, header, reference)
        if given.setdefault(index, kind) != kind:
            raise InputError(
                f'{called("target_columns")} gives "{header[index]}" of {table} as both {given[index]} and {kind}'
            )
        samples[index].settle(kind=kind, label=label)
        if label in ("NUMBER", "DATETIME"):
            samples[index].form = label
    return set(given)


def _give_role(table: str, header: Sequence[str], samples: Sequence[Sample], index: int, given: ColumnRole) -> None:
    sample, place = samples[index], f'{called("target_columns")} gives "{header[index]}" of {table}'
    of = None if given.of is None else find_column(table, header, given.of)
    if of == index or (of is None and given.role in _NEED_ANOTHER):
        raise InputError(f'{place} the role {given.role}; say whose, as in {{"role": "{given.role}", "of": 0}}')
    if of is not None and given.role not in (*_NEED_ANOTHER, "identifier"):
        raise InputError(f'{place} the role {given.role}, which takes no "of"')
    if given.property and given.role != "identifier":
        raise InputError(f'{place} the role {given.role}, which takes no "property"')
    if sample.column.kind == "IGNORED" and sample.values:
        raise InputError(f"{place} as both IGNORED and the role {given.role}")
    if given.codes not in ("", GRAPH_IDS) and not is_scheme(given.codes):
        raise InputError(f'{place} the codes "{given.codes}"; give ids, countries, or a country such as US')
    if sample.kind_is_open and (given.role in ("name", "list", "text") or (given.role == "identifier" and of is None)):
        sample.settle(kind="NE")
    if sample.column.kind == "NE" and given.role in ("part", "latitude", "longitude", "value"):
        raise InputError(f"{place} as NE, which a column with the role {given.role} cannot be")
    sample.assign(given.role, of=of, property=given.property, codes=given.codes)


def _check_owners(table: str, samples: Sequence[Sample]) -> None:
    for index, column in enumerate(each.column for each in samples):
        owner = samples[column.of] if column.of is not None else None
        if column.role == "longitude" and owner and owner.column.role != "latitude":
            owner.assign("latitude", of=None)
        elif owner and column.role != "longitude" and owner.column.kind != "NE":
            if not owner.kind_is_open:
                raise InputError(
                    f'{called("target_columns")} makes "{column.name}" of {table} belong to a column that is not NE'
                )
            owner.settle(kind="NE")
        if column.role == "latitude" and all(e.column.of != index or e.column.role != "longitude" for e in samples):
            raise InputError(f'{called("target_columns")} gives the latitude "{column.name}" of {table} no longitude')


def _apply(table: str, header: Sequence[str], samples: Sequence[Sample], targets: TargetColumns) -> None:
    """Roles alone leave the other columns to be read. Once any is named NE, no other is linked."""
    check_labels(targets)
    named = _give_kinds(table, header, samples, targets)
    for index in named:
        samples[index].kind_is_open = False
    roles = {find_column(table, header, reference): role for reference, role in targets.roles.items()}
    for index, role in roles.items():
        _give_role(table, header, samples, index, role)
    _check_owners(table, samples)
    for index, sample in enumerate(samples):
        if targets.rest == "IGNORED" and index not in named and index not in roles and sample.column.kind != "NE":
            sample.settle(kind="IGNORED", label="")
        sample.kind_is_open &= bool(targets.roles) and not targets.NE and sample.column.kind == "LIT"
        sample.role_is_open &= sample.column.kind != "IGNORED"


def sample_columns(
    table: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    targets: TargetColumns | None,
    column_types: Mapping[str, Ids],
) -> list[Sample]:
    """What can be told without the graph."""
    samples = [Sample.of(name, [row[index] for row in rows]) for index, name in enumerate(header)]
    if targets:
        _apply(table, header, samples, targets)
    for reference, ids in column_types.items():
        sample = samples[find_column(table, header, reference)]
        if targets and sample.column.kind != "NE" and not sample.kind_is_open:
            raise InputError(
                f'{called("column_types")} names "{sample.column.name}" of {table}, '
                f"which {called('target_columns')} does not give as NE"
            )
        sample.settle(kind="NE", types=(ids,) if isinstance(ids, str) else tuple(ids))
        sample.kind_is_open = False
    for sample in samples:
        sample.settle(looked_up=sample.column.kind == "NE" or (sample.column.kind == "LIT" and sample.form == NAMES))
    return samples
