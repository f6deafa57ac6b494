"""Times `alligator link` on a SQL table with a key column: the first run, and runs after small changes.

    python -m benchmarks.increments INDEX [--database postgresql://USER@HOST/DATABASE] [--rows 100000]

It makes the tables `benchmark_rows`, `benchmark_linked` and `benchmark_linked_annotations`, and drops them again.
Without `--database` they are in a temporary SQLite file.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from benchmarks.tables import Tables

ALLIGATOR = Path(sys.executable).with_name("alligator")
CHANGED = 100
OUTPUT = "benchmark_linked"
ROWS = sa.Table(
    "benchmark_rows",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    *(sa.Column(name, sa.Text) for name in ("name", "linked to", "value")),
)


def timed(command: list[object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def changes(index: Path, count: int) -> dict[str, list[sa.Executable]]:
    """The ids are even, so that rows can be put between them."""
    rows = [row[:3] for row in Tables(index).distinct(count + 2 * CHANGED)]
    first = [(2 * number, *row) for number, row in enumerate(rows)]
    places = random.Random(0).sample(range(count), 2 * CHANGED)
    between = [(2 * place + 1, *row) for place, row in zip(places, rows[-CHANGED:], strict=False)]
    return {
        f"first run, {count:,} rows": [ROWS.insert().values(first[at:count][:1000]) for at in range(0, count, 1000)],
        "no change": [],
        f"{CHANGED} rows appended": [ROWS.insert().values(first[count : count + CHANGED])],
        f"{CHANGED} rows updated": [
            ROWS.update().where(ROWS.c.id.in_([2 * at for at in places[CHANGED:]])).values(value="1")
        ],
        f"{CHANGED} rows put between others": [ROWS.insert().values(between)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--database")
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        url = arguments.database or f"sqlite:///{scratch}/rows.db"
        engine, first = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:")), None
        command = [ALLIGATOR, "link", f"{url}?table={ROWS.name}", "--output", f"{url}?table={OUTPUT}"]
        command += ["--key-column", "id", "--graph", arguments.index, "--home", scratch]
        ROWS.create(engine)
        print("| run | seconds | of the first | CPU seconds | of the first |\n|---|--:|--:|--:|--:|")
        try:
            for name, statements in changes(arguments.index, arguments.rows).items():
                with engine.begin() as connection:
                    for statement in statements:
                        connection.execute(statement)
                times = timed(command)
                first = first or times
                cells = (f"{own:.1f} | {own / whole:.1%}" for own, whole in zip(times, first, strict=True))
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
        finally:
            with engine.begin() as connection:
                for table in (ROWS.name, OUTPUT, f"{OUTPUT}_annotations"):
                    connection.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")


if __name__ == "__main__":
    main()
