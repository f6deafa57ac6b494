"""Finds gold sets of either layout, links them as a user's run would, and scores them."""

import argparse
import functools
import logging
import shlex
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from alligator_tasks.candidates.hints import find_header
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.errors import InputError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.output.table import LinkedTable, tables_of
from alligator_tasks.running.local import run_stages, scratch_run
from alligator_tasks.settings.options import add_settings, given_settings
from alligator_tasks.tables.semtab import read_answers, sets_in
from alligator_tasks.training.evaluation import scores
from alligator_tasks.training.evaluation.scores import Verdict, judge_answered, score_answered
from alligator_tasks.training.gold import GOLD, TABLE, answered_sets, entity_list_of, read_gold

Options = dict[str, Any]
# What a table's options.txt may say. Where to read and write is for the command line alone.
_TABLE_SETTINGS = ("target_columns", "column_types", "encoding", "delimiter", "header_row")


class Scored(NamedTuple):
    scores: dict[str, Any]
    cells: list[scores.Judged]


@contextmanager
def _linked(pipeline: str, options: Options) -> Iterator[Iterator[LinkedTable]]:
    """Quietly, in a dataset of its own: no correction reaches it, and nothing stays in the database."""
    (pipeline_class,) = get_pipeline_classes([pipeline])
    options = {"dataset_name": f"evaluation-{uuid.uuid4().hex}"} | options
    log = logging.getLogger("alligator_tasks")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        with scratch_run(pipeline_class(**options)) as run:
            run_stages(run)
            yield tables_of(run.store, run.plan)
    finally:
        log.setLevel(level)


def _semtab_set(folder: Path, below: Path, options: Options, scratch: Path) -> Scored:
    output = Path(options.get("output", scratch / "submissions")) / below
    with _linked("semtab", options | {"input": folder, "output": output}) as tables:
        cells = scores.judge(tables, read_answers(folder / "gt" / "cea_gt.csv", "cea"))
    own = {"match": scores.match_score(cells), "calibration_error": scores.calibration_error(cells)}
    return Scored(scores.score_submission(folder, output) | own, cells)


def _own_options(path: Path) -> Options:
    if not path.exists():
        return {}
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_settings(parser, _TABLE_SETTINGS)
    try:
        given, others = parser.parse_known_args(shlex.split(path.read_text(encoding="utf-8-sig")))
    except (argparse.ArgumentError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if others:
        allowed = ", ".join(f"--{name.replace('_', '-')}" for name in _TABLE_SETTINGS)
        raise InputError(f"{path} has {others[0]}, but takes only {allowed}")
    return given_settings(given)


def _answered_table(folder: Path, options: Options, scratch: Path) -> Verdict:
    options = _own_options(folder / "options.txt") | options | {"input": folder / TABLE, "output": "none"}
    if entity_list := entity_list_of(folder):
        options["graph"] = scratch / "index"
        build_index([entity_list], options["graph"])
    with _linked("tables", options) as tables:
        table = next(tables)
        column_of = functools.partial(find_header, str(folder / TABLE), table.stored.table.header)
        return judge_answered(folder, table, read_gold(folder / GOLD, column_of))


def _answered_set(folders: Sequence[Path], options: Options, scratch: Path) -> Scored:
    verdicts = [_answered_table(folder, options, scratch) for folder in folders]
    return Scored(score_answered(verdicts), [cell for each in verdicts for cell in each.cells])


def find_sets(root: Path) -> dict[str, Callable[[Options, Path], Scored]]:
    """By name, what scores each set in or below the folder, given the settings and an empty folder to work in."""
    sets: dict[str, Callable[[Options, Path], Scored]] = {}
    for name, folder in sets_in(root).items():
        sets[name] = functools.partial(_semtab_set, folder, folder.relative_to(root))
    for name, folders in answered_sets(root, taken=sets).items():
        sets[name] = functools.partial(_answered_set, folders)
    if not sets:
        raise InputError(f"There is no gt/cea_gt.csv or {GOLD} in or below {root}")
    return sets
