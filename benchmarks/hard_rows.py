"""Rows that the networks must see, and new ids: beside string_grouper and Splink, and on long cells."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

from benchmarks import interfaces
from benchmarks.places import ROWS, SPLINK, f1
from benchmarks.tables import Row, read, write
from benchmarks.timing import ALLIGATOR, link, median_of, new_folder, peer_python, show, timed

STRING_GROUPER = "string_grouper"
INSTITUTIONS, MERCHANTS = "frontier/affiliations/graph.csv.gz", "near-misses/card-statement/graph.csv"
ANCESTORS = "clusters/ancestors/table.csv"
_UNITS = ("Department of", "Faculty of", "School of", "Division of", "Dept. of", "Laboratory of")
_SUBJECTS = ("Physics", "Surgery", "Economics", "Plant Biology", "Civil Engineering", "Public Health", "History")
_PAYMENTS = ("{name} {number}", "{name} STORE {number} {town}", "CARD PAYMENT TO {name} {town} {number}")
_TOWNS = ("LEEDS", "YORK", "BRISTOL", "DERBY", "LUTON", "EXETER", "HULL", "STOKE", "BATH", "DUNDEE")


def affiliations(data: Path, count: int) -> Iterator[Row]:
    """Each has a department, an institution and an address with a postcode, and so hardly any two are equal."""
    rng, (_, *institutions) = random.Random(0), read(data / INSTITUTIONS)
    for _, name, _, _, city, country in rng.choices(institutions, k=count):
        unit = f"{rng.choice(_UNITS)} {rng.choice(_SUBJECTS)}"
        yield (f"{unit}, {name}, {city} {rng.randrange(10_000, 100_000)}, {country}",)


def payments(data: Path, count: int) -> Iterator[Row]:
    rng, (_, *merchants) = random.Random(0), read(data / MERCHANTS)
    for _, name, _ in rng.choices(merchants, k=count):
        text = rng.choice(_PAYMENTS).format(name=name.upper(), number=rng.randrange(10_000), town=rng.choice(_TOWNS))
        yield f"2026-03-{rng.randrange(1, 29):02}", text, f"{rng.uniform(1, 200):.2f}"


def ancestors(data: Path, copies: int) -> Iterator[Row]:
    """Each copy has its letters swapped in a way of its own, and so other people with the same mistakes."""
    rng, (_, *rows) = random.Random(0), read(data / ANCESTORS)
    for _ in range(copies):
        swapped = str.maketrans(ascii_lowercase, "".join(rng.sample(ascii_lowercase, len(ascii_lowercase))))
        yield from ([cell.translate(swapped) for cell in row] for row in rows)


def report_names(tools: Path, scratch: Path) -> None:
    folder, script, python = new_folder(scratch), tools / "names_peer.py", peer_python(scratch, STRING_GROUPER)
    subprocess.run([sys.executable, script, "table", str(ROWS), folder], check=True)
    table, output = folder / "table.csv", new_folder(scratch)
    theirs = median_of(lambda: timed(python, script, "link", folder))
    show(f"string_grouper, at F1 {f1(tools, table, folder / 'peer.csv')}", theirs)
    ours = median_of(lambda: link(scratch, table, "--graph", folder / "list.csv", "--overwrite", output=output))
    show(f"alligator link, {ours.seconds / theirs.seconds:.2f}x, at F1 {f1(tools, table, output / table.name)}", ours)


def report_groups(data: Path, tools: Path, scratch: Path) -> None:
    """Splink's time is the script's own count, which leaves out the interpreter's start and any output file."""
    command = [peer_python(scratch, SPLINK), tools / "clusters.py", "splink", data / "clusters"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    theirs = json.loads(printed.splitlines()[-1])["ancestors"]["seconds"]
    ours = median_of(lambda: link(scratch, data / ANCESTORS, "--new-ids"))
    show(f"grouping the ancestors, {ours.seconds / theirs:.2f} of Splink's {theirs:.1f} s", ours)


def report_texts(data: Path, scratch: Path) -> None:
    for name, header, rows, graph in (
        ("affiliations", ["affiliation"], affiliations(data, ROWS), INSTITUTIONS),
        ("payments", ["Date", "Description", "Amount"], payments(data, ROWS), MERCHANTS),
    ):
        table = write(scratch / f"{name}.csv", header, rows)
        timed(ALLIGATOR, "index", data / graph, "--output", index := new_folder(scratch))
        show(f"{ROWS:,} {name}", command := link(scratch, table, "--graph", index))
        interfaces.report(table, str(index), command.seconds, scratch)


def report_new_ids(data: Path, scratch: Path) -> None:
    header, *rows = read(data / ANCESTORS)
    for copies in (2, 20):
        table = write(scratch / "ancestors.csv", header, ancestors(data, copies))
        show(f"new ids for {len(rows) * copies:,} rows", command := link(scratch, table, "--new-ids"))
    interfaces.report(table, "none", command.seconds, scratch, new_ids=True)
