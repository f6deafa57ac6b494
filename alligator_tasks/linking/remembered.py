"""Remembers what a function makes of short texts. Looking one up runs no Python code."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_MOST_TEXTS = 1 << 16
_LONGEST_TEXT = 200  # So that memory does not grow with long cells.


class _Answers(dict[str, T]):
    def __init__(self, work: Callable[[str], T]) -> None:
        self._work = work

    def __missing__(self, text: str) -> T:
        answer = self._work(text)
        if len(self) >= _MOST_TEXTS:
            self.clear()
        if len(text) <= _LONGEST_TEXT:
            self[text] = answer
        return answer


def remembered(work: Callable[[str], T]) -> Callable[[str], T]:
    return _Answers(work).__getitem__
