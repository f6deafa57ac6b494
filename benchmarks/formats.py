"""Times each reader, writer and graph source on a small and a large input, beside the linking of the same rows.

    python -m benchmarks.formats TABLE DUMP INDEX [--rows N]

Run it from the repository's root. TABLE is a CSV file, whose rows are repeated up to N; DUMP is a gzipped Wikidata
JSON dump, and INDEX was built from it. It prints the table of docs/speed.md.
"""

import argparse
import csv
import gzip
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pandas as pd

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.building.selection import Selection
from alligator_tasks.output.added import Additions
from alligator_tasks.output.formats.export import MEDIA_TYPES, export
from alligator_tasks.output.table import tables_of
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.sources import from_file

SMALL = 100
Timings = Iterator[tuple[str, float]]
SAVERS: dict[str, tuple[str, Callable[[pd.DataFrame, Path], object]]] = {
    "CSV": ("t.csv", lambda frame, path: frame.to_csv(path, index=False)),
    "CSV, gzipped": ("t.csv.gz", lambda frame, path: frame.to_csv(path, index=False)),
    "CSV, UTF-16, semicolons": (
        "u.csv",
        lambda frame, path: frame.to_csv(path, index=False, sep=";", encoding="utf-16"),
    ),
    "JSON Lines": ("t.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    "Parquet": ("t.parquet", lambda frame, path: frame.to_parquet(path, index=False)),
    "XLSX": ("t.xlsx", lambda frame, path: frame.to_excel(path, index=False)),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read_all(path: Path) -> int:
    return sum(1 for source in from_file(path) for _ in source.read()[1])


def tables(frame: pd.DataFrame, index: Path, folder: Path) -> Timings:
    for name, (file, save) in SAVERS.items():
        save(frame, folder / file)
        yield f"Read {name}", seconds(partial(read_all, folder / file))
    (pipeline,) = get_pipeline_classes(["tables"])
    settings: dict[str, Any] = {"graph": index, "output": "none", "home": folder, "force": True}
    with local_run(pipeline(input=folder / "t.csv", **settings), lambda *_: None) as run:
        yield "**Link, on a local index**", seconds(partial(run_stages, run))
        for format in MEDIA_TYPES:
            yield (
                f"Write {format}",
                seconds(partial(export, next(tables_of(run.store, run.plan)), folder / "out", format)),
            )
        table, graph = next(tables_of(run.store, run.plan)), run.retriever.graph
        wanted: dict[str, Any] = {str(column): ["P31", "P569"] for column in table.stored.table.entity_columns}
        table.additions = Additions(table.name, table.stored.table, wanted, graph)
        yield (
            "Write csv, two added columns for each entity column",
            seconds(partial(export, table, folder / "out", "csv")),
        )


def indexes(dump: Path, entities: int, folder: Path) -> Timings:
    part, listed = folder / "dump.json", folder / "list.csv"
    with gzip.open(dump) as lines:
        chosen = [line.rstrip(b",\n") for line in islice((each for each in lines if b'"id":"Q' in each[:40]), entities)]
    part.write_bytes(b"\n".join(chosen))
    with listed.open("w", newline="") as file:
        items = map(json.loads, chosen)
        rows = ([each["id"], each["labels"].get("en", {}).get("value", ""), "thing"] for each in items)
        csv.writer(file).writerows([["id", "label", "type"], *rows, ["x", "x", "thing"]])
    for name, sources, selection in (
        ("Index a dump, entities for rows", [part], None),
        ("Index a dump, filtered by type", [part], Selection(("Q5", "Q6256", "Q515"))),
        ("Index an entity list", [listed], None),
    ):
        yield name, seconds(partial(build_index, sources, folder / "index", selection=selection))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "dump", "index"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    header, rows = read_table(arguments.table)
    large = pd.DataFrame(islice(cycle(rows), arguments.rows), columns=header)
    found: dict[str, dict[int, float]] = {}
    # The first round loads the libraries and models.
    for size in (SMALL, SMALL, arguments.rows):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for name, spent in (
                *tables(large[:size], arguments.index, folder),
                *indexes(arguments.dump, size, folder),
            ):
                found.setdefault(name, {})[size] = spent
    print(f"| Seconds | {SMALL} rows | {arguments.rows:,} rows |\n|---|--:|--:|")
    for name, spent_by_size in found.items():
        print(f"| {name} | {spent_by_size[SMALL]:.3f} | {spent_by_size[arguments.rows]:.1f} |")


if __name__ == "__main__":
    main()
