"""Gives a run's linked tables the columns that `add_columns` asks for."""

from dataclasses import replace

from alligator_tasks.linking.table import Table
from alligator_tasks.results.added import Additions, properties_of
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.running.run import Run


class AddedColumns:
    def __init__(self, run: Run) -> None:
        self._run, self._wanted = run, run.settings.add_columns
        self._properties = properties_of(run.retriever.graph, self._wanted) if self._wanted else {}

    def of(self, name: str, table: Table) -> Additions | None:
        return (
            Additions(name, table, self._wanted, self._properties, self._run.retriever.graph) if self._wanted else None
        )

    def to(self, table: LinkedTable) -> LinkedTable:
        return replace(table, additions=self.of(table.name, table.stored.table))
