"""What `link` is given: its arguments checked, and DataFrames as a table and as a graph."""

import os
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.entity_list import ListOptions
from alligator_tasks.graphs.list_index import kept_index
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.review.recognition import NAMELESS
from alligator_tasks.settings import Settings
from alligator_tasks.tables.cells import cell_text
from alligator_tasks.tables.given import frame_rows
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, from_rows
from alligator_tasks.tables.write import write_csv

NO_GRAPH = (
    "No graph is set. Give a DataFrame or a file of your own entities, an index folder, a LamAPI server's URL or "
    '"wikidata", as in link(orders, graph="vendors.xlsx")'
)
_LIST = "the graph's DataFrame"  # As the name of its temporary file, this is what messages call it.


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
