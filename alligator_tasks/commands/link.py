"""Link tables to a graph."""

import argparse
import threading
from importlib import resources
from pathlib import Path

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.terminal import ProgressLine
from alligator_tasks.settings import NO_GRAPH, load_settings
from alligator_tasks.settings.options import add_settings, given_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT ... --graph GRAPH [--output OUTPUT] [options]"
    parser.add_argument(
        "input", nargs="*", metavar="INPUT", help="CSV, TSV, XLSX, Parquet or JSON Lines files, or folders of them"
    )
    parser.add_argument("--pipeline", default="tables", metavar="NAME", help="default: tables")
    parser.add_argument("--examples", action="store_true", help="link the bundled tables to the bundled graph")
    add_settings(parser)


def example_settings(home: Path) -> dict[str, str]:
    from alligator_tasks.graphs.building.builder import build_index

    examples = Path(str(resources.files("alligator_tasks.examples")))
    build_index([examples / "graph.csv"], home / "example-graph")
    return {"input": str(examples / "tables"), "graph": str(home / "example-graph"), "dataset_name": "examples"}


def run_pipeline(pipeline: DataPipeline) -> None:
    settings = pipeline.settings
    if not settings.graph:
        raise SettingsError(NO_GRAPH)
    from alligator_tasks.running.local import local_run, run_stages
    from alligator_tasks.running.run import Host
    from alligator_tasks.store.store import hasten_exit

    hasten_exit(settings)
    host = Host.COMMAND if threading.current_thread() is threading.main_thread() else Host.PROGRAM
    with local_run(pipeline, ProgressLine(), host) as run:
        if not run_stages(run)["tables"]:
            raise InputError(f"There is no table in {', '.join(map(str, pipeline.get_input_paths()))}")


def main(arguments: argparse.Namespace) -> None:
    options = given_settings(arguments) | {"input": arguments.input or None}
    if arguments.examples:
        if arguments.input:
            raise SettingsError("The example graph serves only the examples; give either --examples or an INPUT")
        examples = example_settings(load_settings(options).home_path)
        options = examples | options | {"input": examples["input"]}
    (pipeline_class,) = get_pipeline_classes([arguments.pipeline])
    run_pipeline(pipeline_class(**options))
