"""How often an audit's 95% intervals cover the truth, with the gold of the field sets in the auditor's place.

python -m benchmarks.audit DATA GRAPH
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from alligator_tasks.audit.estimates import MEASURES, Measure, Verdict, estimate, tallied
from alligator_tasks.audit.sample import SIZE, sampled
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.links import OUTCOMES
from alligator_tasks.training.evaluation.scores import Judged
from alligator_tasks.training.evaluation.sets import find_sets

SAMPLES = 100


def _verdict(cell: Judged) -> Verdict:
    return Verdict.RIGHT if cell.linked and cell.right else Verdict.OTHER if cell.truth else Verdict.ABSENT


def _truth(measure: Measure, cells: Sequence[Judged]) -> float:
    links = [each for each in cells if OUTCOMES[each.linked + each.match] in measure.counted]
    whole = sum(bool(each.truth) for each in cells) if measure.is_recall else len(links)
    return sum(each.right for each in links) / whole


def coverage(cells: Sequence[Judged]) -> Iterator[tuple[float, float]]:
    """For each measure: the share of the samples whose interval has the truth, and the intervals' mean width."""
    outcomes = ints(each.linked + each.match for each in cells)
    sizes = dict(zip(OUTCOMES, np.bincount(outcomes, minlength=len(OUTCOMES)).tolist(), strict=True))
    samples = (sampled(outcomes, SIZE, seed).tolist() for seed in range(SAMPLES))
    tallies = [tallied((OUTCOMES[outcomes[at]], _verdict(cells[at])) for at in own) for own in samples]
    for measure in MEASURES.values():
        truth, found = _truth(measure, cells), [own for each in tallies if (own := estimate(measure, sizes, each))]
        low, high = np.array([(each.low, each.high) for each in found]).T
        yield float(np.mean((low <= truth) & (truth <= high))), float(np.mean(high - low))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("graph")
    arguments = parser.parse_args()
    print("Coverage and width of:", "; ".join(MEASURES))
    for name, evaluate in find_sets(arguments.data / "field").items():
        with tempfile.TemporaryDirectory() as scratch:
            cells = evaluate({"graph": arguments.graph, "home": scratch}, Path(scratch)).cells
        print(
            f"{name:14}", *(f"{covered:.0%} {width:.3f}" for covered, width in coverage(cells)), sep="   ", flush=True
        )


if __name__ == "__main__":
    main()
