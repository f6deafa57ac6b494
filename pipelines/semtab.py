from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from alligator_tasks import DataPipeline
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.pipeline import TableHead
from alligator_tasks.tables import semtab
from alligator_tasks.tables.sources import Source
from alligator_tasks.tables.write import write_csv

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable


def _iri(prefix: str, entity_id: str) -> str:
    from alligator_tasks.linking.entities import is_wikibase_id  # NumPy is too heavy for a DAG file.

    return prefix + entity_id if is_wikibase_id(entity_id) else entity_id


class SemTabPipeline(DataPipeline):
    """A SemTab challenge: `input` is a folder with `tables/` and `targets/`.

    Besides the linked tables, it writes the submission: `cea.csv`, `cta.csv` and `cpa.csv`.
    """

    pipeline_name = "semtab"
    keeps_reading = False
    reserved_names = tuple(semtab.TASKS)
    result_files = tuple(f"{task}.csv" for task in semtab.TASKS)
    # Targets count rows and columns, so nothing about the layout may be guessed.
    delimiter = ","
    header_row = 1
    column_first: ClassVar[bool] = False  # Some years' CEA targets are table,column,row.

    @cached_property
    def folder(self) -> Path:
        folder, *others = self.get_input_paths()
        if others:
            raise SettingsError("The semtab pipeline takes one folder at a time")
        return folder

    @cached_property
    def targets(self) -> dict[str, semtab.Answers]:
        targets = semtab.read_targets(self.folder)
        if self.column_first:
            targets["cea"] = {name: {cell[::-1]: [] for cell in cells} for name, cells in targets["cea"].items()}
        return targets

    def get_objects(self, input_data_path: Path | None = None) -> Sequence[Path | Source]:
        wanted = {name for answers in self.targets.values() for name in answers}
        return [self.folder / "tables" / f"{name}.csv" for name in sorted(wanted)]

    def classification(self, table: TableHead) -> Any:
        columns = semtab.entity_columns(self.targets, table.name)
        if columns[-1] >= len(table.header):
            raise InputError(f"{table.name} has no column {columns[-1]}; do its targets give the column first?")
        return {"NE": dict.fromkeys(columns, "OTHER")}

    def _cea(self, table: "LinkedTable") -> Iterator[tuple[Any, ...]]:
        targets = self.targets["cea"].get(table.name, {})
        if (last := max((row for row, _ in targets), default=0)) > table.stored.table.total_rows:
            raise InputError(f"{table.name} has no row {last}; do its targets give the column first?")
        for _, links in table.slices:
            for link in links.leading():
                target = (link.row + 1, link.column)
                cell = (table.name, *(target[::-1] if self.column_first else target))
                if target in targets and link.linked:
                    yield *cell, _iri(semtab.ENTITY_PREFIX, links.best(link).id)
                # NIL says "not in the graph". A cell that is merely unsure is left out.
                elif target in targets and sum(choice.score for choice in link.choices) < 0.5:
                    yield *cell, "NIL"

    def write_results(self, tables: Iterable["LinkedTable"], output_data_path: Path) -> list[Path]:
        answers: dict[str, list[tuple[Any, ...]]] = {task: [] for task in semtab.TASKS}
        for table in tables:
            cta, cpa = (self.targets[task].get(table.name, {}) for task in ("cta", "cpa"))
            answers["cea"] += self._cea(table)
            answers["cta"] += [
                (table.name, each.column, _iri(semtab.ENTITY_PREFIX, each.id))
                for each in table.outcome.cta
                if (each.column,) in cta
            ]
            answers["cpa"] += [
                (table.name, each.subject, each.object, _iri(semtab.PROPERTY_PREFIX, each.id))
                for each in table.outcome.cpa
                if (each.subject, each.object) in cpa
            ]
        for task, lines in answers.items():
            write_csv(output_data_path / f"{task}.csv", lines)
        return [output_data_path / f"{task}.csv" for task in answers]
