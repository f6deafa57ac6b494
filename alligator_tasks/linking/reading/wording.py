"""A table's reading, in plain words and in the form that `target_columns` takes back."""

from collections.abc import Iterator
from typing import Any

from alligator_tasks.linking.table import COUNTRY_CODES, GRAPH_IDS, Column, Table
from alligator_tasks.linking.text.places import names_of

_SPELT = {"PERS": "PERSON", "LOC": "LOCATION", "ORG": "ORGANIZATION", "OTHERS": "OTHER"}
_VALUES = {"NUMBER": "numbers", "DATETIME": "dates"}


def column_classes(table: Table) -> dict[str, Any]:
    """NE, LIT and IGNORED by index, with upstream Alligator's labels."""
    columns = {str(index): column for index, column in enumerate(table.columns)}
    classes = {
        kind: {index: _SPELT.get(each.label, each.label) for index, each in columns.items() if each.kind == kind}
        for kind in ("NE", "LIT", "IGNORED")
    }
    return classes | {"IGNORED": list(classes["IGNORED"])}


def as_target_columns(table: Table) -> dict[str, Any]:
    """A linked column of format 1 has no role, which leaves it open."""
    roles = {
        str(index): {"role": each.role}
        | {name: value for name in ("of", "property", "codes") if (value := getattr(each, name)) not in (None, "")}
        for index, each in enumerate(table.columns)
        if each.kind != "IGNORED" and (each.kind, each.role) != ("NE", "value")
    }
    return column_classes(table) | {"roles": roles}


def _codes(column: Column) -> str:
    if column.codes in ("", GRAPH_IDS):
        return "the graph's ids" if column.codes else ""
    return "codes of countries" if column.codes == COUNTRY_CODES else f"codes of regions of {names_of(column.codes)[0]}"


def _role(table: Table, index: int) -> str:
    def title(at: int | None) -> str:
        return f'"{table.header[at] or at}"' if at is not None else ""

    column = table.columns[index]
    held = f" ({column.property or _codes(column) or 'aliases'})"
    parts = " and ".join(map(title, table.belonging_to(index, "part")))
    return {
        "name": f"names, together with {parts}" if parts else _codes(column) or "names",
        "list": "lists of names",
        "text": "texts that contain a name",
        "part": f"part of the name in {title(column.of)}",
        "identifier": f"identifiers of {title(column.of)}{held}" if column.of is not None else f"identifiers{held}",
        "kind": f"the kind of {title(column.of)}",
        "latitude": "latitudes",
        "longitude": f"longitudes, with {title(column.of)}",
        "value": _codes(column) or _VALUES.get(column.label) or ("names" if column.looked_up else "values"),
    }[column.role]


def in_words(table: Table) -> Iterator[str]:
    """One phrase for each column."""
    for index, column in enumerate(table.columns):
        if column.kind == "IGNORED":
            yield "ignored"
        else:
            use = ", linked" if column.kind == "NE" else ", as evidence" if column.role in ("value", "list") else ""
            yield _role(table, index) + use
