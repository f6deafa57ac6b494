"""Link tables with known answers, in SemTab layout or beside a gold.csv. Prints one line of JSON for each set."""

import argparse
import json
import logging
import tempfile
from pathlib import Path
from typing import Any

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.settings.options import add_settings, given_settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s GOLD [RESULT] [--report DIR] [options]"
    parser.add_argument(
        "gold",
        type=Path,
        metavar="GOLD",
        help="a folder with tables/ and gt/, or with table.csv and gold.csv, or a folder of those; or a gold.csv",
    )
    parser.add_argument(
        "result",
        nargs="?",
        type=Path,
        metavar="RESULT",
        help="a result file, or a SemTab submission, to score in place of a run",
    )
    parser.add_argument("--report", type=Path, metavar="DIR", help="write plots and the list of errors")
    add_settings(parser)


def _score_files(gold: Path, result: Path) -> dict[str, Any]:
    from alligator_tasks.training.evaluation.delivered import score_delivered
    from alligator_tasks.training.evaluation.scores import score_submission
    from alligator_tasks.training.gold import GOLD, TABLE

    if gold.is_file() or (gold / GOLD).is_file():
        return score_delivered(gold if gold.is_file() else gold / GOLD, result / TABLE if result.is_dir() else result)
    if not result.is_dir():
        raise InputError(f"{result} is not a folder of cea.csv, cta.csv and cpa.csv, and {gold} has no {GOLD}")
    return score_submission(gold, result)


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.training.evaluation import report
    from alligator_tasks.training.evaluation.sets import find_sets

    if arguments.result:
        if arguments.report:
            raise SettingsError("--report needs scores, which a submission lacks; give --graph in place of it")
        print(json.dumps(_score_files(arguments.gold, arguments.result)))
        return
    sets = find_sets(arguments.gold)
    if arguments.report:
        report.figure_class()
    options, scores, cells = given_settings(arguments), {}, {}
    for name, score in sets.items():
        with tempfile.TemporaryDirectory() as scratch:
            scores[name], cells[name] = score(options, Path(scratch))
        print(json.dumps({"set": name} | scores[name]), flush=True)
    if arguments.report:
        log.info("Wrote %s", report.write_report(arguments.report, scores, cells))
