"""Builds an index from the slice's statements as N-Triples in random order, in a vocabulary of their own.

    python -m benchmarks.index_rdf DATA [--copies 1 3] [--scratch FOLDER]

Each further copy of the slice has IRIs of its own, which shows how time and memory grow.
"""

import argparse
import gzip
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import orjson

from alligator_tasks.graphs.building.rdf.vocabulary import XSD, iris
from benchmarks.index_scale import cost
from benchmarks.timing import ALLIGATOR

_COPY = "\0"  # Stands for the number of the copy.
_TERMS = dict(zip(("labels", "aliases", "descriptions"), iris("rdfs:label skos:altLabel rdfs:comment"), strict=True))
_STANDARD = dict(zip(("P31", "P279"), iris("rdf:type rdfs:subClassOf"), strict=True))


def _iri(entity_id: str) -> str:
    return _STANDARD.get(entity_id) or f"urn:thing{_COPY * (entity_id[0] == 'Q')}:{entity_id}"


def _object(value: str | dict) -> str:
    if isinstance(value, str):
        return orjson.dumps(value).decode()
    if "id" in value:
        return f"<{_iri(value['id'])}>"
    if "amount" in value:
        return f'"{value["amount"].lstrip("+")}"^^<{XSD}decimal>'
    if "time" in value:
        return f'"{value["time"].lstrip("+").partition("T")[0].replace("-00", "")}"^^<{XSD}date>'
    return _object(value.get("text", ""))


def _lines(entity: dict) -> Iterator[str]:
    subject = _iri(entity["id"])
    for field, predicate in _TERMS.items():
        terms = (entity.get(field) or {}).get("en", [])
        for term in terms if isinstance(terms, list) else [terms]:
            yield f"<{subject}> <{predicate}> {_object(term['value'])}@en .\n"
    for prop, statements in (entity.get("claims") or {}).items():
        for data in filter(None, (each["mainsnak"].get("datavalue") for each in statements)):
            yield f"<{subject}> <{_iri(prop)}> {_object(data['value'])} .\n"


def measure(data: Path, sizes: Sequence[int], scratch: Path) -> None:
    with gzip.open(data / "wikidata-slice.json.gz") as file:
        entities = (orjson.loads(line.rstrip(b",\n")) for line in file if line.startswith(b"{"))
        lines = [line for entity in entities for line in _lines(entity)]
    random.Random(0).shuffle(lines)
    for copies in sizes:
        with (path := scratch / f"slice-{copies}.nt").open("w", encoding="utf-8") as out:
            out.writelines(line.replace(_COPY, str(copy)) for line in lines for copy in range(copies))
        built = cost(scratch / f"index-{copies}", ALLIGATOR, "index", path)
        print(f"{len(lines) * copies:,} triples: {built}, peak on disk {built.disk_megabytes:.0f} MB", flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", nargs="+", type=int, default=[1, 3])
    parser.add_argument("--scratch", type=Path, help="an empty folder that keeps the files; default: a temporary one")
    arguments = parser.parse_args(argv)
    with nullcontext(arguments.scratch) if arguments.scratch else tempfile.TemporaryDirectory() as scratch:
        Path(scratch).mkdir(parents=True, exist_ok=True)
        measure(arguments.data, arguments.copies, Path(scratch))


if __name__ == "__main__":
    main()
