"""Link gold tables in SemTab layout and score CEA, CTA and CPA. Prints one line of JSON for each set."""

import argparse
import json
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.options import add_settings, given_settings

if TYPE_CHECKING:
    from alligator_tasks.evaluation.scores import Judged

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD", help="a folder with tables/ and gt/, or a folder of those")
    parser.add_argument("submission", nargs="?", type=Path, metavar="SUBMISSION", help="score these files, not a run")
    parser.add_argument("--report", type=Path, metavar="DIR", help="write plots and the list of errors")
    add_settings(parser)


@contextmanager
def _without_summaries() -> Iterator[None]:
    steps = logging.getLogger("alligator_tasks.steps")
    level = steps.level
    steps.setLevel(logging.WARNING)
    try:
        yield
    finally:
        steps.setLevel(level)


def _link_and_score(folder: Path, options: dict[str, Any]) -> tuple[dict[str, Any], list["Judged"]]:
    from alligator_tasks.evaluation import scores
    from alligator_tasks.local import local_run, run_stages
    from alligator_tasks.results import tables_of
    from alligator_tasks.tables.semtab import read_answers

    (semtab,) = get_pipeline_classes(["semtab"])
    with _without_summaries(), local_run(semtab(input=folder, **options), lambda stage, done, total: None) as run:
        run_stages(run)
        cells = scores.judge(tables_of(run.store, run.plan), read_answers(folder / "gt" / "cea_gt.csv", "cea"))
    own = {"match": scores.match_score(cells), "calibration_error": scores.calibration_error(cells)}
    return scores.score_submission(folder, Path(options["output"])) | own, cells


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.evaluation import report
    from alligator_tasks.evaluation.scores import score_submission

    if arguments.submission:
        if arguments.report:
            raise SettingsError("--report needs scores, which a submission lacks; give --graph in place of it")
        if not arguments.submission.is_dir():
            raise InputError(f"{arguments.submission} is not a folder of cea.csv, cta.csv and cpa.csv")
        print(json.dumps(score_submission(arguments.gold, arguments.submission)))
        return
    if not (folders := sorted(path.parents[1] for path in arguments.gold.glob("**/gt/cea_gt.csv"))):
        raise InputError(f"There is no gt/cea_gt.csv in or below {arguments.gold}")
    if arguments.report:
        report.figure_class()
    options, scores, cells = given_settings(arguments), {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            below = folder.relative_to(arguments.gold)
            name = str(below) if below.name else folder.resolve().name
            output = Path(options.get("output", scratch)) / below
            scores[name], cells[name] = _link_and_score(folder, options | {"output": output})
            print(json.dumps({"set": name} | scores[name]), flush=True)
    if arguments.report:
        log.info("Wrote %s", report.write_report(arguments.report, scores, cells))
