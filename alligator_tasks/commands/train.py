"""Train the ranker and the reranker on tables with known answers."""

import argparse
import logging
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import SettingsError
from alligator_tasks.settings.declared import HINTS, LIST, LIVE, READING, STORED
from alligator_tasks.settings.options import OPTIONS, add_settings, given_settings

if TYPE_CHECKING:
    from alligator_tasks.training.gold import GoldTable

log = logging.getLogger(__name__)
_GENERATED_CELLS = 200_000
_ABOUT_TABLES = (HINTS, READING, STORED)
_SETTINGS = [
    *(name for name, each in OPTIONS.items() if each.group in (LIST, HINTS, READING, LIVE)),
    *("corrections", "dataset_name", "confirm_corrections", "home", "db_name"),
    *("candidate_retrieval_limit", "ranker_model_path", "reranker_model_path"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold",
        nargs="+",
        metavar="GOLD",
        help="a folder of gold sets, or any input of `alligator link` that has answers, such as stored:DATASET/TABLE",
    )
    parser.add_argument("--pipeline", default="tables", metavar="NAME", help="for your own tables; default: tables")
    parser.add_argument("--output", required=True, type=Path, dest="models", metavar="DIR", help="for the .h5 files")
    parser.add_argument("--graph", action="append", dest="graphs", metavar="GRAPH", help="repeat it to mix sources")
    parser.add_argument(
        "--adapt",
        action=argparse.BooleanOptionalAction,
        help="train the current models further, instead of new ones; the default for your own tables",
    )
    parser.add_argument(
        "--generated-cells",
        type=int,
        metavar="N",
        help=f"made up from a local index; default: {_GENERATED_CELLS}, or 0 with --adapt",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", action="append", default=[], metavar="PREFIX", help="leave these features out")
    parser.add_argument(
        "--hold-out", action="append", default=[], metavar="SET", help="do not learn from this gold set"
    )
    parser.add_argument(
        "--cache", type=Path, metavar="DIR", help="keep the graph's answers here, for the next training"
    )
    parser.add_argument("--provenance", default="", metavar="TEXT", help="a note that is stored in each model")
    add_settings(parser, _SETTINGS)


def _gold_sets(arguments: argparse.Namespace, options: dict[str, Any]) -> tuple[dict[str, list["GoldTable"]], bool]:
    """By name, with whether they are all the user's own tables."""
    from alligator_tasks.training.gold import gold_sets
    from alligator_tasks.training.reviewed import reviewed_tables

    published = {each: gold_sets(Path(each)) if Path(each).is_dir() else {} for each in arguments.gold}
    own = [each for each, sets in published.items() if not sets]
    if "correct_qids" in options and len(published) > 1:
        raise SettingsError("--correct-qids holds the answers of one table; give that table alone")
    if hints := [name for name in options if OPTIONS[name].group in _ABOUT_TABLES and not own]:
        raise SettingsError(f"--{hints[0].replace('_', '-')} is for your own tables; a gold set brings its own")
    (pipeline,) = get_pipeline_classes([arguments.pipeline])
    reviewed = [table for each in own for table in reviewed_tables(each, pipeline, options)]
    named: dict[str, list[GoldTable]] = {}
    for folder, sets in published.items():
        named |= {f"{folder}/{name}" if name in named else name: tables for name, tables in sets.items()}
    if unknown := set(arguments.hold_out) - named.keys():
        raise SettingsError(f'--hold-out names "{min(unknown)}", but the gold sets are: {", ".join(named) or "none"}')
    named = {name: tables for name, tables in named.items() if name not in arguments.hold_out}
    return named | ({"your own tables": reviewed} if own else {}), len(own) == len(published)


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.scoring.linker import Linker
    from alligator_tasks.training import curriculum, examples, gold

    options = given_settings(arguments) | ({"graph": arguments.graphs[0]} if arguments.graphs else {})
    settings = get_pipeline_classes([arguments.pipeline])[0](**options).settings
    sets, are_own = _gold_sets(arguments, options)
    gold.balance(sets.values())
    adapt, seed = are_own if arguments.adapt is None else arguments.adapt, arguments.seed
    start = Linker.of(settings).models if adapt else None
    generated = (0 if adapt else _GENERATED_CELLS) if arguments.generated_cells is None else arguments.generated_cells
    needs_graph = generated or not all(table.entity_list for tables in sets.values() for table in tables)
    locations = arguments.graphs or [settings.graph] * bool(needs_graph)
    with closing(curriculum.Graphs.at(locations, settings)) as graphs, tempfile.TemporaryDirectory() as scratch:
        jobs = list(curriculum.gold_jobs(sets, graphs, seed)), list(curriculum.synthetic_jobs(graphs, seed, generated))
        real, synthetic = (list(examples.examples(each, graphs, arguments.cache or Path(scratch))) for each in jobs)
        from alligator_tasks.training.trainer import Trainer  # Only now: TensorFlow's threads do not survive a fork.

        trainer = Trainer(arguments.models, seed, arguments.provenance, start, arguments.without)
        trainer.train(examples.weighed(real, synthetic), list(map(graphs.retriever, graphs.opened)))
    log.info(
        "Use them with --ranker-model-path %s/ranker.h5 --reranker-model-path %s/reranker.h5", *[arguments.models] * 2
    )
