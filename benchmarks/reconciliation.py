"""Reconciles film titles as OpenRefine does, in batches of ten, and compares the answers with `alligator link`'s.

    python -m benchmarks.reconciliation DATA GRAPH

DATA holds speed/films_1000.csv, and GRAPH is an index of Wikidata. The films have no gold, so the reference is what
`link` makes of the same three columns as one table.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx
import pandas as pd
import psutil

from alligator_tasks import link
from benchmarks.server import served

TITLE, PROPERTIES, FILM = "Series_Title", {"Released_Year": "P577", "Director": "P57"}, "Q11424"
BATCH = 10
LEAST_SCORE = 40  # As `raw_min_confidence`: below it, `link` gives a cell no id.
Answers = set[tuple[int, str]]  # Each row that has an id, with that id.


def reconciled(api: httpx.Client, path: str, queries: Sequence[Any]) -> tuple[list[Any], list[float]]:
    """Each query's best candidate, or None, and each batch's seconds."""
    best, seconds = [], []
    for start in range(0, len(queries), BATCH):
        batch = {f"q{at}": query for at, query in enumerate(queries[start : start + BATCH])}
        began = time.perf_counter()
        reply = api.post(path, data={"queries": json.dumps(batch)}).raise_for_status().json()
        seconds.append(time.perf_counter() - began)
        best += [next(iter(reply[name]["result"]), None) for name in batch]
    return best, seconds


def server_seconds() -> float:
    """The processor time of the server so far. Other work on the machine hardly changes it."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def f1(found: Answers, reference: Answers) -> float:
    return 2 * len(found & reference) / (len(found) + len(reference))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("graph")
    arguments = parser.parse_args()
    films = pd.read_csv(arguments.data / "speed" / "films_1000.csv", dtype=str)[[TITLE, *PROPERTIES]]
    table = link(films, arguments.graph).table
    ids, matches = (set(rows[f"{TITLE}_id"].dropna().items()) for rows in (table, table[table[f"{TITLE}_match"]]))
    queries = [
        {"query": row[TITLE], "properties": [{"pid": pid, "v": row[name]} for name, pid in PROPERTIES.items()]}
        for row in films.to_dict("records")
    ]
    print(f"`link` gives {len(ids)} ids, of which {len(matches)} are matches.\n")
    print("| Type | Id F1 | Matches | with `link`'s id | Processor time | Median batch | 95th percentile | Slowest |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    os.environ["ALLIGATOR_RECONCILE_KEY"] = key = uuid.uuid4().hex
    with tempfile.TemporaryDirectory() as home, served(arguments.graph, home) as api:
        reconciled(api, f"/reconcile/{key}", queries[:BATCH])  # The first request loads the models.
        for name, more in (("None", {}), ("Film", {"type": FILM, "type_strict": "should"})):
            before = server_seconds()
            best, seconds = reconciled(api, f"/reconcile/{key}", [query | more for query in queries])
            found = {(row, each["id"]) for row, each in enumerate(best) if each and each["score"] >= LEAST_SCORE}
            sure = {(row, each["id"]) for row, each in enumerate(best) if each and each["match"]}
            processor = (server_seconds() - before) / len(seconds)
            times = processor, statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1], max(seconds)
            cells = name, f"{f1(found, ids):.3f}", len(sure), len(sure & ids), *(f"{t * 1000:.0f} ms" for t in times)
            print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
