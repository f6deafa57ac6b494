"""Times a warm `alligator serve` from a client's side, on the SQLite database unless ALLIGATOR_MONGO_URI is set.

    python benchmarks/server.py DATA GRAPH

DATA holds speed/films_1000.csv and speed/people_8302.csv.
"""

import argparse
import csv
import io
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

Rows = Sequence[Sequence[str]]
DATASET = f"benchmark-{uuid.uuid4().hex[:8]}"
PEOPLE = {"NE": {"0": "PERSON", "2": "LOCATION", "3": "LOCATION", "4": "LOCATION"}, "LIT": {"1": "DATETIME"}}
PAGE = 50
OUTCOMES = ("matched", "suggested", "not_found", "decided")


@contextmanager
def served(graph: str, home: str) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "alligator_tasks.cli", "serve", "--port", "0", "--graph", graph, "--home", home]
    environment = os.environ | {"ALLIGATOR_API_TOKEN": (token := uuid.uuid4().hex)}
    with (Path(home) / "log").open("w+") as log, subprocess.Popen(command, env=environment, stdout=log) as process:
        try:
            while not (url := re.search(r"http://[^/]+(?=/)", Path(log.name).read_text())):
                if process.poll() is not None:
                    sys.exit(1)
                time.sleep(0.1)
            headers, limits = {"Authorization": f"Bearer {token}"}, httpx.Limits(keepalive_expiry=1)
            with httpx.Client(base_url=url[0], headers=headers, timeout=600, limits=limits, trust_env=False) as api:
                yield api
        finally:
            process.terminate()
            process.wait()


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


class Table:
    def __init__(self, api: httpx.Client, rows: Rows, classes: dict[str, Any] | None = None) -> None:
        self.api, self.name, self.classes = api, uuid.uuid4().hex, classes
        csv.writer(text := io.StringIO()).writerows(rows)
        self.content = text.getvalue().encode()

    def get(self, part: str = "", **query: Any) -> httpx.Response:
        return self.api.get(f"/datasets/{DATASET}/tables/{self.name}{part}", params=query).raise_for_status()

    def accept(self, **wanted: Any) -> None:
        body = {"action": "accept", "filter": wanted}
        self.api.post(f"/datasets/{DATASET}/tables/{self.name}/decisions/all", json=body).raise_for_status()

    def link(self, pause: float = 0.02, **settings: object) -> list[float]:
        """From the upload to the first page of results. Returns how long each look at the status took."""
        form = {"column_classification": json.dumps(self.classes), "settings": json.dumps(settings)}
        files = {"file": ("table.csv", self.content)}
        self.api.post(f"/dataset/{DATASET}/table/csv?table_name={self.name}", data=form, files=files).raise_for_status()
        waits = []
        while (status := (answer := self.get("/status")).json())["status"] == "processing":
            waits.append(answer.elapsed.total_seconds())
            time.sleep(pause)
        if status["error"] or not any(row["linked_entities"] for row in self.get().json()["data"]["rows"]):
            sys.exit(f"A table was not linked: {status['error']}")
        return waits


def spread(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds) * 1000:,.0f} ms (slowest of {len(seconds)}: {max(seconds) * 1000:,.0f} ms)"


def small_tables(api: httpx.Client, films: Rows) -> Iterator[tuple[str, str]]:
    header, *rows = films
    tens = (Table(api, [header, *rows[start : start + 10]]) for start in range(0, 110, 10))
    next(tens).link()  # The warm-up.
    yield "10 rows, from upload to results, classification included", spread([timed(each.link) for each in tens])

    parts = [[header, *rows[start : start + 40]] for start in range(200, 1000, 40)]
    together, alone = ([Table(api, part) for part in parts] for _ in range(2))
    with ThreadPoolExecutor(len(parts)) as pool:
        seconds = timed(lambda: list(pool.map(lambda table: table.link(0.25), together)))
    for table in alone:
        table.link()
    same = sum(a.get("/download").content == b.get("/download").content for a, b in zip(together, alone, strict=True))
    yield "20 uploads of 40 rows at once", f"{seconds:.1f} s; {same} of 20 downloads equal those linked one by one"


def large_upload(table: Table, size: int) -> Iterator[tuple[str, str]]:
    start = time.perf_counter()
    waits = table.link(0.5)
    yield f"{size:,} rows, from upload to results", f"{time.perf_counter() - start:.1f} s"
    yield "a status request meanwhile", spread(waits)


def large_review(table: Table, people: Rows, size: int) -> Iterator[tuple[str, str]]:
    """For a server that has not seen the table yet, as when another program has linked it."""
    first, last = [], []
    for _ in range(9):
        # Pages from elsewhere push these two out of the server's memory.
        for row in range(size // 10, size * 9 // 10, size // 25):
            table.get(limit=1, cursor=row)
        first.append(timed(table.get, limit=PAGE))
        last.append(timed(table.get, limit=PAGE, cursor=size - PAGE - 1))
    yield f"its first page of {PAGE} rows", spread(first)
    yield "its last page", spread(last)
    yield "filtering it, the first time", f"{timed(table.get, limit=PAGE, outcome='suggested'):.2f} s"
    yield "filtering it by outcome", spread([timed(table.get, limit=PAGE, outcome=each) for each in OUTCOMES])
    yield "finding text in it", spread([timed(table.get, limit=PAGE, text=row[0]) for row in people[1::1000]])
    yield "its queue, the first time", f"{timed(table.get, '/queue'):.1f} s"
    yield "its queue, from then on", spread([timed(table.get, "/queue") for _ in range(9)])
    yield "accepting all its suggestions", f"{timed(table.accept, outcome='suggested'):.1f} s"
    yield "filtering it after that", spread([timed(table.get, limit=PAGE, outcome=each) for each in OUTCOMES])
    yield "its download as CSV", f"{timed(table.get, '/download'):.1f} s"


def measured(graph: str, films: Rows, people: Rows, size: int) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as home:
        with served(graph, home) as api:
            yield from small_tables(api, films)
            table = Table(api, [people[0], *itertools.islice(itertools.cycle(people[1:]), size)], PEOPLE)
            yield from large_upload(table, size)
        with served(graph, home) as table.api:
            yield from large_review(table, people, size)
            table.api.delete(f"/datasets/{DATASET}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("graph")
    parser.add_argument("--rows", type=int, default=100_000, help="of the large table; default: 100000")
    arguments = parser.parse_args()
    films, people = (
        list(csv.reader(io.StringIO((arguments.data / "speed" / name).read_text(encoding="utf-8"))))
        for name in ("films_1000.csv", "people_8302.csv")
    )
    print("| what | time |\n|---|---|")
    for what, result in measured(arguments.graph, films, people, arguments.rows):
        print(f"| {what} | {result} |", flush=True)


if __name__ == "__main__":
    main()
