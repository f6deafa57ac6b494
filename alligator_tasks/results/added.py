"""Columns of facts from the graph, for matched cells: the `add_columns` setting."""

from collections.abc import Mapping
from typing import NamedTuple

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.table import Table
from alligator_tasks.retrieval.hints import find_column
from alligator_tasks.retrieval.terms import property_of
from alligator_tasks.settings import Ids
from alligator_tasks.tables.linked import base_name, linked_header

Properties = Mapping[str, tuple[str, str]]  # The id and label of each, by the name that it was asked for under.


class AddedColumn(NamedTuple):
    name: str
    column: int  # Whose entities it describes.
    property: str


def _listed(ids: Ids) -> list[str]:
    return [each.strip() for each in ([ids] if isinstance(ids, str) else ids)]


def properties_of(graph: Graph, wanted: Mapping[str, Ids]) -> Properties:
    return {name: property_of(graph, name) for ids in wanted.values() for name in _listed(ids)}


class Additions:
    def __init__(self, name: str, table: Table, wanted: Mapping[str, Ids], properties: Properties, graph: Graph):
        self._graph = graph
        self.columns: list[AddedColumn] = []
        taken = {header.casefold() for header in linked_header(table)}
        for reference, ids in wanted.items():
            column = find_column(name, table.header, reference)
            if column not in table.entity_columns and table.total_rows:
                raise InputError(f'add_columns names "{reference}" of {name}, which is not an entity column')
            for prop, label in dict.fromkeys(properties[each] for each in _listed(ids)):
                header = first = "_".join([base_name(table, column), *label.split()])
                number = 1
                while header.casefold() in taken:
                    number += 1
                    header = f"{first}_{number}"
                taken.add(header.casefold())
                self.columns.append(AddedColumn(header, column, prop))

    def cells(self, links: Links) -> dict[int, list[str]]:
        """By row number, for the rows of a slice that have a match. A list has a value for each member."""
        columns = {each.column for each in self.columns}
        matched = {
            cell: [links.best(link).key if link.match else 0 for link in members]
            for cell, members in links.by_cell().items()
            if cell[1] in columns and any(link.match for link in members)
        }
        wanted = [(each.column, key_of(each.property)) for each in self.columns]
        found = facts(self._graph, {key for keys in matched.values() for key in keys if key}, {p for _, p in wanted})

        def cell(keys: list[int], prop: int) -> str:
            return "|".join(("|" if len(keys) == 1 else "; ").join(found.get((key, prop), ())) for key in keys)

        return {row: [cell(matched.get((row, column), []), prop) for column, prop in wanted] for row, _ in matched}
