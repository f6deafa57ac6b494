"""How much to ask of a service at once, when too much costs a whole time-out."""

from math import ceil

_PARTS = 4  # A failure costs far more than an answer, so a batch is divided by more than two.
_FIRST_WAIT = 16  # Answers.


def smaller(size: int) -> int:
    return ceil(size / _PARTS)


class BatchSize:
    """It doubles with each answer until a batch fails. It then stays small, for twice as long after each failure."""

    def __init__(self, first: int, most: int) -> None:
        self.now, self._most = first, most
        self._wait = self._answers = self._largest_answered = 0

    def failed(self, size: int) -> None:
        borne, self._largest_answered = self._largest_answered, 0
        if 2 * size <= borne:  # The service has just borne far more, so the size was not to blame.
            return
        if self._answers >= self._wait:  # Further failures on the way down belong to the first.
            self._wait = 2 * self._wait or _FIRST_WAIT
        self.now, self._answers = min(self.now, smaller(size)), 0

    def answered(self, size: int) -> None:
        self._largest_answered = max(self._largest_answered, size)
        if size >= self.now:
            self._answers += 1
            self.now = min(2 * self.now, self._most) if self._answers > self._wait else self.now
