"""Times one table through `link()`, the REST API and Airflow, beside the command."""

import json
import statistics
import sys
import time
from pathlib import Path

from benchmarks import scheduler, server
from benchmarks.tables import read
from benchmarks.timing import median_of, new_folder, timed

FROM_PYTHON = """
import json, sys, pandas
from alligator_tasks import link
table = pandas.read_csv(sys.argv[1], dtype=str)
result = link(table, graph=sys.argv[2], home=sys.argv[3], **json.loads(sys.argv[4]))
assert result.table.iloc[:, table.shape[1]].notna().any()
"""


def _by_rest(table: Path, graph: str, scratch: Path, runs: int, settings: dict[str, object]) -> float:
    """From the upload to the first page of results, on a server that is running."""
    rows = read(table)

    def upload(table: server.Table) -> float:
        start = time.monotonic()
        table.link(0.1, **settings)
        return time.monotonic() - start

    with server.served(graph, str(new_folder(scratch))) as api:
        return statistics.median(upload(server.Table(api, rows)) for _ in range(runs))


def report(table: Path, graph: str, command: float, scratch: Path, runs: int = 1, **settings: object) -> None:
    """`command` is the time that `alligator link` takes."""
    script = (sys.executable, "-c", FROM_PYTHON, table, graph)
    from_python = median_of(lambda: timed(*script, new_folder(scratch), json.dumps(settings)), runs)
    times = {
        "a script that calls link()": from_python.seconds,
        "the REST API": _by_rest(table, graph, scratch, runs, settings),
        "Airflow": scheduler.in_airflow(table, graph, runs, new_folder(scratch), **settings),
    }
    for name, seconds in times.items():
        print(f"{name}: {seconds:.1f} s, {seconds / command:.2f} times the command's", flush=True)
