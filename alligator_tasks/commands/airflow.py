"""Start a local Airflow on loopback, with our DAGs. Ctrl-C ends it."""

import argparse

from alligator_tasks.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8080, help="of the UI; 0 picks a free one; default: 8080")


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.airflow.standalone import serve

    serve(load_settings(), arguments.port)
