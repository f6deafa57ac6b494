"""Other kinds of work: each field table at ten times its rows, SQL, workbooks, and a very long entity list."""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.places import GAZETTEER, f1, places_table
from benchmarks.tables import Row, read, write
from benchmarks.timing import ALLIGATOR, link, new_folder, show, timed

COPIES = 10
LONG_LIST = 5_000_000
_SHIFT_DEGREES = 3.0


def _indexed(source: Path, scratch: Path) -> Path:
    timed(ALLIGATOR, "index", source, "--output", index := new_folder(scratch))
    return index


def _field_tables(data: Path, slice_index: Path, scratch: Path) -> None:
    """Among them are lists (credit-lists), identifiers alone (airport-codes) and names in parts (customers)."""
    for path in sorted((data / "field").glob("*/table.csv")):
        (header, *rows), own = read(path), path.with_name("graph.csv.gz")
        table = write(scratch / "copies.csv", header, rows * COPIES)
        index = _indexed(own, scratch) if own.exists() else slice_index
        show(f"{path.parent.name}, {len(rows) * COPIES:,} rows", link(scratch, table, "--graph", index))


def report(data: Path, tools: Path, slice_index: Path, scratch: Path) -> None:
    _field_tables(data, slice_index, scratch)
    table, graph = places_table(tools, scratch), ("--graph", _indexed(data / GAZETTEER, scratch))
    for format in ("csv", "parquet", "xlsx"):
        show(f"the places, written as {format}", link(scratch, table, *graph, "--output-format", format))
    header, *rows = read(table)
    with closing(sqlite3.connect(path := scratch / "places.db")) as db, db:
        db.execute(f"create table places ({', '.join(header)})")
        db.executemany(f"insert into places values ({', '.join('?' * len(header))})", rows)
    address = f"sqlite:///{path}?table="
    show("the places, from SQLite to SQLite", link(scratch, f"{address}places", *graph, output=f"{address}linked"))


def _more_places(places: list[list[str]], count: int) -> Iterator[Row]:
    """Each is named by halves of two real names, or one in twenty by a whole one, and lies in a real place's area."""
    rng = random.Random(0)
    for number in range(count):
        (_, name, _, kind, country, people, *point), other = rng.choice(places), rng.choice(places)[1]
        label = other if number % 20 == 0 else name[: len(name) // 2 + 1] + other[len(other) // 2 :]
        moved = (round(float(each) * 0.96 + rng.uniform(-1, 1) * _SHIFT_DEGREES, 5) for each in point)
        yield f"m{number}", label, "", kind, country, people, *moved


def report_long_list(data: Path, tools: Path, scratch: Path) -> None:
    header, *places = read(data / GAZETTEER)
    rows = (row for part in (places, _more_places(places, LONG_LIST - len(places))) for row in part)
    source, index, output = write(scratch / "long.csv", header, rows), new_folder(scratch), new_folder(scratch)
    show(f"indexing a list of {LONG_LIST:,} places", timed(ALLIGATOR, "index", source, "--output", index))
    timing = link(scratch, table := places_table(tools, scratch), "--graph", index, output=output)
    show(f"the places against it, at F1 {f1(tools, table, output / table.name)}", timing)
