"""A set of features that are computed from one view of a batch."""

from collections.abc import Callable, Container
from typing import Generic, TypeVar

import numpy as np

from alligator_tasks.linking.arrays import Array

View = TypeVar("View")
Features = dict[str, Array]


class FeatureSet(Generic[View]):
    """Decorates its functions. Each gives one value, mostly from 0 to 1, for each item of the view."""

    def __init__(self, about: str) -> None:
        self.about = about
        self.functions: dict[str, Callable[[View], Array]] = {}

    def __call__(self, function: Callable[[View], Array]) -> Callable[[View], Array]:
        self.functions[function.__name__] = function
        return function

    def compute(self, view: View, wanted: Container[str] | None = None) -> Features:
        chosen = (name for name in self.functions if wanted is None or name in wanted)
        return {name: np.asarray(self.functions[name](view), np.float32) for name in chosen}


def damped(count: Array, most: float) -> Array:
    """A count on a logarithmic scale that reaches 1 at `most`, and stays there."""
    return np.log1p(np.clip(count, 0, most)) / np.log1p(most)


def undamped(value: Array, most: float) -> Array:
    return np.round(np.expm1(value * np.log1p(most)), 4)
