"""Precision and recall, with intervals, from a sample that is stratified by outcome.

Within each outcome, the cells that nobody has looked at are simulated from those that somebody has. As in Clopper and
Pearson's interval, the lower bound supposes one bad answer more, and the upper bound one good answer more. So a sample
without a single error still admits that there may be some.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, ratio
from alligator_tasks.linking.links import OUTCOMES, Outcome
from alligator_tasks.store.audits import UNSURE

CONFIDENCE = 0.95
_DRAWS = 4000


class Verdict(IntEnum):
    RIGHT = 0  # The cell has the link that it should have.
    OTHER = 1  # It should have one that it lacks.
    ABSENT = 2  # The graph lacks its entity.
    UNSURE = 3


class Measure(NamedTuple):
    counted: tuple[Outcome, ...]  # As links.
    is_recall: bool
    meaning: str


MEASURES = {
    "Precision of matches": Measure(("matched",), False, "The share of the matches that are right."),
    "Recall of matches": Measure(("matched",), True, "The share of what the graph has that is rightly matched."),
    "Precision of all links": Measure(("matched", "suggested"), False, "The same, if suggestions count as links."),
    "Recall of all links": Measure(("matched", "suggested"), True, "The same, if suggestions count as links."),
}


class Estimate(NamedTuple):
    value: float | None  # None until each outcome that it depends on has an answer.
    low: float
    high: float


def verdict(link: str, answer: str) -> Verdict:
    if answer in (UNSURE, ""):
        return Verdict.UNSURE if answer else Verdict.ABSENT
    return Verdict.RIGHT if answer == link else Verdict.OTHER


def tallied(verdicts: Iterable[tuple[Outcome, Verdict]]) -> Array:
    """A row for each outcome, and a column for each verdict."""
    counts = np.zeros((len(OUTCOMES), len(Verdict)), int)
    for outcome, each in verdicts:
        counts[OUTCOMES.index(outcome), each] += 1
    return counts


def _rate(measure: Measure, totals: Array) -> Array:
    """The last two axes of `totals` are the outcomes and the sure verdicts."""
    counted = totals[..., [OUTCOMES.index(each) for each in measure.counted], :]
    whole = totals[..., : Verdict.ABSENT] if measure.is_recall else counted
    return ratio(counted[..., Verdict.RIGHT].sum(axis=-1), whole.sum(axis=(-1, -2)))


def _simulated(size: int, counts: Array, supposed: Verdict, random: np.random.Generator) -> Array:
    """How many of an outcome's cells have each verdict. Those that a person could not tell have the supposed one."""
    seen, unit = counts[: Verdict.UNSURE].copy(), np.eye(Verdict.UNSURE, dtype=int)[supposed]
    seen += counts[Verdict.UNSURE] * unit
    odds = random.standard_gamma(seen + unit, (_DRAWS, len(seen)))
    return np.asarray(seen + random.multinomial(size - seen.sum(), odds / odds.sum(axis=1, keepdims=True)))


def estimate(measure: Measure, cells: Mapping[Outcome, int], counts: Array) -> Estimate | None:
    """`counts` are `tallied`. None for the precision of no links at all."""
    sizes, is_counted = np.array([cells[each] for each in OUTCOMES]), np.isin(OUTCOMES, measure.counted)
    if not (measure.is_recall or sizes[is_counted].any()):
        return None
    random, bounds, tail = np.random.default_rng(0), [], (1 - CONFIDENCE) / 2
    best = [Verdict.RIGHT if each else Verdict.ABSENT for each in is_counted]
    for supposed, quantile in (([Verdict.OTHER] * len(sizes), tail), (best, 1 - tail)):
        totals = np.stack([_simulated(*each, random) for each in zip(sizes, counts, supposed, strict=True)], axis=1)
        bounds.append(float(np.quantile(_rate(measure, totals), quantile, method="nearest")))
    sure = counts[:, : Verdict.UNSURE]
    is_known = (sure.any(axis=1) | (sizes == 0) | ~(is_counted | measure.is_recall)).all()
    value = float(_rate(measure, sure * ratio(sizes, sure.sum(axis=1))[:, None]))
    return Estimate(value if is_known else None, *bounds)
