"""SemTab's layout: tables/, and headerless CSV files of targets and answers. The header line is row 0."""

import csv
import json
from collections import defaultdict
from pathlib import Path

from alligator_tasks.errors import InputError

TASKS = {"cea": 2, "cta": 1, "cpa": 2}  # With how many numbers a target has.
ENTITY_PREFIX = "http://www.wikidata.org/entity/"
PROPERTY_PREFIX = "http://www.wikidata.org/prop/direct/"

# By table, then by target: the ids that answer it. None do for NIL, or in a file of targets.
Answers = dict[str, dict[tuple[int, ...], list[str]]]


def bare(iri: str) -> str:
    return iri.rpartition("/")[2] if "://" in iri else iri


def read_answers(path: Path, task: str) -> Answers:
    answers: Answers = defaultdict(dict)
    if not path.exists():
        return {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(csv.reader(file), 1):
            if not line:
                continue
            table, numbers, ids = line[0], line[1 : 1 + TASKS[task]], " ".join(line[1 + TASKS[task] :])
            if len(numbers) < TASKS[task] or not all(each.strip().isdecimal() for each in numbers):
                raise InputError(f"{path}, line {number}: expected a table id and {TASKS[task]} numbers")
            target = tuple(map(int, numbers))
            if ids and target in answers[table]:
                raise InputError(f"{path}, line {number}: a second answer for one target")
            answers[table][target] = [bare(each) for each in ids.split() if each.upper() != "NIL"]
    return dict(answers)


def type_credits(folder: Path) -> dict[str, dict[str, float]]:
    """For each true type, the part credit for the classes above and below it."""
    credits: dict[str, dict[str, float]] = defaultdict(dict)
    for relation, decay, deepest in (("descendent", 0.7, 3), ("ancestor", 0.8, 5)):
        path = folder / f"cta_gt_{relation}.json"
        for truth, related in json.loads(path.read_text()).items() if path.exists() else ():
            for other, depth in related.items():
                credits[bare(truth).upper()][bare(other).upper()] = decay ** int(depth) * (int(depth) <= deepest)
    return dict(credits)


def read_targets(folder: Path) -> dict[str, Answers]:
    """From targets/ or target/, as the challenge's years differ, or else from the ground truth."""
    found = {}
    for task in TASKS:
        names = (f"targets/{task}_targets.csv", f"target/{task}_target.csv", f"gt/{task}_gt.csv")
        path = next((folder / name for name in names if (folder / name).exists()), None)
        found[task] = read_answers(path, task) if path else {}
    if not any(found.values()) or not (folder / "tables").is_dir():
        raise InputError(f"{folder} is not in SemTab layout: it needs tables/ and targets/cea_targets.csv")
    return found


def entity_columns(targets: dict[str, Answers], table: str) -> list[int]:
    cea, cta, cpa = (targets[task].get(table, {}) for task in TASKS)
    return sorted({target[1] for target in cea} | {target[0] for target in (*cta, *cpa)})


def sets_in(root: Path) -> dict[str, Path]:
    """By name, each folder in or below it that has gold."""
    folders = sorted(path.parents[1] for path in root.glob("**/gt/cea_gt.csv"))
    return {str(each.relative_to(root)) if each != root else root.resolve().name: each for each in folders}
