"""`link`: the same run as `alligator link`, from Python, with DataFrames in and out."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.local import local_run, run_stages
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.results import LinkedTable, tables_of
from alligator_tasks.store.tables import RelationAnnotation, TypeAnnotation
from alligator_tasks.tables.linked import SUFFIXES, linked_header
from alligator_tasks.tables.sources import Source, from_rows


class Linked(NamedTuple):
    table: pd.DataFrame  # The input, with the added columns.
    cta: pd.DataFrame  # column, id, name, score
    cpa: pd.DataFrame  # subject, object, id, name, score


def _source(frame: pd.DataFrame) -> Source:
    def text(value: Any) -> str:
        # pandas turns a column of whole numbers with a gap into floats.
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)

    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return from_rows("dataframe", [str(name) for name in frame.columns], [list(map(text, row)) for row in cells])


def _frames(linked: LinkedTable, original: pd.DataFrame | None) -> Linked:
    table, width = linked.stored.table, len(linked.stored.table.columns)
    frame = pd.DataFrame(list(linked.rows(guard_formulas=False)), columns=linked_header(table), dtype=str)
    for start in range(width, width + len(SUFFIXES) * len(table.entity_columns), len(SUFFIXES)):
        score, match = (frame.columns[start + SUFFIXES.index(name)] for name in ("score", "match"))
        frame[score], frame[match] = pd.to_numeric(frame[score]).astype(float), frame[match] == "true"
    if original is not None:
        frame = pd.concat([original.reset_index(drop=True), frame.iloc[:, width:]], axis=1).set_axis(original.index)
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
    a keyword. Files are written only if `output` is set.

        films, types, relations = link(pd.read_csv("films.csv"), graph="my-index")
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    base: Any = get_pipeline_classes([pipeline])[0] if isinstance(pipeline, str) else pipeline

    class InMemory(base):
        def get_objects(self, input_data_path: Path | None = None) -> Any:
            return super().get_objects(input_data_path) if frame is None else [_source(frame)]

        def get_output_path(self) -> Any:
            return super().get_output_path() if self.settings.output else None

    with local_run(InMemory(graph=graph, input=data if frame is None else None, **settings)) as run:
        run_stages(run)
        results = {each.name: _frames(each, frame) for each in tables_of(run.store, run.plan)}
    single = len(results) == 1 and (frame is not None or not Path(data).is_dir())
    return next(iter(results.values())) if single else results
