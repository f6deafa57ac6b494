"""Large and awkward tables for the speed benchmark, made from a local index."""

import csv
import gzip
import itertools
import random
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF
from alligator_tasks.linking.entities import STATEMENT, Entity, Kind

Row = Sequence[object]
MADE_HEADER = ("name", "linked to", "value", "row")
MADE = {"NE": {"0": "OTHER", "1": "OTHER"}, "LIT": {"2": "NUMBER"}}  # As `target_columns`.


def read(path: Path) -> list[list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def write(path: Path, header: Row, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(itertools.chain([header], rows))
    return path


def _misspelt(name: str, rng: random.Random) -> str:
    at = rng.randrange(len(name))
    return name[:at] + rng.choice(string.ascii_lowercase) + name[at + 1 :]


class Tables:
    """Each has names in column 0 and, unless it is wide, in column 1."""

    def __init__(self, index: Path) -> None:
        self._index, self._rng = LocalIndex(index), random.Random(0)
        self._entities = [each for each in self._index.sample(1_000_000) if each.label]
        self._rng.shuffle(self._entities)
        self._labels = {each.key: each.label for each in self._entities}

    def _with_context(self, entities: Sequence[Entity]) -> Iterator[list[str]]:
        """A name, something that it links to, and one of its numbers or years."""
        for start in range(0, len(entities), 10_000):
            keys = [each.key for each in entities[start : start + 10_000]]
            objects, literals = self._index.objects(keys), self._index.literals(keys)
            for key in keys:
                links, values = (np.frombuffer(found[key][0], STATEMENT).tolist() for found in (objects, literals))
                linked = next((self._labels.get(to, "") for prop, _, to, _ in links if prop != INSTANCE_OF), "")
                numbers = (v // 10000 if kind == Kind.DATE else v for _, kind, _, v in values if kind < Kind.TEXT)
                yield [self._labels[key], linked, next((f"{number:g}" for number in numbers), "")]

    def distinct(self, count: int) -> Iterator[Row]:
        """No two rows alike, and a tenth of the names misspelt. Names come round again only when the
        graph has no more, long after any memory of them has gone."""
        entities = list(itertools.islice(itertools.cycle(self._entities), count))
        for number, (name, *context) in enumerate(self._with_context(entities)):
            yield [_misspelt(name, self._rng) if self._rng.random() < 0.1 else name, *context, f"row{number}"]

    def matches_and_wrong(self, linked: Path) -> tuple[int, int]:
        """In the first column of a `distinct` table's result."""
        with linked.open(encoding="utf-8", newline="") as file:
            rows = zip(csv.DictReader(file), itertools.cycle(self._entities))
            wrong = [row["name_id"] != entity.id for row, entity in rows if row["name_match"] == "true"]
        return len(wrong), sum(wrong)

    def wide(self, count: int, columns: int) -> Iterator[Row]:
        """Half of the columns are names."""
        rows = self._with_context(self._entities[: count * columns // 2])
        for _ in range(count):
            yield [cell for name, _, value in itertools.islice(rows, columns // 2) for cell in (name, value)]

    def repeated(self, count: int) -> Iterator[Row]:
        (row,) = self._with_context([max(self._entities, key=lambda each: each.popularity)])
        return ([*row, f"row{number}"] for number in range(count))

    def _among(self, entities: Sequence[Entity], count: int) -> Iterator[Row]:
        rows = self._with_context(self._rng.choices(entities, k=count))
        return ([*row, f"row{number}"] for number, row in enumerate(rows))

    def heavy(self, count: int) -> Iterator[Row]:
        """The hundred entities with most statements."""
        objects = self._index.objects([each.key for each in self._entities])
        return self._among(sorted(self._entities, key=lambda each: -len(objects[each.key][0]))[:100], count)

    def namesakes(self, count: int) -> Iterator[Row]:
        """The entities of the ten commonest names."""
        common = dict(Counter(self._labels.values()).most_common(10))
        return self._among([each for each in self._entities if each.label in common], count)
