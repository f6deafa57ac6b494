"""Spreads work over processes. Threads share one interpreter, and so gain little on Python code.

A fork starts at once, but is safe only in a process whose threads we know. Elsewhere loky starts new interpreters,
which unlike multiprocessing's do not run the calling program again.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import TypeVar

from alligator_tasks.errors import AlligatorError

T = TypeVar("T")
R = TypeVar("R")
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # Batches already run side by side, so its threads would only fight them.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # It would take the pages of a mapped index for a leak.
}
_COLLECTION_THRESHOLDS = 1_000_000, 20, 50  # Linking makes millions of objects, and next to no cycles.
_MOST_PROCESSES = 8
_POLL_SECONDS = 0.2
_claimed, _is_worker = threading.Event(), threading.Event()


def process_count() -> int:
    """1 in a daemon, such as an executor's worker, which may not have children."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return 1 if multiprocessing.current_process().daemon else min(cores or 1, _MOST_PROCESSES)


def tune_process() -> None:
    """For a process that is ours alone. Call it before NumPy is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(*_COLLECTION_THRESHOLDS)


@contextmanager
def without_collections() -> Iterator[None]:
    """For short work that makes many objects and no cycles, in a process that is not ours to tune."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def claim_process() -> None:
    """For our own command, in which nobody else has started threads."""
    tune_process()
    _claimed.set()


def may_fork() -> bool:
    return _claimed.is_set() and threading.current_thread() is threading.main_thread()


def _begin(parent: int, prepare: Callable[[], None] | None) -> None:
    """A worker that outlived a killed parent would wait for work for ever, and hold its locks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    _is_worker.set()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    tune_process()
    gc.freeze()  # Or each collection would touch, and so copy, all that a fork shares with its parent.
    if prepare:
        prepare()


class Pool:
    """Work, items and results must be picklable. Any thread may give it work."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        import loky

        self._size, context = process_count(), multiprocessing.get_context("fork") if may_fork() else None
        start = {"initializer": _begin, "initargs": (os.getpid(), prepare), "env": _ENVIRONMENT}
        self._executor = loky.ProcessPoolExecutor(self._size, context=context, **start)
        self._executor.submit(int)  # The processes start with the first job.

    def map(self, work: Callable[[T], R], items: Iterable[T], stopping: threading.Event | None = None) -> Iterator[R]:
        """In order, and with few items under way, so that memory does not grow with their number."""

        def result(future: futures.Future[R]) -> R:
            while not futures.wait([future], _POLL_SECONDS).done:
                if stopping and stopping.is_set():
                    raise InterruptedError
            return future.result()

        pending: deque[futures.Future[R]] = deque()
        try:
            for item in items:
                pending.append(self._executor.submit(work, item))
                if len(pending) > 2 * self._size:
                    yield result(pending.popleft())
            yield from map(result, pending)
        except futures.BrokenExecutor:
            raise AlligatorError("A worker process was killed, perhaps for memory; the same command resumes") from None

    def close(self) -> None:
        """Work that is under way is lost."""
        self._executor.shutdown(kill_workers=True)


def streamed_map(work: Callable[[T], R], items: Iterator[T]) -> Iterator[R]:
    """In a pool of its own, if there are several items. In a worker, the other cores are taken already."""
    first = list(islice(items, 2))
    if len(first) < 2 or process_count() == 1 or _is_worker.is_set():
        yield from map(work, chain(first, items))
        return
    with closing(Pool()) as pool:
        yield from pool.map(work, chain(first, items))
