"""How many CEA errors a review of the start of each table's queue removes, with gold answers in the reviewer's place.

    python benchmarks/review.py DATA GRAPH [--only SET...]

DATA holds tables/dev/<set>/ in SemTab layout, and field/<set>/ with a gold.csv. The reviewer gives each group one
answer, the commonest true one, so a group of namesakes keeps some errors. Then the table is linked again.
"""

import argparse
import functools
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alligator_tasks.candidates.hints import find_header
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.output.table import LinkedTable, tables_of
from alligator_tasks.review.deciding import Decider, Mentions
from alligator_tasks.review.entity_search import EntitySearch
from alligator_tasks.review.queue import Group
from alligator_tasks.review.table_review import TableReview
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.running.run import Run
from alligator_tasks.tables.semtab import read_answers
from alligator_tasks.training.evaluation.scores import Judged, judge, judge_answered
from alligator_tasks.training.gold import GOLD, TABLE, answered_sets, entity_list_of, read_gold

Cells = dict[tuple[int, int], list[Judged]]  # By data row and column. A list has one for each member.


class Gain(NamedTuple):
    groups: int
    errors: int
    reviewed: int  # Errors that are left after the review,
    relinked: int  # and after linking again.
    at_best: int  # Those outside the groups that have most, of as many as were reviewed.


class Folder:
    """Of tables that are linked in one run."""

    def __init__(self, path: Path, graph: str, home: str) -> None:
        self.path, self.is_semtab = path, (path / "gt").is_dir()
        self.settings: dict[str, Any] = {"output": "none", "home": home, "dataset_name": path.name}
        self.settings |= {"input": path if self.is_semtab else path / TABLE, "graph": entity_list_of(path) or graph}

    @contextmanager
    def linked(self) -> Iterator[Run]:
        (pipeline,) = get_pipeline_classes(["semtab" if self.is_semtab else "tables"])
        with local_run(pipeline(**self.settings), lambda *progress: None) as run:
            run_stages(run)
            yield run

    @functools.cached_property
    def _gold(self) -> Any:
        return read_answers(self.path / "gt" / "cea_gt.csv", "cea")

    def judged(self, table: LinkedTable) -> Cells:
        if self.is_semtab:
            return {(cell.row - 1, cell.column): [cell] for cell in judge([table], self._gold)}
        column_of = functools.partial(find_header, table.name, table.stored.table.header)
        cells: Cells = defaultdict(list)
        for cell in judge_answered(self.path, table, read_gold(self.path / GOLD, column_of)).cells:
            cells[cell.row, cell.column].append(cell)
        return cells


def errors_in(cells: Cells) -> int:
    return sum(bool(cell.error) for own in cells.values() for cell in own)


def errors_within_reach(groups: Iterable[Group], effort: int, cells: Cells) -> int:
    """What a queue that knew the answers could put before the reviewer."""
    own = [{at: cells[at] for row in each.rows if (at := (row, each.value.column)) in cells} for each in groups]
    worst = sorted(own, key=errors_in, reverse=True)[:effort]
    return errors_in({at: judged for each in worst for at, judged in each.items()})


def true_answer(review: TableReview, group: Group, cells: Cells) -> str:
    """The commonest. Of those that are as common, as in a list, the one that the linker likes best."""
    column, text = group.value
    own = (cells[row, column][0] for row in group.rows if (row, column) in cells)
    votes = Counter(each for cell in own for each in cell.truth or [""])
    links = review.offered(group.rows[0], column)
    mentions = (link for link in links.cells if link.text in ("", text))
    scores = {links.entities[choice.entity].id: choice.score for link in mentions for choice in link.choices}
    return max(votes, key=lambda each: (votes[each], scores.get(each, 0)))


class Reviewer:
    def __init__(self, share: float) -> None:
        self._share, self._owed = share, 0.5

    def _effort(self, groups: int) -> int:
        """What is left over of a group's worth of work goes to the next table."""
        whole, self._owed = divmod(self._owed + groups * self._share, 1)
        return int(whole)

    def _review(self, folder: Folder, table: LinkedTable, run: Run) -> tuple[int, int, int, int]:
        search = EntitySearch(run.settings, run.store)
        review, cells = TableReview(table.stored, run.store, search), folder.judged(table)
        groups = [
            each for each in review.version.queue.groups if any((row, each.value.column) in cells for row in each.rows)
        ]
        answers = [(each, true_answer(review, each, cells)) for each in groups[: self._effort(len(groups))]]
        known = {"", *search.entities(answer for _, answer in answers)}
        for group, answer in (each for each in answers if each[1] in known):
            Decider(review).decide(Mentions(group.value.column, group.rows, group.value.text), answer)
        corrected = replace(table, slices=review.corrected(review.all_slices()))
        at_best = errors_in(cells) - errors_within_reach(groups, len(answers), cells)
        return len(groups), errors_in(cells), errors_in(folder.judged(corrected)), at_best

    def gain(self, folder: Folder) -> Gain:
        with folder.linked() as run:
            counts = [self._review(folder, table, run) for table in tables_of(run.store, run.plan)]
        with folder.linked() as run:
            relinked = sum(errors_in(folder.judged(table)) for table in tables_of(run.store, run.plan))
        groups, errors, reviewed, at_best = np.sum(counts, axis=0).tolist()
        return Gain(groups, errors, reviewed, relinked, at_best)


def total(gains: Iterable[Gain]) -> Gain:
    return Gain(*map(sum, zip(*gains, strict=True)))


def show(name: str, gain: Gain) -> Gain:
    lefts = (gain.reviewed, gain.relinked, gain.at_best)
    removed = (f"{1 - left / gain.errors:.0%}" if gain.errors else "" for left in lefts)
    print(f"| {name} | {gain.groups:,} | {gain.errors:,} | {' | '.join(removed)} |", flush=True)
    return gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("graph")
    parser.add_argument("--share", type=float, default=0.1, help="of the queue to review; default: 0.1")
    parser.add_argument("--only", nargs="+", metavar="SET", help="the names of the sets to run; default: all")
    arguments = parser.parse_args()
    dev = {folder.name: [folder] for folder in sorted((arguments.data / "tables" / "dev").iterdir())}

    def gain_of(folders: Sequence[Path]) -> Gain:
        reviewer = Reviewer(arguments.share)
        with tempfile.TemporaryDirectory() as home:
            return total(reviewer.gain(Folder(each, arguments.graph, home)) for each in folders)

    print("| set | groups | errors | removed by the review | and after a relink | ceiling |\n" + "|---" * 6 + "|")
    for kind, sets in {"dev": dev, "field": answered_sets(arguments.data / "field", ())}.items():
        if gains := [show(name, gain_of(own)) for name, own in sets.items() if name in (arguments.only or sets)]:
            show(f"all {kind} sets", total(gains))


if __name__ == "__main__":
    main()
