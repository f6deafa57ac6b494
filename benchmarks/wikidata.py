"""Links through a loopback Wikidata that holds the slice, behind the site's published limits.

    python -m benchmarks.wikidata DATA WORK [speed] [accuracy] [--engine virtuoso]

WORK keeps the slice's index and its copy in the SPARQL engine for the next time. `speed` links 10,000 distinct names
that the graph has exactly, with 0.3 to 1.5 s of latency and Wikimedia's Robot policy. `accuracy` scores the sets that
link to the slice, here and on the local index, with no latency and a rate that is raised to match. In both, the
successor of the query service is not yet open.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyoxigraph

from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.folding import fold
from tests.support.engine_habits import not_yet_open
from tests.support.files import read_records, write_rows
from tests.support.sparql_server import behind, oxigraph, virtuoso
from tests.support.wikibase_rdf import lines
from tests.support.wikidata_server import CONTACT, WikidataServer

NAMES = 10_000
SETS = ["tables/dev/hard", "tables/dev/web"]
SETS += [f"field/{name}" for name in ("regions", "legislators", "artists", "clubs", "operators")]
_UNHINDERED = 60_000  # Requests a minute.
# The command, but with loopback held to the rules of Wikimedia's hosts.
_AS_ON_WIKIMEDIA = (
    "from alligator_tasks.graphs.sources.wikidata import rate_limits; rate_limits.WIKIMEDIA += ('127.0.0.1',);"
    "from alligator_tasks.cli import main; raise SystemExit(main())"
)


def _engine(server: WikidataServer, kind: str, work: Path, exits: ExitStack) -> Any:
    if not (triples := work / "graph.nt").exists():
        with (partial := work / "partial.nt").open("w") as file:
            file.writelines(lines(server.entities()))
        partial.rename(triples)
    is_new = not (work / kind).exists()
    if kind == "virtuoso":
        return behind(exits.enter_context(virtuoso(work / kind, [triples] * is_new, buffers=200_000)))
    if is_new:
        pyoxigraph.Store(work / kind).bulk_load(path=triples)
    return oxigraph(pyoxigraph.Store.read_only(str(work / kind)))


def _run(server: WikidataServer, home: str, arguments: list[Any], start: tuple[str, str]) -> tuple[str, dict[str, Any]]:
    """The command's output, and what it cost."""
    live = {"URL": server.url, "SPARQL_URL": f"{server.next_url},{server.sparql_url}"}
    live |= {"SCHOLARLY_URL": server.scholarly_url, "CONTACT": CONTACT, "REQUESTS_PER_MINUTE": str(server.limit)}
    variables = {f"ALLIGATOR_WIKIDATA_{name}": value for name, value in live.items()} | {"ALLIGATOR_HOME": home}
    server.reset()
    server.service_faults["next"] = lambda _: not_yet_open()
    began = time.monotonic()
    printed = subprocess.check_output([sys.executable, *start, *arguments], env=os.environ | variables, text=True)
    asked = Counter(each["action"] for each in server.requests) + Counter(queries=len(server.queries))
    return printed, {
        "seconds": round(time.monotonic() - began),
        "searches": asked["query"] + asked["wbsearchentities"],
        "requests": asked,
        "breaches": Counter(server.breaches),
    }


def _names(graph: LocalIndex, count: int) -> list[Entity]:
    """Of entities of any kind that can be an answer, which lists and disambiguation pages cannot."""
    never, descriptions = set(graph.profile.never_answers), graph.profile.never_descriptions
    answers = (
        e for e in graph.sample(2 * count) if never.isdisjoint(e.types) and not e.description.startswith(descriptions)
    )
    labels = {fold(each.label): each for each in answers if any(map(str.isalpha, each.label))}
    return random.Random(0).sample(list(labels.values()), count)


def speed(server: WikidataServer, count: int) -> Iterator[dict[str, Any]]:
    server.limit, server.robot_policy, server.latency = 200, 5.0, lambda: random.uniform(0.3, 1.5)
    chosen = _names(server.graph, count)
    with tempfile.TemporaryDirectory() as home:
        table = write_rows(Path(home) / "names.csv", [["Name"], *([each.label] for each in chosen)])
        for name, hint in ((f"{count:,} names", []), ("again, with a hint", ["--match-threshold", "0.9"])):
            command = ["link", table, "--graph", "wikidata", "--output", f"{home}/out", *hint]
            printed, cost = _run(server, home, command, ("-c", _AS_ON_WIKIMEDIA))
            rows = zip(read_records(Path(home) / "out/names.csv"), chosen, strict=True)
            print(printed, file=sys.stderr)
            yield {"work": name, "right": sum(row["Name_id"] == each.id for row, each in rows)} | cost


def accuracy(server: WikidataServer, data: Path, sets: list[str], index: Path) -> Iterator[dict[str, Any]]:
    server.limit, server.robot_policy, server.latency = _UNHINDERED, 0.0, lambda: 0.0
    for name in sets:
        found = {}
        for route, graph in (("index", index), ("wikidata", "wikidata")):
            with tempfile.TemporaryDirectory() as home:
                command = ["evaluate", data / name, "--graph", graph]
                printed, cost = _run(server, home, command, ("-m", "alligator_tasks.cli"))
            scores = json.loads(printed.splitlines()[-1])
            found[route] = {"f1": scores.get("cea", scores.get("id"))["f1"], "precision": scores["match"]["precision"]}
        yield {"set": name, **found, "gap": round(found["index"]["f1"] - found["wikidata"]["f1"], 3)} | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy"])
    parser.add_argument("--engine", choices=["oxigraph", "virtuoso"], default="oxigraph")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--names", type=int, default=NAMES)
    arguments = parser.parse_args()
    if not (index := arguments.work / "index").exists():
        build_index([arguments.data / "wikidata-slice.json.gz"], index)
    with ExitStack() as exits:
        server = exits.enter_context(closing(WikidataServer(index, engine=NotImplemented)))
        server.engine = _engine(server, arguments.engine, arguments.work, exits)
        parts = {
            "speed": speed(server, arguments.names),
            "accuracy": accuracy(server, arguments.data, arguments.sets, index),
        }
        for part in arguments.parts:
            for line in parts[part]:
                print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
