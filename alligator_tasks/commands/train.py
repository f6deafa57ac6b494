"""Train the ranker and the reranker on tables with known answers."""

import argparse
import logging
from contextlib import ExitStack, closing
from pathlib import Path

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import load_settings
from alligator_tasks.settings.options import add_settings, given_settings

log = logging.getLogger(__name__)
_GENERATED_CELLS = 150_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", nargs="+", type=Path, metavar="GOLD", help="folders of gold sets, or one table with --correct-qids"
    )
    parser.add_argument("--output", required=True, type=Path, dest="models", metavar="DIR", help="for the .h5 files")
    parser.add_argument("--graph", action="append", dest="graphs", metavar="GRAPH", help="repeat it to mix sources")
    parser.add_argument(
        "--adapt",
        action=argparse.BooleanOptionalAction,
        help="train the current models further, instead of new ones; the default with --correct-qids",
    )
    parser.add_argument(
        "--generated-cells",
        type=int,
        metavar="N",
        help=f"made up from a local index; default: {_GENERATED_CELLS}, or 0 with --adapt",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", action="append", default=[], metavar="PREFIX", help="leave these features out")
    add_settings(parser, ["correct_qids", "candidate_retrieval_limit", "ranker_model_path", "reranker_model_path"])


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.graphs.registry import open_graph
    from alligator_tasks.ranking import gold
    from alligator_tasks.ranking.model import configured_model

    settings = load_settings(given_settings(arguments))
    if not settings.correct_qids:
        sets = [tables for folder in arguments.gold for tables in gold.gold_sets(folder)]
    elif len(arguments.gold) == 1:
        sets = [[gold.corrected_table(arguments.gold[0], settings.correct_qids)]]
    else:
        raise SettingsError("--correct-qids holds the answers of one table; give that table alone")
    adapt = bool(settings.correct_qids) if arguments.adapt is None else arguments.adapt
    from alligator_tasks.ranking import curriculum, training

    start = training.Models(*(configured_model(settings, name) for name in training.Models._fields)) if adapt else None
    generated = (0 if adapt else _GENERATED_CELLS) if arguments.generated_cells is None else arguments.generated_cells
    tables, limit, seed = gold.balance(sets), settings.candidate_retrieval_limit, arguments.seed
    needs_graph = generated or not all(table.entity_list for table in tables)
    with ExitStack() as stack:
        locations = arguments.graphs or [settings.graph] * bool(needs_graph)
        opened = [stack.enter_context(closing(open_graph(each, settings))) for each in locations]
        graphs = list(map(curriculum.remembering, opened))
        real = list(curriculum.gold_examples(tables, graphs, limit, seed))
        found = curriculum.weighed(real, curriculum.generated_examples(graphs, limit, seed, generated))
        models = training.train(found, arguments.models, seed, start, arguments.without)
        training.train_typer(real, models, arguments.models, seed)
    log.info(
        "Use them with --ranker-model-path %s/ranker.h5 --reranker-model-path %s/reranker.h5", *[arguments.models] * 2
    )
