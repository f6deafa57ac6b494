"""Times us beside Splink, string_grouper and upstream Alligator, as whole processes, and alone on awkward tables.

    make benchmark DATA=folder [PARTS="peer small ..."]

DATA holds wikidata-slice.json.gz, speed/, field/ and tables/dev. TOOLS, by default DATA/../tools, holds the LamAPI
stand-in, splink_peer.py, and peer.sh, which installs and runs upstream. We and upstream use one warmed stand-in and
the MongoDB at TEST_MONGO_URI, start with empty caches, and get the same `target_columns`.
Short runs are medians of three.
"""

import argparse
import compileall
import csv
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pymongo

from alligator_tasks.tables import semtab
from benchmarks import hard_rows, kinds, places
from benchmarks.standin import requests_so_far, standin
from benchmarks.tables import MADE, MADE_HEADER, Tables, write
from benchmarks.timing import ALLIGATOR, ROOT, RUNS, Timing, link, median_of, new_folder, show, timed

PARTS = (
    "index",
    "splink",
    "names",
    "groups",
    "texts",
    "new-ids",
    "peer",
    "small",
    "many",
    "shapes",
    "scale",
    "million",
    "kinds",
    "long-list",
)
FILMS = {
    "NE": {"0": "OTHER", "7": "PERSON", "8": "PERSON"},
    "LIT": {"1": "DATETIME", "2": "NUMBER", "3": "STRING", "4": "NUMBER", "10": "NUMBER"},
    "IGNORED": ["5", "6", "9"],
}
PEOPLE = {"NE": {"0": "PERSON", "2": "LOCATION", "3": "LOCATION", "4": "LOCATION"}, "LIT": {"1": "DATETIME"}}
PARSE = """
import gzip, sys, orjson
for line in gzip.open(sys.argv[1]):
    if line.startswith(b"{"):
        orjson.loads(line.rstrip(b",\\n"))
"""


class Benchmark:
    def __init__(self, data: Path, tools: Path, scratch: Path) -> None:
        self.data, self.tools, self.scratch = data, tools, scratch
        self.graph, self.mongo = scratch / "index", os.environ["TEST_MONGO_URI"]
        self.films, self.people = data / "speed/films_1000.csv", data / "speed/people_8302.csv"

    def _link(self, table: Path, columns: Any, url: str | None, *options: str) -> Timing:
        """Through LamAPI and MongoDB or, with no URL, on the index and a new SQLite database."""
        home = self.scratch / uuid.uuid4().hex
        command = [ALLIGATOR, "link", table, "--output", home / "output", "--home", home, *options]
        command += ["--graph", url or self.graph, *(["--target-columns", json.dumps(columns)] if columns else [])]
        if not url:
            return timed(*command)
        variables = {"ALLIGATOR_MONGO_URI": self.mongo, "ALLIGATOR_LAMAPI_TOKEN": "standin"}
        return self._served(url, home.name, *command, "--db-name", home.name, **variables)

    def _served(self, url: str, database: str, *command: object, **variables: str) -> Timing:
        before, timing = requests_so_far(url), timed(*command, **variables)
        with pymongo.MongoClient(self.mongo) as client:
            stored = client[database].command("dbStats")["dataSize"] / 1e6
            client.drop_database(database)
        return timing._replace(requests=requests_so_far(url) - before, stored=stored)

    def ours(self, table: Path, columns: Any, url: str | None = None, *options: str, runs: int = RUNS) -> Timing:
        return median_of(lambda: self._link(table, columns, url, *options), runs)

    def upstream(self, table: Path, columns: Any, url: str) -> Timing:
        arguments = (self.mongo, url, table, self.scratch / "upstream.csv", json.dumps(columns))
        return self._served(url, "alligator_db", self.tools / "peer.sh", *arguments)

    def warm(self, table: Path, columns: Any, url: str) -> None:
        """The stand-in remembers its replies, so it is asked what each linker will ask."""
        self.ours(table, columns, url, runs=1)
        with table.open(encoding="utf-8", newline="") as file:
            names = {row[int(column)] for row in csv.reader(file) for column in columns["NE"]}

        def ask(name: str) -> None:
            query = urlencode({"name": name, "limit": 16, "kind": "entity", "token": "standin"})
            urllib.request.urlopen(f"{url}/lookup/entity-retrieval?{query}").close()

        with ThreadPoolExecutor(32) as pool:
            list(pool.map(ask, names))

    def index(self) -> None:
        dump = self.data / "wikidata-slice.json.gz"
        floor, built = timed(sys.executable, "-c", PARSE, dump), timed(ALLIGATOR, "index", dump, "--output", self.graph)
        print(
            f"index: {built.seconds:.1f} s, {built.megabytes:.0f} MB; decompressing and parsing alone "
            f"{floor.seconds:.1f} s; {built.seconds / floor.seconds:.1f} times that"
        )

    def peer(self) -> None:
        for table, columns, latency in ((self.films, FILMS, 0), (self.people, PEOPLE, 0), (self.films, FILMS, 50)):
            with standin(self.tools, latency) as url:
                self.warm(table, columns, url)
                ours, theirs = self.ours(table, columns, url), self.upstream(table, columns, url)
            print(
                f"{table.name}, {latency} ms: {ours.seconds:.1f} s against {theirs.seconds:.1f} s, "
                f"{theirs.seconds / ours.seconds:.1f}x; requests {ours.requests} against {theirs.requests}; "
                f"stored {ours.stored:.1f} MB against {theirs.stored:.1f} MB"
            )
            if not latency:
                print(f"{table.name}, local index and SQLite database: {self.ours(table, columns).seconds:.1f} s")

    def small(self) -> None:
        with self.films.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        table = write(self.scratch / "three.csv", header, rows[:3])
        with standin(self.tools) as url:
            self.warm(table, FILMS, url)
            remote, theirs = self.ours(table, FILMS, url).seconds, self.upstream(table, FILMS, url).seconds
        local, unhinted = self.ours(table, FILMS).seconds, self.ours(table, None).seconds
        print(
            f"3 rows: {local:.2f} s, {remote:.2f} s through LamAPI, against {theirs:.1f} s, "
            f"{theirs / local:.1f}x; {unhinted:.2f} s with no target_columns"
        )

    def many(self) -> None:
        """The one table has the same names, in one column, each beside one other cell of its row."""
        folder = self.data / "tables/dev/hard"
        targets, cells, names = semtab.read_targets(folder), 0, []
        for path in sorted((folder / "tables").iterdir()):
            with path.open(encoding="utf-8", newline="") as file:
                rows = list(csv.reader(file))[1:]
            cells += sum(map(len, rows))
            names += [[row[n], row[n - 1]] for row in rows for n in semtab.entity_columns(targets, path.stem)]
        table = write(self.scratch / "one.csv", ["name", "context"], (names * 2)[: cells // 2])
        many = self.ours(folder, None, None, "--pipeline", "semtab").seconds
        one = self.ours(table, {"NE": {"0": "OTHER"}, "rest": "LIT"}).seconds
        print(
            f"300 tables of {cells} cells: {many:.1f} s; one table of as many: {one:.1f} s; {many / one:.1f} times that"
        )

    def shapes(self) -> None:
        tables, path = Tables(self.graph), self.scratch / "shape.csv"
        wide = {"NE": dict.fromkeys(range(0, 200, 2), "OTHER"), "LIT": dict.fromkeys(range(1, 200, 2), "NUMBER")}
        for name, header, rows, columns in (
            ("200 rows of 200 columns", range(200), tables.wide(200, 200), wide),
            ("10,000 rows of one value", MADE_HEADER, tables.repeated(10_000), MADE),
            ("10,000 rows of the entities with most statements", MADE_HEADER, tables.heavy(10_000), MADE),
            ("10,000 rows of the commonest names", MADE_HEADER, tables.namesakes(10_000), MADE),
        ):
            timing = self.ours(write(path, header, rows), columns, runs=1)
            print(f"{name}: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB")

    def scale(self) -> None:
        tables, path = Tables(self.graph), self.scratch / "large.csv"
        options = ("--graph", self.graph, "--target-columns", json.dumps(MADE))
        settled, in_full = (new_folder(self.scratch) / path.name for _ in range(2))
        for count in (10_000, 100_000):
            write(path, MADE_HEADER, tables.distinct(count))
            timing = link(self.scratch, path, *options, "--overwrite", output=settled.parent)
            print(f"{count:,} distinct rows: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB")
        timing = link(self.scratch, path, *options, "--no-settle-by-precedent", output=in_full.parent)
        print(f"with no row settled by precedent: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB")
        for name, result in (("settled", settled), ("in full", in_full)):
            matches, wrong = tables.matches_and_wrong(result)
            print(f"{name}: {matches:,} matches in the first column, {wrong} of them wrong")

    def splink(self) -> None:
        places.report(self.data, self.tools, self.scratch)

    def names(self) -> None:
        hard_rows.report_names(self.tools, self.scratch)

    def groups(self) -> None:
        hard_rows.report_groups(self.data, self.tools, self.scratch)

    def texts(self) -> None:
        hard_rows.report_texts(self.data, self.scratch)

    def new_ids(self) -> None:
        hard_rows.report_new_ids(self.data, self.scratch)

    def million(self) -> None:
        table = write(self.scratch / "million.csv", MADE_HEADER, Tables(self.graph).distinct(1_000_000))
        show("1,000,000 distinct rows", self.ours(table, MADE, runs=1))

    def kinds(self) -> None:
        kinds.report(self.data, self.tools, self.graph, self.scratch)

    def long_list(self) -> None:
        kinds.report_long_list(self.data, self.tools, self.scratch)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all. The index is always built")
    arguments = parser.parse_args(argv)
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    tools = Path(os.environ.get("TOOLS") or arguments.data / "../tools")
    parts = [part for part in PARTS if part == "index" or part in (arguments.parts or PARTS)]
    compileall.compile_dir(ROOT / "alligator_tasks", quiet=1)  # As an install does, but the code may be newer.
    if {"peer", "small"} & set(parts):
        subprocess.run([tools / "peer.sh"], check=True)  # Installs it, outside any timing.
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.data, tools, Path(scratch))
        for part in parts:
            getattr(benchmark, part.replace("-", "_"))()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
