"""The function `link`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, overload

import pandas as pd

from alligator_tasks.api import given
from alligator_tasks.api.result import Linked, result_of
from alligator_tasks.errors import SettingsError
from alligator_tasks.output.added_columns import AddedColumns
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.results.table import tables_of
from alligator_tasks.running.local import local_run, run_stages, scratch_run
from alligator_tasks.running.sampling import Sampler
from alligator_tasks.settings import TargetColumns

PathLike: TypeAlias = str | os.PathLike[str]
GraphLike: TypeAlias = pd.DataFrame | PathLike
ByColumn: TypeAlias = Mapping[Any, str | Sequence[str]]  # By header or index: one id or label, or several.


def _pipeline(base: Any, data: Any, graph: GraphLike | None, settings: Mapping[str, Any]) -> DataPipeline:
    is_frame = isinstance(data, pd.DataFrame)

    class InMemory(base):
        def get_objects(self, input_data_path: Path | None = None) -> Any:
            return [given.as_table(data, self.settings)] if is_frame else super().get_objects(input_data_path)

        def get_output_path(self) -> Any:
            return super().get_output_path() if self.settings.output else None

    named = {"input": None if is_frame else data, "graph": None if isinstance(graph, pd.DataFrame) else graph}
    pipeline = InMemory(**named, **settings)
    if isinstance(graph, pd.DataFrame):
        pipeline.settings = pipeline.settings.replace(graph=given.as_graph(graph, pipeline.settings))
    if not pipeline.settings.graph:
        raise SettingsError(given.NO_GRAPH)
    return pipeline


def _whole(pipeline: DataPipeline, frame: pd.DataFrame | None) -> dict[str, Linked]:
    keeps = pipeline.settings.table_name or pipeline.get_stored_tables()
    with (local_run if keeps else scratch_run)(pipeline) as run:
        run_stages(run)
        return {each.name: result_of(AddedColumns(run).to(each), frame) for each in tables_of(run.store, run.plan)}


def _sampled(pipeline: DataPipeline, frame: pd.DataFrame | None, sampler: Sampler) -> dict[str, Linked]:
    with sampler.linked(pipeline) as run:
        results = {
            each.name: result_of(AddedColumns(run).to(each), frame, sampler.numbers(each.name))
            for each in tables_of(run.store, run.plan)
        }
        forecast = sampler.forecast(run)
    for result in results.values():
        result.summary += f"\n{forecast}"
    return results


@overload
def link(
    data: PathLike | Sequence[PathLike],
    graph: GraphLike | None = None,
    pipeline: str | type[DataPipeline] = "tables",
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    target_columns: Mapping[str, Any] | TargetColumns | None = None,
    column_types: ByColumn | None = None,
    add_columns: ByColumn | None = None,
    match_threshold: float | None = None,
    corrections: PathLike | None = None,
    output: PathLike | None = None,
    table_name: str | None = None,
    sample: int | None = None,
    **settings: Any,
) -> Linked | dict[str, Linked]: ...


@overload
def link(
    data: pd.DataFrame,
    graph: GraphLike | None = None,
    pipeline: str | type[DataPipeline] = "tables",
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    target_columns: Mapping[str, Any] | TargetColumns | None = None,
    column_types: ByColumn | None = None,
    add_columns: ByColumn | None = None,
    match_threshold: float | None = None,
    corrections: PathLike | None = None,
    output: PathLike | None = None,
    table_name: str | None = None,
    sample: int | None = None,
    **settings: Any,
) -> Linked: ...


def link(
    data: pd.DataFrame | PathLike | Sequence[PathLike],
    graph: GraphLike | None = None,
    pipeline: str | type[DataPipeline] = "tables",
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    target_columns: Mapping[str, Any] | TargetColumns | None = None,
    column_types: ByColumn | None = None,
    add_columns: ByColumn | None = None,
    match_threshold: float | None = None,
    corrections: PathLike | None = None,
    output: PathLike | None = None,
    table_name: str | None = None,
    sample: int | None = None,
    **settings: Any,
) -> Linked | dict[str, Linked]:
    """Links the cells of a table to the entities of a graph.

        result = link(orders, graph="vendors.xlsx")
        table, types, relations = result
        result.candidates

    Args:
        data: A DataFrame, or the path of a file or a folder, or several paths.
        graph: Your own entities as a DataFrame or a file, an index folder, a LamAPI server's URL, or "wikidata".
        pipeline: The name or the class of a pipeline, whose settings and hooks then apply.
        id_column: The header of the ids in your own entities, if the headers do not tell.
        label_column: The header of their names, likewise.
        target_columns: The columns to link, as in `{"NE": {"Title": "OTHER"}}`. Without it, they are detected.
        column_types: The types that a column's entities must have, as in `{"Title": "film"}`.
        add_columns: Properties of the matches to append, as in `{"Director": ["date of birth"]}`.
        match_threshold: The least score, from 0 to 1, of a link that is marked as a match.
        corrections: A CSV file of your own answers, headed `column`, `value` and `id`.
        output: A folder for result files. Without it, none are written.
        table_name: A name under which the database keeps the table, for review. Without it, the table is not kept.
        sample: Link only this many evenly spread rows, and store and write nothing.
        **settings: Any other setting, such as `wikidata_contact` or `sheet`.

    Returns:
        A `Linked`, which unpacks as the DataFrames `table, cta, cpa`. A folder, or a file of several tables, gives
        a dict of those by table name.

    Raises:
        AlligatorError: With a sentence that names the cause.
    """
    given.check_data(data)
    given.check_graph(graph)
    settings |= {
        "id_column": id_column,
        "label_column": label_column,
        "target_columns": target_columns,
        "column_types": column_types,
        "add_columns": add_columns,
        "match_threshold": match_threshold,
        "corrections": corrections,
        "output": output,
        "table_name": table_name,
    }
    if "input" in settings:
        raise SettingsError('The input is the first argument, as in link("films.csv", graph="my-index")')
    sampler = None if sample is None else Sampler(sample, 'link(frame, graph="my-index", sample=50)')
    linking = _pipeline(given.pipeline_class(pipeline), data, graph, settings)
    frame = data if isinstance(data, pd.DataFrame) else None
    results = _sampled(linking, frame, sampler) if sampler else _whole(linking, frame)
    if len(results) == 1 and (frame is not None or not any(path.is_dir() for path in linking.get_input_paths())):
        return next(iter(results.values()))
    return results
