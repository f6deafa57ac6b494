"""Today's code beside release 0.1.0, which is taken from the repository's history and run on today's libraries."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.tables import MADE, MADE_HEADER, Tables, write
from benchmarks.timing import ROOT, Timing, install, link, median_of, new_folder, timed

COMMIT = "228041d"
ROWS = 1_000_000


class Release:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._packages, source = scratch, new_folder(scratch), new_folder(scratch)
        archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        install("--python", sys.executable, "--no-deps", "--target", self._packages, source)

    def __call__(self, *arguments: object, output: Path | None = None) -> Timing:
        home = new_folder(self._scratch)
        command = [sys.executable, self._packages / "bin/alligator", *arguments, "--output", output or home / "output"]
        return timed(*command, PYTHONPATH=str(self._packages), ALLIGATOR_HOME=str(home))


def _compare(what: str, ours: Timing, theirs: Timing) -> None:
    print(
        f"{what}: {ours.seconds:.1f} s and {ours.megabytes:.0f} MB, against {theirs.seconds:.1f} s and "
        f"{theirs.megabytes:.0f} MB in 0.1.0; {ours.seconds / theirs.seconds:.2f} of its time",
        flush=True,
    )


def report(data: Path, index: Path, scratch: Path) -> None:
    release = Release(scratch)
    _compare(
        "the examples", median_of(lambda: link(scratch, "--examples")), median_of(lambda: release("link", "--examples"))
    )
    release("index", data / "wikidata-slice.json.gz", output=(old_index := scratch / "old-index"))
    table = write(scratch / "million.csv", MADE_HEADER, Tables(index).distinct(ROWS))
    arguments = (table, "--target-columns", json.dumps(MADE), "--graph")
    _compare(f"{ROWS:,} distinct rows", link(scratch, *arguments, index), release("link", *arguments, old_index))
