"""100,000 rows against a list of 235,000 places: Splink, and we through each of our interfaces."""

import subprocess
import sys
from pathlib import Path

from benchmarks import interfaces
from benchmarks.timing import ALLIGATOR, RUNS, Timing, link, median_of, new_folder, peer_python, show, timed

ROWS = 100_000
GAZETTEER = "field/gazetteer/graph.csv.gz"
SPLINK = "splink==5.0.0"


def places_table(tools: Path, scratch: Path, rows: int = ROWS) -> Path:
    """A tenth of its names are misspelt, and a tenth of its rows are no place. Its answers lie beside it."""
    table = scratch / f"places{rows}.csv"
    subprocess.run([sys.executable, tools / "splink_peer.py", "table", str(rows), table], check=True)
    return table


def f1(tools: Path, table: Path, output: Path) -> str:
    command = [sys.executable, tools / "splink_peer.py", "score", table, output]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def _splink(tools: Path, table: Path, scratch: Path) -> Timing:
    python = peer_python(scratch, SPLINK)
    timing = median_of(lambda: timed(python, tools / "splink_peer.py", "link", table, scratch / "splink.csv"))
    print(f"Splink, training and linking: {timing.seconds:.1f} s, F1 {f1(tools, table, scratch / 'splink.csv')}")
    return timing


def report(data: Path, tools: Path, scratch: Path) -> None:
    table, index, output = places_table(tools, scratch := new_folder(scratch)), scratch / "index", scratch / "output"
    splink = _splink(tools, table, scratch).seconds
    building = median_of(lambda: timed(ALLIGATOR, "index", data / GAZETTEER, "--output", index)).seconds
    command = median_of(lambda: link(scratch, table, "--graph", index, "--overwrite", output=output))
    whole = median_of(lambda: link(scratch, table, "--graph", data / GAZETTEER)).seconds
    ours = command.seconds
    print(f"alligator link: {ours:.1f} s, {ours / splink:.2f}x, F1 {f1(tools, table, output / table.name)}")
    print(f"with building the index: {whole:.1f} s, {whole / splink:.2f}x; alligator index alone {building:.1f} s")
    in_full = link(scratch, table, "--graph", index, "--overwrite", "--no-settle-by-precedent", output=output).seconds
    print(f"with no row settled by precedent: {in_full:.1f} s, F1 {f1(tools, table, output / table.name)}")
    show("with --explain", link(scratch, table, "--graph", index, "--explain"))
    again = (ALLIGATOR, "link", table, "--graph", index, "--home", new_folder(scratch))
    timed(*again)
    show("again with another threshold, listing the changes", timed(*again, "--match-threshold", "0.99"))
    interfaces.report(table, str(index), ours, scratch, RUNS)
