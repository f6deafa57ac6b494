import csv
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
ALLIGATOR = str(Path(sys.executable).with_name("alligator"))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_records(path):
    header, *rows = read_rows(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def many_films(path, copies):
    """The example films, over and over, each copy with a column of its own number."""
    header, *rows = read_rows(EXAMPLES / "tables" / "films.csv")
    return write_rows(path, [[*header, "Copy"], *([*row, copy] for copy in range(copies) for row in rows)])
