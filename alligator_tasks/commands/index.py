"""Build a local graph index from Wikidata JSON dumps and CSV entity lists."""

import argparse
import logging
from pathlib import Path

from alligator_tasks.terminal import ProgressLine

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help=".json, .json.gz, .json.bz2 or .csv")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the index folder")
    parser.add_argument("--languages", default="en", metavar="CODES", help="of the names, such as de,en; default: en")


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.graphs.index_builder import build_index

    line = ProgressLine()
    languages = [code.strip() for code in arguments.languages.split(",")]
    manifest = build_index(arguments.sources, arguments.output, languages, lambda what, n: line.show(f"{n:,} {what}"))
    log.info(
        "Indexed %s entities with %s names in %s", f"{manifest.entities:,}", f"{manifest.names:,}", arguments.output
    )
