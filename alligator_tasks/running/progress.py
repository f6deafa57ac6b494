"""How far a run has come, and the way to stop it."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable

from alligator_tasks.plumbing.terminal import duration

log = logging.getLogger(__name__)
Show = Callable[[str, int, int], None]  # A line, and the batches that are done and in all.
_NOTABLE_SECONDS = 10.0


def log_progress(line: str, done: int, total: int) -> None:
    if done == total or done % max(total // 10, 1) == 0:
        log.info("%s", line)


class Progress:
    def __init__(self, show: Show) -> None:
        self.stopping = threading.Event()
        self._show, self._began = show, dict[str, float]()
        self._done, self._lock = Counter[str](), threading.Lock()

    def begin(self, stage: str) -> None:
        self._began.setdefault(stage, time.monotonic())

    def advance(self, stage: str, total: int) -> None:
        """Counts a batch. Between batches is also where a worker learns that it should stop."""
        with self._lock:
            done = self._done[stage] = min(self._done[stage] + 1, total)  # A step may be repeated.
            left = (time.monotonic() - self._began.setdefault(stage, time.monotonic())) * (total / done - 1)
            estimate = f", about {duration(left)} left" if left > _NOTABLE_SECONDS else ""
            self._show(f"{stage}: {done} of {total} batches{estimate}", done, total)
        if self.stopping.is_set():
            raise InterruptedError
