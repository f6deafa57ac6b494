"""Estimates what indexing Wikidata's full dump costs, from real dump lines that are repeated under new ids.

python -m benchmarks.full_dump DATA
"""

import argparse
import bz2
import gzip
import json
import tempfile
from pathlib import Path

from benchmarks.index_scale import cost, megabytes_in
from benchmarks.timing import ALLIGATOR

LINES = "recorded/wikidata-dump/sample_wikidata_items.json.bz2"
COPIES = 100
FULL_DUMP_BYTES = 115 << 30  # Packed with gzip, in May 2023.
_FIRST_ID = 900_000_000


def write_dump(data: Path, path: Path) -> int:
    """Returns the number of entities."""
    with bz2.open(data / LINES, "rt", encoding="utf-8") as file:
        entities = [json.loads(line.rstrip(",\n")) for line in file if line.startswith("{")] * COPIES
    with gzip.open(path, "wt", 6, encoding="utf-8") as dump:
        for number, entity in enumerate(entities, _FIRST_ID):
            print(json.dumps(entity | {"id": f"Q{number}"}, separators=(",", ":")), file=dump)
    return len(entities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        entities = write_dump(parser.parse_args().data, dump := Path(scratch, "dump.json.gz"))
        for languages in ("en", "all"):
            built = cost(index := Path(scratch, languages), ALLIGATOR, "index", dump, "--languages", languages)
            hours = built.processor_seconds * FULL_DUMP_BYTES / dump.stat().st_size / 3600
            size = megabytes_in(index) * 1000 / entities
            print(f"{languages}: {built}; {size:.1f} kB an entity; the full dump in {hours:.1f} processor hours")


if __name__ == "__main__":
    main()
