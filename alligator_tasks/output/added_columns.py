"""Gives a run's linked tables the columns that `add_columns` asks for."""

from dataclasses import replace

from alligator_tasks.results.added import Additions, properties_of
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.running.run import Run


class AddedColumns:
    def __init__(self, run: Run) -> None:
        self._run, self._wanted = run, run.settings.add_columns
        self._properties = properties_of(run.retriever.graph, self._wanted) if self._wanted else {}

    def to(self, table: LinkedTable) -> LinkedTable:
        if not self._wanted:
            return table
        additions = Additions(table.name, table.stored.table, self._wanted, self._properties, self._run.retriever.graph)
        return replace(table, additions=additions)
