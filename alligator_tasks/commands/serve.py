"""Serve the review page, the REST API and the reconciliation service for OpenRefine."""

import argparse
from contextlib import suppress

from alligator_tasks.commands.link import example_settings, run_pipeline
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import load_settings
from alligator_tasks.settings.options import add_settings, given_settings
from alligator_tasks.tables.locations import NO_OUTPUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine alone")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
    parser.add_argument("--examples", action="store_true", help="link the bundled tables, and review those")
    add_settings(
        parser,
        ["graph", "id_column", "label_column", "wikidata_contact", "match_threshold", "read_as", "home", "db_name"],
    )


def main(arguments: argparse.Namespace) -> None:
    options = given_settings(arguments)
    settings = load_settings(options)
    if arguments.examples and arguments.graph:
        raise SettingsError("The examples have a graph of their own; give either --examples or --graph")
    from alligator_tasks.web.app import listen, serve

    with listen(arguments.host, arguments.port) as listener:
        if arguments.examples:
            # In a database of their own, so that no other table is ever linked to their graph.
            examples = example_settings(settings.home_path) | {"db_name": f"{settings.db_name}_examples"}
            run_pipeline(get_pipeline_classes(["tables"])[0](options | examples, output=NO_OUTPUT))
            settings = settings.replace(graph=examples["graph"], db_name=examples["db_name"], airflow_url=None)
        with suppress(KeyboardInterrupt):
            serve(settings, listener, takes_uploads=not arguments.examples)
