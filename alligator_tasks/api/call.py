"""The function `link`: its arguments checked, DataFrames as a table and as a graph, and the run."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, overload

import pandas as pd

from alligator_tasks.api.result import Linked, result_of
from alligator_tasks.corrections.recognition import NAMELESS
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.entity_list import ListOptions
from alligator_tasks.graphs.list_index import kept_index
from alligator_tasks.output.table import tables_of
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.running.local import local_run, run_stages, scratch_run
from alligator_tasks.running.sampling import Sampler
from alligator_tasks.settings import Settings, TargetColumns
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, frame_rows, from_rows
from alligator_tasks.tables.write import write_csv

NO_GRAPH = (
    "No graph is set. Give a DataFrame or a file of your own entities, an index folder, a LamAPI server's URL or "
    '"wikidata", as in link(orders, graph="vendors.xlsx"). To find duplicates without one, give new_ids=True'
)
_LIST = "the graph's DataFrame"  # As the name of its temporary file, this is what messages call it.
PathLike: TypeAlias = str | os.PathLike[str]
GraphLike: TypeAlias = pd.DataFrame | PathLike
ByColumn: TypeAlias = Mapping[Any, str | Sequence[str]]  # By header or index: one id or label, or several.


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and bool(os.fspath(value))


def _kind(value: object) -> str:
    return repr(value) if value is None or isinstance(value, str) else f"of the type {type(value).__name__}"


def _as_frame(value: object) -> str:
    """How a DataFrame is had from it."""
    if isinstance(value, pd.Series):
        return "names.to_frame()"
    if isinstance(value, list | tuple | dict) and value:
        return "pd.DataFrame(rows)"
    return "frame.to_pandas()" if hasattr(value, "to_pandas") else 'pd.read_csv("films.csv")'


def check_data(data: object) -> None:
    paths = data if isinstance(data, list | tuple) and data else [data]
    if not (isinstance(data, pd.DataFrame) or data is None or all(map(_is_path, paths))):
        raise SettingsError(
            f"data cannot be {_kind(data)}; give a pandas DataFrame or a path, "
            f'as in link({_as_frame(data)}, graph="my-index")'
        )


def check_graph(graph: object) -> None:
    if not (isinstance(graph, pd.DataFrame) or graph is None or _is_path(graph)):
        raise SettingsError(
            f"graph cannot be {_kind(graph)}; give a pandas DataFrame, a path or a URL, "
            'as in link(orders, graph="vendors.xlsx")'
        )


def pipeline_class(pipeline: object) -> type[DataPipeline]:
    if isinstance(pipeline, str):
        return get_pipeline_classes([pipeline])[0]
    if isinstance(pipeline, type) and issubclass(pipeline, DataPipeline):
        return pipeline
    raise SettingsError(
        f"pipeline cannot be {_kind(pipeline)}; give a pipeline's name or its class, "
        'as in link(frame, graph="my-index", pipeline="films")'
    )


def _header(frame: pd.DataFrame, what: str) -> list[str]:
    if frame.columns.empty:
        raise InputError(f"{what} has no columns")
    return [" ".join(map(cell_text, each)).strip() if isinstance(each, tuple) else cell_text(each) for each in frame]


def as_table(frame: pd.DataFrame, settings: Settings) -> Source:
    return from_rows(NAMELESS, _header(frame, "The DataFrame"), frame_rows(frame), ReadOptions.of(settings))


def _listed(value: Any) -> str:
    """An entity list has several values in a cell with | between."""
    if isinstance(value, str) or not pd.api.types.is_list_like(value) or isinstance(value, dict):
        return cell_text(value)
    texts = list(map(cell_text, value))
    return "|".join(sorted(texts) if isinstance(value, set | frozenset) else texts)


def _list_rows(frame: pd.DataFrame) -> Iterator[list[str]]:
    """An index with a name is data, and most often the ids."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    rows = (list(map(_listed, row)) for row in frame_rows(frame))
    return chain([_header(frame, "The graph's DataFrame")], rows)


def as_graph(frame: pd.DataFrame, settings: Settings) -> Path:
    """The folder of its index, which is built unless an equal frame has been given before."""
    reading = ReadOptions(delimiter=",", header_row=1, max_table_bytes=settings.max_table_bytes)
    options = ListOptions("utf-8", (), settings.id_column, settings.label_column, reading)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            write_csv(path := Path(scratch, f"{_LIST}.csv"), _list_rows(frame))
        except UnicodeEncodeError:
            raise InputError("The graph's DataFrame holds half of a Unicode character") from None
        try:
            return kept_index(path, options, settings, _LIST)
        except InputError as error:
            raise InputError(str(error).replace(path.name, _LIST)) from None


def _is_kept(pipeline: DataPipeline) -> bool:
    return bool(pipeline.settings.table_name or pipeline.get_stored_tables())


def _pipeline(base: Any, data: Any, graph: GraphLike | None, settings: Mapping[str, Any]) -> DataPipeline:
    is_frame = isinstance(data, pd.DataFrame)

    class InMemory(base):
        def get_objects(self, input_data_path: Path | None = None) -> Any:
            return [as_table(data, self.settings)] if is_frame else super().get_objects(input_data_path)

        def get_output_path(self) -> Any:
            return super().get_output_path() if self.settings.output else None

    named = {"input": None if is_frame else data, "graph": None if isinstance(graph, pd.DataFrame) else graph}
    pipeline = InMemory(**named, **settings)
    if isinstance(graph, pd.DataFrame):
        pipeline.settings = pipeline.settings.replace(graph=as_graph(graph, pipeline.settings))
    if not pipeline.settings.graph_to_link:
        raise SettingsError(NO_GRAPH)
    if pipeline.settings.keep_matches and not _is_kept(pipeline):
        raise SettingsError(
            'keep_matches needs the earlier result, which is kept only with a name: table_name="orders"'
        )
    return pipeline


def _whole(pipeline: DataPipeline, frame: pd.DataFrame | None) -> dict[str, Linked]:
    with (local_run if _is_kept(pipeline) else scratch_run)(pipeline) as run:
        run_stages(run)
        return {each.name: result_of(run, each, frame) for each in tables_of(run.store, run.plan)}


def _sampled(pipeline: DataPipeline, frame: pd.DataFrame | None, sampler: Sampler) -> dict[str, Linked]:
    with sampler.linked(pipeline) as run:
        results = {
            each.name: result_of(run, each, frame, sampler.numbers(each.name))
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
    new_ids: bool | None = None,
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
    new_ids: bool | None = None,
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
    new_ids: bool | None = None,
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
        new_ids: Whether to group what the graph lacks, and give each group an id. It needs no graph.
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
    check_data(data)
    check_graph(graph)
    settings |= {
        "id_column": id_column,
        "label_column": label_column,
        "target_columns": target_columns,
        "column_types": column_types,
        "add_columns": add_columns,
        "match_threshold": match_threshold,
        "new_ids": new_ids,
        "corrections": corrections,
        "output": output,
        "table_name": table_name,
    }
    if "input" in settings:
        raise SettingsError('The input is the first argument, as in link("films.csv", graph="my-index")')
    sampler = None if sample is None else Sampler(sample, 'link(frame, graph="my-index", sample=50)')
    linking = _pipeline(pipeline_class(pipeline), data, graph, settings)
    frame = data if isinstance(data, pd.DataFrame) else None
    results = _sampled(linking, frame, sampler) if sampler else _whole(linking, frame)
    if len(results) == 1 and (frame is not None or not any(path.is_dir() for path in linking.get_input_paths())):
        return next(iter(results.values()))
    return results
