"""Columns of facts from the graph, for matched cells: the `add_columns` setting."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.table import Table
from alligator_tasks.retrieval.classification import find_column
from alligator_tasks.settings import Ids
from alligator_tasks.tables.linked import base_name, linked_header

_PROPERTY_ID = re.compile(r"P[1-9][0-9]*")


class AddedColumn(NamedTuple):
    name: str
    column: int  # Whose entities it describes.
    property: str


def _listed(ids: Ids) -> list[str]:
    return [each.strip() for each in ([ids] if isinstance(ids, str) else ids)]


def property_labels(graph: Graph, wanted: Mapping[str, Ids]) -> dict[str, str]:
    """A property is an id such as P569, or the header that it has in an entity list."""
    keys = {each: key_of(each) for ids in wanted.values() for each in _listed(ids)}
    known = graph.entities(list(keys.values())) if keys else {}
    for name, key in keys.items():
        if not _PROPERTY_ID.fullmatch(name) and (key not in known or known[key].types or name == f"Q{key}"):
            raise SettingsError(f'add_columns: "{name}" is not a property of the graph; give an id such as P569')
    return {name: (key in known and known[key].label) or name for name, key in keys.items()}


class Additions:
    def __init__(self, name: str, table: Table, wanted: Mapping[str, Ids], labels: Mapping[str, str], graph: Graph):
        self._graph = graph
        self.columns: list[AddedColumn] = []
        taken = {header.casefold() for header in linked_header(table)}
        for reference, ids in wanted.items():
            column = find_column(name, table.header, reference)
            if column not in table.entity_columns and table.total_rows:
                raise InputError(f'add_columns names "{reference}" of {name}, which is not an entity column')
            for prop in dict.fromkeys(_listed(ids)):
                header = first = "_".join([base_name(table, column), *labels[prop].split()])
                number = 1
                while header.casefold() in taken:
                    number += 1
                    header = f"{first}_{number}"
                taken.add(header.casefold())
                self.columns.append(AddedColumn(header, column, prop))

    def cells(self, links: Links) -> dict[int, list[str]]:
        """By row number, for the rows of a slice that have a match."""
        columns = {each.column for each in self.columns}
        matched = {
            (link.row, link.column): links.entities[link.choices[0].entity].key
            for link in links.cells
            if link.match and link.column in columns
        }
        wanted = [(each.column, key_of(each.property)) for each in self.columns]
        found = facts(self._graph, set(matched.values()), {prop for _, prop in wanted})
        return {
            row: ["|".join(found.get((matched.get((row, column), 0), prop), ())) for column, prop in wanted]
            for row, _ in matched
        }
