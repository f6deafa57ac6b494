"""How far a run has come, and the way to stop it."""

import ctypes
import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

log = logging.getLogger(__name__)
Show = Callable[[str, int, int], None]  # Stage, batches done, batches in all.


def log_progress(stage: str, done: int, total: int) -> None:
    if done == total or done % max(total // 10, 1) == 0:
        log.info("%s: %d of %d batches", stage, done, total)


class Progress:
    def __init__(self, show: Show) -> None:
        self.stopping = threading.Event()
        self._show = show
        self._done: dict[str, Any] = defaultdict(ctypes.c_int)
        self._lock: AbstractContextManager[Any] = threading.Lock()

    def advance(self, stage: str, total: int) -> None:
        """Counts a batch. Between batches is also where a worker learns that it should stop."""
        with self._lock:
            done = self._done[stage]
            done.value = min(done.value + 1, total)  # A step may be repeated.
            self._show(stage, done.value, total)
        if self.stopping.is_set():
            raise InterruptedError

    def across_processes(self) -> "Progress":
        """One count, of one stage, for the processes that are forked next."""
        from multiprocessing import RawValue, RLock

        shared, done = Progress(self._show), RawValue(ctypes.c_int)
        shared._lock, shared._done = RLock(), defaultdict(lambda: done)
        return shared
