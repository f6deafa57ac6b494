"""Builds generated dumps of growing size, and links the 1,000 films against each.

    python -m benchmarks.index_scale DATA [--entities 1000000 10000000] [--crowded N] [--scratch FOLDER]

DATA holds wikidata-slice.json.gz and speed/. Ten million entities need about 12 GB in the scratch folder. Memory is
the peak of all of a command's processes together, as Linux counts it, without the index's pages in the system's cache.
Linking is timed three times, on a new database each time.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.big_dump import BigDump
from benchmarks.speed import FILMS
from benchmarks.timing import ALLIGATOR

_SAMPLED_EVERY = 0.25  # Seconds.


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    disk_megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.processor_seconds:.1f} processor s, {self.megabytes:.0f} MB of memory"


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _memory(process: psutil.Process) -> float:
    """Pages that several processes share count once. Those of mapped files are the system's cache, and not at all."""
    totals = (
        Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in (process, *process.children(recursive=True))
    )
    return sum(int(size) for each in totals for size in re.findall(r"Pss_Anon: +(\d+)", each)) * 1024 / 1e6


def cost(output: Path, *command: object) -> Cost:
    start, before, memory, disk = time.monotonic(), os.times(), 0.0, 0.0
    with psutil.Popen([*map(str, command), "--output", output], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                memory, disk = max(memory, _memory(process)), max(disk, megabytes_in(output))
            with suppress(psutil.TimeoutExpired):
                if process.wait(_SAMPLED_EVERY):
                    sys.exit(f"{command[1]} failed")
    if process.returncode:
        sys.exit(f"{command[1]} failed")
    used = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.monotonic() - start, used, memory, disk)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _link(films: Path, index: Path, scratch: Path) -> tuple[Cost, dict[tuple[int, str], str]]:
    """With the id of each matched cell."""
    costs = []
    for _ in range(3):
        home = scratch / uuid.uuid4().hex
        options = ("--graph", index, "--home", home, "--target-columns", json.dumps(FILMS))
        costs.append(cost(home / "output", ALLIGATOR, "link", films, *options))
    matched = {
        (number, name): row[name.removesuffix("_match") + "_id"]
        for number, row in enumerate(_rows(home / "output" / films.name))
        for name, value in row.items()
        if name.endswith("_match") and value.lower() == "true"
    }
    return Cost(*map(statistics.median, zip(*costs, strict=True))), matched


def measure(data: Path, sizes: Sequence[int], crowded: int | None, scratch: Path) -> None:
    films = data / "speed/films_1000.csv"
    names = sorted({list(row.values())[int(column)] for row in _rows(films) for column in FILMS["NE"]})
    names = names[:: len(names) // crowded][:crowded] if crowded else names
    dumps, first = BigDump(data / "wikidata-slice.json.gz", names), None
    for size in sizes:
        dump, index = scratch / f"dump-{size}.json.gz", scratch / f"index-{size}"
        dumps.write(dump, size)
        built = cost(index, ALLIGATOR, "index", dump)
        linked, matched = _link(films, index, scratch)
        first = first or (built, linked, matched)
        same = sum(first[2].get(cell) == entity for cell, entity in matched.items())
        print(
            f"{size:,} entities, {dump.stat().st_size / 1e6:.0f} MB packed; "
            f"the commonest name has {max(dumps.namesakes.values(), default=0):,} generated namesakes",
            f"  build: {built} ({built.processor_seconds / first[0].processor_seconds:.1f}x the processor time); "
            f"index {megabytes_in(index):.0f} MB, peak on disk {built.disk_megabytes:.0f} MB",
            f"  link: {linked} ({linked.processor_seconds / first[1].processor_seconds:.2f}x the processor time); "
            f"{len(matched):,} cells matched, {same:,} of them as on the first index, "
            f"and {sum(each not in dumps.real_ids for each in matched.values()):,} to a generated namesake",
            sep="\n",
            flush=True,
        )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--entities", nargs="+", type=int, default=[1_000_000, 10_000_000])
    parser.add_argument("--crowded", type=int, help="how many of the table's names get namesakes; default: all")
    parser.add_argument("--scratch", type=Path, help="an empty folder that keeps the files; default: a temporary one")
    arguments = parser.parse_args(argv)
    with nullcontext(arguments.scratch) if arguments.scratch else tempfile.TemporaryDirectory() as scratch:
        Path(scratch).mkdir(parents=True, exist_ok=True)
        measure(arguments.data, arguments.entities, arguments.crowded, Path(scratch))


if __name__ == "__main__":
    main()
