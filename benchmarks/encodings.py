"""Saves tables in Windows code pages, reads them back, and counts those that are garbled or refused.

    python -m benchmarks.encodings [TABLE ...] [--places LIST] [--draws N] [--seed N]

Run it from the repository's root. With no arguments, the tables are the names of countries, cities, languages and
currencies in 29 languages, from Babel's copy of the Unicode CLDR. Each TABLE is saved as Western Windows does. LIST
has the columns label and country, with names in Latin letters, and gives a table of each country's places. It prints
the figures of docs/tables.md.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from babel import Locale

from alligator_tasks.errors import InputError
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.write import csv_bytes

SIZES = (3, 5, 10, 20, 50, 200, 1000)
LONG = 20
LOCALES = {
    "cp1250": "pl_PL cs_CZ sk_SK hu_HU hr_HR sl_SI",
    "cp1251": "ru_RU uk_UA bg_BG",
    "cp1252": "es_ES fr_FR de_DE pt_BR it_IT nb_NO da_DK sv_SE fi_FI is_IS",
    "cp1253": "el_GR",
    "cp1254": "tr_TR",
    "cp1255": "he_IL",
    "cp1256": "ar_EG",
    "cp1257": "lt_LT lv_LV",
    "cp874": "th_TH",
    "cp932": "ja_JP",
    "cp949": "ko_KR",
    "gbk": "zh_CN",
}
LATIN = ("cp1250", "cp1252", "cp1254", "cp1257")
PAGES = [(Locale.parse(name), page) for page, names in LOCALES.items() for name in names.split()]


class Table(NamedTuple):
    name: str
    page: str
    header: list[str]
    rows: list[list[str]]


def cldr_tables() -> Iterator[Table]:
    for locale, page in PAGES:
        cities = {zone: names["city"] for zone, names in locale.time_zones.items() if "city" in names}
        parts = (locale.territories, cities, locale.languages, locale.currencies)
        yield Table(str(locale), page, ["Name", "Code"], [[part[code], code] for part in parts for code in part])


def given_table(path: Path) -> Table:
    header, rows = read_table(path)
    return Table(str(path), "cp1252", header, list(rows))


def place_tables(path: Path) -> Iterator[Table]:
    header, rows = read_table(path)
    label, country = header.index("label"), header.index("country")
    places = defaultdict(list)
    for row in rows:
        places[row[country]].append([row[label], row[country]])
    for locale, page in (each for each in PAGES if each[1] in LATIN):
        name = Locale("en").territories[locale.territory]
        yield Table(name, page, ["Place", "Country"], places[name])


def fits(row: list[str], page: str) -> bool:
    return (text := "".join(row)).encode(page, errors="replace").decode(page) == text


def draws(table: Table, count: int, seed: int) -> Iterator[list[list[str]]]:
    """Of each size. Those in plain ASCII prove nothing, and are left out."""
    chance, rows = random.Random(f"{seed} {table.name}"), [row for row in table.rows if fits(row, table.page)]
    for size in (size for size in SIZES for _ in range(count) if size <= len(rows)):
        drawn = chance.sample(rows, size)
        if not all(cell.isascii() for row in drawn for cell in row):
            yield drawn


def outcome(path: Path, table: Table, rows: list[list[str]]) -> str:
    path.write_bytes(csv_bytes([table.header, *rows]).decode().encode(table.page))
    try:
        return "right" if list(read_table(path)[1]) == rows else "garbled"
    except InputError:
        return "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="*")
    parser.add_argument("--places", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    tables = [*cldr_tables(), *map(given_table, arguments.tables)]
    tables += place_tables(arguments.places) if arguments.places else ()
    counts: dict[int, Counter[str]] = {size: Counter() for size in SIZES}
    with tempfile.TemporaryDirectory() as scratch:
        for table in tables:
            for rows in draws(table, arguments.draws, arguments.seed):
                counts[len(rows)][outcome(Path(scratch) / "table.csv", table, rows)] += 1
    print("| rows | tables | garbled | refused |\n|--:|--:|--:|--:|")
    longer = sum((found for size, found in counts.items() if size >= LONG), Counter())
    for size, found in (*counts.items(), (f"{LONG} or more", longer), ("all", sum(counts.values(), Counter()))):
        print(f"| {size} | {found.total():,} | {found['garbled']} | {found['refused'] / max(found.total(), 1):.1%} |")


if __name__ == "__main__":
    main()
