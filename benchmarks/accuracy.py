"""Scores the product with its default settings, and fails where a figure is worse than accuracy.toml allows.

    make accuracy DATA=folder [ARGS="--parts field cases ..."]

DATA holds wikidata-slice.json.gz, tables/dev, field, frontier, cases and near-misses. TOOLS, by default DATA/../tools,
holds the LamAPI stand-in. The parts are the dev sets on a local index and through LamAPI, and each other folder.
"""

import argparse
import os
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import Any

from alligator_tasks.errors import AlligatorError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.training.evaluation.sets import find_sets
from benchmarks.standin import TOKEN, standin

Figures = Mapping[str, float]
LIMITS = Path(__file__).with_suffix(".toml")
FOLDERS = dict.fromkeys(("local", "lamapi"), "tables/dev")
FOLDERS |= {name: name for name in ("field", "frontier", "cases", "near-misses")}
# Where each figure is in a set's scores.
DEV = {"cea": "cea.f1", "precision": "match.precision", "recall": "match.recall", "cta": "cta.f1", "cpa": "cpa.f1"}
FIELD = {"f1": "id.f1", "precision": "match.precision", "recall": "match.recall", "wrong": "wrong_matches"}
CALIBRATION = {"calibration": "calibration_error"}
MEASURES = {
    "local": DEV | CALIBRATION,
    "lamapi": DEV | CALIBRATION,
    "field": FIELD | CALIBRATION,
    "frontier": FIELD | CALIBRATION,
    "cases": FIELD | {"failed": "failed"},
    "near-misses": FIELD | {"failed": "failed"},
}
COUNTS = ("wrong", "failed")
LESS_IS_BETTER = (*COUNTS, "calibration")
ALL, EACH = "all", "each"


def figures_of(part: str, scores: Mapping[str, Any]) -> Figures:
    places = {name: place.partition(".") for name, place in MEASURES[part].items()}
    return {
        name: scores[task][rate] if rate else scores[task] for name, (task, _, rate) in places.items() if task in scores
    }


def overall(part: str, sets: Mapping[str, Figures]) -> Figures:
    """The sum of the counts, and the mean of the others, over the sets that have them."""
    values = {name: [each[name] for each in sets.values() if name in each] for name in MEASURES[part]}
    return {name: sum(own) if name in COUNTS else round(mean(own), 3) for name, own in values.items() if own}


def shortfalls(limits: Mapping[str, Figures], sets: Mapping[str, Figures]) -> Iterator[str]:
    """A set's own limit stands in for the one under "each". A figure that has a limit must be there."""
    for name, figures in sets.items():
        for measure, limit in {**(limits.get(EACH, {}) if name != ALL else {}), **limits.get(name, {})}.items():
            if (value := figures.get(measure)) is None:
                yield f"{name}: {measure} was not measured"
            elif value > limit if measure in LESS_IS_BETTER else value < limit:
                yield f"{name}: {measure} is {value}, and should be {limit} or better"


def _show(part: str, name: str, figures: Figures) -> None:
    cells = (format(figures[m], "d" if m in COUNTS else ".3f") if m in figures else "" for m in MEASURES[part])
    print(f"{name:32}", *(f"{cell:>11}" for cell in cells), flush=True)


def _models(arguments: argparse.Namespace, name: str) -> dict[str, str]:
    given = [folder for folder, *names in arguments.models if name in names]
    given += [folder for folder, *names in arguments.models if not names]
    return {f"{model}_model_path": f"{given[0]}/{model}.h5" for model in ("ranker", "reranker") if given}


def _measure(part: str, options: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Figures]:
    print(f"\n{part:32}", *(f"{name:>11}" for name in MEASURES[part]))
    sets = {}
    for name, score in find_sets(arguments.data / FOLDERS[part]).items():
        if not arguments.only or name in arguments.only:
            with tempfile.TemporaryDirectory() as scratch:
                sets[name] = figures_of(part, score(options | _models(arguments, name), Path(scratch)).scores)
            _show(part, name, sets[name])
    if not arguments.only:
        sets[ALL] = overall(part, sets)
        _show(part, ALL, sets[ALL])
    return sets


def _failures(arguments: argparse.Namespace, scratch: Path) -> Iterator[str]:
    limits = tomllib.loads(LIMITS.read_text())
    if not (index := arguments.index or scratch / "index").exists():
        build_index([arguments.data / "wikidata-slice.json.gz"], index)
    for part in arguments.parts:
        with ExitStack() as exits:
            options = {"home": scratch / "home", "graph": index}
            if part == "lamapi":
                tools = arguments.tools or arguments.data.parent / "tools"
                options |= {"graph": exits.enter_context(standin(tools)), "lamapi_token": TOKEN}
            sets = _measure(part, options, arguments)
        if arguments.no_limits:
            continue
        if not arguments.only:
            sets = {name: {} for name in limits[part] if name != EACH} | sets
        yield from (f"{part}, {each}" for each in shortfalls(limits[part], sets))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--tools", type=Path)
    parser.add_argument("--parts", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--no-limits", action="store_true", help="only print the figures")
    parser.add_argument("--index", type=Path, help="of the slice; it is built there if it is not there yet")
    parser.add_argument(
        "--models",
        nargs="+",
        action="append",
        default=[],
        metavar=("FOLDER", "SET"),
        help="other models, for the sets that they never saw or, with none named, for the rest; may be repeated",
    )
    return parser.parse_args()


def main() -> None:
    arguments = _arguments()
    for name in [name for name in os.environ if name.startswith("ALLIGATOR_")]:
        del os.environ[name]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            failures = list(_failures(arguments, Path(scratch)))
    except AlligatorError as error:
        failures = [str(error)]
    if failures:
        sys.exit("\n".join(["", *failures]))


if __name__ == "__main__":
    main()
