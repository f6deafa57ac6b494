"""How many CEA errors a review of the start of the queue removes, with gold answers in the reviewer's place.

    python benchmarks/review.py DATA GRAPH

DATA holds tables/dev/<set>/ in SemTab layout. The reviewer gives each group one answer, the commonest true one, so
a group of namesakes keeps some errors. The gain from linking again afterwards is not counted.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.evaluation.scores import judge
from alligator_tasks.results.table import tables_of
from alligator_tasks.review.queue import Queue
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.tables.semtab import read_answers


class Item(NamedTuple):
    doubt: float
    cells: int
    errors: int
    removed: int


def queues(folder: Path, graph: str, home: str) -> Iterator[list[Item]]:
    """Each table's queue, without the cells that have no gold answer."""
    (semtab,) = get_pipeline_classes(["semtab"])
    with local_run(semtab(input=folder, graph=graph, output="none", home=home), lambda *progress: None) as run:
        run_stages(run)
        cells = judge(tables_of(run.store, run.plan), read_answers(folder / "gt" / "cea_gt.csv", "cea"))
        judged = {(cell.table, cell.row - 1, cell.column): cell for cell in cells}
        for table in tables_of(run.store, run.plan):
            items = []
            for group in Queue(table.stored.table, table.slices).groups:
                places = [(table.name, row, group.value.column) for row in group.rows]
                if own := [judged.pop(place) for place in places if place in judged]:
                    errors = sum(bool(cell.error) for cell in own)
                    right = max(Counter(each for cell in own for each in cell.truth or [""]).values())
                    items.append(Item(group.doubt, len(own), errors, errors - (len(own) - right)))
            yield items
        # Cells that are in no queue, such as blank ones, keep their errors.
        yield [Item(-1, 0, sum(bool(cell.error) for cell in judged.values()), 0)]


def removed(items: Sequence[Item], share: float, by_cell: bool = False) -> float:
    """By the first `share` of the items. The item on the boundary counts in proportion."""
    effort = np.cumsum([0, *(item.cells if by_cell else 1 for item in items)])
    return float(np.interp(share * effort[-1], effort, np.cumsum([0, *(item.removed for item in items)])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("graph")
    parser.add_argument("--share", type=float, default=0.1, help="of the queue to review; default: 0.1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        folders = sorted((arguments.data / "tables" / "dev").iterdir())
        sets = {folder.name: list(queues(folder, arguments.graph, home)) for folder in folders}
    sets["all"] = [queue for own in sets.values() for queue in own]
    print("| set | groups | errors | each table's queue | one queue | one queue, by cells |\n" + "|---" * 6 + "|")
    for name, own in sets.items():
        merged = sorted((item for queue in own for item in queue), key=lambda item: -item.doubt)
        gains = (
            sum(removed(queue, arguments.share) for queue in own),
            removed(merged, arguments.share),
            removed(merged, arguments.share, by_cell=True),
        )
        errors, groups = sum(item.errors for item in merged), sum(item.cells > 0 for item in merged)
        print(f"| {name} | {groups:,} | {errors:,} | {' | '.join(f'{gain / max(errors, 1):.0%}' for gain in gains)} |")


if __name__ == "__main__":
    main()
