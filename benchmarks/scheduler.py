"""How much longer a table takes under a real Airflow scheduler than with `alligator link`.

    python benchmarks/scheduler.py TABLE GRAPH [--repeats N]

Both use the default settings and the SQLite database, and link afresh each time. The local time is the whole
command's. Airflow is already running, and its time lasts from the trigger to the run's end, by its own record.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.airflow.client import DagRun, alligator_airflow
from tests.airflow.environment import clean_environment
from tests.support.files import ALLIGATOR

TARGET_SECONDS = 20
_POLL_SECONDS = 5.0  # Each request takes time from the run.


def print_tasks(run: DagRun) -> None:
    queued = datetime.fromisoformat(run.airflow.get(run.path)["queued_at"])
    print(f"{'task of the last run':28}{'starts':>8}{'lasts':>8}")
    for task in sorted(run.tasks(), key=lambda each: each["start_date"]):
        start = (datetime.fromisoformat(task["start_date"]) - queued).total_seconds()
        print(f"{task['task_id'].rpartition('.')[2]:28}{start:8.1f}{task['duration']:8.1f}")


def _environment(graph: str, folder: Path) -> dict[str, str]:
    """With no cache, so that a remote graph is asked as much each time."""
    token = os.environ.get("ALLIGATOR_LAMAPI_TOKEN", "")
    return clean_environment(
        ALLIGATOR_HOME=folder, ALLIGATOR_GRAPH=graph, ALLIGATOR_LAMAPI_TOKEN=token, ALLIGATOR_CACHE_TTL=0
    )


def in_airflow(table: Path, graph: str, repeats: int, folder: Path, **settings: object) -> float:
    """The median time. The result is left in `folder/scheduled`."""
    times = []
    with alligator_airflow(_environment(graph, folder), folder) as (airflow, _):
        for _ in range(repeats):
            run = airflow.trigger("link_tables", input=table, output=folder / "scheduled", force=True, **settings)
            run.wait(_POLL_SECONDS)
            ended = airflow.get(run.succeeds().path)
            start, end = (datetime.fromisoformat(ended[name]) for name in ("queued_at", "end_date"))
            times.append((end - start).total_seconds())
        print_tasks(run)
    return statistics.median(times)


def measure(table: Path, graph: str, repeats: int, folder: Path) -> float:
    """Prints the times, and returns the difference of their medians."""
    command, times = [ALLIGATOR, "link", str(table), "--output", str(folder / "local"), "--force"], []
    for _ in range(repeats):  # Before Airflow starts, whose idling would slow it.
        start = time.monotonic()
        subprocess.run(command, env=_environment(graph, folder), check=True, stdout=subprocess.DEVNULL)
        times.append(time.monotonic() - start)
    local, scheduled = statistics.median(times), in_airflow(table, graph, repeats, folder)
    for path in (folder / "local").iterdir():
        if path.read_bytes() != (folder / "scheduled" / path.name).read_bytes():
            sys.exit(f"The two runs differ in {path.name}")
    print(f"The command takes {local:.1f} s, and Airflow {scheduled:.1f} s")
    return scheduled - local


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("graph", help="an index folder or a LamAPI URL")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    graph = arguments.graph if "://" in arguments.graph else str(Path(arguments.graph).resolve())
    with tempfile.TemporaryDirectory() as folder:
        extra = measure(arguments.table.resolve(), graph, max(arguments.repeats, 1), Path(folder))
    print(f"Airflow takes {extra:.1f} s more; the target is at most {TARGET_SECONDS} s")
    return int(extra > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
