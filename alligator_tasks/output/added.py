"""The columns that are added on request: facts from the graph (`add_columns`), and reasons (`explain`)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from alligator_tasks.candidates.hints import find_column
from alligator_tasks.candidates.terms import property_of
from alligator_tasks.errors import InputError
from alligator_tasks.graphs.facts import Fact, facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Table
from alligator_tasks.output.columns import base_name, linked_header
from alligator_tasks.output.explanations import reason
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.running.run import Run
from alligator_tasks.settings import Ids
from alligator_tasks.settings.wording import called


class Property(NamedTuple):
    id: str
    label: str
    may_link: bool  # The graph tells, and not the rows, so that every batch gets the same columns.


Properties = Mapping[str, Property]  # By the name that each was asked for under.


class AddedColumn(NamedTuple):
    name: str
    column: int  # Whose entities it describes.
    property: str
    holds: Literal["values", "ids", "reasons"] = "values"


def _listed(ids: Ids) -> list[str]:
    return [each.strip() for each in ([ids] if isinstance(ids, str) else ids)]


_asked: WeakKeyDictionary[Graph, dict[str, Property]] = WeakKeyDictionary()  # Each table and batch asks again.


def _property(graph: Graph, name: str) -> Property:
    if name not in (known := _asked.setdefault(graph, {})):
        prop, label = property_of(graph, name)
        known[name] = Property(prop, label, graph.may_link(key_of(prop)))
    return known[name]


def properties_of(graph: Graph, wanted: Mapping[Any, Ids]) -> Properties:
    return {name: _property(graph, name) for ids in wanted.values() for name in _listed(ids)}


def _take_name(base: str, taken: set[str]) -> str:
    names = chain([base], (f"{base}_{number}" for number in count(2)))
    name = next(each for each in names if each.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _member_cell(values: Sequence[Fact], holds: str, separator: str) -> str:
    """The nth id is that of the nth value, so a name may not hold the separator."""
    if holds == "ids":
        return separator.join(each.id for each in values) if any(each.id for each in values) else ""
    return separator.join(each.replace("|", "/").replace(separator, ", ") if each.id else each for each in values)


class Additions:
    def __init__(
        self, name: str, table: Table, wanted: Mapping[Any, Ids], graph: Graph | None, explain: bool = False
    ) -> None:
        """`wanted` is as `add_columns`, and needs the graph."""
        self._graph, properties = graph, properties_of(graph, wanted) if graph else {}
        self.columns: list[AddedColumn] = []
        taken = {header.casefold() for header in linked_header(table)}
        for reference, ids in wanted.items():
            column = find_column(name, table.header, reference)
            if column not in table.entity_columns and table.total_rows:
                raise InputError(
                    f'{called("add_columns")} names "{reference}" of {name}, which is not an entity column'
                )
            for prop in dict.fromkeys(properties[each] for each in _listed(ids)):
                header = _take_name("_".join([base_name(table, column), *prop.label.split()]), taken)
                self.columns.append(AddedColumn(header, column, prop.id))
        linking = {each.id for each in properties.values() if each.may_link}
        self.columns += [
            each._replace(name=_take_name(f"{each.name}_id", taken), holds="ids")
            for each in self.columns
            if each.property in linking
        ]
        self._facts, self._explained = self.columns.copy(), table.entity_columns * explain
        self.columns += [
            AddedColumn(_take_name(f"{base_name(table, each)}_reason", taken), each, "", "reasons")
            for each in self._explained
        ]

    def cells(self, links: Links) -> dict[int, list[str]]:
        """By row number, for those rows of a slice that have any. A list has a value for each member."""
        found = self._fact_cells(links) if self._facts else {}
        if not self._explained:
            return found
        by_cell, blank = links.by_cell(), [""] * len(self._facts)
        return {
            row: [*found.get(row, blank), *(reason(by_cell.get((row, each), ()), links) for each in self._explained)]
            for row in {row for row, _ in by_cell}
        }

    def _fact_cells(self, links: Links) -> dict[int, list[str]]:
        columns = {each.column for each in self._facts}
        matched = {
            cell: [links.best(link).key if link.match else 0 for link in members]
            for cell, members in links.by_cell().items()
            if cell[1] in columns and any(link.match for link in members)
        }
        props = {each.property: key_of(each.property) for each in self._facts}
        entities = {key for keys in matched.values() for key in keys if key}
        assert self._graph
        found = facts(self._graph, entities, set(props.values()))

        def cell(row: int, added: AddedColumn) -> str:
            keys, prop = matched.get((row, added.column), []), props[added.property]
            separator = "|" if len(keys) == 1 else "; "
            return "|".join(_member_cell(found.get((key, prop), ()), added.holds, separator) for key in keys)

        return {row: [cell(row, each) for each in self._facts] for row, _ in matched}


class AddedColumns:
    def __init__(self, run: Run) -> None:
        self._run, self._wanted = run, run.settings.add_columns

    def of(self, name: str, table: Table) -> Additions | None:
        graph, explain = self._run.retriever.graph if self._wanted else None, self._run.settings.explain
        return Additions(name, table, self._wanted, graph, explain) if graph or explain else None

    def to(self, table: LinkedTable) -> LinkedTable:
        return replace(table, additions=self.of(table.name, table.stored.table))
