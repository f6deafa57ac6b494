"""`link`: the same run as `alligator link`, from Python, with DataFrames in and out."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.results.added import Additions, properties_of
from alligator_tasks.results.table import LinkedTable, tables_of
from alligator_tasks.review.recognition import NAMELESS
from alligator_tasks.running.local import local_run, run_stages, scratch_run
from alligator_tasks.running.run import Run
from alligator_tasks.settings import Settings
from alligator_tasks.store.tables import RelationAnnotation, TypeAnnotation
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.linked import places_of
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, from_rows


class Linked(NamedTuple):
    table: pd.DataFrame  # The input, with the added columns.
    cta: pd.DataFrame  # column, id, name, score
    cpa: pd.DataFrame  # subject, object, id, name, score


def _source(frame: pd.DataFrame, settings: Settings) -> Source:
    if frame.columns.empty:
        raise InputError("The DataFrame has no columns")
    names = [" ".join(map(cell_text, each)).strip() if isinstance(each, tuple) else cell_text(each) for each in frame]
    return from_rows(NAMELESS, names, frame.itertuples(index=False, name=None), ReadOptions.of(settings))


def _frames(run: Run, linked: LinkedTable, original: pd.DataFrame | None) -> Linked:
    table, width = linked.stored.table, len(linked.stored.table.columns)
    if wanted := run.settings.add_columns:
        graph = run.retriever.graph
        linked.additions = Additions(linked.name, table, wanted, properties_of(graph, wanted), graph)
    frame = pd.DataFrame(list(linked.rows(guard_formulas=False)), columns=linked.header, dtype=str)
    for score, match in zip(*(frame.columns[list(places_of(table, name))] for name in ("score", "match")), strict=True):
        frame[score], frame[match] = pd.to_numeric(frame[score]).astype(float), frame[match] == "true"
    if original is not None:
        frame = pd.concat([original.reset_index(drop=True), frame.iloc[:, width:]], axis=1).set_axis(original.index)
    frame.attrs["corrections_applied"] = linked.stored.applied
    cta = pd.DataFrame(msgspec.to_builtins(linked.outcome.cta), columns=TypeAnnotation.__struct_fields__)
    cpa = pd.DataFrame(msgspec.to_builtins(linked.relations), columns=RelationAnnotation.__struct_fields__)
    return Linked(frame, cta, cpa)


def link(
    data: pd.DataFrame | str | os.PathLike[str],
    graph: str | os.PathLike[str] | None = None,
    pipeline: str | type[DataPipeline] = "tables",
    **settings: Any,
) -> Any:
    """Links a DataFrame, a file or a folder, and returns a `Linked(table, cta, cpa)` of DataFrames.

    A folder, or a file of several tables, gives a dict of those by table name. Any setting may be given as
    a keyword. Files are written only if `output` is set, and the database keeps the table only if `table_name` is.

        films, types, relations = link(pd.read_csv("films.csv"), graph="my-index")
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    base: Any = get_pipeline_classes([pipeline])[0] if isinstance(pipeline, str) else pipeline

    class InMemory(base):
        def get_objects(self, input_data_path: Path | None = None) -> Any:
            return super().get_objects(input_data_path) if frame is None else [_source(frame, self.settings)]

        def get_output_path(self) -> Any:
            return super().get_output_path() if self.settings.output else None

    linking = InMemory(graph=graph, input=data if frame is None else None, **settings)
    keeps = linking.settings.table_name or linking.get_stored_tables()
    with (local_run if keeps else scratch_run)(linking) as run:
        run_stages(run)
        results = {each.name: _frames(run, each, frame) for each in tables_of(run.store, run.plan)}
    single = len(results) == 1 and (
        frame is not None or not any(path.is_dir() for path in run.pipeline.get_input_paths())
    )
    return next(iter(results.values())) if single else results
