"""A run for which nobody has said what to link: it links the examples, or asks for what is missing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.tables.locations import is_local

_WITH_EXAMPLES = ("alligator_tasks.pipelines.tables", "alligator_tasks.pipelines.films")
_INPUT = 'an "Input", such as /srv/films.csv or a folder'
_GRAPH = 'a "Graph": a file of your own entities, a folder that build_graph has built, a LamAPI URL, or wikidata'


def has_examples(pipeline_class: type[DataPipeline]) -> bool:
    return pipeline_class.__module__ in _WITH_EXAMPLES


def _absent_folder(pipeline: DataPipeline) -> Path | None:
    """The folder that is read for want of an input, if it is not there."""
    paths = [] if pipeline.settings.inputs else pipeline.get_input_paths()
    return next((path for path in paths if is_local(path) and not os.access(path, os.F_OK)), None)


def use_examples(pipeline: DataPipeline) -> bool:
    """If it has neither an input nor a graph. They get a dataset and a folder of their own."""
    settings = pipeline.settings
    if settings.graph or not has_examples(type(pipeline)) or not _absent_folder(pipeline):
        return False
    examples = Path(str(resources.files("alligator_tasks.examples")))
    pipeline.settings = settings.replace(
        input=examples / "tables",
        graph=examples / "graph.csv",
        output=settings.output or settings.home_path / "output" / "examples",
        dataset_name=settings.dataset_name or "examples",
    )
    return True


@contextmanager
def asking_for_what_is_missing(pipeline: DataPipeline, manual: bool) -> Iterator[None]:
    """For both at once. A pipeline may have tables of its own making, so a missing folder alone is no fault."""
    folder = _absent_folder(pipeline)
    where = "Trigger the DAG again with" if manual else "A scheduled run has no form, so give the pipeline"
    if not pipeline.settings.graph:
        raise SettingsError(f"{where} {_INPUT}, and {_GRAPH}" if folder else f"{where} {_GRAPH}")
    try:
        yield
    except InputError as error:
        if not (folder and str(folder) in str(error)):
            raise
        raise SettingsError(
            f"{where} {_INPUT}; or make the folder {folder}, which is read when there is none"
        ) from None
