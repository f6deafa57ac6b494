"""Link tables to a graph."""

import argparse
import logging
from importlib import resources
from pathlib import Path

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.terminal import ProgressLine
from alligator_tasks.settings import NO_GRAPH, Settings, load_settings
from alligator_tasks.settings.options import add_settings, given_settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT ... --graph GRAPH [--output OUTPUT] [options]"
    parser.add_argument(
        "input", nargs="*", metavar="INPUT", help="CSV, TSV, Excel, ODS, Parquet or JSON Lines files, or folders"
    )
    parser.add_argument("--pipeline", default="tables", metavar="NAME", help="default: tables")
    parser.add_argument("--examples", action="store_true", help="link the bundled tables to the bundled graph")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="a first look: link N rows, show them, and store and write nothing"
    )
    add_settings(parser)


def example_settings(home: Path) -> dict[str, str]:
    from alligator_tasks.graphs.building.builder import build_index

    examples = Path(str(resources.files("alligator_tasks.examples")))
    build_index([examples / "graph.csv"], home / "example-graph")
    return {"input": str(examples / "tables"), "graph": str(home / "example-graph"), "dataset_name": "examples"}


def _with_a_graph(pipeline: DataPipeline) -> Settings:
    """Checked before anything heavy is imported."""
    if not pipeline.settings.graph_to_link:
        raise SettingsError(NO_GRAPH)
    return pipeline.settings


def _no_table(pipeline: DataPipeline) -> InputError:
    return InputError(f"There is no table in {', '.join(map(str, pipeline.get_input_paths()))}")


def show_sample(pipeline: DataPipeline, size: int) -> None:
    settings = _with_a_graph(pipeline)
    from alligator_tasks.output.report import preview
    from alligator_tasks.output.table import tables_of
    from alligator_tasks.running.sampling import Sampler
    from alligator_tasks.store.store import hasten_exit

    hasten_exit(settings)
    sampler = Sampler(size, "--sample 50")
    with sampler.linked(pipeline, ProgressLine()) as run:
        if not (run.plan.tables or run.plan.failures):
            raise _no_table(pipeline)
        for table in tables_of(run.store, run.plan):
            log.info("\n%s", "\n".join(preview(table, sampler.numbers(table.name), sampler.total(table.name))))
        if run.plan.tables:
            log.info("\n%s\nNothing was stored or written; leave out --sample for that.", sampler.forecast(run))


def run_pipeline(pipeline: DataPipeline) -> None:
    settings = _with_a_graph(pipeline)
    from alligator_tasks.running.local import local_run, run_stages
    from alligator_tasks.store.store import hasten_exit

    hasten_exit(settings)
    with local_run(pipeline, ProgressLine()) as run:
        if not run_stages(run)["tables"]:
            raise _no_table(pipeline)


def main(arguments: argparse.Namespace) -> None:
    options = given_settings(arguments) | {"input": arguments.input or None}
    if arguments.examples:
        if arguments.input:
            raise SettingsError("The example graph serves only the examples; give either --examples or an INPUT")
        examples = example_settings(load_settings(options).home_path)
        options = examples | options | {"input": examples["input"]}
    (pipeline_class,) = get_pipeline_classes([arguments.pipeline])
    if arguments.sample is None:
        run_pipeline(pipeline_class(**options))
    else:
        show_sample(pipeline_class(**options), arguments.sample)
